#include "LockFlow.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {

LockSet LockSet::operator|(const LockSet &Other) const {
  std::array<Symbol, 2 * Most> Both;
  LockSet All;
  All.Count = std::min<size_t>(
      std::ranges::set_union(*this, Other, Both.begin()).out - Both.begin(),
      Most);
  std::copy_n(Both.begin(), All.Count, All.Ids.begin());
  return All;
}

LockSet LockSet::operator-(const LockSet &Other) const {
  LockSet Rest;
  Rest.Count = std::ranges::set_difference(*this, Other, Rest.Ids.begin()).out -
               Rest.Ids.begin();
  return Rest;
}

std::string LockSet::spell(const SymbolPool &Symbols) const {
  std::vector<std::string> Parts;
  for (Symbol Lock : *this)
    Parts.emplace_back(Symbols[Lock]);
  std::ranges::sort(Parts);
  return join(Parts, ", ");
}

LockEffect::LockEffect(const ByResult &Changes) {
  for (const std::optional<LockChange> &One : Changes)
    if (One) {
      Acquires = Acquires | One->Acquires;
      Releases = Releases | One->Releases;
    }
  auto Missing = [](const LockSet &All, const LockSet &Some) {
    uint8_t Bits = 0;
    for (auto [Place, Lock] : llvm::enumerate(All))
      Bits |= !Some.contains(Lock) << Place;
    return Bits;
  };
  for (Sign Which : AllSigns)
    if (Changes[Which]) {
      NotAcquired[Which] = Missing(Acquires, Changes[Which]->Acquires);
      NotReleased[Which] = Missing(Releases, Changes[Which]->Releases);
    } else {
      NeverReturns |= 1 << Which;
    }
}

LockEffect::ByResult LockEffect::byResult() const {
  auto Without = [](const LockSet &All, uint8_t Bits) {
    LockSet Rest = All;
    for (auto [Place, Lock] : llvm::enumerate(All))
      if (Bits >> Place & 1)
        Rest = Rest - LockSet(Lock);
    return Rest;
  };
  ByResult Changes;
  for (Sign Which : AllSigns)
    if (!(NeverReturns >> Which & 1))
      Changes[Which] = {Without(Acquires, NotAcquired[Which]),
                        Without(Releases, NotReleased[Which])};
  return Changes;
}

namespace {

/// 0 for a lock that is only known by a pointer from elsewhere.
Symbol lockNamedBy(const KernelApi &Api, const Body &Code, NodeId Id) {
  if (Id == None)
    return 0;
  const Node &At = Code[Code.origin(Id)];
  switch (At.Kind) {
  case NodeKind::AddressOf:
  case NodeKind::Deref:
  case NodeKind::Index:
  case NodeKind::Add:
    return lockNamedBy(Api, Code, At.A);
  case NodeKind::Member:
  case NodeKind::Global:
    return Api.data(At.Name).Lock ? Api.data(At.Name).Lock : At.Name;
  case NodeKind::Call:
    return Api[At.Name].Locks == Locking::No
               ? At.Name
               : lockNamedBy(Api, Code, Code.argument(At, 0));
  case NodeKind::Local:
    if (uint32_t Number = Code.parameterOf(Id); Number < 32)
      return FirstParameterLock + Number;
    // A guard's destructor is given the variable that its constructor made.
    for (const Node &Other : Table(Code.Nodes)[Range{0, Code.idOf(At)}])
      if (Other.is(NodeKind::Assign) && Code[Other.A].is(NodeKind::Local) &&
          Code[Other.A].A == At.A && !constantAt(Code, Other.B))
        return lockNamedBy(Api, Code, Other.B);
    return 0;
  default:
    return 0;
  }
}

LockEffect changedEffect(const LockEffect &Does,
                         llvm::function_ref<void(LockChange &)> Change) {
  LockEffect::ByResult Changes = Does.byResult();
  for (std::optional<LockChange> &One : Changes)
    if (One)
      Change(*One);
  LockEffect Changed(Changes);
  Changed.IsTentative = Does.IsTentative;
  return Changed;
}

LockEffect modelledEffect(const ProgramFlow &Flow, const Body &Code,
                          const Node &Call) {
  const CallRole &Is = Flow.Api[Call.Name];
  LockSet Lock(Is.Lock ? Is.Lock
                       : lockNamedBy(Flow.Api, Code, Code.argument(Call, 0)));
  LockChange Does{Is.Locks == Locking::Acquire ? Lock : LockSet(),
                  Is.Locks == Locking::Release ? Lock : LockSet()};
  if (!Does.Acquires.empty() && Call.Form != Shape::Void)
    for (const model::LockAttempt &Rule : Flow.Api.Model.LockAttempts)
      if (matchesAny(Rule.All, Flow.text(Call.Name)))
        return Rule.HeldIfZero ? LockEffect({LockChange(), Does, std::nullopt})
                               : LockEffect({Does, LockChange(), Does});
  return LockEffect({Does, Does, Does});
}

/// As lockEffectOf, with the locks that the caller's own parameters point to.
LockEffect wholeEffectOf(const ProgramFlow &Flow, const Body &Code,
                         const Node &At) {
  if (!At.is(NodeKind::Call))
    return {};
  if (Flow.Api[At.Name].Locks != Locking::No)
    return modelledEffect(Flow, Code, At);
  auto Passed = [&](const LockSet &Locks) {
    LockSet Named = namedLocks(Locks);
    for (Symbol Lock : Locks - Named)
      Named =
          Named |
          LockSet(lockNamedBy(Flow.Api, Code,
                              Code.argument(At, Lock - FirstParameterLock)));
    return Named;
  };
  const LockEffect &Does = Flow.summaryOf(Code, At).Locks;
  return Does.empty() ? Does : changedEffect(Does, [&](LockChange &One) {
    One = {Passed(One.Acquires), Passed(One.Releases)};
  });
}

/// True if the function's result is, or may be, that of \p Call.
bool returnsResultOf(const Body &Code, const Node &Call) {
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Return) && At.A != None &&
           (At.A == Code.idOf(Call) ||
            (Call.Form == Shape::Pointer && Code[At.A].Form == Shape::Pointer &&
             Code[At.A].Type == Call.Type));
  });
}

/// True if the unlock itself lies in the function, or at most \p Depth calls
/// below it.
bool unlocksWithin(const ProgramFlow &Flow, FunctionId Id, Symbol Lock,
                   unsigned Depth) {
  const Body &Code = Flow.body(Id);
  return llvm::any_of(Flow.Calls.sitesIn(Id), [&](const CallSite &Site) {
    const Node &Call = Code[Site.At];
    if (!wholeEffectOf(Flow, Code, Call).Releases.contains(Lock))
      return false;
    FunctionId Callee = Flow.calleeOf(Code, Call);
    bool IsPassedUp = Flow.Api[Call.Name].Locks == Locking::No &&
                      Callee != None &&
                      Flow[Callee].Locks.Releases.contains(Lock);
    return !IsPassedUp ||
           (Depth && unlocksWithin(Flow, Callee, Lock, Depth - 1));
  });
}

/// What a function's calls do to locks, wherever they are.
struct LockCalls {
  LockFlow::Effects ByNode;
  LockChange Anywhere;
  bool TakesTentatively = false;
  /// It unlocks something that it never locks under that name, so one lock may
  /// have two names here.
  bool IsUnclear = false;
  bool EndsSectionItself = false;

  LockCalls(const ProgramFlow &Flow, FunctionId Id) {
    const Body &Code = Flow.body(Id);
    LockSet Unlocked;
    for (const CallSite &Site : Flow.Calls.sitesIn(Id)) {
      const Node &Call = Code[Site.At];
      LockEffect Does = wholeEffectOf(Flow, Code, Call);
      if (Flow.Api[Call.Name].Locks == Locking::Release) {
        IsUnclear |= Does.empty();
        Unlocked = Unlocked | Does.Releases;
      }
      if (!Does.empty())
        ByNode[Site.At] = Does;
      Anywhere.Releases = Anywhere.Releases | Does.Releases;
    }
    for (const CallSite &Site : Flow.Calls.sitesIn(Id)) {
      auto Found = ByNode.find(Site.At);
      if (Found == ByNode.end())
        continue;
      LockEffect &Does = Found->second;
      if (Does.IsTentative && !returnsResultOf(Code, Code[Site.At]) &&
          !Flow.Api.isLockWrapper(Code.Name))
        Does = changedEffect(Does, [&](LockChange &One) {
          One.Acquires = One.Acquires & Anywhere.Releases;
        });
      TakesTentatively |= Does.IsTentative && !Does.Acquires.empty();
      Anywhere.Acquires = Anywhere.Acquires | Does.Acquires;
    }
    IsUnclear |= !(Unlocked - Anywhere.Acquires).empty();
    EndsSectionItself = Unlocked.contains(Flow.Api.Rcu);
  }
};

} // namespace

LockEffect lockEffectOf(const ProgramFlow &Flow, const Body &Code,
                        const Node &At) {
  LockEffect Does = wholeEffectOf(Flow, Code, At);
  return Does.empty() ? Does : changedEffect(Does, [&](LockChange &One) {
    One = {Does.IsTentative ? LockSet() : namedLocks(One.Acquires),
           namedLocks(One.Releases)};
  });
}

/// Errs towards fewer locks: a lock that is wrongly thought held stays so for
/// the rest of each caller.
void ProgramFlow::summariseLocks(FunctionId Id) {
  constexpr size_t WrapperBlocks = 8;
  constexpr unsigned DeepestUnlock = 2;
  const Body &Code = body(Id);
  LockCalls Made(*this, Id);
  if (Made.ByNode.empty())
    return;
  LockFlow Paths(Api, Code, Id, Budgets, Made.ByNode);
  if (!Paths.run())
    Budgets.note(Id, Budget::Passes);
  if (Made.Anywhere.Acquires.isFull())
    Budgets.note(Id, Budget::Locks);
  Functions[Id].LockStates = std::move(Paths.States);

  bool IsNamedSo = Api.isLockWrapper(Code.Name),
       IsWrapper = IsNamedSo || Code.Blocks.size() <= WrapperBlocks;
  // Read-side sections nest, so only a function that unlocks on every path, and
  // never locks, ends its caller's.
  LockSet Rcu(Api.Rcu);
  bool MayEndSection = (IsWrapper || Made.EndsSectionItself) &&
                       !Made.Anywhere.Acquires.contains(Api.Rcu);
  // An unlock whose lock was missed looks like that of a caller's lock. Passed
  // up without end, one such miss would make half the kernel let that lock go.
  LockSet Distant;
  for (Symbol Lock : Made.Anywhere.Releases)
    if (!unlocksWithin(*this, Id, Lock, DeepestUnlock))
      Distant = Distant | LockSet(Lock);
  LockEffect::ByResult Changes;
  for (auto [Exit, Change] : llvm::zip(Paths.Exits, Changes))
    if (Exit)
      Change = {Made.IsUnclear && !IsWrapper ? LockSet() : Exit->Taken,
                ((MayEndSection ? Exit->Dropped : Exit->Dropped - Rcu) |
                 (Exit->MayBeDropped - Made.Anywhere.Acquires - Rcu)) -
                    Distant};
  Functions[Id].Locks = LockEffect(Changes);
  Functions[Id].Locks.IsTentative =
      !IsNamedSo && (!IsWrapper || Made.IsUnclear || Made.TakesTentatively);
}

LockState ProgramFlow::locksAt(FunctionId In, NodeId At) const {
  const std::vector<LockState> &States = (*this)[In].LockStates;
  auto After = std::ranges::upper_bound(States, At, {}, &LockState::From);
  return After == States.begin() ? LockState() : After[-1];
}

LockSet ProgramFlow::heldAt(FunctionId In, NodeId At) const {
  if ((*this)[In].LockStates.empty())
    return Functions[In].HeldOnEntry;
  LockState Now = locksAt(In, At);
  return (Functions[In].HeldOnEntry - Now.Dropped) | Now.Taken;
}

void ProgramFlow::findEntryLocks() {
  // A function is Open until one of its callers has been looked at. One with a
  // stored summary has callers elsewhere, and keeps what that says.
  std::vector<bool> Open(Functions.size()), Pending(Open.size(), true),
      IsStored(Open.size());
  for (FunctionId Id : Order)
    IsStored[Id] = Functions[Id].HasCallers;
  for (const CallSite &Site : Calls.Sites)
    if (First[Site.Caller] == Site.Caller &&
        Functions[Site.Caller].RunsAfterBoot)
      for (const CallTarget &Target : Calls.targetsOf(Site))
        if (FunctionId Callee = First[Target.Callee]; !IsStored[Callee])
          Open[Callee] = Functions[Callee].HasCallers = true;

  for (bool Again = true; std::exchange(Again, false);)
    for (FunctionId Id : llvm::reverse(Order)) {
      if (Open[Id] || !Pending[Id] || !Functions[Id].RunsAfterBoot)
        continue;
      Pending[Id] = false;
      for (const CallSite &Site : Calls.sitesIn(Id)) {
        LockSet Held =
            Site.Kind == CallKind::Deferred ? LockSet() : heldAt(Id, Site.At);
        if (Held.isFull())
          Budgets.note(Id, Budget::Locks);
        for (const CallTarget &Target : Calls.targetsOf(Site)) {
          FunctionId Callee = First[Target.Callee];
          LockSet &OnEntry = Functions[Callee].HeldOnEntry,
                  Now = Open[Callee] ? Held : OnEntry & Held;
          if (Open[Callee] || Now != OnEntry)
            Again = Pending[Callee] = true;
          Open[Callee] = false;
          OnEntry = Now;
        }
      }
    }
}

} // namespace kreach::flow
