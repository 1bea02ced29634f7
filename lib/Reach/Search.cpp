// Dijkstra's search with several labels to a node. A syscall that is on its way
// to a dispatcher meant for it (sendmsg, to a netlink handler) is in a group:
// it is not displaced by a shorter path from some other syscall, and what it
// spent on the way in is mostly forgiven. Coming to that dispatcher from
// anywhere else is a detour.
#include "Search.h"

namespace kreach {
namespace {

/// The cost of a path just after its dispatcher, and the share of the way there
/// that still counts.
constexpr unsigned DispatchCost = 8, ApproachShare = 6;

/// So input strays once or twice before its path ends.
constexpr unsigned OutOfRangeCost = 32;

bool suppliesInput(Actor Who) {
  return Who != Actor::Kernel && Who != Actor::Boot;
}

RouteLabel start(const Routes &Map, const RouteEdge &Edge) {
  RouteLabel Label{.Through = Edge.Through,
                   .Syscall = Edge.Line,
                   .Rank = Map.Entries[Edge.Through].Rank,
                   .Who = Edge.Who};
  const SyscallGroups *Found = std::ranges::lower_bound(
      Map.Syscalls, Edge.Line, {}, &SyscallGroups::Name);
  if (Found != Map.Syscalls.end() && Found->Name == Edge.Line &&
      Label.Rank == 0)
    Label.Groups = Found->Groups;
  return Label;
}

/// An actor selects a bit, and a stored one may be damaged.
Actor checked(Actor Who) {
  if (Who > Actor::Boot)
    reportBadRow();
  return Who;
}

unsigned costFor(Actor Who, const RouteEdge &Edge) {
  bool LeavesInputRange = Who != Actor::Local && suppliesInput(Who) &&
                          (Edge.Flags & RouteEdge::leavingFlag(checked(Who)));
  return Edge.Cost + (LeavesInputRange ? OutOfRangeCost : 0);
}

bool mayTake(const RouteLabel &Label, const RouteEdge &Edge) {
  if (Label.Who == Actor::Local)
    return true;
  if (Edge.has(RouteEdge::LocalOnly))
    return false;
  // What a packet or a device brings in does not travel through reclaim, nor
  // hold capabilities.
  return !suppliesInput(Label.Who) || Edge.From == None ||
         (Edge.Asks.Privilege == Level::User && !Edge.SyscallGroup &&
          Label.Cost + costFor(Label.Who, Edge) < DetourCost);
}

} // namespace

std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Id) {
  const RouteEdge &Edge = Map.Edges[Id];
  const Context &To = Map.Contexts[Edge.To];
  RouteLabel Next = Edge.From == None ? start(Map, Edge) : From;
  if (Next.Who == Actor::Boot && Edge.Kind == EdgeKind::Deferred && !To.IsInit)
    Next.Who = Actor::Kernel;
  bool IsInput = Next.Who != Actor::Local && suppliesInput(Next.Who);
  if (!mayTake(Next, Edge) || (IsInput && To.EndsInput) ||
      (To.IsInit && Next.Who != Actor::Boot))
    return std::nullopt;

  Next.Edge = Id;
  Next.Beaten = false;
  if (Next.Who == Actor::Local)
    Next.Asks = Next.Asks | Edge.Asks;
  else if (suppliesInput(Next.Who))
    Next.Asks.Setup = std::max(Next.Asks.Setup, Edge.Asks.highest());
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

  if (Edge.From != None && Edge.Through != None && Next.Who == Actor::Local) {
    uint8_t Rank = Map.Entries[Edge.Through].Rank;
    if (Rank >= CommandRank
            ? Rank > Next.Rank
            : (InGroup || !Edge.SyscallGroup) && Rank >= Next.Rank) {
      Next.Through = Edge.Through;
      Next.Rank = Rank;
      Next.Depth = 0;
    }
  }
  bool LeavesGroup =
      Edge.has(RouteEdge::Detour) || Edge.Kind == EdgeKind::Deferred ||
      (Edge.SyscallGroup && !InGroup) ||
      (InGroup && Next.Rank >= CommandRank) || Next.Cost >= DetourCost;
  Next.Groups &= LeavesGroup ? 0 : To.Groups;
  return Next;
}

bool isBetterPath(const RouteLabel &First, const RouteLabel &Second) {
  auto Order = [](const RouteLabel &Label) {
    return std::tuple(Label.Who == Actor::Boot, Label.Who == Actor::Kernel,
                      Label.detours(), Label.Asks.highest(), Label.Cost,
                      Label.Who, Label.Depth, Label.Through);
  };
  return Order(First) < Order(Second);
}

Access summarise(std::span<const RouteLabel> Labels) {
  if (Labels.empty())
    return {};
  const RouteLabel &Best = *std::ranges::min_element(Labels, isBetterPath),
                   *BestLocal = nullptr;
  const RouteLabel &Least =
      *std::ranges::min_element(Labels, {}, [](const RouteLabel &Label) {
        return std::tuple(Label.Who != Actor::Local, !suppliesInput(Label.Who),
                          Label.Asks.Privilege, Label.Asks.Setup);
      });
  Access Summary{Best.Who == Actor::Boot ? Status::BootOnly : Status::Reachable,
                 Least.Asks.Privilege,
                 Least.Asks.Setup,
                 0,
                 Best.Through,
                 0,
                 Best.Depth,
                 uint16_t(Best.detours())};
  for (const RouteLabel &Label : Labels) {
    Summary.Actors |= 1 << unsigned(checked(Label.Who));
    if (Label.Who == Actor::Local &&
        (!BestLocal || isBetterPath(Label, *BestLocal)))
      BestLocal = &Label;
  }
  Summary.Syscall = BestLocal ? BestLocal->Syscall : 0;
  return Summary;
}

bool Search::Rival::beats(const Rival &Other) const {
  return Who == Other.Who && Cost <= Other.Cost && Asks.atMost(Other.Asks) &&
         (Groups & Other.Groups) == Other.Groups;
}

uint32_t Search::remember(const RouteLabel &Label) {
  Labels.push_back(Label);
  return Labels.size() - 1;
}

void Search::offer(const RouteLabel &Label) {
  std::vector<Rival> &Here = Kept[Map.Edges[Label.Edge].To];
  Rival New{Label.Groups, None, Label.Cost, Label.Asks, Label.Who};
  if (llvm::any_of(Here, [&](const Rival &Old) { return Old.beats(New); }))
    return;
  std::erase_if(Here, [&](const Rival &Old) {
    bool IsBeaten = New.beats(Old);
    if (IsBeaten)
      Labels[Old.Label].Beaten = true;
    return IsBeaten;
  });
  New.Label = remember(Label);
  Here.push_back(New);
  // Groups go first, because their cost can still fall.
  Queue.push_back(uint64_t(!Label.Groups) << 48 | uint64_t(Label.Cost) << 32 |
                  New.Label);
  std::ranges::push_heap(Queue, std::greater());
}

void Search::run() {
  while (!Queue.empty()) {
    std::ranges::pop_heap(Queue, std::greater());
    auto Id = uint32_t(Queue.back());
    Queue.pop_back();
    RouteLabel From = Labels[Id];
    if (From.Beaten)
      continue;
    Range Edges = Map.Contexts[Map.Edges[From.Edge].To].Edges;
    for (uint32_t Edge = Edges.First; Edge < Edges.end(); ++Edge)
      if (std::optional<RouteLabel> Next = advance(Map, From, Edge)) {
        Next->Parent = Id;
        offer(*Next);
      }
  }
}

} // namespace kreach
