#include "kreach/Flow/Ranges.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

const KnownRanges::Fact *factAbout(const KnownRanges &Known, AccessPath Path) {
  const auto *Found =
      std::ranges::find(Known.Facts, Path, &KnownRanges::Fact::Of);
  return Found == Known.Facts.end() ? nullptr : Found;
}

/// True if \p Wide allows all that \p Narrow does.
bool covers(const KnownRanges &Wide, const KnownRanges &Narrow) {
  return llvm::all_of(Wide.Facts, [&](const KnownRanges::Fact &One) {
    const KnownRanges::Fact *Other = factAbout(Narrow, One.Of);
    return Other && (One.Is | Other->Is) == One.Is;
  });
}

} // namespace

Ranges::Ranges(const KernelApi &Api, const Body &Code, FunctionId Id,
               BudgetLog &Budgets)
    : Api(Api), Code(Code), Id(Id), Budgets(Budgets),
      Earliest(Code.Blocks.size(), None) {
  findLastUses();
  for (bool Again = true; std::exchange(Again, false);)
    for (uint32_t Number = Earliest.size(); Number--;) {
      uint32_t Least = Number;
      for (const Successor &Next : Code.successors(Code.Blocks[Number]))
        Least = std::min({Least, Next.Block, Earliest[Next.Block]});
      Again |= std::exchange(Earliest[Number], Least) != Least;
    }
}

void Ranges::findLastUses() {
  auto Use = [&](NodeId Value, uint32_t In) {
    while (Value != None && Code[bare(Code, Value)].is(NodeKind::Call) &&
           Api[Code[bare(Code, Value)].Name].Errors == ErrorPointer::SameValue)
      Value = Code.argument(Code[bare(Code, Value)], 0);
    // The top bits are dropped, since the map keeps those keys for itself.
    if (AccessPath Path = pathOfValue(Code, Value))
      LastUse[Path >> 2] = In;
  };
  for (auto [Number, Here] : llvm::enumerate(Code.Blocks)) {
    for (const Node &At : Code.nodes(Here))
      if (At.is(NodeKind::Return))
        Use(At.A, Number);
      else if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
               Code[bare(Code, At.B)].Kind != NodeKind::Member)
        Use(At.B, Number);
    if (Here.How != Block::Exit::Jump)
      for (const Assumption &One : assumptionsOn(Api, Code, Here, 0)) {
        Use(One.Subject, Number);
        Use(One.Comparison == None ? None : Code[One.Comparison].B, Number);
      }
  }
}

ValueRange Ranges::rangeOf(const KnownRanges &Known, NodeId Value) const {
  const Node &At = Code[bare(Code, Value)];
  if (At.is(NodeKind::Constant))
    return ValueRange::exactly(At.comparable());
  if (At.is(NodeKind::Call) && Api[At.Name].Errors == ErrorPointer::SameValue &&
      !Code.arguments(At).empty())
    return rangeOf(Known, Code.argument(At, 0));
  if (Known.Facts.empty() ||
      (Code[Value].is(NodeKind::Cast) && Code[Value].Bits < 32))
    return {};
  const KnownRanges::Fact *Found = factAbout(Known, pathOfValue(Code, Value));
  return Found ? Found->Is : ValueRange();
}

void Ranges::assume(KnownRanges &Known, NodeId Subject, ValueRange Is) const {
  AccessPath Path = pathOfValue(Code, Subject);
  const Node &At = Code[bare(Code, Subject)];
  if (!At.is(NodeKind::Local) || Code.Locals[At.A].AddressTaken)
    Is = Is.signs();
  llvm::erase_if(Known.Facts, [&](const auto &One) { return One.Of == Path; });
  if (Is != ValueRange() && LastUse.contains(Path >> 2))
    Known.Facts.push_back({Path, Subject, Is});
}

void Ranges::transfer(const Node &At, KnownRanges &Known) const {
  NodeId Place = changedBy(Code, At);
  if (Place == None)
    return;
  ValueRange Is = At.is(NodeKind::Assign) ? rangeOf(Known, At.B) : ValueRange();
  if (!Known.Facts.empty())
    llvm::erase_if(Known.Facts,
                   [&, Path = pathOf(Code, Place)](const auto &One) {
                     return dependsOn(Code, One.Spelled, Path);
                   });
  if (Is != ValueRange())
    assume(Known, Place, Is);
}

bool Ranges::follow(const Block &From, uint32_t Way, KnownRanges &Known,
                    bool NonZeroIsError) const {
  auto Number = [&](NodeId Value) { return rangeOf(Known, Value).number(); };
  for (const Assumption &One : assumptionsOn(Api, Code, From, Way, Number)) {
    // A narrowing cast says nothing of the bits that it drops.
    if (One.IsOld || Code[One.Subject].is(NodeKind::Cast))
      continue;
    ValueRange Before = rangeOf(Known, One.Subject), Is = Before & One.Is;
    if (Is.empty() ||
        (One.Comparison != None && One.Holds == NodeKind::NotEqual &&
         Is.number() && Is.number() == Number(Code[One.Comparison].B)))
      return false;
    if (NonZeroIsError && Before == ValueRange::truth(true) &&
        Code[One.Subject].Form == Shape::Signed && One.Is == ValueRange{0})
      return false;
    if (Is != Before)
      assume(Known, One.Subject, Is);
  }
  uint32_t First = Earliest[Code.successors(From)[Way].Block];
  llvm::erase_if(Known.Facts, [&](const auto &One) {
    return LastUse.lookup(One.Of >> 2) < First;
  });
  return true;
}

bool Ranges::join(KnownRanges &Into, const KnownRanges &From) {
  if (covers(Into, From))
    return false;
  for (KnownRanges::Fact &One : Into.Facts) {
    const KnownRanges::Fact *Other = factAbout(From, One.Of);
    ValueRange Either = Other ? One.Is | Other->Is : ValueRange();
    // Widening to signs lets a loop settle in a few passes.
    One.Is = Either == One.Is ? Either : Either.signs();
  }
  llvm::erase_if(Into.Facts,
                 [](const auto &One) { return One.Is == ValueRange(); });
  return true;
}

KnownRanges Ranges::after(NodeId At) {
  if (!Solved)
    Solved = solve(Code, *this, KnownRanges());
  if (!Solved->Converged)
    Budgets.note(Id, Budget::Passes);
  uint32_t In = Code.blockOf(At);
  KnownRanges Known =
      Solved->Converged ? Solved->Entries[In].value_or(State()) : State();
  for (NodeId Next = Code.Blocks[In].Nodes.First; Next <= At; ++Next)
    transfer(Code[Next], Known);
  return Known;
}

PathWalk::PathWalk(Ranges &Values, NodeId After)
    : Values(Values), After(After),
      Start{After == None ? KnownRanges() : Values.after(After)} {}

PathWalk &PathWalk::assume(NodeId Subject, ValueRange Is) {
  Values.assume(Start, Subject, Is);
  return *this;
}

bool PathWalk::walk(Visitor Keeps) {
  this->Keeps = Keeps;
  Done.assign(Values.Code.Blocks.size(), 0);
  if (!solve(Values.Code, *this, State{Start}, After).Converged)
    Values.Budgets.note(Values.Id, Budget::Paths);
  return Returned;
}

const Node *
PathWalk::find(llvm::function_ref<Visit(const Node &, Path &)> Judge) {
  const Node *Found = nullptr;
  walk([&](const Node &At, Path &On) {
    Visit Next = Found ? Visit::End : Judge(At, On);
    Found = Next == Visit::Found ? &At : Found;
    return Next == Visit::GoOn;
  });
  return Found;
}

bool PathWalk::returnsError(const Node &At, const Path &On) const {
  if (!At.is(NodeKind::Return) || At.A == None)
    return false;
  ValueRange Is = Values.rangeOf(On, At.A);
  return Values.Code[At.A].Form == Shape::Pointer
             ? !Is.allows(Positive)
             : Is.allows(Negative) && !Is.allows(Zero);
}

void PathWalk::enter(uint32_t Block, State &Paths) {
  size_t Old = std::exchange(Done[Block], Paths.size());
  Paths.erase(Paths.begin(), Paths.begin() + Old);
}

void PathWalk::transfer(const Node &At, State &Paths) {
  std::erase_if(Paths, [&](Path &One) {
    if (!Keeps(At, One))
      return true;
    Returned |= At.is(NodeKind::Return);
    Values.transfer(At, One);
    return false;
  });
}

bool PathWalk::follow(const Block &From, uint32_t Way, State &Paths) const {
  std::erase_if(Paths, [&](Path &One) {
    if (uint32_t Only = std::exchange(One.OnlyWay, None);
        Only != None && Only != Way)
      return true;
    if (From.How == Block::Exit::Branch && !Values.Code[From.Condition].Macro)
      One.BranchLine = Values.Code[From.Condition].Line;
    return !Values.follow(From, Way, One, NonZeroIsError);
  });
  return !Paths.empty();
}

bool PathWalk::join(State &Into, const State &From) const {
  constexpr size_t MostPaths = 48;
  size_t Before = Into.size();
  for (const Path &One : From) {
    if (llvm::any_of(Into, [&](const Path &Old) {
          return Old.Mark == One.Mark && covers(Old, One);
        }))
      continue;
    if (Into.size() < MostPaths)
      Into.push_back(One);
    else
      Values.Budgets.note(Values.Id, Budget::Paths);
  }
  return Into.size() > Before;
}

} // namespace kreach::flow
