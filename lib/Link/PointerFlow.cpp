// Follows function addresses through fields, arrays, globals, locals,
// parameters and results. It is insensitive to order and to objects: all
// structs of a type share each field, and an array or a pointer to pointers
// stands for what it holds. A call takes what arrives with its own signature,
// as CFI would.
#include "FlowGraph.h"
#include "LinkSteps.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Model/KernelModel.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <numeric>

namespace kreach {
namespace {

using Slot = FlowGraph::Slot;
using SlotKind = FlowGraph::Kind;

bool isFunctional(const Node &N) {
  return N.Form == Shape::FunctionPointer || N.Form == Shape::FunctionTable;
}

/// Function pointers, and the `void *` that they hide in.
bool mayHoldFunction(const Node &N) {
  return isFunctional(N) ||
         ((N.Form == Shape::Pointer || N.Form == Shape::Array) && !N.Type);
}

/// False for most nodes that findSources() would make nothing of.
bool mayCallOrMove(const Body &Code, const Node &N) {
  NodeId Moved = N.is(NodeKind::Assign)   ? N.B
                 : N.is(NodeKind::Return) ? N.A
                                          : None;
  if (Moved == None)
    return N.is(NodeKind::Call) || N.is(NodeKind::Asm);
  const Node &Value = Code[Moved];
  return !Value.is(NodeKind::Constant) && !Value.is(NodeKind::String) &&
         (!Value.isInteger() || Value.is(NodeKind::Local) ||
          Value.is(NodeKind::Function) || Value.is(NodeKind::Cast) ||
          Value.is(NodeKind::Assign) || Value.is(NodeKind::Asm));
}

class PointerFlow {
public:
  PointerFlow(Program &Linked, KernelModel &Model)
      : Linked(Linked), Symbols(Linked.Symbols),
        StaticCalls(Model.StaticCalls) {
    for (const model::StaticCall &Entry : Model.StaticCalls) {
      if (!Entry.Update.empty())
        Updates.insert(Symbols.intern(Entry.Update));
    }
    for (const model::PointerFlow &Entry : Model.PointerFlows)
      for (const std::string &From : Entry.From) {
        bool Matched = false;
        for (Slot Source : Flows.named(Linked, From))
          for (Slot Destination : Flows.named(Linked, Entry.To)) {
            Flows.connect(Source, Destination);
            Matched = true;
          }
        if (!Matched)
          Model.noteUnmatched(Entry, From);
      }
    for (const model::Dispatcher &Entry : Model.Dispatchers)
      appendRows(Watched, Entry.From);
  }

  PointerFacts run() {
    joinUnions();
    forEachNodeWhere(Linked, allCode(Linked), mayCallOrMove,
                     [&](const Body &Code, const Node &N, CodeId Id) {
                       if (Id < Linked.Bodies.size())
                         scan({Code, Id, Id}, N);
                       else if (!Symbols[Code.Section].starts_with(".discard"))
                         scan({Code, Id, None, Linked.globalOfCode(Id)}, N);
                     });
    do
      Flows.propagate();
    while (bindIndirectCalls());
    return finish();
  }

private:
  /// The body being read.
  struct Owner {
    const Body &Code;
    /// Unique over functions and initialisers.
    uint32_t Number;
    FunctionId Function = None;
    GlobalId Initialised = None;
  };

  /// Where a value may come from.
  struct Sources {
    llvm::SmallVector<Slot, 2> Slots;
    llvm::SmallVector<NodeId, 1> Functions;
  };

  struct IndirectCall {
    uint32_t Site;
    Slot Pointer;
    Symbol Signature;
    /// The pointer was computed, so nothing flows to it.
    bool Lost;
    /// The arguments that are function pointers, by position.
    llvm::SmallVector<std::pair<uint32_t, Slot>, 0> Arguments;
    Slot Result = None;
  };

  Slot fieldSlot(Symbol Name) { return Flows.slot(SlotKind::Field, Name); }

  /// What is stored in one member of a union can be called through its twin. A
  /// union of many, such as the LSM hooks, is used as a choice.
  void joinUnions() {
    for (const RecordLayout &Layout : Linked.Tables.Records) {
      llvm::SmallDenseMap<uint32_t, llvm::SmallVector<Slot, 2>> ByOffset;
      for (const Field &Member : Table(Linked.Tables.Fields)[Layout.Fields])
        if (Member.InUnion && Member.Form == Shape::FunctionPointer)
          ByOffset[Member.BitOffset].push_back(fieldSlot(Member.Name));
      for (const auto &[Offset, Members] : ByOffset)
        if (Members.size() == 2) {
          Flows.connect(Members[0], Members[1]);
          Flows.connect(Members[1], Members[0]);
        }
    }
  }

  /// A static call's key is a slot of its own, whatever names it.
  Slot staticCallKey(const Body &Code, NodeId Id) {
    const Node &N = Code[Id];
    if (N.is(NodeKind::AddressOf))
      return staticCallKey(Code, N.A);
    for (const model::StaticCall &Rule : StaticCalls)
      if (N.is(NodeKind::Global) && !Rule.Key.empty() &&
          Symbols[N.Name].starts_with(Rule.Key))
        return staticCallSlot(
                   Rule.Trampoline +
                   std::string(Symbols[N.Name].substr(Rule.Key.size())))
            .first;
    return None;
  }

  /// The slot that a trampoline jumps through, and its name.
  std::pair<Slot, Symbol> staticCallSlot(std::string_view Trampoline) {
    for (const model::StaticCall &Rule : StaticCalls) {
      if (!Trampoline.starts_with(Rule.Trampoline))
        continue;
      std::string_view Rest = Trampoline.substr(Rule.Trampoline.size());
      Symbol Name = Symbols.intern(
          Rule.Field.empty()
              ? fmt::format("static_call({})", Rest)
              : Rule.Field + std::string(Rest.substr(0, Rest.rfind('_'))));
      return {fieldSlot(Name), Name};
    }
    return {None, 0};
  }

  void findSources(const Owner &In, NodeId Id, Sources &Found) {
    const Node &N = In.Code[Id];
    switch (N.Kind) {
    case NodeKind::Function:
      if (N.A != None)
        Found.Functions.push_back(Id);
      return;
    case NodeKind::Local:
      // Looking through a macro's temporary keeps the install where it is
      // stored, and follows a pointer that is held as an integer.
      if (NodeId Origin = In.Code.origin(Id);
          In.Code[Origin].is(NodeKind::Function) ||
          (N.isInteger() && isFunctional(In.Code[Origin])))
        return findSources(In, Origin, Found);
      if (mayHoldFunction(N))
        Found.Slots.push_back(Flows.slot(SlotKind::Local, In.Number, N.A));
      return;
    case NodeKind::Global:
      if (mayHoldFunction(N))
        Found.Slots.push_back(Flows.slot(SlotKind::Global, N.A));
      return;
    case NodeKind::Member:
      if (mayHoldFunction(N)) {
        Slot Key = staticCallKey(In.Code, N.A);
        Found.Slots.push_back(Key != None ? Key : fieldSlot(N.Name));
      }
      return;
    case NodeKind::Index:
    case NodeKind::Deref:
      if (isFunctional(N) ||
          (mayHoldFunction(N) && In.Code[N.A].Form == Shape::Array))
        findSources(In, N.A, Found);
      return;
    case NodeKind::AddressOf:
    case NodeKind::Add:
      if (N.Form == Shape::FunctionTable)
        findSources(In, N.A, Found);
      return;
    case NodeKind::Cast:
      // A table of ids keeps a function in an integer.
      if (const Node &From = In.Code[N.A];
          isFunctional(N) && From.is(NodeKind::Member) && From.isInteger())
        Found.Slots.push_back(fieldSlot(From.Name));
      return findSources(In, N.A, Found);
    case NodeKind::Assign:
      return findSources(In, N.B, Found);
    case NodeKind::Asm:
      for (NodeId Input : In.Code.arguments(N))
        if (isFunctional(In.Code[Input]))
          findSources(In, Input, Found);
      return;
    case NodeKind::Call:
      if (const Node &Callee = In.Code[N.A]; mayHoldFunction(N))
        Found.Slots.push_back(
            Callee.is(NodeKind::Function) && Callee.A != None
                ? Flows.slot(SlotKind::Result, Callee.A)
                : Flows.slot(SlotKind::Temporary, In.Number, Id));
      return;
    default:
      return;
    }
  }

  Sources sourcesOf(const Owner &In, NodeId Id) {
    Sources Found;
    findSources(In, Id, Found);
    return Found;
  }

  /// The name of the field or variable that holds a value.
  Symbol holderName(const Body &Code, NodeId Id) const {
    const Node &N = Code[Id];
    if (N.is(NodeKind::Local))
      return Code.origin(Id) != Id ? holderName(Code, Code.origin(Id))
                                   : Code.Locals[N.A].Name;
    if (N.is(NodeKind::Member) || N.is(NodeKind::Global))
      return N.Name;
    bool Through = N.is(NodeKind::Index) || N.is(NodeKind::Deref) ||
                   N.is(NodeKind::Cast) || N.is(NodeKind::Assign) ||
                   N.is(NodeKind::Call);
    return Through                    ? holderName(Code, N.A)
           : N.is(NodeKind::Function) ? N.Name
                                      : 0;
  }

  static GlobalId enclosingGlobal(const Owner &In, NodeId Place) {
    while (In.Code[Place].isPlace() && !In.Code[Place].has(Node::Read)) {
      const Node &N = In.Code[Place];
      if (N.is(NodeKind::Global))
        return N.A;
      if (N.is(NodeKind::Local))
        break;
      Place = N.A;
    }
    return In.Initialised;
  }

  Install describeInstall(const Owner &In, NodeId Function, NodeId At) {
    const Node &User = In.Code[At];
    Install Made{In.Code[Function].A,
                 0,
                 In.Code.File,
                 In.Code[Function].Line,
                 In.Initialised,
                 In.Function,
                 At};
    if (User.is(NodeKind::Assign)) {
      Made.Slot = holderName(In.Code, User.A);
      Made.Holder = enclosingGlobal(In, User.A);
    } else if (User.is(NodeKind::Call)) {
      Made.Slot = Symbols.intern(
          fmt::format("{}()", Symbols[holderName(In.Code, User.A)]));
    }
    return Made;
  }

  /// \p At is the node that moves the value.
  void flow(const Owner &In, NodeId Value, NodeId At,
            llvm::function_ref<Slot()> Destination) {
    Sources From = sourcesOf(In, Value);
    Slot To =
        From.Slots.empty() && From.Functions.empty() ? None : Destination();
    for (NodeId Function : From.Functions) {
      if (To != None)
        Flows.insert(To, Found.Installs.size());
      Found.Installs.push_back(describeInstall(In, Function, At));
    }
    if (To == None)
      return;
    for (Slot Source : From.Slots) {
      Flows.connect(Source, To);
      if (const Node &User = In.Code[At];
          User.is(NodeKind::Assign) && In.Code[User.A].is(NodeKind::Member))
        Flows.connect(Source,
                      Flows.slot(SlotKind::Moved, In.Code[User.A].Name));
      // What is stored through a pointer to pointers is seen at its source.
      if (In.Code[Value].Form == Shape::FunctionTable)
        Flows.connect(To, Source);
    }
  }

  Slot valueSlot(const Owner &In, NodeId Value, NodeId At) {
    Slot Holder = Flows.slot(SlotKind::Temporary, In.Number, Value);
    flow(In, Value, At, [&] { return Holder; });
    return Holder;
  }

  void addIndirectCall(const Owner &In, NodeId At, Slot Pointer, Symbol Through,
                       Symbol Signature, bool Lost) {
    const Node &Call = In.Code[At];
    IndirectCall Made{uint32_t(Found.Sites.size()), Pointer, Signature, Lost};
    Found.Sites.push_back(
        {{In.Function, Call.Line, At, CallKind::Indirect, Through}});
    if (Call.is(NodeKind::Call)) {
      for (auto [Position, Argument] : llvm::enumerate(In.Code.arguments(Call)))
        if (isFunctional(In.Code[Argument]))
          Made.Arguments.emplace_back(Position, valueSlot(In, Argument, At));
      if (isFunctional(Call))
        Made.Result = Flows.slot(SlotKind::Temporary, In.Number, At);
    }
    Indirect.push_back(std::move(Made));
  }

  /// \p At is a Call, or an Asm that has \p Callee among its operands.
  void scanCallee(const Owner &In, NodeId At, NodeId Callee) {
    const Node &Target = In.Code[Callee];
    if (!Target.is(NodeKind::Function)) {
      Sources From = sourcesOf(In, Callee);
      return addIndirectCall(In, At, valueSlot(In, Callee, At),
                             holderName(In.Code, Callee), Target.Type,
                             From.Slots.empty() && From.Functions.empty());
    }
    if (auto [Pointer, Name] = staticCallSlot(Symbols[Target.Name]);
        Pointer != None)
      return addIndirectCall(In, At, Pointer, Name, Target.Type, false);
    Found.Sites.push_back(
        {{In.Function, In.Code[At].Line, At, CallKind::Direct, Target.Name}});
    if (Target.A != None)
      Found.Sites.back().Targets.push_back({Target.A});
  }

  void scanCall(const Owner &In, NodeId At) {
    const Node &Call = In.Code[At], &Callee = In.Code[Call.A];
    Table<NodeId> Arguments = In.Code.arguments(Call);
    scanCallee(In, At, Call.A);
    if (Found.Sites.back().Site.Kind != CallKind::Direct)
      return;
    if (Updates.contains(Call.Name) && !Arguments.empty())
      return flow(In, Arguments[Arguments.size() - 1], At,
                  [&] { return staticCallKey(In.Code, Arguments[0]); });
    uint32_t Parameters =
        Callee.A == None ? 0 : Linked.Bodies[Callee.A].Parameters;
    for (uint32_t I = 0; I < std::min(Parameters, Arguments.size()); ++I)
      flow(In, Arguments[I], At,
           [&] { return Flows.slot(SlotKind::Local, Callee.A, I); });
  }

  void scan(const Owner &In, const Node &N) {
    NodeId Id = In.Code.idOf(N);
    if (N.is(NodeKind::Assign)) {
      flow(In, N.B, Id, [&] {
        if (In.Code[N.A].is(NodeKind::Member) && In.Code[N.A].isInteger() &&
            In.Code[In.Code.origin(N.B)].is(NodeKind::Function))
          return fieldSlot(In.Code[N.A].Name);
        Sources Place = sourcesOf(In, N.A);
        return Place.Slots.empty() ? None : Place.Slots[0];
      });
    } else if (In.Function == None) {
      return;
    } else if (N.is(NodeKind::Return) && N.A != None) {
      flow(In, N.A, Id,
           [&] { return Flows.slot(SlotKind::Result, In.Function); });
    } else if (N.is(NodeKind::Call)) {
      scanCall(In, Id);
    } else if (N.is(NodeKind::Asm)) {
      // Alternatives, paravirtual operations and stack switches call their
      // operand.
      for (NodeId Input : In.Code.arguments(N))
        if (In.Code[Input].Form == Shape::FunctionPointer &&
            !In.Code[Input].has(Node::Written))
          scanCallee(In, Id, Input);
    }
  }

  /// A state machine or a table casts its handlers to the type that it calls.
  bool wasCastTo(const Install &Where, const IndirectCall &Call) const {
    const Body &Code = Linked.bodyOf(Where);
    const Node &User = Code[Where.At];
    return User.is(NodeKind::Assign) && Code[User.A].Type == Call.Signature;
  }

  std::vector<InstallId> targetsOf(const IndirectCall &Call) const {
    std::vector<InstallId> Targets;
    for (InstallId Id : Flows.contents(Call.Pointer))
      if (Linked.Bodies[Found.Installs[Id].Target].Type == Call.Signature ||
          wasCastTo(Found.Installs[Id], Call))
        Targets.push_back(Id);
    return Targets;
  }

  bool bindIndirectCalls() {
    bool Changed = false;
    for (const IndirectCall &Call : Indirect) {
      if (Call.Arguments.empty() && Call.Result == None)
        continue;
      for (InstallId Id : targetsOf(Call)) {
        FunctionId Callee = Found.Installs[Id].Target;
        for (auto [Position, Argument] : Call.Arguments)
          Changed |= Flows.connect(
              Argument, Flows.slot(SlotKind::Local, Callee, Position));
        if (Call.Result != None)
          Changed |=
              Flows.connect(Flows.slot(SlotKind::Result, Callee), Call.Result);
      }
    }
    return Changed;
  }

  PointerFacts finish() {
    std::vector<InstallId> Order(Found.Installs.size()), Sorted(Order.size());
    std::iota(Order.begin(), Order.end(), 0);
    std::ranges::stable_sort(
        Order, {}, [&](InstallId Id) { return Found.Installs[Id].Target; });
    llvm::DenseMap<Symbol, std::vector<InstallId>> BySignature;
    for (auto [Position, Id] : llvm::enumerate(Order)) {
      Sorted[Id] = Position;
      BySignature[Linked.Bodies[Found.Installs[Id].Target].Type].push_back(Id);
    }

    for (const IndirectCall &Call : Indirect) {
      DraftSite &Draft = Found.Sites[Call.Site];
      Draft.Site.Guessed = Call.Lost;
      for (InstallId Id :
           Call.Lost ? BySignature.lookup(Call.Signature) : targetsOf(Call))
        Draft.Targets.push_back({Found.Installs[Id].Target, Sorted[Id]});
      std::ranges::sort(Draft.Targets, {}, &CallTarget::Installed);
    }
    for (const Field &Member : Linked.Tables.Fields)
      if (Member.Form == Shape::FunctionPointer &&
          !Found.InstallsByField.contains(Member.Name))
        for (InstallId Id : Flows.contents(fieldSlot(Member.Name)))
          if (Linked.Bodies[Found.Installs[Id].Target].Type == Member.Type)
            Found.InstallsByField[Member.Name].push_back(Sorted[Id]);
    for (const std::string &Name : Watched)
      for (Slot One : Flows.named(Linked, Name))
        for (InstallId Id : Flows.contents(One))
          Found.InstallsByField[Symbols.intern(Name)].push_back(Sorted[Id]);
    for (auto [Id, Where] : llvm::enumerate(Found.Installs))
      if (Flows.contents(Flows.slot(SlotKind::Moved, Where.Slot)).test(Id))
        Found.Moved.insert(Sorted[Id]);
    std::ranges::stable_sort(Found.Installs, {}, &Install::Target);
    return std::move(Found);
  }

  Program &Linked;
  SymbolPool &Symbols;
  const std::vector<model::StaticCall> &StaticCalls;
  llvm::DenseSet<Symbol> Updates;
  std::vector<std::string> Watched;
  FlowGraph Flows;
  std::vector<IndirectCall> Indirect;
  PointerFacts Found;
};

} // namespace

PointerFacts followPointers(Program &Linked, KernelModel &Model) {
  return PointerFlow(Linked, Model).run();
}

} // namespace kreach
