// An untrusted value that is a length, an index, an allocation's size or a
// shift count. It is marked checked if an upper bound was met on the way;
// whether that bound is the right one is for the reviewer to say.
#include "Validation.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// ", and data holds 4 bytes", where a buffer of the use has a fixed size.
std::string describeRoom(const FunctionCheck &In, const Node &At) {
  const auto &[Flow, Code] = static_cast<const BodyText &>(In);
  if (uint64_t Elements = elementsIndexedBy(Flow.Calls, Code, At))
    return ", which has " + counted(Elements, "element");
  NodeId Place = fixedBufferOf(Flow, Code, At);
  return Place == None
             ? ""
             : fmt::format(
                   ", and {} holds {}", In.spelled(Place),
                   counted(placeSize(Flow.Calls, Code, Code[Place]), "byte"));
}

/// True if the value is too narrow to leave the array.
bool cannotOverrun(const ProgramFlow &Flow, const Body &Code,
                   const TaintedUse &Use) {
  const Node &Index = Code[bare(Code, Use.Value)];
  // The size of a global array is not known, but a table that a macro indexes
  // by a byte has a row for each.
  if (const Node &At = Code[Use.At]; At.is(NodeKind::Index) && At.Macro &&
                                     Code[At.A].is(NodeKind::Global) &&
                                     Use.What.Magnitude.bits() <= 8)
    return true;
  bool IsExact = Index.is(NodeKind::And) || Index.Form == Shape::Unsigned;
  return IsExact && !Index.is(NodeKind::Add) &&
         uint64_t(Use.What.Magnitude.High) <
             elementsIndexedBy(Flow.Calls, Code, Code[Use.At]);
}

/// True if the use is itself a check: `p + n > end`, or a call whose failure is
/// tested and that only moves the start of a buffer.
bool isTest(const FunctionCheck &In, const TaintedUse &Use) {
  const Body &Code = In.Code;
  if (In.Api[Code[Use.At].Name].Consumes < 0 && !Code[Use.At].isBinary())
    return false;
  NodeId Value = Use.At;
  for (const Node &At : Code.nodes(Code.Blocks[Code.blockOf(Use.At)]))
    if (At.left() != Value && At.right() != Value)
      continue;
    else if (At.isComparison() || At.is(NodeKind::Not))
      return true;
    else if (!At.isPlace())
      Value = Code.idOf(At);
  return false;
}

/// True for an allocation that cannot be huge, or that is expected to fail.
bool isHarmlessSize(const FunctionCheck &In, const TaintedUse &Use) {
  constexpr unsigned HarmlessBits = 22;
  return Use.How == Sink::Size &&
         (Use.What.Magnitude.bits() <= HarmlessBits ||
          In.Api.passesFlag(In.Code, In.Code[Use.At],
                            &model::Conventions::QuietFlags));
}

void checkUntrustedUses(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    if (Use.How > Sink::Shift || cannotOverrun(In.Flow, Code, Use) ||
        isTest(In, Use))
      continue;
    std::string Becomes =
        In.spelled(bare(Code, Use.Value)) + " is " + In.describe(Use);
    uint64_t Elements = elementsIndexedBy(In.Flow.Calls, Code, Code[Use.At]);
    bool MaskIsTooWide = Use.What.OnlyMasked && Elements > 1 &&
                         !Code[bare(Code, Use.Value)].is(NodeKind::Subtract) &&
                         uint64_t(Use.What.Magnitude.High) >= Elements;
    Finding &Found = In.report(
        UntrustedUse.Kinds[size_t(Use.How)].Name, Code[Use.At].Line,
        "{}{}; the value comes from {}, {}", Becomes,
        describeRoom(In, Code[Use.At]), In.text(Use.What.History->origin()),
        MaskIsTooWide        ? "and its mask lets it be larger than that"
        : Use.What.bounded() ? "past an upper bound"
        : Use.What.HasUpper  ? "and its only bound is signed"
                             : "and no upper bound was found on the way");
    addHistory(In.Flow, Use.What, Found);
    Found.Checked =
        (Use.What.bounded() && !MaskIsTooWide) || isHarmlessSize(In, Use);
    if (!Found.Checked && !Use.What.MayBeNegative)
      noteValidation(In, Use, Limit::Upper, Found);
    Found.step(Found.Line, Becomes);
  }
}

} // namespace

// In the order of Sink.
const Detector UntrustedUse{
    {{"untrusted-length", "untrusted", "an untrusted value is a length", 4, 12},
     {"untrusted-index", "untrusted",
      "an untrusted value is an index or offset", 6, 12},
     {"untrusted-size", "untrusted", "an untrusted value sizes an allocation",
      5, 10},
     {"untrusted-shift", "untrusted", "an untrusted value is a shift count", 2,
      10}},
    checkUntrustedUses,
    surveyValidation,
    true};

} // namespace kreach::detectors
