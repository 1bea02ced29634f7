// An index that may equal its limit. The limit is the array's own size, or a
// field that the rest of the kernel keeps its indices below.
#include "Detector.h"
#include "kreach/Flow/Conditions.h"

namespace kreach::detectors {
namespace {

/// The field or global Key is a count: it is nearly always a strict limit.
struct CountingLimit {
  Symbol Key;
  uint32_t Strict = 0, Inclusive = 0;
  CodeLine Example;

  void renumber(const Renumbering &To) { To(Key, Example); }
};

/// `Value < Limit` or `Value <= Limit`, on one way out of a block.
struct UpperBound {
  NodeId Test, Value, Limit;
  uint32_t Way;
  bool IsStrict;
};

std::optional<UpperBound> upperBoundIn(const KernelApi &Api, const Body &Code,
                                       const Block &Here) {
  if (Here.How != Block::Exit::Branch)
    return std::nullopt;
  Assumption Last = assumptionsOn(Api, Code, Here, 0).back();
  if (Last.Comparison == None || Last.IsOld || Last.Holds >= NodeKind::Equal)
    return std::nullopt;
  const Node &Test = Code[Last.Comparison];
  if (Test.Macro || !Code[Test.A].isInteger())
    return std::nullopt;
  bool IsBelow =
      Last.Holds == NodeKind::Less || Last.Holds == NodeKind::LessEqual;
  return UpperBound{Last.Comparison, Test.A, Test.B, IsBelow ? 0U : 1U,
                    (IsBelow ? Last.Holds : negated(Last.Holds)) ==
                        NodeKind::Less};
}

Symbol limitName(const Body &Code, NodeId Limit) {
  const Node &At = Code[Code.origin(Limit)];
  return At.is(NodeKind::Member) || At.is(NodeKind::Global) ? At.Name : 0;
}

void surveyLimits(ProgramFacts &Program) {
  constexpr uint32_t LeastStrict = 2;
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<CountingLimit> &To) {
    for (const Body &Code = Flow.body(Id); const Block &Here : Code.Blocks)
      if (std::optional<UpperBound> Bound = upperBoundIn(Flow.Api, Code, Here))
        if (Symbol Name = limitName(Code, Bound->Limit))
          To.push_back({Name, Bound->IsStrict, !Bound->IsStrict,
                        CodeLine::of(Code, Code[Bound->Test].Line)});
  };
  std::vector<CountingLimit> Counts = sumBy(
      Flow.gather<CountingLimit>("counting-limits", Find).Rows,
      &CountingLimit::Key, [](CountingLimit &Sum, const CountingLimit &One) {
        Sum.Example = Sum.Strict ? Sum.Example : One.Example;
        Sum.Strict += One.Strict;
        Sum.Inclusive += One.Inclusive;
      });
  std::erase_if(Counts, [](const CountingLimit &Sum) {
    return Sum.Strict < LeastStrict || Sum.Strict < 2 * Sum.Inclusive;
  });
  Program.Survey.add("counting-limits", std::move(Counts));
}

/// True for a loop that counts up from zero to \p Bound.
bool countsFromZero(const Body &Code, const UpperBound &Bound) {
  AccessPath Counter = pathOf(Code, Bound.Value);
  NodeId Start = Code.Blocks[Code.blockOf(Bound.Test)].Nodes.First;
  return Start > 0 && Bound.Way == 0 && Code[Start - 1].is(NodeKind::Assign) &&
         pathOf(Code, Code[Start - 1].A) == Counter &&
         Code[Code[Start - 1].B].is(NodeKind::Constant) &&
         Code[Code[Start - 1].B].value() == 0;
}

void checkBound(FunctionCheck &In, const UpperBound &Bound) {
  const Body &Code = In.Code;
  AccessPath Index = pathOf(Code, Bound.Value);
  std::optional<int64_t> Size = constantAt(Code, Bound.Limit);
  std::span Counts = In.Program.Survey.find<CountingLimit>(
      "counting-limits", limitName(Code, Bound.Limit));
  auto IsUse = [&](const Node &At) {
    return At.is(NodeKind::Index) && pathOf(Code, At.B) == Index &&
           (!Size || At.Flags & (Node::Read | Node::Written) ||
            At.Form == Shape::Record) &&
           (Size ? int64_t(elementsIndexedBy(In.Flow.Calls, Code, At)) == Size
                 : !Counts.empty());
  };
  if (!Index || Size == 0 || (!Size && Counts.empty()))
    return;
  const Node *Use = nullptr;
  if (llvm::any_of(Code.Nodes, IsUse))
    Use =
        In.pathsAfter(Bound.Test)
            .assume(Bound.Test,
                    ValueRange::truth(Code[Bound.Test].is(NodeKind::LessEqual)))
            .find([&](const Node &At, auto &) {
              bool IsTestedAgain =
                  At.isComparison() &&
                  (pathOf(Code, At.A) == Index || pathOf(Code, At.B) == Index);
              return IsTestedAgain || redefines(Code, At, Bound.Value)
                         ? Visit::End
                     : IsUse(At) ? Visit::Found
                                 : Visit::GoOn;
            });
  if (!Use && (Size || !countsFromZero(Code, Bound)))
    return;
  uint32_t Line = Code[Bound.Test].Line;
  std::string Admits =
      fmt::format("{} lets {} equal {}", In.spelled(Bound.Test),
                  In.spelled(Bound.Value), In.spelled(Bound.Limit));
  Finding &Found =
      Size
          ? In.report("off-by-one", Line, "{}, the size of {}", Admits,
                      In.spelled(Use->A))
          : In.report("off-by-one", Line,
                      "{}, which {} of {} comparisons with it do not", Admits,
                      Counts[0].Strict, Counts[0].Strict + Counts[0].Inclusive);
  if (!Size)
    In.stepElsewhere(Counts[0].Example, "keeps a value below it");
  // A table often has a spare row at its end. A count that comes from outside
  // gives it none.
  Found.step(Line, Admits).Checked =
      !Size &&
      llvm::none_of(In.Does.Untrusted.Uses, [&](const TaintedUse &Other) {
        return Other.At == Bound.Test || (Use && Other.At == Code.idOf(*Use));
      });
  if (Use)
    Found.step(Use->Line, "it is an index into " + In.spelled(Use->A));
}

void checkBounds(FunctionCheck &In) {
  for (const Block &Here : In.Code.Blocks)
    if (std::optional<UpperBound> Bound = upperBoundIn(In.Api, In.Code, Here);
        Bound && !Bound->IsStrict)
      checkBound(In, *Bound);
}

} // namespace

const Detector OffByOne{{{"off-by-one", "untrusted",
                          "an index may equal the number of elements", 3, 5}},
                        checkBounds,
                        surveyLimits};

} // namespace kreach::detectors
