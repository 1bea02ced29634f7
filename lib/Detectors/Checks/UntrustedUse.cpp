// An untrusted value that is a length, an index, an allocation's size or a
// shift count. It is marked checked if an upper bound was met on the way;
// whether that bound is the right one is for the reviewer to say.
#include "Detector.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The size of a local or a field; 0 if it is unknown, or if the field may be
/// the head of something longer.
uint64_t bytesIn(const ProgramFlow &Flow, const Body &Code, const Node &Place) {
  if (Place.is(NodeKind::Local))
    return Code.Locals[Place.A].Size;
  if (!Place.is(NodeKind::Member))
    return 0;
  Table<RecordLayout> Layouts =
      Flow.Calls.recordsNamed(recordOf(Flow.text(Place.Name)));
  if (Layouts.size() != 1)
    return 0;
  for (const Field &Part : Flow.Calls.Fields[Layouts[0].Fields])
    if (Part.Name == Place.Name && !Part.InUnion && Part.BitSize > 8)
      return Part.BitSize / 8;
  return 0;
}

/// The elements of the array that \p At indexes; 0 if that is unknown.
uint64_t elementsIndexedBy(const ProgramFlow &Flow, const Body &Code,
                           const Node &At) {
  if (!At.is(NodeKind::Index) || Code[At.A].Form != Shape::Array)
    return 0;
  uint64_t Each = At.Form == Shape::Array ? 0 : At.Bits / 8;
  if (At.Form == Shape::Record) {
    Table<RecordLayout> Layouts = Flow.Calls.recordsNamed(Flow.text(At.Type));
    Each = Layouts.size() == 1 ? Layouts[0].Size : 0;
  }
  return Each ? bytesIn(Flow, Code, Code[At.A]) / Each : 0;
}

/// ", and data holds 4 bytes", where a buffer of the use has a fixed size.
std::string describeRoom(const FunctionCheck &In, const Node &At) {
  const auto &[Flow, Code] = static_cast<const BodyText &>(In);
  if (uint64_t Elements = elementsIndexedBy(Flow, Code, At))
    return ", which has " + counted(Elements, "element");
  if (!At.is(NodeKind::Call))
    return {};
  for (Position Which : {Flow.Api[At.Name].To, Flow.Api[At.Name].From}) {
    NodeId Given = Code.argument(At, Which), Place = addressed(Code, Given);
    if (Given != None && Code[bare(Code, Given)].Form == Shape::Array)
      Place = bare(Code, Given);
    if (uint64_t Bytes = Place == None ? 0 : bytesIn(Flow, Code, Code[Place]))
      return fmt::format(", and {} holds {}", In.spelled(Place),
                         counted(Bytes, "byte"));
  }
  return {};
}

/// True if the value is too narrow to leave the array.
bool cannotOverrun(const ProgramFlow &Flow, const Body &Code,
                   const TaintedUse &Use) {
  const Node &Index = Code[bare(Code, Use.Value)];
  bool IsExact = Index.is(NodeKind::And) || Index.Form == Shape::Unsigned;
  return IsExact && !Index.is(NodeKind::Add) &&
         uint64_t(Use.What.Magnitude.High) <
             elementsIndexedBy(Flow, Code, Code[Use.At]);
}

void checkUntrustedUses(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    if (Use.How >= Sink::Comparison || cannotOverrun(In.Flow, Code, Use))
      continue;
    std::string Becomes =
        In.spelled(bare(Code, Use.Value)) + " is " + In.describe(Use);
    Finding &Found = In.report(
        UntrustedUse.Kinds[size_t(Use.How)].Name, Code[Use.At].Line,
        "{}{}; the value comes from {}, {}", Becomes,
        describeRoom(In, Code[Use.At]), In.text(Use.What.History->origin()),
        Use.What.bounded()  ? "past an upper bound"
        : Use.What.HasUpper ? "and its only bound is signed"
                            : "and no upper bound was found on the way");
    addHistory(In.Flow, Use.What, Found);
    Found.step(Found.Line, Becomes).Checked = Use.What.bounded();
  }
}

} // namespace

// In the order of Sink.
const Detector UntrustedUse{
    {{"untrusted-length", "untrusted", "an untrusted value is a length", 8, 10},
     {"untrusted-index", "untrusted",
      "an untrusted value is an index or offset", 9, 10},
     {"untrusted-size", "untrusted", "an untrusted value sizes an allocation",
      10, 10},
     {"untrusted-shift", "untrusted", "an untrusted value is a shift count", 10,
      10}},
    checkUntrustedUses};

} // namespace kreach::detectors
