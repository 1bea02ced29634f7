// Two reads of overlapping user memory on one path of one function. Another
// thread can change it in between, so what was checked may not be what is used.
#include "Detector.h"

namespace kreach::detectors {
namespace {

struct Fetch {
  NodeId At = None;
  /// The user pointer, and the field of it that is read, if only one is.
  NodeId Pointer = None;
  Symbol Field = 0;
};

Fetch fetchAt(const KernelApi &Api, const Body &Code, const Node &At) {
  NodeId From = None;
  if (At.is(NodeKind::Call) && Api[At.Name].Copies == Transfer::FromUser) {
    From = Code.argument(At, Api[At.Name].From);
  } else if (At.is(NodeKind::Asm) &&
             Api[At.Macro].Copies == Transfer::FromUser) {
    for (NodeId Given : Code.arguments(At))
      if (Code[Given].Form == Shape::UserPointer ||
          Code[Given].Form == Shape::Pointer)
        From = Given;
  }
  if (From == None)
    return {};
  NodeId Part = addressed(Code, From);
  if (Part == None)
    return {Code.idOf(At), bare(Code, From)};
  if (Code[Part].is(NodeKind::Member) && Code[Part].has(Node::Arrow))
    return {Code.idOf(At), bare(Code, Code[Part].A), Code[Part].Name};
  return {};
}

void checkFetches(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::vector<Fetch> All;
  for (const Node &At : Code.Nodes)
    if (Fetch One = fetchAt(In.Api, Code, At); pathOf(Code, One.Pointer))
      All.push_back(One);
  for (const Fetch &First : All) {
    // After a header, a later field is usually past the part that was read.
    auto Overlaps = [&](const Fetch &Second) {
      return Second.At != First.At &&
             pathOf(Code, Second.Pointer) == pathOf(Code, First.Pointer) &&
             (!Second.Field || Second.Field == First.Field);
    };
    if (llvm::none_of(All, Overlaps))
      continue;
    const Node &Earlier = Code[First.At];
    In.pathsAfter(First.At).walk([&](const Node &At, auto &) {
      if (&At == &Earlier || redefines(Code, At, First.Pointer))
        return false;
      if (!Overlaps(fetchAt(In.Api, Code, At)))
        return true;
      In.report("double-fetch", At.Line,
                "the user memory at {} was already read at line {}",
                In.spelled(First.Pointer), Earlier.Line)
          .step(Earlier.Line,
                fmt::format("{} reads it", In.calledName(Earlier)))
          .step(At.Line, fmt::format("{} reads it again", In.calledName(At)));
      return false;
    });
  }
}

} // namespace

const Detector DoubleFetch{{{"double-fetch", "untrusted",
                             "the same user memory is read twice", 2, 10}},
                           checkFetches};

} // namespace kreach::detectors
