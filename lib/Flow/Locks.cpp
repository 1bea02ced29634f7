#include "kreach/Flow/ProgramFlow.h"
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

struct LockFlow {
  using State = LockState;

  const Body &Code;
  llvm::SmallDenseMap<NodeId, LockEffect> Effects{};
  std::vector<LockState> States{};
  std::optional<LockState> AtExit{};

  void beginPass() {
    States.clear();
    AtExit.reset();
  }
  void note(NodeId From, const LockState &Now) {
    if (States.empty() || States.back().Taken != Now.Taken ||
        States.back().Dropped != Now.Dropped)
      States.push_back({From, Now.Taken, Now.Dropped});
  }
  void enter(uint32_t Block, const LockState &Now) {
    note(Code.Blocks[Block].Nodes.First, Now);
  }
  void transfer(const Node &At, LockState &Now) {
    if (At.is(NodeKind::Return))
      join(AtExit ? *AtExit : AtExit.emplace(Now), Now);
    auto Found =
        At.is(NodeKind::Call) ? Effects.find(Code.idOf(At)) : Effects.end();
    if (Found == Effects.end())
      return;
    auto [Acquires, Releases] = Found->second;
    Now.Dropped = (Now.Dropped | (Releases - Now.Taken)) - Acquires;
    Now.Taken = (Now.Taken - Releases) | Acquires;
    note(Found->first + 1, Now);
  }
  static bool follow(const Block &, uint32_t, LockState &) { return true; }
  static bool join(LockState &Into, const LockState &From) {
    LockState Old = Into;
    Into = {0, Old.Taken & From.Taken, Old.Dropped & From.Dropped};
    return Into.Taken != Old.Taken || Into.Dropped != Old.Dropped;
  }
};

} // namespace

LockEffect lockEffectOf(const ProgramFlow &Flow, const Body &Code,
                        const Node &At) {
  const CallRole &Is = Flow.Api[At.Name];
  if (Is.Locks == Locking::No || !At.is(NodeKind::Call))
    return Flow.summaryOf(Code, At).Locks;
  LockSet Lock(Is.Lock ? Is.Lock
                       : lockNamedBy(Flow.Api, Code, Code.argument(At, 0)));
  return {Is.Locks == Locking::Acquire ? Lock : LockSet(),
          Is.Locks == Locking::Release ? Lock : LockSet()};
}

/// Errs towards fewer locks: a lock that is wrongly thought held stays so for
/// the rest of each caller.
void ProgramFlow::summariseLocks(FunctionId Id) {
  constexpr size_t WrapperBlocks = 8;
  const Body &Code = body(Id);
  LockFlow Client{Code};
  LockEffect Anywhere;
  for (const CallSite &Site : Calls.sitesIn(Id))
    if (LockEffect Does = lockEffectOf(*this, Code, Code[Site.At]);
        !Does.Acquires.empty() || !Does.Releases.empty()) {
      Client.Effects[Site.At] = Does;
      Anywhere = {Anywhere.Acquires | Does.Acquires,
                  Anywhere.Releases | Does.Releases};
    }
  if (Client.Effects.empty())
    return;
  if (!solve(Code, Client, LockState()).Converged)
    Budgets.note(Id, Budget::Passes);
  if (Anywhere.Acquires.isFull())
    Budgets.note(Id, Budget::Locks);
  Functions[Id].LockStates = std::move(Client.States);

  LockState AtExit = Client.AtExit.value_or(LockState());
  bool IsWrapper =
      Code.Blocks.size() <= WrapperBlocks || Api.isLockWrapper(Code.Name);
  // Read-side sections nest, so only a wrapper that unlocks on every path, and
  // never locks, ends its caller's.
  bool EndsSection = IsWrapper && AtExit.Dropped.contains(Api.Rcu) &&
                     !Anywhere.Acquires.contains(Api.Rcu);
  LockSet Releases = AtExit.Dropped | (Anywhere.Releases - Anywhere.Acquires);
  Functions[Id].Locks = {IsWrapper ? AtExit.Taken : LockSet(),
                         EndsSection ? Releases : Releases - LockSet(Api.Rcu)};
}

LockState ProgramFlow::locksAt(FunctionId In, NodeId At) const {
  const std::vector<LockState> &States = Functions[In].LockStates;
  auto After = std::ranges::upper_bound(States, At, {}, &LockState::From);
  return After == States.begin() ? LockState() : After[-1];
}

LockSet ProgramFlow::heldAt(FunctionId In, NodeId At) const {
  if (Functions[In].LockStates.empty())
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
