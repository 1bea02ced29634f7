// A syscall that is on its way to a dispatcher meant for it (sendmsg, to a
// netlink handler) is in a group: it is not displaced by a shorter path from
// some other syscall, and what it spent on the way in is mostly forgiven.
// Coming to that dispatcher from anywhere else is a detour.
#include "Step.h"

namespace kreach {
namespace {

/// The cost of a path just after its dispatcher, and the share of the way there
/// that still counts.
constexpr unsigned DispatchCost = 8, ApproachShare = 6;

/// So input strays once or twice before its path ends.
constexpr unsigned OutOfRangeCost = 32;

/// Further from its entry, a table's rows are no longer the user's commands.
constexpr unsigned DeepestCommand = 14;

RouteLabel start(const Routes &Map, const RouteEdge &Edge) {
  uint8_t Rank = Map.Entries[Edge.Through].Rank;
  return {.Groups = Rank ? 0 : groupsOf(Map, Edge.Line).Groups,
          .Through = Edge.Through,
          .Syscall = Edge.Line,
          .Rank = Rank,
          .Who = Edge.Who};
}

/// An actor selects a bit, and a stored one may be damaged.
Actor checked(Actor Who) {
  if (Who > Actor::Boot)
    reportBadRow();
  return Who;
}

bool isOutsider(Actor Who) { return Who != Actor::Local && suppliesInput(Who); }

unsigned costFor(Actor Who, const RouteEdge &Edge) {
  if (!isOutsider(Who) || Edge.From == None)
    return Edge.Cost;
  // Within its range, input goes twice as far before its path ends.
  return Edge.Flags & RouteEdge::leavingFlag(checked(Who)) ||
                 Edge.has(RouteEdge::Detour)
             ? Edge.Cost + OutOfRangeCost
             : (Edge.Cost + 1) / 2;
}

bool mayTake(const Routes &Map, const RouteLabel &Label,
             const RouteEdge &Edge) {
  const Context &To = Map.Contexts[Edge.To];
  if (To.IsInit && Label.Who != Actor::Boot && !Label.Loading &&
      !Edge.has(RouteEdge::Loads))
    return false;
  if (Label.Who == Actor::Local)
    return true;
  if (Edge.has(RouteEdge::LocalOnly) || Edge.has(RouteEdge::Loads))
    return false;
  // What a packet or a device brings in does not travel through reclaim, nor
  // hold capabilities.
  return !suppliesInput(Label.Who) || Edge.From == None ||
         ((Edge.Asks.Privilege == Level::User ||
           Edge.has(RouteEdge::SparesKernel)) &&
          !Edge.SyscallGroup &&
          !(To.EndsInput >> unsigned(checked(Label.Who)) & 1) &&
          Label.Cost + costFor(Label.Who, Edge) < DetourCost);
}

void addNeeds(const Routes &Map, const RouteEdge &Edge, RouteLabel &Next) {
  if (Next.Who == Actor::Local)
    Next.Asks = Next.Asks | Edge.Asks;
  else
    Next.Asks.Setup =
        std::max(Next.Asks.Setup, suppliesInput(Next.Who) ? Edge.Asks.highest()
                                                          : Edge.KernelAsks);
  if (Map.Components[Map.Contexts[Edge.To].Component].IsPhysical)
    for (Level *Asked : {&Next.Asks.Privilege, &Next.Asks.Setup})
      if (*Asked == Level::UserNamespace)
        *Asked = Level::Root;
}

bool namesEntry(const RouteEdge &Edge, uint8_t Rank, const RouteLabel &Next,
                bool InGroup) {
  if (Edge.has(RouteEdge::InferredEntry))
    return suppliesInput(Next.Who) && Next.Depth <= DeepestCommand &&
           (Next.Rank < CommandRank || Next.Inferred);
  if (Next.Who != Actor::Local)
    return false;
  return Rank >= CommandRank
             ? Rank > Next.Rank || Next.Inferred
             : (InGroup || !Edge.SyscallGroup) && Rank >= Next.Rank;
}

} // namespace

std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Id) {
  const RouteEdge &Edge = Map.Edges[Id];
  const Context &To = Map.Contexts[Edge.To];
  RouteLabel Next = Edge.From == None ? start(Map, Edge) : From;
  if (Next.Who == Actor::Boot && Edge.Kind == EdgeKind::Deferred && !To.IsInit)
    Next.Who = Actor::Kernel;
  if (!mayTake(Map, Next, Edge))
    return std::nullopt;

  Next.Edge = Id;
  Next.Beaten = false;
  addNeeds(Map, Edge, Next);
  judgeStep(Map, Edge, Next);

  unsigned Cost = Next.Cost + costFor(Next.Who, Edge);
  bool InGroup = (Next.Groups & groupBit(Edge.SyscallGroup)) &&
                 !Edge.has(RouteEdge::Detour);
  if (InGroup) {
    Cost = Next.Settled + (Next.Settled ? 1 : DispatchCost) +
           (Cost - Next.Settled) / ApproachShare;
    Next.Settled = std::min(Cost, DetourCost);
  } else if (Edge.SyscallGroup) {
    Cost += DetourCost;
  }
  Next.Cost = std::min<unsigned>(Cost, UINT16_MAX);
  Next.Depth += Edge.From != None && Edge.Kind != EdgeKind::Command &&
                Next.Depth < UINT8_MAX;

  if (Edge.From != None && Edge.Through != None)
    if (uint8_t Rank = Map.Entries[Edge.Through].Rank;
        namesEntry(Edge, Rank, Next, InGroup)) {
      Next.Through = Edge.Through;
      Next.Rank = Rank;
      Next.Inferred = Edge.has(RouteEdge::InferredEntry);
      Next.Depth = 0;
    }
  bool LeavesGroup = Edge.has(RouteEdge::Detour) || leavesSyscall(Map, Edge) ||
                     (Edge.SyscallGroup && !InGroup) ||
                     (InGroup && Next.Rank >= CommandRank) ||
                     Next.Cost >= DetourCost;
  Next.Groups &= LeavesGroup ? 0 : To.Groups;
  return Next;
}

bool isBetterPath(const RouteLabel &First, const RouteLabel &Second) {
  auto Order = [](const RouteLabel &Label) {
    return std::tuple(Label.Doubts, Label.Who == Actor::Boot,
                      Label.Who == Actor::Kernel, Label.detours(),
                      Label.Asks.highest(), Label.Cost, Label.Who, Label.Depth,
                      Label.Through);
  };
  return Order(First) < Order(Second);
}

Access summarise(std::span<const RouteLabel> Labels, uint8_t Floor) {
  if (Labels.empty())
    return {};
  const RouteLabel &Best = *std::ranges::min_element(Labels, isBetterPath),
                   *BestLocal = nullptr;
  const RouteLabel &Least =
      *std::ranges::min_element(Labels, {}, [](const RouteLabel &Label) {
        return std::tuple(Label.Doubts, Label.Who != Actor::Local,
                          !suppliesInput(Label.Who), Label.Asks.Privilege,
                          Label.Asks.Setup);
      });
  Access Summary{.State = Best.Who == Actor::Boot ? Status::BootOnly
                                                  : Status::Reachable,
                 .Privilege = Least.Asks.Privilege,
                 .Setup = Least.Asks.Setup,
                 .Needs = Least.Asks.highest(),
                 .Floor = Level(Floor % Context::NoFloor),
                 .HasFloor = Floor < Context::NoFloor,
                 .IsDoubtful = Best.Doubts != 0,
                 .IsLoading = Best.Loading != 0,
                 .Through = Best.Through,
                 .Depth = Best.Depth,
                 .Detours = uint16_t(Best.detours())};
  for (const RouteLabel &Label : Labels) {
    if (Label.Who != Actor::Boot)
      Summary.State = Status::Reachable;
    Summary.PossibleActors |= 1 << unsigned(checked(Label.Who));
    if (Label.Doubts != Best.Doubts)
      continue;
    Summary.Actors |= 1 << unsigned(Label.Who);
    if (Label.Who != Actor::Local)
      continue;
    Summary.Needs = std::min(Summary.Needs, Label.Asks.highest());
    if (!BestLocal || isBetterPath(Label, *BestLocal))
      BestLocal = &Label;
  }
  Summary.Syscall = BestLocal ? BestLocal->Syscall : 0;
  return Summary;
}

} // namespace kreach
