// A syscall that is on its way to a dispatcher meant for it (sendmsg, to a
// netlink handler) is in a group: it is not displaced by a shorter path from
// some other syscall, and what it spent on the way in is mostly forgiven.
// Coming to that dispatcher from anywhere else is a detour.
#include "Step.h"
#include "Restrictions.h"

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

bool mayTake(const Routes &Map, const RouteLabel &Label, const RouteEdge &Edge,
             Needs Asks) {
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
         ((Asks.Privilege == Level::User ||
           Edge.has(RouteEdge::SparesKernel)) &&
          !Edge.SyscallGroup &&
          !(To.EndsInput >> unsigned(checked(Label.Who)) & 1) &&
          Label.Cost + costFor(Label.Who, Edge) < DetourCost);
}

void addNeeds(const Routes &Map, const RouteEdge &Edge, const Terms &Asked,
              RouteLabel &Next) {
  if (Next.Who == Actor::Local)
    Next.Asks = Next.Asks | Asked.Asks;
  else
    Next.Asks.Setup =
        std::max(Next.Asks.Setup,
                 !suppliesInput(Next.Who) && Edge.has(RouteEdge::SparesKernel)
                     ? Asked.Made
                     : Asked.Asks.highest());
  if (Map.Components[Map.Contexts[Edge.To].Component].IsPhysical)
    Next.Asks = withoutUserNamespaces(Next.Asks);
  Next.Asks = onMachine(Map, Next.Asks);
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

/// From any one start, shared code leads on to half the kernel. In the survey
/// such paths lose to those of the handler's real callers, and so they must
/// here.
bool strays(const Routes &Map, const RouteEdge &Edge, const RouteLabel &Next) {
  if (Map.Allowance == None || Next.Cost <= Map.Allowance ||
      (Edge.Installed == None && !Edge.has(RouteEdge::Detour)))
    return false;
  return isPastHandlers(Map, Next) ||
         llvm::any_of(Map.labelsAt(Edge.To), [&](uint32_t Id) {
           const RouteLabel &Best = Map.label(Id);
           return !Best.Doubts && Best.Who == Next.Who &&
                  Best.Asks.atMost(Next.Asks) &&
                  Best.Cost + Map.Allowance < Next.Cost;
         });
}

} // namespace

std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Id) {
  const RouteEdge &Edge = Map.Edges[Id];
  const Context &To = Map.Contexts[Edge.To];
  RouteLabel Next = Edge.From == None ? start(Map, Edge) : From;
  if (Next.Who == Actor::Boot && Edge.Kind == EdgeKind::Deferred && !To.IsInit)
    Next.Who = Actor::Kernel;
  Terms Asked = termsOf(Map, Edge);
  if (Asked.IsClosed || !mayTake(Map, Next, Edge, Asked.Asks) ||
      llvm::any_of(Map.Limits, [&](const Restrictions *Limit) {
        return Limit->refusal(Map, Next, Id);
      }))
    return std::nullopt;

  Next.Edge = Id;
  Next.Beaten = false;
  addNeeds(Map, Edge, Asked, Next);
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
  if (!Next.Doubts && strays(Map, Edge, Next)) {
    Next.Why = Strays;
    ++Next.Doubts;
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
                 .Floor = Level(Floor % NoFloor),
                 .HasFloor = Floor < NoFloor,
                 .IsDoubtful = Best.Doubts != 0,
                 .IsLoading = Best.Loading != 0,
                 .Through = Best.Through,
                 .Depth = Best.Depth,
                 .Detours = uint16_t(Best.detours())};
  for (const RouteLabel &Label : Labels) {
    if (Label.Who != Actor::Boot)
      Summary.State = Status::Reachable;
    Summary.PossibleActors |= bitOf(checked(Label.Who));
    if (Label.Doubts != Best.Doubts)
      continue;
    Summary.Actors |= bitOf(Label.Who);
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
