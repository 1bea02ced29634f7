// It starts from nothing and grows, because most tables would otherwise vouch
// for themselves: ext4_lookup installs the table that holds ext4_lookup.
#include "Providers.h"
#include <bit>
#include <deque>

namespace kreach {
namespace {

/// Easiest first: by the higher level, then by privilege.
constexpr Level U = Level::User, N = Level::UserNamespace, R = Level::Root;
constexpr std::array<Needs, 9> AllNeeds = {
    {{U, U}, {U, N}, {N, U}, {N, N}, {U, R}, {N, R}, {R, U}, {R, N}, {R, R}}};

/// The ways to get somewhere, as bits for AllNeeds, and the gate that decides
/// the easiest.
struct Ways {
  uint16_t Bits = 0;
  GateId Deciding = None;

  Needs easiest() const { return AllNeeds[std::countr_zero(Bits)]; }

  template <typename Change> Ways mapped(Change Apply) const {
    Ways Result{0, Deciding};
    for (uint16_t Rest = Bits; Rest; Rest &= Rest - 1)
      Result.Bits |=
          1 << (llvm::find(AllNeeds, Apply(AllNeeds[std::countr_zero(Rest)])) -
                AllNeeds.begin());
    return Result;
  }

  Ways raised(Needs By, GateId Because) const {
    if (By == Needs() || !Bits)
      return *this;
    Ways Result = mapped([&](Needs One) { return One | By; });
    if (Result.easiest().highest() > easiest().highest())
      Result.Deciding = Because;
    return Result;
  }

  Ways asSetup() const {
    return mapped([](Needs One) { return Needs{U, One.highest()}; });
  }

  bool add(const Ways &More) {
    if (std::countr_zero(More.Bits) < std::countr_zero(Bits))
      Deciding = More.Deciding;
    uint16_t Before = Bits;
    Bits |= More.Bits;
    return Bits != Before;
  }
};

class ProviderSolver {
public:
  ProviderSolver(RoutePool &Pool, const std::vector<Provision> &Provisions,
                 const std::vector<Requirement> &Requirements)
      : Pool(Pool), Out(Pool.Out), Provisions(Provisions),
        Requirements(Requirements), Reached(Out.Contexts.size()),
        Queued(Out.Contexts.size()),
        Provided(Pool.Calls.Globals.size() + Pool.Calls.Installs.size()),
        Waiting(Provided.size()) {}

  void solve() {
    for (auto [Id, Needed] : llvm::enumerate(Requirements))
      if (Needed.Of != None)
        Waiting[Needed.Of].push_back(Id);
    // Tables in a section of their own are walked by the kernel as it boots.
    for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Globals))
      if (std::string_view Section = Pool.text(Row.Section);
          !Section.empty() && !Section.starts_with(".data") &&
          !Section.starts_with(".discard"))
        provide(Id, {1});
    for (uint32_t Id = 0; Id < Out.Edges.size() && Out.Edges[Id].From == None;
         ++Id)
      follow(Id);
    for (; !Queue.empty(); Queue.pop_front())
      visit(Queue.front());
  }

  void apply() {
    for (auto [Edge, Needed] : llvm::zip(Out.Edges, Requirements)) {
      if (Needed.Of != None && !Provided[Needed.Of].Bits) {
        Edge.Cost += DetourCost;
        Edge.Flags |= RouteEdge::Detour;
        Edge.Gates =
            Pool.joinGates(Edge.Gates, Pool.addGates(noteUnused(Needed.Of)));
      } else if (Ways Best = waysTo(Needed);
                 !Best.easiest().atMost(Pool.asksOf(Edge.Gates)) &&
                 Best.Deciding != None) {
        Edge.Gates =
            Pool.joinGates(Edge.Gates, Pool.addGates(explain(Needed.Of, Best)));
      }
      Edge.Asks = Pool.asksOf(Edge.Gates);
    }
  }

private:
  struct Reach {
    Ways ByProcess, ByOthers;
  };

  Ways waysTo(const Requirement &Needed) const {
    if (Needed.Of == None)
      return {1};
    return Needed.IsHandle ? Provided[Needed.Of]
                           : Provided[Needed.Of].asSetup();
  }

  GateId strongest(GateSetId Set) const {
    Level Highest = Pool.asksOf(Set).highest();
    for (GateId Id : Pool.gatesIn(Set))
      if (std::max(Out.Gates[Id].Privilege, Out.Gates[Id].Setup) == Highest)
        return Id;
    return None;
  }

  Ways past(const Ways &From, GateSetId Gates) const {
    return Pool.asksOf(Gates) == Needs()
               ? From
               : From.raised(Pool.asksOf(Gates), strongest(Gates));
  }

  const Definition &provided(ProviderId Id) const {
    const Graph &Calls = Pool.Calls;
    if (Id < Calls.Globals.size())
      return Calls.Globals[Id];
    const Install &Where = Calls.Installs[Id - Calls.Globals.size()];
    if (Where.Installer == None)
      return Calls.Globals[Where.Holder];
    return Calls[Where.Target];
  }

  GateId noteUnused(ProviderId Id) {
    const Definition &What = provided(Id);
    return Pool.addGate("setup",
                        fmt::format("nothing that runs in this build was found "
                                    "to install {}; a module may",
                                    Pool.text(What.Name)),
                        What.File, What.Line, {U, R});
  }

  GateId explain(ProviderId Id, const Ways &Best) {
    Gate Cause = Out.Gates[Best.Deciding];
    std::string_view What = Pool.text(provided(Id).Name);
    Needs Asks = Best.easiest();
    bool IsCallers = Asks.Privilege >= Asks.Setup;
    return Pool.addGate(
        IsCallers ? Pool.text(Cause.Kind) : "setup",
        fmt::format("{} {}: {}",
                    IsCallers ? "to get a handle with" : "to install", What,
                    Pool.text(Cause.Detail)),
        Cause.File, Cause.Line, Asks);
  }

  void follow(uint32_t Id) {
    const RouteEdge &Edge = Out.Edges[Id];
    Reach From;
    if (Edge.From != None)
      From = Reached[Edge.From];
    else
      (Edge.Who == Actor::Local ? From.ByProcess : From.ByOthers) = {1};
    From.ByProcess = Out.Contexts[Edge.To].IsInit
                         ? Ways()
                         : past(From.ByProcess, Edge.Gates);
    if (Edge.has(RouteEdge::LocalOnly))
      From.ByOthers = {};
    else if (!Edge.has(RouteEdge::SparesKernel))
      From.ByOthers = past(From.ByOthers, Edge.Gates);

    Ways Needed = waysTo(Requirements[Id]);
    bool Changed = false;
    for (uint16_t Rest = Needed.Bits; Rest; Rest &= Rest - 1) {
      Needs By = AllNeeds[std::countr_zero(Rest)];
      Changed |= Reached[Edge.To].ByProcess.add(
          From.ByProcess.raised(By, Needed.Deciding));
      Changed |= Reached[Edge.To].ByOthers.add(
          From.ByOthers.raised(By, Needed.Deciding));
    }
    if (Changed && !Queued[Edge.To]) {
      Queued[Edge.To] = true;
      Queue.push_back(Edge.To);
    }
  }

  void provide(ProviderId Id, const Ways &How) {
    if (!Provided[Id].add(How))
      return;
    for (uint32_t Edge : Waiting[Id])
      follow(Edge);
    if (Id < Pool.Calls.Globals.size())
      for (const Node &Part : Pool.Linked.Initialisers[Id].Nodes)
        if (Part.is(NodeKind::Global))
          provide(Part.A, How);
  }

  void visit(ContextId Id) {
    Queued[Id] = false;
    Range Edges = Out.Contexts[Id].Edges;
    for (uint32_t Edge = Edges.First; Edge < Edges.end(); ++Edge)
      follow(Edge);
    Ways Here = Reached[Id].ByProcess;
    Here.add(Reached[Id].ByOthers.asSetup());
    for (const Provision &One :
         std::ranges::equal_range(Provisions, Id, {}, &Provision::In))
      provide(One.Provides, One.Lasts ? past(Here, One.Gates).asSetup()
                                      : past(Here, One.Gates));
  }

  RoutePool &Pool;
  RouteDraft &Out;
  const std::vector<Provision> &Provisions;
  const std::vector<Requirement> &Requirements;
  std::vector<Reach> Reached;
  std::vector<bool> Queued;
  std::deque<ContextId> Queue;
  std::vector<Ways> Provided;
  std::vector<std::vector<uint32_t>> Waiting;
};

} // namespace

void applyProviders(RoutePool &Pool, const std::vector<Provision> &Provisions,
                    const std::vector<Requirement> &Requirements) {
  ProviderSolver Solver(Pool, Provisions, Requirements);
  Solver.solve();
  Solver.apply();
}

} // namespace kreach
