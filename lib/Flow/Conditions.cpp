#include "kreach/Flow/Conditions.h"

namespace kreach::flow {
namespace {

/// An error keeps its sign between int, long and pointer.
NodeId withoutCasts(const Body &Code, NodeId Id) {
  while (Code[Id].is(NodeKind::Cast) && Code[Id].Bits >= 32)
    Id = Code[Id].A;
  return Id;
}

} // namespace

std::optional<ValueRange> errorTest(const KernelApi &Api, const Body &Code,
                                    const Node &Call, bool Result) {
  ErrorPointer Kind = Api[Call.Name].Errors;
  if ((Kind != ErrorPointer::Test && Kind != ErrorPointer::TestOrNull) ||
      !Call.is(NodeKind::Call) || Code.arguments(Call).empty())
    return std::nullopt;
  NodeKind Fails =
      Kind == ErrorPointer::Test ? NodeKind::Less : NodeKind::LessEqual;
  return ValueRange::satisfying(Result ? Fails : negated(Fails), 0, true);
}

llvm::SmallVector<Assumption, 4> assumptionsOn(const KernelApi &Api,
                                               const Body &Code,
                                               const Block &From, uint32_t Way,
                                               NumberOf Known) {
  if (From.How != Block::Exit::Branch) {
    const Successor &Case = Code.successors(From)[Way];
    if (From.How == Block::Exit::Jump || Case.Low == None)
      return {};
    return {{From.Condition,
             {Code[Case.Low].comparable(), Code[Case.High].comparable()}}};
  }

  llvm::SmallVector<Assumption, 4> All{
      {withoutCasts(Code, From.Condition), ValueRange::truth(Way == 0)}};
  while (true) {
    Assumption Last = All.back(), Next{.IsOld = Last.IsOld};
    bool Holds = Last.Is == ValueRange::truth(true);
    if (!Holds && Last.Is != ValueRange::truth(false))
      return All;
    const Node &At = Code[Last.Subject],
               &Kept = Code[Code.origin(Last.Subject)];
    if (At.is(NodeKind::Not) || (At.is(NodeKind::Cast) && At.Bits == 1)) {
      Next.Subject = At.A;
      Next.Is = ValueRange::truth(Holds != At.is(NodeKind::Not));
    } else if (At.is(NodeKind::Local) &&
               (Kept.is(NodeKind::Not) || Kept.isComparison())) {
      // A macro such as WARN_ON tests its variable at once.
      Next = {.Subject = Code.idOf(Kept),
              .Is = Last.Is,
              .IsOld = Last.IsOld || !At.Macro};
    } else if (At.isComparison()) {
      Next.Subject = At.A;
      Next.Comparison = Last.Subject;
      Next.Holds = Holds ? At.Kind : negated(At.Kind);
      Node Limit = Code[withoutCasts(Code, At.B)];
      std::optional<int64_t> Number = Known ? Known(At.B) : std::nullopt;
      if (Number || Limit.is(NodeKind::Constant))
        Next.Is = ValueRange::satisfying(
            Next.Holds,
            wrapInteger(Number.value_or(Limit.value()),
                        std::max<unsigned>(Code[At.A].Bits, 32), true),
            Code[At.A].Form == Shape::Signed &&
                Code[At.B].Form == Shape::Signed);
    } else if (std::optional<ValueRange> Is = errorTest(Api, Code, At, Holds)) {
      Next.Subject = Code.argument(At, 0);
      Next.Is = *Is;
    } else {
      return All;
    }
    Next.Subject = withoutCasts(Code, Next.Subject);
    All.push_back(Next);
  }
}

} // namespace kreach::flow
