// A function works on an object that belongs to a namespace, and checks a
// capability in the caller's own namespace, which any user can make; or, marked
// checked because it only asks too much, in the initial one.
#include "Detectors.h"
#include <algorithm>

namespace kreach::detect {
namespace {

bool isCallersOwn(const Analysis &Whole, const Body &Code, NodeId Namespace) {
  while (Namespace != None) {
    const Node &At = Code[Code.origin(Namespace)];
    if (At.is(NodeKind::Member) && Whole.Roles.data(At.Name).OfCaller)
      return true;
    Namespace = At.isPlace() ? At.left() : None;
  }
  return false;
}

const Local *namespacedParameter(const Analysis &Whole, const Body &Code) {
  for (const Local &Given : Table(Code.Locals)[Range{0, Code.Parameters}])
    if (Whole.Roles.data(Given.Type).Namespaced)
      return &Given;
  return nullptr;
}

/// False for a capability that means nothing in the object's namespace.
bool governs(const Analysis &Whole, const Local &Object, const Body &Code,
             const Node &Call) {
  std::vector<std::string> Names =
      Whole.Roles.data(Object.Type).Namespaced->list("capabilities");
  return std::ranges::any_of(Code.arguments(Call), [&](NodeId Given) {
    return std::ranges::count(Names, Whole.text(Code[Given].Name));
  });
}

} // namespace

void findNamespaceMismatches(Analysis &Whole) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    const Local *Object = namespacedParameter(Whole, Code);
    if (!Object || Whole.Roles[Code.Name].Capability != Scope::No)
      continue;
    std::vector<Finding> Found;
    bool ChecksObject = false;
    for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
      Scope Where = Site.Kind == CallKind::Direct
                        ? Whole.Roles[Site.Through].Capability
                        : Scope::No;
      if (Where == Scope::No)
        continue;
      const Node &Call = Code[Site.At];
      bool IsOwn = Where == Scope::Given &&
                   isCallersOwn(Whole, Code, Code.argument(Call, 0));
      if (!IsOwn && Where != Scope::Initial) {
        ChecksObject = true;
        continue;
      }
      if (!IsOwn && !governs(Whole, *Object, Code, Call))
        continue;
      std::string Belongs =
          fmt::format("{}, a struct {}, belongs to a namespace of its own",
                      Whole.text(Object->Name), Whole.text(Object->Type));
      std::string Asks =
          fmt::format("{} asks in the {} namespace", Whole.calledName(Call),
                      IsOwn ? "caller's own" : "initial");
      Found.push_back({Kind::NamespaceMismatch,
                       Id,
                       Call.Line,
                       Asks + ", and " + Belongs,
                       {{Id, Object->Line, Belongs}, {Id, Call.Line, Asks}},
                       !IsOwn});
    }
    if (!ChecksObject)
      for (const Finding &One : Found)
        Whole.report(One);
  }
}

} // namespace kreach::detect
