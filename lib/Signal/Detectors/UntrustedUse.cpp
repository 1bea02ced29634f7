// An untrusted value that is a length, an index, an allocation's size or a
// shift count. It is marked checked if an upper bound was met on the way;
// whether that bound is the right one is for the reviewer to say.
#include "Detectors.h"
#include "kreach/Support/Text.h"

namespace kreach::detect {
namespace {

/// The size of a local or a field; 0 if it is unknown, or if the field may be
/// the head of something longer.
uint64_t bytesIn(const Analysis &Whole, const Body &Code, const Node &Place) {
  if (Place.is(NodeKind::Local))
    return Code.Locals[Place.A].Size;
  if (!Place.is(NodeKind::Member))
    return 0;
  Table<RecordLayout> Layouts =
      Whole.Calls.recordsNamed(recordOf(Whole.text(Place.Name)));
  if (Layouts.size() != 1)
    return 0;
  for (const Field &Part : Whole.Calls.Fields[Layouts[0].Fields])
    if (Part.Name == Place.Name && !Part.InUnion && Part.BitSize > 8)
      return Part.BitSize / 8;
  return 0;
}

/// The elements of the array that \p At indexes; 0 if that is unknown.
uint64_t elementsIndexedBy(const Analysis &Whole, const Body &Code,
                           const Node &At) {
  if (!At.is(NodeKind::Index) || Code[At.A].Form != Shape::Array)
    return 0;
  uint64_t Each = At.Form == Shape::Array ? 0 : At.Bits / 8;
  if (At.Form == Shape::Record) {
    Table<RecordLayout> Layouts = Whole.Calls.recordsNamed(Whole.text(At.Type));
    Each = Layouts.size() == 1 ? Layouts[0].Size : 0;
  }
  return Each ? bytesIn(Whole, Code, Code[At.A]) / Each : 0;
}

/// ", and data holds 4 bytes", where a buffer of the use has a fixed size.
std::string describeRoom(const Analysis &Whole, const Body &Code,
                         const Node &At) {
  if (uint64_t Elements = elementsIndexedBy(Whole, Code, At))
    return ", which has " + counted(Elements, "element");
  if (!At.is(NodeKind::Call))
    return {};
  for (Position Which : {Whole.Roles[At.Name].To, Whole.Roles[At.Name].From}) {
    NodeId Given = argumentAt(Code, At, Which), Place = addressed(Code, Given);
    if (Given != None && Code[bare(Code, Given)].Form == Shape::Array)
      Place = bare(Code, Given);
    if (uint64_t Bytes = Place == None ? 0 : bytesIn(Whole, Code, Code[Place]))
      return fmt::format(", and {} holds {}", Whole.spelled(Code, Place),
                         counted(Bytes, "byte"));
  }
  return {};
}

/// True if the value is too narrow to leave the array.
bool cannotOverrun(const Analysis &Whole, const Body &Code,
                   const TaintedUse &Use) {
  const Node &Index = Code[bare(Code, Use.Value)];
  bool IsExact = Index.is(NodeKind::And) || Index.Form == Shape::Unsigned;
  return IsExact && !Index.is(NodeKind::Add) && Use.What.Bits < 32 &&
         elementsIndexedBy(Whole, Code, Code[Use.At]) >> Use.What.Bits;
}

} // namespace

std::string describeSink(const Analysis &Whole, const Body &Code,
                         const TaintedUse &Use) {
  const Node &At = Code[Use.At];
  switch (Use.How) {
  case Sink::Length:
    return fmt::format("the length of {}", Whole.calledName(At));
  case Sink::Size:
    return fmt::format("the size of {}", Whole.calledName(At));
  case Sink::Index:
    return fmt::format("an {} into {}",
                       At.is(NodeKind::Index) ? "index" : "offset",
                       Whole.spelled(Code, At.A));
  case Sink::Shift:
    return "a shift count";
  case Sink::Comparison:
    return "one side of a bounds check";
  default:
    return "stored in " + Whole.spelled(Code, At.A);
  }
}

void findUntrustedUses(Analysis &Whole, const TaintAnalysis &Flow) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const TaintedUse &Use : Flow.usesIn(Id)) {
      if (Use.How >= Sink::Comparison || cannotOverrun(Whole, Code, Use))
        continue;
      std::string Becomes =
          fmt::format("{} is {}", Whole.spelled(Code, bare(Code, Use.Value)),
                      describeSink(Whole, Code, Use));
      Finding Found{
          Kind(size_t(Kind::UntrustedLength) + size_t(Use.How)),
          Id,
          Code[Use.At].Line,
          fmt::format("{}{}; the value comes from {}, {}", Becomes,
                      describeRoom(Whole, Code, Code[Use.At]),
                      Flow.originOf(Use.What.Trace),
                      Use.What.bounded() ? "past an upper bound"
                      : Use.What.HasUpper
                          ? "and its only bound is signed"
                          : "and no upper bound was found on the way"),
          Flow.chainOf(Use.What.Trace),
          Use.What.bounded()};
      Found.Chain.push_back({Id, Found.Line, Becomes});
      Whole.report(Found);
    }
  }
}

} // namespace kreach::detect
