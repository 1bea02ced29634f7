#include "GateDescription.h"
#include "Restrictions.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

class GateDescriber {
public:
  GateDescriber(const Routes &Map, const Graph &Calls)
      : Map(Map), Calls(Calls) {}

  std::vector<PathGate> describe(GateSetId Set, const RouteEdge *Edge) {
    for (GateId Id : Map.gatesIn(Set))
      if (!Map.Gates[Id].standsForPrerequisite())
        add(describeGate(Map, Calls, Id));
    if (takesUserNamespace(Shown))
      addUserNamespace();
    for (GateId Id : Map.gatesIn(Set))
      if (const Gate &One = Map.Gates[Id]; One.standsForPrerequisite()) {
        explain(One.Subject,
                Map.Providers[One.Subject].asks(One.Is == Gate::Role::Handle));
        addSettings(One.Subject, true);
      }
    if (Edge && Edge->Requires != None)
      explain(Edge->Requires, Map.Providers[Edge->Requires].asks(
                                  Edge->has(RouteEdge::NeedsHandle)));
    return std::move(All);
  }

private:
  void add(PathGate One) {
    Shown = Shown | Needs{One.Privilege, One.Setup};
    All.push_back(std::move(One));
  }

  void addUserNamespace() {
    if (Map.Providers[Map.userNamespace()].Asks.highest() == Level::Root)
      explain(Map.userNamespace(), withoutUserNamespaces(Shown));
    else
      addSettings(Map.userNamespace(), false);
  }

  /// The gates of the path that provides something, each with its edge, and
  /// then those of the line that does.
  std::vector<std::pair<GateSetId, PrerequisiteId>>
  gatesBefore(const Provider &How) const {
    std::vector<std::pair<GateSetId, PrerequisiteId>> Sets;
    for (const RouteLabel &Step : traceIn(Map, How.Label))
      Sets.emplace_back(Map.Edges[Step.Edge].Gates,
                        Map.Edges[Step.Edge].Requires);
    Sets.emplace_back(How.Gates, None);
    return Sets;
  }

  /// The settings that can forbid making an object.
  void addSettings(PrerequisiteId Id, bool OnlyBesideMaker) {
    const Provider &How = Map.Providers[Id];
    if (How.Label == None)
      return;
    Symbol File =
        Calls[Map.Contexts[Map.contextOf(Map.label(How.Label))].Function].File;
    for (auto [Set, Table] : gatesBefore(How))
      for (GateId One : Map.gatesIn(Set))
        if (const Gate &Setting = Map.Gates[One];
            OnlyBesideMaker ? Setting.Refuses && Setting.File == File
                            : Setting.Is == Gate::Role::KeptSetting &&
                                  Setting.Name && Set != How.Gates)
          All.push_back(describeGate(Map, Calls, One));
  }

  /// The first check on the way to providing it that asks as much as it does.
  PathGate causeOf(PrerequisiteId Id, unsigned Depth) const {
    constexpr unsigned Deepest = 200;
    const Provider &How = Map.Providers[Id];
    for (const Restrictions *Limit : Map.Limits)
      if (Restrictions::Reason Why = Limit->Withheld.lookup(Id))
        return {"setup", Limit->Reasons[Why]};
    if (How.How == Provider::FromOutside)
      return {"setup", "the policy leaves the caller no way to do it"};
    if (How.How == Provider::Assumed || Depth == Deepest)
      return {"setup", "no way was found for anyone but root"};
    Level Top = How.Asks.highest();
    auto AsksAsMuch = [&](PrerequisiteId Other) {
      return Other != None && Map.Providers[Other].Asks.highest() == Top;
    };
    for (auto [Set, Table] : gatesBefore(How)) {
      PrerequisiteId Inner = AsksAsMuch(Table) ? Table : None;
      for (GateId Each : Map.gatesIn(Set)) {
        const Gate &One = Map.Gates[Each];
        PrerequisiteId Needed = One.standsForPrerequisite() ? One.Subject
                                : takesUserNamespace(asksOf(Map, Each))
                                    ? Map.userNamespace()
                                    : None;
        if (asksOf(Map, Each).highest() == Top)
          return describeGate(Map, Calls, Each);
        Inner = AsksAsMuch(Needed) ? Needed : Inner;
      }
      if (Inner != None)
        return placed(causeOf(Inner, Depth + 1), Inner);
    }
    return describeGate(Map, Calls, PhysicalGate);
  }

  /// Null for one that was added.
  const Definition *tableOf(PrerequisiteId Id) const {
    if (Id < Calls.Globals.size())
      return &Calls.Globals[Id];
    if (Id - Calls.Globals.size() >= Calls.Installs.size())
      return nullptr;
    const Install &Where = Calls.Installs[Id - Calls.Globals.size()];
    if (Where.Installer == None)
      return &Calls.Globals[Where.Holder];
    return &Calls[Where.Target];
  }

  const Gate &placeholderOf(PrerequisiteId Added) const {
    return Map.Gates[Map.Placeholders[Added - Calls.Globals.size() -
                                      Calls.Installs.size()]];
  }

  /// A cause that has no line is shown where the prerequisite is defined.
  PathGate placed(PathGate Cause, PrerequisiteId Id) const {
    if (const Definition *Table = tableOf(Id); Cause.File.empty()) {
      Cause.File = Calls.text(Table ? Table->File : placeholderOf(Id).File);
      Cause.Line = Table ? Table->Line : placeholderOf(Id).Line;
    }
    return Cause;
  }

  void explain(PrerequisiteId Id, Needs Asks) {
    if (Asks.atMost(Shown))
      return;
    bool IsCallers = Asks.Privilege >= Asks.Setup;
    const Definition *Table = tableOf(Id);
    std::string Goal =
        Table ? fmt::format("to {} {}",
                            IsCallers ? "get a handle with" : "install",
                            Calls.text(Table->Name))
              : std::string(Calls.text(placeholderOf(Id).Detail));
    PathGate Cause = placed(causeOf(Id, 0), Id);
    add({IsCallers ? Cause.Kind : "setup", Goal + ": " + Cause.Detail,
         Cause.File, Cause.Line, Asks.Privilege, Asks.Setup});
  }

  const Routes &Map;
  const Graph &Calls;
  std::vector<PathGate> All;
  Needs Shown;
};

} // namespace

PathGate describeGate(const Routes &Map, const Graph &Calls, GateId Id) {
  const Gate &One = Map.Gates[Id];
  const Restrictions *Ruler = rulerOf(Map, Id);
  Restrictions::Ruling Now = rulingOn(Map, Id);
  return {std::string(Ruler && One.Is == Gate::Role::Waivable
                          ? "sysctl"
                          : Calls.text(One.Kind)),
          Ruler ? Ruler->Reasons[Now.Why] : std::string(Calls.text(One.Detail)),
          std::string(Calls.text(One.File)),
          One.Line,
          Now.Asks.Privilege,
          Now.Asks.Setup};
}

std::vector<PathGate> describeGates(const Routes &Map, const Graph &Calls,
                                    GateSetId Set, const RouteEdge *Edge) {
  return GateDescriber(Map, Calls).describe(Set, Edge);
}

} // namespace kreach
