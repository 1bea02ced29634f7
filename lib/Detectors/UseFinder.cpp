#include "UseFinder.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// Adding a negative amount is a decrement.
Operation countingBy(const Body &Code, NodeId Amount, bool Adds) {
  bool IsNegative =
      Amount != None && (Code[Code.origin(Amount)].is(NodeKind::Negate) ||
                         constantAt(Code, Amount).value_or(0) < 0);
  return Adds != IsNegative ? Operation::Increment : Operation::Decrement;
}

Operation modelledOperation(const Body &Code, const Node &Call,
                            const model::ObjectOperation &Rule) {
  using enum model::ObjectOperation::Effect;
  if (Rule.Does == Increment || Rule.Does == Decrement)
    return countingBy(Code, Code.argument(Call, Rule.Amount),
                      Rule.Does == Increment);
  return Rule.Does == Read      ? Operation::Read
         : Rule.Does == Write   ? Operation::Write
         : Rule.Does == Publish ? Operation::Publish
                                : Operation::Unlink;
}

} // namespace

UseFinder::UseFinder(const ProgramFlow &Flow, SymbolPool &Symbols)
    : Flow(Flow) {
  nameLockSets(Symbols);
  findOperations();
}

void UseFinder::nameLockSets(SymbolPool &Symbols) {
  struct NamedSet {
    Symbol Name;
    LockSet Locks;
  };
  bool IsUpdate = Flow.Kept.isUpdate();
  auto All = copyOf(IsUpdate ? Flow.Kept.stored<NamedSet>("lock-names")
                             : Table<NamedSet>());
  for (const NamedSet &One : All)
    LockNames[One.Locks] = One.Name;
  auto Add = [&](const LockSet &Held) {
    if (auto [Known, IsNew] = LockNames.try_emplace(Held); IsNew)
      All.push_back(
          {Known->second = Symbols.intern(Held.spell(Symbols)), Held});
  };
  Add({});
  for (FunctionId Id = 0; Id < Flow.Calls.Functions.size(); ++Id)
    if (!IsUpdate || Flow.Kept.isStale(Id)) {
      Add(Flow[Id].HeldOnEntry);
      for (const LockState &State : Flow[Id].LockStates)
        Add(Flow.heldAt(Id, State.From));
    }
  for (const NamedSet &One : All)
    LockSets[One.Name] = One.Locks;
  Flow.Kept.save("lock-names", All);
}

void UseFinder::findOperations() {
  struct Match {
    Symbol Callee;
    uint32_t Rule;
  };
  Table<model::ObjectOperation> Rules = Flow.Api.Model.ObjectOperations;
  auto Find = [&] {
    std::vector<Symbol> Callees = mapped(Flow.Calls.Sites, &CallSite::Through);
    sortDistinct(Callees);
    std::vector<Match> All(Callees.size());
    inParallel(All.size(), [&](size_t Row) {
      All[Row] = {Callees[Row],
                  uint32_t(llvm::find_if(Rules,
                                         [&](const auto &Rule) {
                                           return matchesAny(
                                               Rule.All,
                                               Flow.text(Callees[Row]));
                                         }) -
                           Rules.begin())};
    });
    std::erase_if(All, [&](Match One) { return One.Rule == Rules.size(); });
    return All;
  };
  for (auto [Callee, Rule] : Flow.Kept.keep<Match>("operations", Find))
    ByCallee[Callee] = &Rules[Rule];
}

const model::ObjectOperation *UseFinder::operationOf(const Node &At) const {
  return At.is(NodeKind::Call) && At.Name ? ByCallee.lookup(At.Name) : nullptr;
}

FieldUse UseFinder::useAt(Symbol Name, FunctionId In, const Node &At,
                          UseKind Kind) const {
  constexpr Operation ByKind[] = {Operation::Read, Operation::Write,
                                  Operation::Free, Operation::Address};
  LockSet Held =
      In == None ? LockSet() : Flow.heldAt(In, Flow.body(In).idOf(At));
  return {Name, In,    At.Line, LockNames.at(Held),
          Kind, false, false,   ByKind[size_t(Kind)]};
}

/// By the node that takes an address, or by the place that is written.
llvm::SmallDenseMap<NodeId, Operation>
UseFinder::operationsIn(const Body &Code) const {
  llvm::SmallDenseMap<NodeId, Operation> Found;
  for (const Node &At : Code.Nodes)
    if (const model::ObjectOperation *Rule = operationOf(At)) {
      if (NodeId Given = Code.argument(At, Rule->Object);
          Given != None && !Code[bare(Code, Given)].has(Node::Read))
        Found[bare(Code, Given)] = modelledOperation(Code, At, *Rule);
    } else if (At.is(NodeKind::Assign) && Code[At.A].isInteger()) {
      const Node &Sum = Code[At.B];
      if ((Sum.is(NodeKind::Add) || Sum.is(NodeKind::Subtract)) &&
          (Sum.A == At.A ||
           (pathOf(Code, At.A) && pathOf(Code, At.A) == pathOf(Code, Sum.A))))
        Found[At.A] = countingBy(Code, Sum.B, Sum.is(NodeKind::Add));
    }
  return Found;
}

void UseFinder::addUses(const Body &Code, FunctionId In, Namer NameOf,
                        std::vector<FieldUse> &To) const {
  size_t First = To.size();
  llvm::SmallDenseMap<NodeId, Operation> Finer = operationsIn(Code);
  auto Add = [&](NodeId Place, const Node &At, UseKind How) {
    Symbol Name = Code[Place].has(Node::Initial) ? 0 : NameOf(Place);
    if (!Name)
      return;
    FieldUse &Use = To.emplace_back(useAt(Name, In, At, How));
    Use.Marked = Code[Place].has(Node::Marked);
    auto Known = Finer.find(At.is(NodeKind::AddressOf) ? Code.idOf(At) : Place);
    Use.Does = Known == Finer.end() ? Use.Does : Known->second;
  };
  // An array stands for its address.
  auto AddOperand = [&](NodeId Given, const Node &At) {
    if (Given != None && Code[Given].Form == Shape::Array)
      Add(Given, At, UseKind::Address);
  };
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::AddressOf))
      Add(At.A, At, UseKind::Address);
    else if (At.has(Node::Written) || At.has(Node::Read))
      Add(Code.idOf(At), At,
          At.has(Node::Written) ? UseKind::Write : UseKind::Read);
    else if (At.is(NodeKind::Call))
      for (NodeId Given : Code.arguments(At))
        AddOperand(Given, At);
    else if (!At.isPlace())
      AddOperand(At.is(NodeKind::Assign) ? At.B : At.left(), At);
  if (In != None)
    for (const Release &Found : Flow[In].Releases)
      Add(Code.origin(Found.Object), Code[Found.Call], UseKind::Free);
  tidyUses(To, First);
}

void tidyUses(std::vector<FieldUse> &All, size_t First) {
  std::span Own = std::span(All).subspan(First);
  std::ranges::stable_sort(Own, {}, [](const FieldUse &Use) {
    return std::tuple(Use.Field, Use.Line, Use.Kind, Use.Does);
  });
  // The read that feeds a free on the same line says nothing more.
  auto Kept = Own.begin();
  for (const FieldUse &One : Own) {
    bool SameLine = Kept != Own.begin() && Kept[-1].Field == One.Field &&
                    Kept[-1].Line == One.Line;
    if (SameLine && Kept[-1].Kind == UseKind::Read && One.Kind == UseKind::Free)
      Kept[-1] = One;
    else if (!SameLine || Kept[-1].Kind != One.Kind ||
             Kept[-1].Does != One.Does)
      *Kept++ = One;
  }
  All.resize(First + (Kept - Own.begin()));
}

} // namespace kreach::detectors
