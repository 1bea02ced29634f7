// It starts from nothing and grows, because most tables would otherwise vouch
// for themselves: ext4_lookup installs the table that holds ext4_lookup. Labels
// come easiest first, so the first to provide something is the one that counts.
#include "Providers.h"
#include <queue>

namespace kreach {
namespace {

class ProviderSearch {
public:
  ProviderSearch(RoutePool &Pool, const Prerequisites &Needed, Search &Walk)
      : Pool(Pool), Out(Pool.Out), Needed(Needed), Walk(Walk),
        Provided(Needed.size()), Waiting(Needed.size()),
        IsOpen(Out.Edges.size()),
        Unreached(Pool.addDoubt("no credible path installs it")) {}

  void run() {
    for (PrerequisiteId Id : Needed.Given)
      propose({.Of = Id});
    for (PrerequisiteId Id = 0; Id < Provided.size(); ++Id)
      propose(
          {.Of = Id,
           .Asks = {Level::User, Level::Root},
           .Doubts = uint8_t(Needed.wasAdded(Id) ? 0 : RouteLabel::MostDoubts),
           .Lateness = Assumed});
    for (uint32_t Id = 0; Id < Out.Edges.size() && Out.Edges[Id].From == None;
         ++Id)
      follow(None, Id);
    while (!Offers.empty() || Walk.stage() != None) {
      if (!Offers.empty() && (Walk.stage() == None ||
                              Offers.top().order() <= Count * Walk.stage())) {
        Offer Best = Offers.top();
        Offers.pop();
        provide(Best);
      } else if (uint32_t Label = Walk.next(); Label != None) {
        visit(Label);
      }
    }
    for (uint32_t Id = 0; Id < Out.Edges.size(); ++Id)
      if (!IsOpen[Id])
        open(Id);
    for (LineGates &Lines : Out.Lines)
      Lines.Gates = Lines.Gates == None ? None : resolve(Lines.Gates);
  }

private:
  /// Within a stage, a handle that takes privilege yields to one that takes
  /// only setup, but not to one that the kernel made for itself. All come
  /// before a guess.
  enum Lateness : uint8_t { AtOnce, WithPrivilege, ByKernel, Assumed, Count };

  struct Offer {
    PrerequisiteId Of = None;
    /// The label that provides it, and the gates of the line that does.
    uint32_t Label = None;
    GateSetId Gates = 0;
    Needs Asks;
    uint8_t Doubts = 0, Lateness = AtOnce;
    bool IsFinal = false;

    unsigned order() const {
      return Count * stageOf(Doubts, Asks.highest()) + Lateness;
    }
    bool operator>(const Offer &Other) const {
      return std::pair(order(), Of) > std::pair(Other.order(), Other.Of);
    }
  };

  /// A label, and the edge or provision that it waits to take.
  struct Waiter {
    uint32_t Label, Row;
    bool IsProvision;
  };

  void propose(const Offer &New) {
    Offer &Old = Provided[New.Of];
    if (Old.IsFinal || (Old.Of != None && Old.order() <= New.order()))
      return;
    Offers.push(Old = New);
  }

  void provide(Offer How) {
    if (Provided[How.Of].IsFinal)
      return;
    PrerequisiteId Id = How.Of;
    Provided[Id] = How;
    Provided[Id].IsFinal = true;
    if (auto More = Needed.Brings.find(Id);
        More != Needed.Brings.end() && How.Lateness != Assumed)
      for (PrerequisiteId Other : More->second) {
        How.Of = Other;
        propose(How);
      }
    for (const Waiter &One : std::exchange(Waiting[Id], {}))
      if (One.Label != None && Walk.labels()[One.Label].Beaten)
        continue;
      else if (One.IsProvision)
        offerProvision(One.Label, One.Row);
      else
        follow(One.Label, One.Row);
  }

  /// A prerequisite among the gates that nobody has provided yet, or None.
  PrerequisiteId missingFrom(GateSetId Set) const {
    if (Set && !Resolved.contains(Set))
      for (GateId One : Pool.gatesIn(Set))
        if (PrerequisiteId Id = Needed.behind(One);
            Id != None && !Provided[Id].IsFinal)
          return Id;
    return None;
  }

  void follow(uint32_t Label, uint32_t Edge) {
    if (!IsOpen[Edge]) {
      PrerequisiteId Missing = Needed.Requirements[Edge].Of;
      if (Missing == None || Provided[Missing].IsFinal)
        Missing = missingFrom(Out.Edges[Edge].Gates);
      if (Missing != None) {
        if (Label == None || Walk.gains(Label, Edge))
          Waiting[Missing].push_back({Label, Edge, false});
        return;
      }
      open(Edge);
    }
    Walk.follow(Label, Edge);
  }

  void visit(uint32_t Label) {
    ContextId In = Out.Edges[Walk.labels()[Label].Edge].To;
    for (Range Edges = Out.Contexts[In].Edges; Edges.Count--;)
      follow(Label, Edges.First++);
    if (!Walk.isVisitor(Walk.labels()[Label]))
      for (const Provision &One :
           std::ranges::equal_range(Needed.Provisions, In, {}, &Provision::In))
        offerProvision(Label, &One - Needed.Provisions.data());
  }

  void offerProvision(uint32_t Label, uint32_t Row) {
    const Provision &One = Needed.Provisions[Row];
    if (Provided[One.Provides].IsFinal)
      return;
    if (PrerequisiteId Missing = missingFrom(One.Gates); Missing != None)
      return Waiting[Missing].push_back({Label, Row, true});
    const RouteLabel &By = Walk.labels()[Label];
    GateSetId Gates = resolve(One.Gates);
    Needs Asks = By.Asks | Pool.asksOf(Gates);
    if (One.Lasts || By.Who != Actor::Local)
      Asks = {Level::User, Asks.highest()};
    propose({One.Provides, Label, Gates, Asks, By.Doubts,
             Asks.Privilege > Level::User ? WithPrivilege
             : !One.Lasts && By.Who != Actor::Local && Asks != Needs()
                 ? ByKernel
                 : AtOnce});
  }

  /// The gates on an offer's path, last first.
  GateList gatesBefore(const Offer &How) const {
    GateList All = Pool.gatesIn(How.Gates);
    for (uint32_t Id = How.Label; Id != None; Id = Walk.labels()[Id].Parent)
      All.append(Pool.gatesIn(Out.Edges[Walk.labels()[Id].Edge].Gates));
    return All;
  }

  const Definition &table(PrerequisiteId Id) const {
    const Graph &Calls = Pool.Calls;
    if (Id < Calls.Globals.size())
      return Calls.Globals[Id];
    const Install &Where = Calls.Installs[Id - Calls.Globals.size()];
    if (Where.Installer == None)
      return Calls.Globals[Where.Holder];
    return Calls[Where.Target];
  }

  /// What stands for a prerequisite once it is provided: the gate that decides
  /// its level, if it has one.
  GateSetId explain(PrerequisiteId Id, bool IsHandle) {
    const Offer &How = Provided[Id];
    Needs Asks = IsHandle ? How.Asks : Needs{Level::User, How.Asks.highest()};
    if (Asks == Needs())
      return 0;
    auto [Known, IsNew] = Explained.try_emplace({Id, IsHandle});
    if (!IsNew)
      return Known->second;
    bool IsCallers = Asks.Privilege >= Asks.Setup;
    Gate Own = Needed.wasAdded(Id) ? Out.Gates[Needed.gateOf(Id)]
                                   : Gate{0, 0, table(Id).File, table(Id).Line};
    std::string Goal =
        Needed.wasAdded(Id)
            ? std::string(Pool.text(Own.Detail))
            : fmt::format("to {} {}",
                          IsCallers ? "get a handle with" : "install",
                          Pool.text(table(Id).Name));
    Gate Cause = How.Lateness == Assumed ? Gate() : Out.Gates[PhysicalGate];
    for (GateId One : gatesBefore(How))
      if (std::max(Out.Gates[One].Privilege, Out.Gates[One].Setup) ==
          Asks.highest())
        Cause = Causes.contains(One) ? Causes[One] : Out.Gates[One];
    if (!Cause.Detail)
      Cause.Detail =
          Pool.Symbols.intern("no way was found for anyone but root");
    if (!Cause.File)
      std::tie(Cause.File, Cause.Line) = std::pair(Own.File, Own.Line);
    GateId Made =
        Pool.addGate(IsCallers ? Pool.text(Cause.Kind) : "setup",
                     fmt::format("{}: {}", Goal, Pool.text(Cause.Detail)),
                     Cause.File, Cause.Line, Asks);
    Causes[Made] = Cause;
    return Known->second = Pool.addGates(Made);
  }

  /// The settings that can forbid making an object, in the file that makes it.
  GateSetId settingsFor(PrerequisiteId Id) {
    const Offer &How = Provided[Id];
    auto [Known, IsNew] = Settings.try_emplace(Id);
    if (!IsNew || How.Label == None)
      return Known->second;
    ContextId Maker = Out.Edges[Walk.labels()[How.Label].Edge].To;
    GateList Found;
    for (GateId One : gatesBefore(How))
      if (Pool.Refusing.contains(One) && !llvm::is_contained(Found, One) &&
          Out.Gates[One].File == Pool.Calls[Out.Contexts[Maker].Function].File)
        Found.push_back(One);
    return Known->second = Pool.addGates(Found);
  }

  /// With each prerequisite explained, unless another gate asks as much.
  GateSetId resolve(GateSetId Set) {
    if (auto Found = Resolved.find(Set); Found != Resolved.end())
      return Found->second;
    GateList Plain, All = Pool.gatesIn(Set);
    llvm::copy_if(All, std::back_inserter(Plain),
                  [&](GateId One) { return Needed.behind(One) == None; });
    GateSetId Result = Pool.addGates(Plain);
    for (GateId One : All)
      if (PrerequisiteId Id = Needed.behind(One); Id != None)
        Result =
            Pool.joinGates(with(Result, explain(Id, false)), settingsFor(Id));
    return Resolved[Set] = Result;
  }

  GateSetId with(GateSetId Set, GateSetId More) {
    return Pool.asksOf(More).atMost(Pool.asksOf(Set))
               ? Set
               : Pool.joinGates(Set, More);
  }

  void open(uint32_t Id) {
    RouteEdge &Edge = Out.Edges[Id];
    IsOpen[Id] = true;
    Level Made = Level::User;
    for (GateId One : Pool.gatesIn(Edge.Gates))
      if (PrerequisiteId Object = Needed.behind(One); Object != None)
        Made = std::max(Made, Provided[Object].Asks.highest());
    Edge.Gates = resolve(Edge.Gates);
    if (auto [Table, IsHandle] = Needed.Requirements[Id]; Table != None) {
      const Offer &How = Provided[Table];
      Edge.Gates = with(Edge.Gates, explain(Table, IsHandle));
      Made = std::max(Made, How.Asks.highest());
      if (How.Doubts && !Edge.Doubt)
        Edge.Doubt = Unreached;
    }
    Edge.Asks = Pool.asksOf(Edge.Gates);
    Edge.KernelAsks =
        Edge.has(RouteEdge::SparesKernel) ? Made : Edge.Asks.highest();
  }

  RoutePool &Pool;
  RouteDraft &Out;
  const Prerequisites &Needed;
  Search &Walk;
  /// The best offer so far.
  std::vector<Offer> Provided;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> Offers;
  std::vector<std::vector<Waiter>> Waiting;
  std::vector<bool> IsOpen;
  DoubtId Unreached;
  llvm::DenseMap<GateSetId, GateSetId> Resolved;
  llvm::DenseMap<std::pair<PrerequisiteId, unsigned>, GateSetId> Explained;
  llvm::DenseMap<PrerequisiteId, GateSetId> Settings;
  /// For a gate that explain() made, the check that is behind it.
  llvm::DenseMap<GateId, Gate> Causes;
};

} // namespace

void searchWithProviders(RoutePool &Pool, const Prerequisites &Needed,
                         Search &Walk) {
  ProviderSearch(Pool, Needed, Walk).run();
}

} // namespace kreach
