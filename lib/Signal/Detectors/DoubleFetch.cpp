// Two reads of overlapping user memory on one path of one function. Another
// thread can change it in between, so what was checked may not be what is used.
#include "Detectors.h"
#include "PathWalker.h"

namespace kreach::detect {
namespace {

struct Fetch {
  NodeId At = None;
  /// The user pointer, and the field of it that is read, if only one is.
  NodeId Pointer = None;
  Symbol Field = 0;
};

Fetch fetchAt(const Analysis &Whole, const Body &Code, const Node &At) {
  NodeId From = None;
  if (At.is(NodeKind::Call) &&
      Whole.Roles[At.Name].Copies == Transfer::FromUser) {
    From = argumentAt(Code, At, Whole.Roles[At.Name].From);
  } else if (At.is(NodeKind::Asm) &&
             Whole.Roles[At.Macro].Copies == Transfer::FromUser) {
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

void findSecondFetch(Analysis &Whole, FunctionId Id, const Fetch &First) {
  const Body &Code = Whole.body(Id);
  Key Source = placeKey(Code, First.Pointer);
  PathWalker(Whole.Roles, Code, First.At).walk([&](const Node &At) {
    if (Code.idOf(At) == First.At || redefines(Code, At, First.Pointer))
      return false;
    Fetch Second = fetchAt(Whole, Code, At);
    // After a header, a later field is usually past the part that was read.
    if (placeKey(Code, Second.Pointer) != Source ||
        (Second.Field && Second.Field != First.Field))
      return true;
    std::string Pointer = Whole.spelled(Code, First.Pointer);
    uint32_t Earlier = Code[First.At].Line;
    Whole.report(
        {Kind::DoubleFetch,
         Id,
         At.Line,
         fmt::format("the user memory at {} was already read at line {}",
                     Pointer, Earlier),
         {{Id, Earlier,
           fmt::format("{} reads it", Whole.calledName(Code[First.At]))},
          {Id, At.Line,
           fmt::format("{} reads it again", Whole.calledName(At))}}});
    return false;
  });
}

} // namespace

void findDoubleFetches(Analysis &Whole) {
  std::vector<Fetch> Fetches;
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    Fetches.clear();
    for (const Node &At : Code.Nodes)
      if (Fetch One = fetchAt(Whole, Code, At); placeKey(Code, One.Pointer))
        Fetches.push_back(One);
    if (Fetches.size() > 1)
      for (const Fetch &First : Fetches)
        findSecondFetch(Whole, Id, First);
  }
}

} // namespace kreach::detect
