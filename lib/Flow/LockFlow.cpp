#include "LockFlow.h"
#include "kreach/Support/Lists.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

auto locksOn(const LockFlow::Paths &On) {
  return std::tuple(On.Taken, On.Twice, On.Borrowed);
}

bool addLockPaths(LockFlow::State &Into, const LockFlow::Paths &New) {
  constexpr size_t MostApart = 8;
  LockFlow::Paths *Old = llvm::find_if(
      Into, [&](const auto &One) { return locksOn(One) == locksOn(New); });
  if (Old == Into.end() && Into.size() < MostApart) {
    Into.push_back(New);
    return true;
  }
  // Past the limit, the last set stands for the rest with the locks they share.
  Old = Old == Into.end() ? &Into.back() : Old;
  auto Before = std::tuple(locksOn(*Old), Old->Call, Old->Result);
  Old->Taken = Old->Taken & New.Taken;
  Old->Twice = Old->Twice & New.Twice;
  Old->Borrowed = Old->Borrowed | New.Borrowed;
  Old->Call = Old->Call == New.Call ? Old->Call : None;
  Old->Result = Old->Call == None ? ValueRange() : Old->Result | New.Result;
  return Ranges::join(Old->Known, New.Known) ||
         Before != std::tuple(locksOn(*Old), Old->Call, Old->Result);
}

void applyLockChange(const LockChange &Does, bool IsTentative,
                     LockFlow::Paths &On) {
  On.Borrowed = On.Borrowed | (Does.Releases - On.Taken);
  On.Taken = On.Taken - (Does.Releases - On.Twice);
  On.Twice = On.Twice - Does.Releases;
  if (!IsTentative)
    On.Twice = On.Twice | (Does.Acquires & On.Taken);
  On.Taken = On.Taken | Does.Acquires;
}

LockFlow::State afterLockCall(NodeId Call, const LockEffect &Does,
                              const LockFlow::State &Before) {
  LockEffect::ByResult Changes = Does.byResult();
  bool Depends = llvm::any_of(Changes, [&](const auto &One) {
    return One && *One != static_cast<const LockChange &>(Does);
  });
  LockFlow::State After;
  for (const LockFlow::Paths &Old : Before)
    for (Sign Which : AllSigns) {
      if (!Changes[Which])
        continue;
      LockFlow::Paths New = Old;
      applyLockChange(*Changes[Which], Does.IsTentative, New);
      if (Depends)
        std::tie(New.Call, New.Result) = std::pair(Call, ValueRange::of(Which));
      addLockPaths(After, New);
      if (!Depends)
        break;
    }
  return After;
}

} // namespace

LockSet namedLocks(const LockSet &Locks) {
  LockSet Named = Locks;
  for (Symbol Lock : Locks)
    if (Lock >= FirstParameterLock)
      Named = Named - LockSet(Lock);
  return Named;
}

bool LockFlow::run() {
  Solution<State> Solved = solve(Code, *this, State(1));
  // Another thread may change what was tested, and every line needs an answer.
  // So a block that seems dead is entered after all, but leads only to its
  // like.
  SeemsDead = mapped(Solved.Entries, [](const auto &Entry) { return !Entry; });
  return llvm::is_contained(SeemsDead, true)
             ? solve(Code, *this, State(1)).Converged
             : Solved.Converged;
}

ValueRange LockFlow::valueOf(const Paths &On, NodeId Value) const {
  const Node &At = Code[Value];
  if (Value == On.Call)
    return On.Result;
  if (At.is(NodeKind::Cast) && At.Bits >= 32)
    return valueOf(On, At.A);
  if (At.is(NodeKind::Not) ||
      ((At.is(NodeKind::Equal) || At.is(NodeKind::NotEqual)) &&
       constantAt(Code, At.B) == 0)) {
    ValueRange Tested = valueOf(On, At.A);
    if (Tested.allows(Zero) && !Tested.number())
      return {0, 1};
    return ValueRange::exactly(Tested.allows(Zero) !=
                               At.is(NodeKind::NotEqual));
  }
  ValueRange Is = Values.rangeOf(On.Known, Value);
  bool MakesError = At.is(NodeKind::Call) && At.Form == Shape::Pointer &&
                    Api[At.Name].Errors == ErrorPointer::SameValue;
  return MakesError && Is.allows(Negative) ? Is & ValueRange::of(Negative) : Is;
}

void LockFlow::noteState(NodeId From, const State &Now) {
  LockState All{From, namedLocks(Now[0].Taken)};
  for (const Paths &One : Now) {
    All.Taken = All.Taken & One.Taken;
    All.Dropped = All.Dropped | namedLocks(One.Borrowed - One.Taken);
  }
  if (States.empty() || States.back().Taken != All.Taken ||
      States.back().Dropped != All.Dropped)
    States.push_back(All);
}

void LockFlow::noteExit(const Node &Return, const Paths &On) {
  LockSet Taken = On.Taken - On.Borrowed, Dropped = On.Borrowed - On.Taken;
  ValueRange Is = Return.A == None ? ValueRange() : valueOf(On, Return.A);
  // A status that is not zero, without the lock, is an error code.
  if (Is == ValueRange::truth(true) && Code[Return.A].Form == Shape::Signed &&
      Taken.empty())
    Is = ValueRange::of(Negative);
  for (Sign Which : AllSigns)
    if (Is.allows(Which)) {
      Exit Old = Exits[Which].value_or(Exit{Taken, Dropped, Dropped});
      Exits[Which] = {Old.Taken & Taken, Old.Dropped & Dropped,
                      Old.MayBeDropped | Dropped};
    }
}

void LockFlow::beginPass() {
  States.clear();
  Exits = {};
}

void LockFlow::enter(uint32_t Block, const State &Now) {
  noteState(Code.Blocks[Block].Nodes.First, Now);
}

void LockFlow::transfer(const Node &At, State &Now) {
  NodeId Id = Code.idOf(At);
  if (At.is(NodeKind::Return)) {
    for (const Paths &One : Now)
      noteExit(At, One);
  } else if (At.is(NodeKind::Call)) {
    if (auto Found = ByNode.find(Id); Found != ByNode.end()) {
      Now = afterLockCall(Id, Found->second, Now);
      noteState(Id + 1, Now);
    }
  } else if (NodeId Place = changedBy(Code, At); Place != None) {
    for (Paths &One : Now) {
      ValueRange Is =
          At.is(NodeKind::Assign) ? valueOf(One, At.B) : ValueRange();
      Values.transfer(At, One.Known);
      if (Is != ValueRange())
        Values.assume(One.Known, Place, Is);
    }
  }
}

bool LockFlow::follow(const Block &From, uint32_t Way, State &Now) const {
  bool ToDead =
      !SeemsDead.empty() && SeemsDead[Code.successors(From)[Way].Block];
  if (!ToDead && !SeemsDead.empty() && SeemsDead[&From - Code.Blocks.data()])
    return false;
  State Before = ToDead ? Now : State();
  llvm::erase_if(Now, [&](Paths &One) {
    if (One.Call != None)
      for (const Assumption &Test : assumptionsOn(Api, Code, From, Way))
        if (Test.Subject == One.Call && (One.Result & Test.Is).empty())
          return true;
    return !Values.follow(From, Way, One.Known);
  });
  if (Now.empty())
    for (const Paths &One : Before)
      Now.push_back({One.Taken, One.Twice, One.Borrowed});
  return !Now.empty();
}

bool LockFlow::join(State &Into, const State &From) {
  bool Changed = false;
  for (const Paths &One : From)
    Changed |= addLockPaths(Into, One);
  return Changed;
}

} // namespace kreach::flow
