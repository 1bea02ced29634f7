#include "Outline.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

bool holdsPointer(const Graph &Calls, Symbol Record) {
  for (const RecordLayout &Layout : Calls.recordsNamed(Calls.text(Record)))
    for (const Field &Member : Calls.Fields[Layout.Fields])
      if (Member.HoldsRecords
              ? Member.Type != Record && holdsPointer(Calls, Member.Type)
              : Member.Form >= Shape::Pointer &&
                    Member.Form <= Shape::FunctionTable)
        return true;
  return false;
}

bool isArithmetic(const Node &N) {
  return N.isInteger() && N.Kind >= NodeKind::Not &&
         N.Kind <= NodeKind::NotEqual;
}

/// The operands of a node, and the value behind a local.
llvm::SmallVector<NodeId, 8> partsOf(const Body &Code, const Node &N) {
  llvm::SmallVector<NodeId, 8> Parts{N.left(), N.right()};
  if (N.is(NodeKind::Call) || N.is(NodeKind::Asm))
    llvm::append_range(Parts, Code.arguments(N));
  if (N.is(NodeKind::Local))
    Parts.push_back(Code.Locals[N.A].Definition);
  return Parts;
}

class Outline {
public:
  Outline(const Graph &Calls, const Body &Code,
          llvm::function_ref<bool(Symbol)> IsWatched)
      : Calls(Calls), Code(Code), IsWatched(IsWatched),
        Numbers(Code.Nodes.size(), None) {
    for (const Node &N : Code.Nodes)
      if (const Node *Pointer =
              N.is(NodeKind::Call) ? &Code[Code.origin(N.A)] : nullptr;
          Pointer && Pointer->is(NodeKind::Member))
        Tables.insert(Code[Pointer->A].Type);
    for (const Node &N : Code.Nodes)
      if (isRoot(N))
        keep(Code.idOf(N));
    for (const Block &B : Code.Blocks)
      if (B.How == Block::Exit::Switch)
        for (NodeId Part : partsOfSwitch(B))
          keep(Part);
    for (NodeId Id = 0; Id < Numbers.size(); ++Id)
      if (Numbers[Id] != None) {
        Numbers[Id] = Nodes.size();
        Nodes.push_back(Id);
      }
  }

  /// Equal for two outlines that are alike, node by node.
  std::vector<uint64_t> describe() const {
    std::vector<uint64_t> All;
    llvm::DenseMap<uint32_t, uint32_t> Locals;
    auto Add = [&](auto... Values) { (All.push_back(uint64_t(Values)), ...); };
    auto AddPart = [&](NodeId Id) {
      Add(Id == None            ? UINT64_MAX
          : Numbers[Id] != None ? Numbers[Id]
                                : uint64_t(Code[Id].Form) << 32);
    };
    for (uint32_t Number = 0; Number < Code.Parameters; ++Number) {
      const Local &Given = Code.Locals[Locals[Number] = Number];
      Add(Given.Type, Given.Form, Given.Bits);
    }
    for (NodeId Id : Nodes) {
      const Node &N = Code[Id];
      Add(N.Kind, N.Form, N.Bits, N.Flags, N.Name, N.Type, N.Macro);
      llvm::for_each(partsOf(Code, N), AddPart);
      if (N.is(NodeKind::Local)) {
        const Local &Variable = Code.Locals[N.A];
        // A call or an install is named after the variable that it goes
        // through.
        bool MayHoldFunction =
            !N.isInteger() && (N.Form != Shape::Pointer || !N.Type);
        Add(Locals.try_emplace(N.A, Locals.size()).first->second,
            MayHoldFunction ? Variable.Name : 0, Variable.Type,
            Variable.AddressTaken, Variable.Assigned);
      } else if (N.Kind <= NodeKind::Global) {
        Add(N.A, N.B);
      }
    }
    for (const Block &B : Code.Blocks)
      if (B.How == Block::Exit::Switch)
        llvm::for_each(partsOfSwitch(B), AddPart);
    return All;
  }

  std::vector<NodeId> Nodes;

private:
  llvm::SmallVector<NodeId> partsOfSwitch(const Block &B) const {
    llvm::SmallVector<NodeId> Parts{B.Condition};
    for (const Successor &Case : Code.successors(B))
      Parts.append({Case.Low, Case.High});
    return Parts;
  }

  bool isWatched(const Node &N) const {
    return (N.Name && IsWatched(N.Name)) || (N.Macro && IsWatched(N.Macro));
  }

  /// A size may be that of an object which is being made.
  bool isObjectSize(const Node &N) const {
    return N.is(NodeKind::Constant) && N.Type && holdsPointer(Calls, N.Type);
  }

  /// A null pointer counts as a number.
  bool isNumber(NodeId Id) const {
    const Node &Source = Code[Code.origin(Id)];
    return Source.is(NodeKind::Constant)
               ? !isObjectSize(Source)
               : Code[Id].isInteger() && Source.isInteger();
  }

  bool storesNumber(const Node &Assign) const {
    const Node &Place = Code[Assign.A];
    if (isWatched(Place) || !isNumber(Assign.B))
      return false;
    if (!Place.isInteger())
      return Place.Form == Shape::Pointer && !Place.is(NodeKind::Global) &&
             Code[Code.origin(Assign.B)].is(NodeKind::Constant);
    // A callback may be passed as a number, to be kept on the stack.
    return !Place.is(NodeKind::Member) || Place.has(Node::Arrow) ||
           Code.parameterOf(Assign.B) == None;
  }

  bool namesObject(NodeId Id) const {
    const Node &Source = Code[Code.origin(Id)];
    return Source.is(NodeKind::AddressOf) || Source.is(NodeKind::Function) ||
           (Source.is(NodeKind::Global) && !Source.isInteger());
  }

  bool isRoot(const Node &N) const {
    if (isWatched(N))
      return true;
    switch (N.Kind) {
    case NodeKind::String:
    case NodeKind::Function:
    case NodeKind::Global:
    case NodeKind::AddressOf:
    case NodeKind::Container:
    case NodeKind::Call:
    case NodeKind::Asm:
      return true;
    case NodeKind::Constant:
      return isObjectSize(N);
    case NodeKind::Member:
      // A dispatcher may choose its row by the other fields there.
      return N.isInteger() && Tables.contains(Code[N.A].Type);
    case NodeKind::Assign:
      return !storesNumber(N);
    case NodeKind::Return:
      return N.A != None && !isNumber(N.A);
    default:
      return N.isComparison() && (namesObject(N.A) || namesObject(N.B));
    }
  }

  void keep(NodeId Root) {
    for (llvm::SmallVector<NodeId, 16> Rest{Root}; !Rest.empty();) {
      NodeId Id = Rest.pop_back_val();
      if (Id == None || std::exchange(Numbers[Id], 0) != None)
        continue;
      for (NodeId Part : partsOf(Code, Code[Id]))
        if (Part != None && !isArithmetic(Code[Part]))
          Rest.push_back(Part);
    }
  }

  const Graph &Calls;
  const Body &Code;
  llvm::function_ref<bool(Symbol)> IsWatched;
  /// The records that it calls through.
  llvm::SmallDenseSet<Symbol> Tables;
  /// By node: its place in Nodes, or None.
  std::vector<uint32_t> Numbers;
};

/// Takes the lines out of a body.
std::vector<uint32_t> takeLines(Body &Code) {
  std::vector<uint32_t> Lines;
  auto Take = [&](auto &...Each) {
    (Lines.push_back(std::exchange(Each, 0)), ...);
  };
  Take(Code.BeginLine, Code.Line, Code.EndLine);
  for (Local &Variable : Code.Locals)
    Take(Variable.Line);
  for (Node &N : Code.Nodes)
    Take(N.Line);
  for (OptionRange &Option : Code.Options)
    Take(Option.Line, Option.EndLine);
  for (MacroUse &Use : Code.Macros)
    Use.Line = Use.EndLine = 0;
  return Lines;
}

/// The lines that have code, each with a hash of that code.
std::vector<std::pair<uint32_t, uint64_t>> linesOf(const Body &Code) {
  std::map<uint32_t, uint64_t> Hashes;
  for (const Node &N : Code.Nodes)
    Hashes[N.Line] = mixHash(Hashes[N.Line], uint64_t(N.Kind) << 32 | N.Name);
  return {Hashes.begin(), Hashes.end()};
}

/// Between the lines that are known, pairs those that are alike at either end.
void pairOtherLines(const Body &Old, const Body &New, LineMap &Lines) {
  auto Before = linesOf(Old), After = linesOf(New);
  std::span Left(Before), Right(After);
  while (!Left.empty()) {
    auto IsKnown = [&](auto Line) { return Lines.knows(Old.File, Line.first); };
    size_t Gap = llvm::find_if(Left, IsKnown) - Left.begin();
    uint32_t Known = Gap < Left.size() ? Left[Gap].first : Old.EndLine;
    Lines.move(Old.File, Known);
    auto IsPast = [&](auto Line) { return Line.first >= Known; };
    size_t NewGap = llvm::find_if(Right, IsPast) - Right.begin();
    auto Pair = [&](size_t From, size_t To) {
      bool Alike = Left[From].second == Right[To].second;
      if (Alike)
        Lines.add(Old.File, Left[From].first, Right[To].first);
      return Alike;
    };
    size_t Front = 0, Back = 1, Most = std::min(Gap, NewGap);
    while (Front < Most && Pair(Front, Front))
      ++Front;
    while (Front + Back <= Most && Pair(Gap - Back, NewGap - Back))
      ++Back;
    Left = Left.subspan(std::min(Gap + 1, Left.size()));
    Right = Right.subspan(
        NewGap + (NewGap < Right.size() && Right[NewGap].first == Known));
  }
}

} // namespace

bool compareBodies(const Program &Linked, EditedCode &Edited,
                   llvm::function_ref<bool(Symbol)> IsWatched, LineMap &Lines) {
  const Body &Old = Linked.code(Edited.Id), &New = Edited.New;
  std::string_view Name = Linked.Symbols[Old.Name];
  Body OldBare = Old, NewBare = New;
  std::vector<uint32_t> Before = takeLines(OldBare), After = takeLines(NewBare);
  if (keyOf(OldBare, Linked.Symbols) == keyOf(NewBare, Linked.Symbols)) {
    for (auto [From, To] : llvm::zip(Before, After)) {
      Lines.add(Old.File, From, To);
      if (From && To - From != New.Line - Old.Line)
        Edited.How = EditedCode::Stretched;
    }
    return Before != After || bytesOf(Old.Macros) != bytesOf(New.Macros);
  }
  if (bytesOf<Definition>({OldBare}) != bytesOf<Definition>({NewBare}) ||
      Old.has(Definition::Variable))
    throw NeedsLink("the definition of {} has changed", Name);

  Graph Calls = Linked.graph();
  Outline Was(Calls, Old, IsWatched), Is(Calls, New, IsWatched);
  if (Was.describe() != Is.describe())
    throw NeedsLink("{} has other calls, pointers or cases", Name);
  Edited.How = EditedCode::Reshaped;
  Edited.OldOutline = Was.Nodes;
  Edited.NewOutline = Is.Nodes;
  Lines.markEdited(Old.File);
  for (auto Place :
       {&Definition::BeginLine, &Definition::Line, &Definition::EndLine})
    Lines.add(Old.File, Old.*Place, New.*Place);
  for (auto [From, To] : llvm::zip(Was.Nodes, Is.Nodes))
    Lines.add(Old.File, Old[From].Line, New[To].Line);
  pairOtherLines(Old, New, Lines);
  return true;
}

} // namespace kreach
