#include "Doubts.h"

namespace kreach {
namespace {

/// A driver answers a question within this many calls. What lies beyond is
/// shared with its other work, and seldom runs for the question.
constexpr unsigned DeepestQuery = 8;
/// The same for the data that a user sends.
constexpr unsigned DeepestTransfer = 14;

/// Each turn makes a path less likely: see turnsOf.
constexpr unsigned MostTurns = 7;

bool isUnprivileged(const RouteLabel &Label) {
  return Label.Who == Actor::Network ||
         (Label.Who == Actor::Local && Label.Asks.Privilege == Level::User);
}

/// Whether the path's object can be one that this edge's table serves. Notes
/// whose it is from here on.
bool keepsToOwner(const Routes &Map, const RouteEdge &Edge, RouteLabel &Next) {
  if (const Component &Whose = Map.Components[Next.Owner];
      Edge.has(RouteEdge::OtherObject) && (!Whose.IsPhysical || Whose.IsClass))
    Next.Owner = Stranger;
  ComponentId Own = Next.Owner, Other = Edge.Owner;
  if (Other == Anyone || Other == Own)
    return true;
  if (Map.Components[Other].IsCore) {
    // A request that the core serves has yet to choose its object.
    if (Next.Groups & groupBit(Edge.SyscallGroup))
      Next.Owner = Anyone;
    return Edge.Kind != EdgeKind::Callback || !Edge.has(RouteEdge::PerObject) ||
           !suppliesInput(Next.Who) || Next.Asks.Privilege == Level::Root;
  }
  ComponentId Here =
      Edge.From == None ? Other : Map.Contexts[Edge.From].Component;
  bool IsKnown = Own > Stranger;
  bool IsClient =
      Own == Anyone
          ? !Edge.has(RouteEdge::PerObject) || Other == Here
          : IsKnown && ((Map.uses(Other, Own) && Next.Away <= NearClass) ||
                        (Own == Here && Edge.has(RouteEdge::ToDriver)));
  // The caller chooses a file by its name, whoever it belongs to.
  IsClient |= Edge.has(RouteEdge::NamesFile) &&
              (Next.Groups & groupBit(Edge.SyscallGroup));
  bool IsLibrary = Other == Here || (IsKnown && Map.uses(Own, Other));
  if (IsLibrary && !IsClient && !Edge.has(RouteEdge::Boundary))
    return true;
  Next.Owner = Other;
  Next.Away = 0;
  Next.Completing &= IsClient;
  Next.Waking = false;
  return IsClient || Edge.has(RouteEdge::Boundary);
}

/// What speaks against the step for a caller that has no privilege.
DoubtId doubtOfWork(const Routes &Map, const RouteEdge &Edge,
                    const RouteLabel &Next) {
  const Context &To = Map.Contexts[Edge.To];
  bool IsQueued = Edge.Kind == EdgeKind::Deferred;
  if (Next.Querying &&
      ((Next.InDriver >= DeepestQuery && Map.isOwned(Edge.To)) ||
       (IsQueued && Edge.Installed != None &&
        !Map.Components[Edge.Owner].IsCore)))
    return OnlyAsks;
  if (!Next.Waking && Next.InDriver >= DeepestTransfer &&
      Map.Components[To.Component].IsPhysical)
    return DeepInDriver;
  return Next.Completing && IsQueued && !Edge.has(RouteEdge::Completes)
             ? DeviceDecides
             : NoDoubt;
}

DoubtId doubtOfStep(const Routes &Map, const RouteEdge &Edge,
                    RouteLabel &Next) {
  bool IsOwn = Edge.Owner == Next.Owner, IsLocal = Next.Who == Actor::Local;
  if (DoubtId Always = doubtOf(Map, Edge);
      !keepsToOwner(Map, Edge, Next) || Always)
    return Always ? Always : OtherOwner;
  if (Edge.From == None)
    return NoDoubt;
  if (Next.Asks.Privilege < Edge.DoingOf && !Next.Loading &&
      (IsLocal || Next.Who == Actor::Network))
    return NotCallersDoing;
  if (DoubtId Why =
          isUnprivileged(Next) ? doubtOfWork(Map, Edge, Next) : NoDoubt)
    return Why;
  if (const Context &To = Map.Contexts[Edge.To];
      IsLocal && Next.Asks.Privilege != Level::Root) {
    if (Next.Loading && To.Component != Anyone && To.Component != Next.Owner)
      return LoaderRuns;
    if (Next.Turns >= MostTurns && !Next.Waking && !Next.Loading &&
        Edge.Owner != Anyone && Map.isOwned(Edge.To))
      return Wanders;
  }
  if (!Edge.SyscallGroup || !IsLocal || IsOwn)
    return NoDoubt;
  return groupsOf(Map, Next.Syscall).serves(Edge.SyscallGroup) ? NoDoubt
                                                               : OtherSyscall;
}

/// One for a call into another owner's table, two for queued work or a
/// notifier, and three for a driver's use of a chip that its device may be
/// wired to.
unsigned turnsOf(const Routes &Map, const RouteEdge &Edge,
                 const RouteLabel &Next) {
  if (Edge.From == None || Edge.Owner == Anyone || Edge.SyscallGroup)
    return 0;
  if (Edge.Kind != EdgeKind::Indirect)
    return 2;
  if (Next.InDriver && Edge.has(RouteEdge::Boundary) &&
      !Edge.has(RouteEdge::CarriesData))
    return 3;
  return Edge.Owner != Map.Contexts[Edge.From].Component;
}

/// Notes what kind of work the path is doing, after a step.
void noteWork(const Routes &Map, const RouteEdge &Edge, RouteLabel &Next) {
  const Context &To = Map.Contexts[Edge.To];
  bool IsInDriver = Map.Components[To.Component].IsPhysical,
       IsLimited = isUnprivileged(Next) && !Next.Why;
  // A user brings a driver data, or else asks it a question.
  bool Asks = Edge.has(RouteEdge::Query) ||
              (IsInDriver && Edge.Owner != Anyone && Edge.From != None &&
               !Edge.has(RouteEdge::CarriesData) && !Next.InDriver &&
               Next.Who == Actor::Local);
  Next.Waking = IsLimited && (Next.Waking || Edge.has(RouteEdge::Wakes));
  Next.Completing =
      IsLimited &&
      (Next.Completing || Next.Waking || Edge.has(RouteEdge::Completes) ||
       (IsInDriver && Edge.Kind == EdgeKind::Deferred &&
        Next.Who == Actor::Local));
  Next.Querying = IsLimited && (Next.Querying || Asks) && !Next.Completing;
  Next.Turns = std::min(Next.Turns + turnsOf(Map, Edge, Next), MostTurns);
  bool Counts = IsInDriver || (Next.Querying && Map.isOwned(Edge.To));
  Next.InDriver =
      IsLimited && Next.Who == Actor::Local
          ? std::min<unsigned>(Next.InDriver + Counts, DeepestTransfer)
          : 0;
  Next.Loading = Edge.has(RouteEdge::Loads) ||
                 (Next.Loading && !Next.Why &&
                  (To.IsInit || Next.Asks.Privilege != Level::Root));
}

} // namespace

void judgeStep(const Routes &Map, const RouteEdge &Edge, RouteLabel &Next) {
  Next.Why = doubtOfStep(Map, Edge, Next);
  Next.Doubts += Next.Why && Next.Doubts < RouteLabel::MostDoubts;
  noteWork(Map, Edge, Next);
  const Context &To = Map.Contexts[Edge.To];
  if (Map.Components[To.Component].IsLeaf && Next.Owner != Anyone)
    Next.Owner = To.Component;
  Next.Away = To.Component == Next.Owner || Next.Owner <= Stranger
                  ? 0
                  : Next.Away + (To.Component != Anyone);
}

} // namespace kreach
