// The uses of each global variable, and the lines at which an object of each
// record begins or ends a stage of its life.
#include "FieldUses.h"
#include "QueryTables.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>

namespace kreach::detectors {
namespace {

struct ObjectUse {
  /// As in NamedUses.
  Symbol File;
  FieldUse Use;

  void renumber(const Renumbering &To) { To(File, Use); }
};

/// \p Found has the uses in functions first. The linker numbers names in the
/// order of their text.
void saveUses(const ProgramFlow &Flow, const Gathered<ObjectUse> &Found,
              UseTableNames Tables) {
  std::vector<std::tuple<Symbol, Symbol, uint32_t>> Order;
  for (auto [Row, One] : llvm::enumerate(Found.Rows))
    Order.emplace_back(One.Use.Field, One.File, Row);
  llvm::parallelSort(Order.begin(), Order.end());
  std::vector<NamedUses> Names;
  std::vector<FieldUse> Uses;
  for (auto [Name, File, Row] : Order) {
    if (Names.empty() || Names.back().Name != Name || Names.back().File != File)
      Names.push_back({Name, File});
    CodeId In = Found.In[Row], Functions = Flow.Calls.Functions.size();
    Range &Own =
        In < Functions ? Names.back().InFunctions : Names.back().InInitialisers;
    Own = {Own.Count ? Own.First : uint32_t(Uses.size()), Own.Count + 1};
    Uses.emplace_back(Found.Rows[Row].Use).In =
        In < Functions ? In : In - Functions;
  }
  Flow.Kept.Out->add(Tables.Names, Names);
  Flow.Kept.Out->add(Tables.Uses, Uses);
}

/// The place whose own storage holds \p Place.
const Node &outermostPlace(const Body &Code, NodeId Place) {
  const Node &At = Code[Place];
  bool IsPart = (At.is(NodeKind::Member) && !At.has(Node::Arrow)) ||
                (At.is(NodeKind::Index) && !Code[At.A].has(Node::Read));
  return IsPart ? outermostPlace(Code, At.A) : At;
}

/// A node's type does not tell `struct s **` from `struct s *`, but what the
/// code reads through it does.
bool yieldsPointer(const Node &At) {
  return (At.is(NodeKind::Index) || At.is(NodeKind::Deref)) &&
         At.Form == Shape::Pointer;
}

/// True if the call takes a reference itself, or wraps one that does. A summary
/// also counts a reference that is taken far below, for some other purpose.
bool isGetter(const ProgramFlow &Flow, const Body &Code, const Node &Call,
              unsigned Depth = 0) {
  constexpr unsigned Deepest = 3;
  constexpr size_t WrapperBlocks = 4;
  if (referencedAt(Flow, Code, Call) == None)
    return false;
  FunctionId Callee = Flow.calleeOf(Code, Call);
  if (Flow.Api[Call.Name].Holds || Callee == None)
    return true;
  const Body &Inside = Flow.body(Callee);
  bool IsSmall = Depth < Deepest && Inside.Blocks.size() <= WrapperBlocks;
  return llvm::any_of(Inside.Nodes, [&](const Node &At) {
    return (IsSmall || (At.is(NodeKind::Call) && Flow.Api[At.Name].Holds)) &&
           isGetter(Flow, Inside, At, Depth + 1);
  });
}

/// The field or variable Key points to pointers.
struct PointerArray {
  Symbol Key;

  void renumber(const Renumbering &To) { To(Key); }
};

void surveyPointerArrays(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<PointerArray> &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes)
      if (yieldsPointer(At) && Code[At.A].Form == Shape::Pointer &&
          (Code[At.A].is(NodeKind::Member) || Code[At.A].is(NodeKind::Global)))
        To.push_back({Code[At.A].Name});
  };
  Program.Survey.add(
      "pointer-arrays",
      firstOfEachKey(Flow.gather<PointerArray>("pointer-arrays", Find).Rows));
}

class RecordLives {
public:
  RecordLives(const ProgramFacts &Program, const UseFinder &Finder,
              FunctionId In)
      : Flow(Program.Flow), Survey(Program.Survey), Finder(Finder), In(In),
        Code(&Flow.body(In)) {}

  std::vector<FieldUse> events() {
    for (const Node &At : Code->Nodes)
      if (yieldsPointer(At) && node(At.A).is(NodeKind::Local))
        LocalPointerArrays.insert(node(At.A).A);
    for (const Node &At : Code->Nodes)
      if (At.is(NodeKind::Assign))
        visitStore(At);
      else if (At.is(NodeKind::Call))
        visitCall(At);
    for (const Release &Gone : Flow[In].Releases)
      visitRelease(Gone);
    tidyUses(Events, 0);
    return std::move(Events);
  }

private:
  const Node &node(NodeId Id) const { return (*Code)[Id]; }

  /// The record that a value points to; 0 if it is not known.
  Symbol pointee(NodeId Value) const {
    const Node &At = node(Value);
    bool IsOfPointers =
        At.is(NodeKind::Local) ? LocalPointerArrays.contains(At.A)
        : At.is(NodeKind::AddressOf)
            ? node(At.A).Form == Shape::Pointer
            : At.Name && At.Form == Shape::Pointer &&
                  !Survey.find<PointerArray>("pointer-arrays", At.Name).empty();
    if (At.Form != Shape::Pointer || IsOfPointers)
      return 0;
    NodeId Source = Code->origin(Value);
    return At.Type || Source == Value ? At.Type : pointee(Source);
  }

  void add(Symbol Record, const Node &At, Operation Does) {
    if (Record)
      Events.emplace_back(Finder.useAt(Record, In, At, UseKind::Address)).Does =
          Does;
  }

  /// What is done to `&p->a.b` is done to the records that hold b, too.
  void addWithHolders(NodeId Pointer, const Node &At, Operation Does) {
    if (Pointer == None)
      return;
    add(pointee(Pointer), At, Does);
    for (NodeId Part = addressed(*Code, Pointer);
         Part != None && node(Part).is(NodeKind::Member);
         Part = node(Part).has(Node::Arrow) ? None : node(Part).A)
      add(Flow.Linked.Symbols.find(recordOf(Flow.text(node(Part).Name))), At,
          Does);
  }

  bool isInLog(const Node &Place) const {
    return Place.is(NodeKind::Member) &&
           llvm::any_of(Flow.Api.Model.LogRecords, [&](const auto &Rule) {
             return matchesAny(Rule.All, recordOf(Flow.text(Place.Name)));
           });
  }

  void visitStore(const Node &At) {
    const Node &Place = node(At.A), &Value = node(Code->origin(At.B));
    if (Place.Form != Shape::Pointer || Value.is(NodeKind::Constant))
      return;
    // A later copy of the pointer allocates nothing.
    if (isFresh(Flow, *Code, At.B) &&
        (node(At.B).Macro || !node(At.B).is(NodeKind::Local)))
      add(pointee(At.A), Value, Operation::Allocate);
    // A macro's temporary would be taken for the place that it was read from.
    if (Place.is(NodeKind::Local))
      return;
    const Node &Holder = outermostPlace(*Code, bare(*Code, At.A));
    bool IsResult =
        Holder.is(NodeKind::Deref) && Code->parameterOf(Holder.A) != None;
    if (!Holder.is(NodeKind::Local) && !IsResult && !isInLog(Holder))
      add(pointee(Place.Type ? At.A : At.B), At, Operation::Publish);
  }

  /// The records whose size is a term or a factor of \p Size.
  void addMeasured(NodeId Size, const Node &Call, unsigned Depth = 0) {
    constexpr unsigned Deepest = 4;
    const Node &At = node(Code->origin(Size));
    if (At.is(NodeKind::Constant) && At.has(Node::SizeOf))
      add(At.Type, Call, Operation::Allocate);
    if (Depth < Deepest && (At.is(NodeKind::Add) || At.is(NodeKind::Multiply)))
      for (NodeId Operand : {At.A, At.B})
        addMeasured(Operand, Call, Depth + 1);
  }

  void visitCall(const Node &At) {
    using enum model::ObjectOperation::Effect;
    if (isFresh(Flow, *Code, Code->idOf(At))) {
      add(pointee(Code->idOf(At)), At, Operation::Allocate);
      for (NodeId Given : Code->arguments(At))
        addMeasured(Given, At);
    }
    if (isGetter(Flow, *Code, At))
      addWithHolders(referencedAt(Flow, *Code, At), At, Operation::Hold);
    if (const model::ObjectOperation *Rule = Finder.operationOf(At);
        Rule && (Rule->Does == Publish || Rule->Does == Unlink))
      addWithHolders(Code->argument(At, Rule->Object), At,
                     Rule->Does == Publish ? Operation::Publish
                                           : Operation::Unlink);
  }

  void visitRelease(const Release &Gone) {
    const Node &Call = node(Gone.Call);
    // A delayed free may be given only the object's head for the callback.
    bool ByHead = Gone.Delayed && !pointee(Gone.Object);
    addWithHolders(ByHead ? Code->argument(Call, 0) : Gone.Object, Call,
                   Gone.How == Drop::Free  ? Operation::Free
                   : Gone.How == Drop::Put ? Operation::Put
                                           : Operation::Publish);
  }

  const ProgramFlow &Flow;
  const Surveys &Survey;
  const UseFinder &Finder;
  FunctionId In;
  const Body *Code;
  llvm::SmallDenseSet<uint32_t> LocalPointerArrays;
  std::vector<FieldUse> Events;
};

} // namespace

void saveVariableUses(const ProgramFlow &Flow, const UseFinder &Finder) {
  auto Find = [&](CodeId Id, std::vector<ObjectUse> &To) {
    const Body &Code = Flow.body(Id);
    if (Flow.text(Code.Section).starts_with(".discard"))
      return;
    FunctionId In = Code.has(Definition::Variable) ? None : Id;
    GlobalId Initialised = Id - Flow.Calls.Functions.size();
    llvm::SmallDenseMap<Symbol, Symbol> Files;
    auto VariableAt = [&](NodeId Place) -> Symbol {
      const Node &At = outermostPlace(Code, Place);
      // A macro's own static variable, such as a rate limit, has no user's
      // name.
      if (!At.is(NodeKind::Global) || (In == None && At.A == Initialised) ||
          (At.Macro && Flow.text(At.Name).find('.') != std::string::npos))
        return 0;
      Files[At.Name] = At.A == None ? 0 : Flow.Calls.Globals[At.A].File;
      return At.Name;
    };
    std::vector<FieldUse> Uses;
    Finder.addUses(Code, In, VariableAt, Uses);
    for (const FieldUse &Use : Uses)
      To.push_back({Files[Use.Field], Use});
  };
  saveUses(Flow,
           Flow.Kept.gather<ObjectUse, ObjectUse>(
               "variables", {0, Flow.Linked.codeCount()}, Find,
               [](const ObjectUse &One, auto &To) { To.push_back(One); }),
           VariableTables);
}

void saveRecordUses(ProgramFacts &Program, const UseFinder &Finder) {
  surveyPointerArrays(Program);
  auto Find = [&](FunctionId Id, std::vector<ObjectUse> &To) {
    for (const FieldUse &Event : RecordLives(Program, Finder, Id).events())
      To.push_back({0, Event});
  };
  saveUses(Program.Flow, Program.Flow.gather<ObjectUse>("records", Find),
           RecordTables);
}

} // namespace kreach::detectors
