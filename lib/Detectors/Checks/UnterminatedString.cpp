// An array in untrusted data is read as a string, and no code puts a zero byte
// into that array or looks for one.
#include "Detector.h"
#include "kreach/Support/Lists.h"

namespace kreach::detectors {
namespace {

/// Some code ends the string in the field Key, or tests that it ends.
struct EndedString {
  Symbol Key;

  void renumber(const Renumbering &To) { To(Key); }
};

/// The array field that a pointer points into; else 0.
Symbol arrayFieldOf(const Body &Code, NodeId Pointer) {
  const Node &At = Code[bare(Code, Code.origin(Pointer))];
  return At.is(NodeKind::Member) && At.Form == Shape::Array ? At.Name : 0;
}

/// True for snprintf and its like, which write to their first argument.
bool hasFormat(const ProgramFlow &Flow, const Body &Code, const Node &Call) {
  return llvm::any_of(Code.arguments(Call), [&](NodeId Given) {
    const Node &Text = Code[bare(Code, Given)];
    return Text.is(NodeKind::String) &&
           llvm::is_contained(Flow.text(Text.Name), '%');
  });
}

void surveyEndedStrings(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<EndedString> &Ended) {
    auto Add = [&](Symbol Field) {
      if (Field)
        Ended.push_back({Field});
    };
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes)
      if (At.is(NodeKind::Index) && Code[At.A].is(NodeKind::Member) &&
          !At.Macro && constantAt(Code, At.B) != 0)
        Add(arrayFieldOf(Code, At.A));
      else if (At.is(NodeKind::Call) && !At.Macro && At.Name)
        for (auto [Number, Given] : llvm::enumerate(Code.arguments(At)))
          if (Flow.Api[At.Name].LimitedString == Position(Number) ||
              (Number == 0 &&
               (Flow.Api[At.Name].To == 0 || hasFormat(Flow, Code, At))))
            Add(arrayFieldOf(Code, Given));
  };
  Program.Survey.add(
      "ended-strings",
      firstOfEachKey(Flow.gather<EndedString>("ended-strings", Find).Rows));
}

/// True if the function has just had a callee write to the array.
bool isFilledFirst(const FunctionCheck &In, const Node &Read, Symbol Field) {
  const Body &Code = In.Code;
  return llvm::any_of(llvm::ArrayRef(Code.Nodes).take_front(Code.idOf(Read)),
                      [&](const Node &At) {
                        return At.is(NodeKind::Call) &&
                               In.Api[At.Name].String < 0 &&
                               llvm::any_of(
                                   Code.arguments(At),
                                   [&](NodeId One) {
                                     return arrayFieldOf(Code, One) == Field;
                                   });
                      });
}

void checkStrings(FunctionCheck &In) {
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    Symbol Field =
        Use.How == Sink::String ? arrayFieldOf(In.Code, Use.Value) : 0;
    if (!Field ||
        !In.Program.Survey.find<EndedString>("ended-strings", Field).empty())
      continue;
    const Node &Call = In.Code[Use.At];
    std::string Becomes = In.spelled(Use.Value) + " is " + In.describe(Use);
    Finding &Found =
        In.report("unterminated-string", Call.Line,
                  "{}; it comes from {}, and no code ends it with a zero",
                  Becomes, In.text(Use.What.History->origin()));
    addHistory(In.Flow, Use.What, Found);
    Found.step(Call.Line, Becomes).Checked = isFilledFirst(In, Call, Field);
  }
}

} // namespace

const Detector UnterminatedString{
    {{"unterminated-string", "untrusted",
      "untrusted bytes with no certain end are read as a string", 6, 12}},
    checkStrings,
    surveyEndedStrings};

} // namespace kreach::detectors
