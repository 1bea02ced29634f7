// Loops over the kernel's lists, and the calls that change those lists.
#pragma once

#include "Detector.h"

namespace kreach::detectors {

/// For a node of a list-walking macro that goes from a link to its entry, the
/// link's field; else 0.
inline Symbol walkedLink(const KernelApi &Api, const Node &At) {
  return At.is(NodeKind::Container) && Api[At.Macro].Walks ? At.Name : 0;
}

/// The field that \p At puts into a list, or takes out; else None.
inline NodeId linkedField(const KernelApi &Api, const Body &Code,
                          const Node &At, Linking How) {
  if (!At.is(NodeKind::Call) || Api[At.Name].Links != How)
    return None;
  NodeId Link = addressed(Code, Code.argument(At, Api[At.Name].Linked));
  return Link != None && Code[Link].is(NodeKind::Member) ? Link : None;
}

/// True if \p At sets a pointer that the function itself declares.
inline bool setsOwnPointer(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign))
    return false;
  const Node &Place = Code[At.A];
  return Place.is(NodeKind::Local) && !Place.Macro &&
         Place.Form == Shape::Pointer && Code.Locals[Place.A].Name;
}

/// True if \p At gives such a pointer what a lookup has found with no
/// reference.
inline bool isLookup(const KernelApi &Api, const Body &Code, const Node &At) {
  return setsOwnPointer(Code, At) &&
         (Api[Code[At.B].Macro].LooksUp || Api[At.Macro].LooksUp ||
          (Code[At.B].is(NodeKind::Call) && Api[Code[At.B].Name].LooksUp));
}

/// The same, or the entry of a list that it walks.
inline bool findsEntry(const KernelApi &Api, const Body &Code, const Node &At) {
  return isLookup(Api, Code, At) ||
         (setsOwnPointer(Code, At) && Api[At.Macro].Walks);
}

} // namespace kreach::detectors
