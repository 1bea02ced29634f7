// The evaluator repeats each of its runs through an edited function, on the old
// body and on the new. If nothing that leaves those runs differs, the routes
// stand, and only their lines move.
#include "kreach/Reach/RouteUpdate.h"
#include "EdgeMaker.h"
#include "StoredSets.h"
#include "Summaries.h"

namespace kreach {
namespace {

/// All that the routes take from one body besides its outline.
struct Conduct {
  /// What must stay the same.
  std::vector<int64_t> Results;
  std::set<Symbol> Variables;
  CallRelevance::Contribution Relevance;
  std::set<Symbol> FieldsSet;
  std::vector<std::pair<ContextId, std::vector<LineGates>>> Lines;
};

class Replay {
public:
  Replay(const TableFile &Index, const Routes &Map, const RouteBasis &Basis,
         Program &Linked, KernelModel &Model, const flow::KernelApi &Api)
      : Map(Map), Basis(Basis), Pool(Linked, Model, Api, Budgets),
        Needed(Pool, Index), Facts(Pool, Index) {
    Pool.adoptGates(Map);
    Interpreter.recallOutcomes(Index);
  }

  Conduct conductOf(FunctionId Id, const std::vector<NodeId> &Outline) {
    const Body &Code = Pool.Linked.code(Id);
    Found = {.Relevance = Facts.contributionOf(Id)};
    add(CallRelevance::isSmall(Code), Pool.Api.mayWrapCheck(Code));
    for (const Node &N : Code.Nodes) {
      Found.Variables.insert(Prerequisites::variableAt(Code, N));
      Found.FieldsSet.insert(CallRelevance::fieldSetAt(N));
    }
    if (Map.ContextsOf[Id].Count)
      addSet(Needed.gatesOfParameters(Code));
    for (const RouteBasis::Run &One : Basis.Runs)
      if (One.Function == Id)
        repeat(One, Code, Outline);
    for (auto [Gate, How] : *Pool.Journal)
      add(Gate, How);
    if (Pool.Out.Gates.size() != Map.Gates.size())
      throw NeedsLink("{} has a new gate", Pool.Calls.name(Id));
    for (auto [In, Which] : Budgets.rows())
      add(In, Which);
    return std::move(Found);
  }

  /// True if the rest of the kernel already has what \p New adds to \p Old, and
  /// nothing is taken away.
  bool addsNothing(FunctionId Id, const Conduct &Old,
                   const Conduct &New) const {
    auto Covers = [](ParameterUses All, ParameterUses Some) {
      return !(Some.AsNumber & ~All.AsNumber) &&
             !(Some.AsObject & ~All.AsObject);
    };
    return Old.Relevance.Forwarded == New.Relevance.Forwarded &&
           Covers(New.Relevance.Own, Old.Relevance.Own) &&
           Covers(Facts.usesOf(Id), New.Relevance.Own) &&
           std::ranges::includes(New.FieldsSet, Old.FieldsSet) &&
           llvm::all_of(New.FieldsSet, [&](Symbol Field) {
             return !Field || Facts.mayChange(Field);
           });
  }

private:
  void add(auto... Numbers) {
    (Found.Results.push_back(int64_t(Numbers)), ...);
  }

  /// A set that the index lacks has no number that both replays share.
  void addSet(GateSetId Set) {
    if (Set == None)
      return add(None);
    GateList Gates = Pool.gatesIn(Set);
    add(Gates.size());
    appendRows(Found.Results, Gates);
  }

  void addValue(const AbstractValue &Value) {
    add(Value.How, Value.Number);
    if (Value.is(AbstractValue::As::Flags))
      addSet(Value.Id);
    else
      add(Value.Id);
  }

  void repeat(const RouteBasis::Run &One, const Body &Code,
              const std::vector<NodeId> &Outline) {
    Bindings Arguments = Basis.argumentsOf(One);
    Evaluation Ran = Interpreter.evaluate(One.Function, Arguments);
    if (One.Context == None) {
      addValue(Ran.Result);
      for (GateSetId Set : Ran.Passed)
        addSet(Set);
      return;
    }
    Caller In{One.Context, One.Function, Code, Arguments, Ran};
    addSet(Ran.Passed[flow::Zero]);
    for (NodeId At : Ran.Commands)
      add(Code[At].value(), Code[At].Name);
    for (NodeId At : Outline) {
      GateSetId Gates = In.gatesAt(At);
      addSet(Gates);
      if (Gates == None || !Code[At].is(NodeKind::Call))
        continue;
      const Node &Pointer = Code[Code.origin(Code[At].A)];
      addValue(Ran.Values[Code[At].A]);
      if (Pointer.is(NodeKind::Member))
        addValue(Ran.Values[Pointer.A]);
      for (NodeId Given : Code.arguments(Code[At]))
        addValue(Ran.Values[Given]);
    }
    Found.Lines.emplace_back(One.Context, In.lines());
  }

  const Routes &Map;
  const RouteBasis &Basis;
  flow::BudgetLog Budgets;
  RoutePool Pool;
  Prerequisites Needed;
  CallRelevance Facts;
  Evaluator Interpreter{Pool, Facts, Needed, [this](GlobalId Table) {
                          if (!Basis.GatesToOpen.contains(Table))
                            throw NeedsLink("a table is compared anew");
                          return Basis.GatesToOpen.at(Table);
                        }};
  Conduct Found;
};

bool isReshaped(const EditedCode &Edited) {
  return Edited.How == EditedCode::Reshaped;
}

} // namespace

class RouteUpdate::Work {
public:
  Work(const TableFile &Index, Program &Linked, KernelModel &Model)
      : Index(Index), Linked(Linked), Model(Model) {
    Basis.listFor(SetReader{Index});
  }

  void readOldCode(const flow::KernelApi &Api, const Edit &Made) {
    if (llvm::none_of(Made.Code, isReshaped))
      return;
    Replay Before(Index, Map, Basis, Linked, Model, Api);
    for (const EditedCode &One :
         llvm::make_filter_range(Made.Code, isReshaped)) {
      if (Basis.Pinned.contains(One.Id))
        throw NeedsLink("{} sets up a table, dispatches or reads input",
                        Linked.graph().name(One.Id));
      Old[One.Id] = Before.conductOf(One.Id, One.OldOutline);
    }
  }

  void save(const flow::KernelApi &Api, const Edit &Made, TableWriter &Out) {
    Map.Gates = Gates = copyOf(Map.Gates);
    for (Gate &One : Gates)
      Made.Lines.move(One.File, One.Line);
    Contexts = copyOf(Map.Contexts);
    Lines = copyOf(Map.Lines);
    bool IsGated = replaceLines(Api, Made);
    std::vector<RouteEdge> Edges = copyOf(Map.Edges);
    for (const EditedCode &One : Made.Code)
      if (One.Id < Linked.Bodies.size())
        moveLines(One, Made.Lines, Edges);
    Out.add("route.gates", Gates);
    Out.add("route.contexts", Contexts);
    Out.add("route.lines", Lines);
    Out.add("route.edges", Edges);
    Map.Contexts = Contexts;
    Map.Lines = Lines;
    Map.Edges = Edges;
    // An entry's inner gates are found by their lines.
    if (IsGated)
      Out.add("entries", summariseEntries(Map));
  }

  RouteBasis Basis;

private:
  /// Returns whether any of the lines, old or new, asks for a privilege.
  bool replaceLines(const flow::KernelApi &Api, const Edit &Made) {
    if (Old.empty())
      return false;
    bool IsGated = false;
    auto Check = [&](Range Rows) {
      for (const LineGates &One : Table(Lines)[Rows])
        if (One.Gates != None && One.Gates >= Map.GateSets.size())
          throw NeedsLink("line {} is behind a new set of gates", One.Line);
        else if (One.Gates != None)
          for (GateId Id : Map.gatesIn(One.Gates))
            IsGated |= Gates[Id].Asks.Privilege > Level::User;
    };
    Replay After(Index, Map, Basis, Linked, Model, Api);
    for (const EditedCode &One :
         llvm::make_filter_range(Made.Code, isReshaped)) {
      const Conduct &Was = Old.at(One.Id),
                    Is = After.conductOf(One.Id, One.NewOutline);
      if (Was.Results != Is.Results || Was.Variables != Is.Variables ||
          !After.addsNothing(One.Id, Was, Is))
        throw NeedsLink("{} passes other gates or values",
                        Linked.graph().name(One.Id));
      for (const auto &[Id, Rows] : Is.Lines) {
        Check(Contexts.at(Id).Lines);
        Check(Contexts[Id].Lines = appendRows(Lines, Rows));
      }
    }
    return IsGated;
  }

  void moveLines(const EditedCode &Edited, const LineMap &Moves,
                 std::vector<RouteEdge> &Edges) {
    Symbol File = Linked.Tables.Functions[Edited.Id].File;
    for (ContextId Id : Map.ContextIds[Map.ContextsOf[Edited.Id]]) {
      const Context &In = Contexts.at(Id);
      for (uint32_t Row = In.Edges.First; Row < In.Edges.end(); ++Row)
        Moves.move(File, Edges.at(Row).Line);
      for (uint32_t Row = In.Lines.First;
           !isReshaped(Edited) && Row < In.Lines.end(); ++Row) {
        Moves.move(File, Lines.at(Row).Line);
        Moves.move(File, Lines[Row].EndLine);
      }
    }
  }

  const TableFile &Index;
  Program &Linked;
  KernelModel &Model;
  Routes Map = viewOf(Index);
  std::map<FunctionId, Conduct> Old;
  std::vector<Gate> Gates;
  std::vector<Context> Contexts;
  std::vector<LineGates> Lines;
};

RouteUpdate::RouteUpdate(const TableFile &Index, Program &Linked,
                         KernelModel &Model)
    : Self(std::make_unique<Work>(Index, Linked, Model)) {}

RouteUpdate::~RouteUpdate() = default;

bool RouteUpdate::watches(Symbol Name) const {
  return Self->Basis.Watched.contains(Name);
}

void RouteUpdate::readOldCode(const flow::KernelApi &Api, const Edit &Made) {
  Self->readOldCode(Api, Made);
}

void RouteUpdate::save(const flow::KernelApi &Api, const Edit &Made,
                       TableWriter &Out) {
  Self->save(Api, Made, Out);
}

} // namespace kreach
