#include "Locks.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <ranges>
#include <utility>

namespace kreach::detect {

Locks::Locks(const Analysis &Whole)
    : Whole(Whole), Spans(Whole.Calls.Functions.size()), Effects(Spans.size()),
      AtEntry(Spans.size()), Called(Spans.size()) {
  intern({});
  for (FunctionId Id : Whole.Order)
    analyse(Id);
  findEntryLocks();
}

LockSetId Locks::intern(std::vector<Symbol> Members) {
  auto [Row, IsNew] = Known.try_emplace(std::move(Members), Sets.size());
  if (IsNew)
    Sets.push_back(&Row->first);
  return Row->second;
}

LockSetId Locks::unite(LockSetId Left, LockSetId Right) {
  if (!Left || !Right || Left == Right)
    return std::max(Left, Right);
  std::vector<Symbol> Result;
  std::ranges::set_union(members(Left), members(Right),
                         std::back_inserter(Result));
  return intern(std::move(Result));
}

LockSetId Locks::intersect(LockSetId Left, LockSetId Right) {
  if (!Left || !Right || Left == Right)
    return std::min(Left, Right);
  std::vector<Symbol> Result;
  std::ranges::set_intersection(members(Left), members(Right),
                                std::back_inserter(Result));
  return intern(std::move(Result));
}

LockSetId Locks::subtract(LockSetId Left, LockSetId Right) {
  if (!Left || !Right)
    return Left;
  std::vector<Symbol> Result;
  std::ranges::set_difference(members(Left), members(Right),
                              std::back_inserter(Result));
  return intern(std::move(Result));
}

bool Locks::contains(LockSetId Set, Symbol Lock) const {
  return std::ranges::binary_search(members(Set), Lock);
}

Symbol Locks::nameOf(LockSetId Set) {
  Names.resize(Sets.size());
  if (Set && !Names[Set]) {
    std::vector<std::string> Parts;
    for (Symbol Lock : members(Set))
      Parts.emplace_back(Whole.text(Lock));
    std::ranges::sort(Parts);
    Names[Set] = Whole.Linked.Symbols.intern(join(Parts, ", "));
  }
  return Names[Set];
}

/// 0 for a lock that is only known by a pointer from elsewhere.
Symbol Locks::lockNamedBy(const Body &Code, NodeId Id) const {
  if (Id == None)
    return 0;
  const Node &At = Code[Code.origin(Id)];
  switch (At.Kind) {
  case NodeKind::AddressOf:
  case NodeKind::Deref:
  case NodeKind::Index:
  case NodeKind::Add:
    return lockNamedBy(Code, At.A);
  case NodeKind::Member:
  case NodeKind::Global:
    return Whole.Roles.data(At.Name).Lock ? Whole.Roles.data(At.Name).Lock
                                          : At.Name;
  case NodeKind::Call:
    return Whole.Roles[At.Name].Locks == Locking::No
               ? At.Name
               : lockNamedBy(Code, Code.argument(At, 0));
  case NodeKind::Local:
    // A guard's destructor is given the variable that its constructor made.
    for (const Node &Other : Table(Code.Nodes)[Range{0, Code.idOf(At)}])
      if (Other.is(NodeKind::Assign) && Code[Other.A].is(NodeKind::Local) &&
          Code[Other.A].A == At.A && !isConstant(Code, Other.B))
        return lockNamedBy(Code, Other.B);
    return 0;
  default:
    return 0;
  }
}

Locks::Effect Locks::effectOf(const Body &Code, const Node &Call) {
  const Role &Is = Whole.Roles[Call.Name];
  if (Is.Locks == Locking::No) {
    FunctionId Callee = Whole.calleeOf(Code, Call);
    return Callee == None ? Effect() : Effects[Callee];
  }
  Symbol Lock = Is.Lock ? Is.Lock : lockNamedBy(Code, Code.argument(Call, 0));
  if (!Lock || (Is.Locks != Locking::Acquire && Is.Locks != Locking::Release))
    return {};
  LockSetId One = intern({Lock});
  return Is.Locks == Locking::Release ? Effect{0, One} : Effect{One, 0};
}

void Locks::analyse(FunctionId Id) {
  const Body &Code = Whole.body(Id);
  std::vector<std::pair<NodeId, Effect>> Changes;
  Effect Anywhere;
  for (const CallSite &Site : Whole.Calls.sitesIn(Id))
    if (Site.Kind == CallKind::Direct)
      if (Effect Does = effectOf(Code, Code[Site.At]);
          Does.Acquires || Does.Releases) {
        Changes.emplace_back(Site.At, Does);
        Anywhere = {unite(Anywhere.Acquires, Does.Acquires),
                    unite(Anywhere.Releases, Does.Releases)};
      }
  if (Changes.empty())
    return;

  BlockOrder Blocks(Code);
  std::vector<std::optional<Span>> Before(Code.Blocks.size());
  std::optional<Span> AtExit;
  auto Meet = [&](std::optional<Span> &Into, const Span &State) {
    Span Old = Into.value_or(State);
    bool WasSet = Into.has_value();
    Into = {0, intersect(Old.Taken, State.Taken),
            intersect(Old.Dropped, State.Dropped)};
    return !WasSet || Into->Taken != Old.Taken || Into->Dropped != Old.Dropped;
  };
  Before[0] = Span();
  // The sets only shrink, so this ends.
  for (bool Again = true; std::exchange(Again, false);) {
    Spans[Id].clear();
    AtExit.reset();
    for (uint32_t Number : Blocks.Forward) {
      const Block &Here = Code.Blocks[Number];
      Span State = *Before[Number];
      if (Here.Nodes.Count)
        Spans[Id].push_back({Here.Nodes.First, State.Taken, State.Dropped});
      auto Change = std::ranges::lower_bound(Changes, Here.Nodes.First, {},
                                             &std::pair<NodeId, Effect>::first);
      for (; Change != Changes.end() && Change->first < Here.Nodes.end();
           ++Change) {
        auto [Acquires, Releases] = Change->second;
        State = {Change->first + 1,
                 unite(subtract(State.Taken, Releases), Acquires),
                 subtract(unite(State.Dropped, subtract(Releases, State.Taken)),
                          Acquires)};
        if (State.From < Here.Nodes.end())
          Spans[Id].push_back(State);
      }
      for (const Successor &Next : Code.successors(Here))
        Again |= Meet(Before[Next.Block], State) &&
                 Blocks.Rank[Next.Block] <= Blocks.Rank[Number];
      if (returns(Code, Here))
        Meet(AtExit, State);
    }
  }
  std::ranges::sort(Spans[Id], {}, &Span::From);
  summarise(Id, AtExit.value_or(Span()), Anywhere);
}

/// Errs towards fewer locks: a lock that is wrongly thought held stays so for
/// the rest of each caller.
void Locks::summarise(FunctionId Id, Span AtExit, Effect Anywhere) {
  constexpr size_t WrapperBlocks = 8;
  bool IsWrapper = Whole.body(Id).Blocks.size() <= WrapperBlocks ||
                   Whole.Calls.name(Id).find("lock") != std::string_view::npos;
  // Read-side sections nest, so only a wrapper that unlocks on every path, and
  // never locks, ends its caller's.
  LockSetId Rcu = intern({Whole.Linked.Symbols.find(RcuLock)});
  bool EndsSection = IsWrapper && intersect(AtExit.Dropped, Rcu) &&
                     !intersect(Anywhere.Acquires, Rcu);
  LockSetId Releases =
      unite(AtExit.Dropped, subtract(Anywhere.Releases, Anywhere.Acquires));
  Effects[Id] = {IsWrapper ? AtExit.Taken : 0,
                 EndsSection ? Releases : subtract(Releases, Rcu)};
}

Locks::Span Locks::spanAt(FunctionId In, NodeId At) const {
  auto After = std::ranges::upper_bound(Spans[In], At, {}, &Span::From);
  return After == Spans[In].begin() ? Span() : After[-1];
}

LockSetId Locks::takenAfter(FunctionId In, NodeId Call) {
  Effect Does = effectOf(Whole.body(In), Whole.body(In)[Call]);
  return unite(subtract(takenAt(In, Call), Does.Releases), Does.Acquires);
}

LockSetId Locks::heldAt(FunctionId In, NodeId At) {
  Span State = spanAt(In, At);
  return unite(subtract(AtEntry[In], State.Dropped), State.Taken);
}

void Locks::findEntryLocks() {
  const Graph &Calls = Whole.Calls;
  // A function is Open until one of its callers has been looked at.
  std::vector<bool> Open(Spans.size()), Pending(Spans.size(), true);
  for (const CallSite &Site : Calls.Sites)
    if (Whole.firstVariant(Site.Caller) == Site.Caller &&
        Whole.runsAfterBoot(Site.Caller))
      for (const CallTarget &Target : Calls.targetsOf(Site))
        Open[Whole.firstVariant(Target.Callee)] = true;
  Called = Open;

  for (bool Again = true; std::exchange(Again, false);)
    for (FunctionId Id : std::views::reverse(Whole.Order)) {
      if (Open[Id] || !Pending[Id] || !Whole.runsAfterBoot(Id))
        continue;
      Pending[Id] = false;
      for (const CallSite &Site : Calls.sitesIn(Id)) {
        LockSetId Held =
            Site.Kind == CallKind::Deferred ? 0 : heldAt(Id, Site.At);
        for (const CallTarget &Target : Calls.targetsOf(Site)) {
          FunctionId Callee = Whole.firstVariant(Target.Callee);
          LockSetId Now =
              Open[Callee] ? Held : intersect(AtEntry[Callee], Held);
          if (Open[Callee] || Now != AtEntry[Callee])
            Again = Pending[Callee] = true;
          Open[Callee] = false;
          AtEntry[Callee] = Now;
        }
      }
    }
}

} // namespace kreach::detect
