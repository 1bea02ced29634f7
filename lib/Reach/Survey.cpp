// It starts from nothing and grows, because most tables would otherwise vouch
// for themselves: ext4_lookup installs the table that holds ext4_lookup. Labels
// come easiest first, so the first to provide something is the one that counts.
#include "Survey.h"
#include "Focus.h"
#include "Losses.h"
#include "kreach/Support/Lists.h"
#include <queue>

namespace kreach {
namespace {

class ProviderSearch {
public:
  ProviderSearch(const Routes &Base, Extent Wanted)
      : Base(Base),
        Out{.SetTerms = std::vector<Terms>(Base.GateSets.size()),
            .Providers = {Base.Providers.begin(), Base.Providers.end()}},
        States(Out.Providers.size(), Inherited),
        BestOrder(States.size(), UINT8_MAX), IsResolved(Out.SetTerms.size()) {
    for (const LoadableModule &One : Map.Modules)
      Loadings.insert(One.Loading);
    Walk.Wanted = std::move(Wanted);
    Map.SetTerms = Out.SetTerms;
    Map.Providers = Out.Providers;
  }

  Survey fromNothing() {
    // More than allmodconfig takes.
    constexpr size_t LabelsForContext = 48;
    Walk.reserve(LabelsForContext * Map.Contexts.size());
    Walk.WaysBack.emplace(Map);
    for (PrerequisiteId Id = 0; Id < States.size(); ++Id)
      reopen(Id);
    proposeGiven();
    for (uint32_t Id = 0; Id < Map.entryEdges().Count; ++Id)
      follow(None, Id);
    Out.Arrived.resize(Map.Contexts.size());
    run(stageOf(RouteLabel::MostDoubts + 1, Level::User));
    return finish();
  }

  Survey repair(const Restrictions &Change, Fallout &Harm) {
    Losses Lost(Base, Harm, Walk);
    MayImprove = Change.Opens;
    Walk.SeeksCheapest = false;
    reopenProviders(Change, Harm);
    for (const auto &[Id, Other] : Harm.Substitutes)
      Out.Providers[Id] = Other;
    proposeGiven();
    for (const Bringing &One : Map.Brings)
      if (Table(States)[One.Brought] == Open &&
          Table(States)[One.By] == Inherited)
        bring(One);
    for (auto [Row, One] : llvm::enumerate(Map.Provisions))
      if (Table(States)[One.Provides] == Open ||
          (MayImprove && Harm.mayEase(One.Gates, None)))
        for (uint32_t Label : Walk.labelsAt(One.In))
          offerProvision(Label, Row);
    auto Follow = [&](uint32_t Label, uint32_t Edge) { follow(Label, Edge); };
    auto Retry = [&](uint32_t Edge) {
      for (uint32_t Label : Walk.labelsBefore(Edge))
        follow(Label, Edge);
    };
    for (ContextId Id : Change.Approach)
      llvm::for_each(Map.Incoming[Map.Contexts[Id].Incoming], Retry);
    for (uint32_t Edge = 0; MayImprove && Edge < Map.Edges.size(); ++Edge)
      if (Harm.mayEase(Map.Edges[Edge].Gates, Map.Edges[Edge].Requires))
        Retry(Edge);

    // What a lost label had displaced asks no less than it did. So each level
    // can wait its turn, and with no user namespaces the second has nothing to
    // gain.
    Lost.forEachStandIn(Level::User, Follow);
    run(stageOf(0, Level::UserNamespace));
    if (Walk.Wanted.Goals.empty() || !isMissing(Map.userNamespace()))
      Lost.forEachStandIn(Level::UserNamespace, Follow);
    if (Walk.Wanted.Goals.empty()) {
      Lost.forEachStandIn(Level::Root, Follow);
    } else {
      run(stageOf(0, Level::Root));
      Focus Near = setFocus(Walk, Base, Harm,
                            [&](PrerequisiteId Id) { return isMissing(Id); });
      Out.IsPartial = !Near.IsWhole;
      for (ContextId Id : Near.Contexts)
        llvm::for_each(Map.Incoming[Map.Contexts[Id].Incoming], Retry);
    }
    run(stageOf(Walk.Wanted.TakesDoubts ? RouteLabel::MostDoubts + 1 : 1,
                Level::User));
    Out.Arrived = {Base.Arrived.begin(), Base.Arrived.end()};
    Out.Changed = Lost.touched();
    return finish();
  }

private:
  enum State : uint8_t { Open, Settled, Inherited };

  struct Offer : Provider {
    PrerequisiteId Of = None;

    unsigned order() const {
      return Kinds * stageOf(Doubts, Asks.highest()) + How;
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

  /// If no path provides it, root is taken to. For a table, that is doubtful.
  void reopen(PrerequisiteId Id) {
    Out.Providers[Id] = {};
    States[Id] = Open;
    bool WasAdded = Id >= States.size() - Map.Placeholders.size();
    propose({{.Asks = {Level::User, Level::Root},
              .Doubts = uint8_t(WasAdded ? 0 : RouteLabel::MostDoubts),
              .How = Provider::Assumed},
             Id});
  }

  /// Whether code that is no longer there was all that provided it.
  bool isGone(const Restrictions &Change, Fallout &Harm,
              PrerequisiteId Id) const {
    auto StillRuns = [&](const Provision &One) {
      return llvm::any_of(Base.labelsAt(One.In), [&](uint32_t Label) {
        return !Base.label(Label).Doubts && !Harm.ofLabel(Label);
      });
    };
    return !Change.Absent.empty() &&
           llvm::any_of(traceIn(Base, Base.Providers[Id].Label),
                        [&](const RouteLabel &Step) {
                          return Change.forbids(Base, Step);
                        }) &&
           llvm::none_of(Harm.provisionsOf(Id), StillRuns);
  }

  void reopenProviders(const Restrictions &Change, Fallout &Harm) {
    for (PrerequisiteId Id = 0; Id < States.size(); ++Id) {
      if (!Harm.ofProvider(Id))
        continue;
      reopen(Id);
      if (Change.IsFilter ||
          (!Walk.Wanted.TakesRoot && !isGone(Change, Harm, Id)))
        propose({{.Asks = {Level::Root},
                  .Doubts = Base.Providers[Id].Doubts,
                  .How = Provider::FromOutside},
                 Id});
    }
  }

  void proposeGiven() {
    for (PrerequisiteId Id : Map.Given)
      if (llvm::none_of(Map.Limits, [&](const Restrictions *Limit) {
            return Limit->NotGiven.contains(Id);
          }))
        propose({{}, Id});
    for (const Restrictions *Limit : Map.Limits)
      for (PrerequisiteId Id : Limit->Invited)
        propose({{}, Id});
  }

  /// Settles all that comes before a stage.
  void run(unsigned Stage) {
    unsigned Last = Provider::Kinds * Stage;
    auto NextLabel = [&] {
      return Walk.stage() == None ? Last : Provider::Kinds * Walk.stage();
    };
    // Once one module is loaded, so are all the others of its level.
    for (unsigned Loading = None;;) {
      if (!Offers.empty() && Offers.top().order() < Last &&
          (Offers.top().order() <= NextLabel() ||
           Offers.top().order() == Loading)) {
        Offer Best = Offers.top();
        Loading = Best.How == Provider::AsModule ? Best.order() : Loading;
        Offers.pop();
        provide(Best);
      } else if (NextLabel() >= Last) {
        break;
      } else if (uint32_t Label = Walk.next(); Label != None) {
        visit(Label);
      }
    }
  }

  Survey finish() {
    for (GateSetId Set = 0; Set < IsResolved.size(); ++Set)
      resolve(Set);
    appendRows(Out.LabelIds, Base.MoreLabelIds);
    appendRows(Out.Changed, Walk.entered());
    sortDistinct(Out.Changed);
    sortDistinct(Out.Outdated);
    auto Save = [&](const Search::LabelList &Ids) {
      Range Rows = appendRows(Out.LabelIds, Ids);
      return Range{Rows.First + Map.LabelIds.size(), Rows.Count};
    };
    for (ContextId Id : Out.Changed)
      Out.Arrived.at(Id) = {Save(Walk.labelsAt(Id)),
                            Save(Walk.sortedVisitorsAt(Id))};
    Out.Labels = Walk.takeOwnLabels();
    Out.Labels.insert(Out.Labels.begin(), Base.MoreLabels.begin(),
                      Base.MoreLabels.end());
    return std::move(Out);
  }

  bool isWanted(PrerequisiteId Id) const {
    return Table(States)[Id] == Open || (MayImprove && States[Id] == Inherited);
  }

  void propose(Offer New) {
    if (New.How == Provider::AtOnce && Loadings.contains(New.Of))
      New.How = Provider::AsModule;
    if (!isWanted(New.Of) || BestOrder[New.Of] <= New.order() ||
        (New.How != Provider::Assumed &&
         llvm::any_of(Map.Limits, [&](const Restrictions *Limit) {
           return Limit->Withheld.contains(New.Of);
         })))
      return;
    BestOrder[New.Of] = New.order();
    if (States[New.Of] == Open)
      Offers.push(New);
    if (const Provider &Old = Base.Providers[New.Of];
        MayImprove && stageOf(New.Doubts, New.Asks.highest()) <
                          stageOf(Old.Doubts, Old.Asks.highest()))
      Out.Outdated.push_back(New.Of);
  }

  void bring(const Bringing &One) {
    Offer Along{Out.Providers[One.By], One.Brought};
    Along.With = One.By;
    if (Along.How != Provider::Assumed)
      propose(Along);
  }

  void provide(const Offer &How) {
    if (States[How.Of] != Open)
      return;
    Out.Providers[How.Of] = How; // NOLINT(*slicing)
    States[How.Of] = Settled;
    for (const Bringing &One :
         std::ranges::equal_range(Map.Brings, How.Of, {}, &Bringing::By))
      bring(One);
    auto Found = Waiting.find(How.Of);
    if (Found == Waiting.end())
      return;
    for (const Waiter &One : std::exchange(Found->second, {}))
      if (One.Label != None && Walk.label(One.Label).Beaten)
        continue;
      else if (One.IsProvision)
        offerProvision(One.Label, One.Row);
      else
        follow(One.Label, One.Row);
  }

  bool isMissing(PrerequisiteId Id) const {
    return Id != None && Table(States)[Id] == Open;
  }

  /// Works out the terms of a set. If it cannot yet, it returns a prerequisite
  /// that nobody has provided, and otherwise None.
  PrerequisiteId resolve(GateSetId Set) {
    if (IsResolved.at(Set))
      return None;
    Terms All;
    for (GateId Id : Map.gatesIn(Set)) {
      const Gate &One = Map.Gates[Id];
      auto [Asks, Closes, Why] = rulingOn(Map, Id);
      if (One.standsForPrerequisite()) {
        if (isMissing(One.Subject))
          return One.Subject;
        Asks = Map.Providers[One.Subject].asks(One.Is == Gate::Role::Handle);
        All.Made = std::max(All.Made, Asks.highest());
      }
      All.Asks = All.Asks | Asks;
      All.IsClosed |= Closes;
    }
    Out.SetTerms[Set] = All;
    IsResolved[Set] = true;
    return None;
  }

  void follow(uint32_t Label, uint32_t Id) {
    const RouteEdge &Edge = Map.Edges[Id];
    PrerequisiteId Missing =
        isMissing(Edge.Requires) ? Edge.Requires : resolve(Edge.Gates);
    if (Missing == None && isMissing(Map.userNamespace()) &&
        takesUserNamespace(Map.SetTerms[Edge.Gates].Asks) &&
        (!Edge.has(RouteEdge::SparesKernel) ||
         suppliesInput(Label == None ? Edge.Who : Walk.label(Label).Who)))
      Missing = Map.userNamespace();
    if (Missing == None)
      Walk.follow(Label, Id);
    else if (Label == None || Walk.gains(Label, Id))
      Waiting[Missing].push_back({Label, Id, false});
  }

  void visit(uint32_t Label) {
    const Context &In = Map.Contexts[Map.contextOf(Walk.label(Label))];
    for (Range Edges = In.Edges; Edges.Count--;)
      follow(Label, Edges.First++);
    if (!Walk.isVisitor(Walk.label(Label)))
      for (Range Rows = In.Provisions; Rows.Count--;)
        offerProvision(Label, Rows.First++);
  }

  void offerProvision(uint32_t Label, uint32_t Row) {
    const Provision &One = Map.Provisions[Row];
    if (!isWanted(One.Provides))
      return;
    const RouteLabel &By = Walk.label(Label);
    if (One.SyscallGroup &&
        (By.Who != Actor::Local || By.Loading ||
         !(groupsOf(Map, By.Syscall).Groups & groupBit(One.SyscallGroup))))
      return;
    if (PrerequisiteId Missing = resolve(One.Gates); Missing != None)
      return Waiting[Missing].push_back({Label, Row, true});
    if (Map.SetTerms[One.Gates].IsClosed)
      return;
    Needs Asks = onMachine(Map, By.Asks | Map.SetTerms[One.Gates].Asks);
    if (takesUserNamespace(Asks) && isMissing(Map.userNamespace()))
      return Waiting[Map.userNamespace()].push_back({Label, Row, true});
    if (One.Lasts || By.Who != Actor::Local)
      Asks = {Level::User, Asks.highest()};
    propose({{Label, One.Gates, None, Asks, By.Doubts,
              Asks.Privilege > Level::User ? Provider::WithPrivilege
              : !One.Lasts && By.Who != Actor::Local && Asks != Needs()
                  ? Provider::ByKernel
                  : Provider::AtOnce},
             One.Provides});
  }

  const Routes &Base;
  Survey Out;
  /// Base, with the terms and the providers of Out.
  Routes Map = Base;
  Search Walk{Map};
  /// By prerequisite.
  std::vector<State> States;
  std::vector<uint8_t> BestOrder;
  std::vector<bool> IsResolved;
  llvm::DenseSet<PrerequisiteId> Loadings;
  bool MayImprove = false;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> Offers;
  llvm::DenseMap<PrerequisiteId, std::vector<Waiter>> Waiting;
};

} // namespace

Survey Survey::of(const Routes &Map) {
  return ProviderSearch(Map, {}).fromNothing();
}

Survey Survey::repair(const Routes &Map, const Restrictions &Change,
                      Fallout &Harm, const Extent &Wanted) {
  return ProviderSearch(Map, Wanted).repair(Change, Harm);
}

Routes Survey::over(Routes Map) const {
  Map.MoreLabels = Labels;
  Map.MoreLabelIds = LabelIds;
  Map.Arrived = Arrived;
  Map.SetTerms = SetTerms;
  Map.Providers = Providers;
  return Map;
}

void Survey::store(RouteDraft &Out) && {
  std::vector<uint32_t> NewId(Labels.size(), None);
  auto ForEachReference = [&](auto Visit) {
    llvm::for_each(LabelIds, Visit);
    for (Provider &How : Providers)
      if (How.Label != None)
        Visit(How.Label);
  };
  ForEachReference([&](uint32_t Id) { NewId[Id] = 0; });
  for (uint32_t Id = Labels.size(); Id--;)
    if (NewId[Id] != None && Labels[Id].Parent != None)
      NewId[Labels[Id].Parent] = 0;
  uint32_t Kept = 0;
  for (auto [Id, Label] : llvm::enumerate(Labels))
    if (NewId[Id] != None) {
      RouteLabel &Moved = Labels[NewId[Id] = Kept++] = Label;
      Moved.Beaten = false;
      Moved.Parent = Moved.Parent == None ? None : NewId[Moved.Parent];
    }
  Labels.resize(Kept);
  Out.Labels = std::move(Labels);
  ForEachReference([&](uint32_t &Id) { Id = NewId[Id]; });
  Out.LabelIds = std::move(LabelIds);
  Out.Arrived = std::move(Arrived);
  Out.SetTerms = std::move(SetTerms);
  Out.Providers = std::move(Providers);
}

} // namespace kreach
