#include "TableFlow.h"
#include "LinkSteps.h"
#include "kreach/Graph/Scan.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

/// The struct whose field an install assigns, or None.
NodeId structAssigned(const Body &Code, const Install &Where) {
  const Node &User = Code[Where.At];
  if (!User.is(NodeKind::Assign) || !Code[User.A].is(NodeKind::Member))
    return None;
  if (!Code[User.A].has(Node::Arrow))
    return Code[User.A].A;
  const Node &Pointer = Code[Code.origin(Code[User.A].A)];
  return Pointer.is(NodeKind::AddressOf) ? Pointer.A : None;
}

} // namespace

TableFlow::TableFlow(const Program &Linked,
                     const std::vector<Install> &Installs)
    : Linked(Linked) {
  for (const Install &Where : Installs)
    if (const Body &Code = Linked.bodyOf(Where); holderOf(Where) != AnyTable)
      Records.insert(Code[structAssigned(Code, Where)].Type);
  Records.erase(0);
  for (const Field &Member : Linked.Tables.Fields)
    if (Member.InUnion && Records.contains(Member.Type))
      Flows.insert(Flows.slot(FlowGraph::Kind::Field, Member.Name), AnyTable);
  forEachNodeWhere(
      Linked, allCode(Linked),
      [&](const Body &Code, const Node &N) { return mayMoveTable(Code, N); },
      [&](const Body &Code, const Node &N, CodeId Id) { scan(Code, Id, N); });
  // Calls through pointers are not followed.
  for (const Install &Where : Installs)
    for (uint32_t I = 0; I < Linked.Bodies[Where.Target].Parameters; ++I)
      if (Records.contains(Linked.Bodies[Where.Target].Locals[I].Type))
        Flows.insert(Flows.slot(FlowGraph::Kind::Local, Where.Target, I),
                     AnyTable);
  Flows.propagate();
}

TableId TableFlow::holderOf(const Install &Where) const {
  const Body &Code = Linked.bodyOf(Where);
  NodeId Struct = structAssigned(Code, Where);
  return Struct == None ? AnyTable : tableAt(Code, Struct);
}

TableId TableFlow::tableAt(const Body &Code, NodeId Place) const {
  const Node &N = Code[Place];
  if (N.Form != Shape::Record && N.Form != Shape::Array)
    return AnyTable;
  // The linker script's __start_x stands for every table in a section.
  if (N.is(NodeKind::Global) && !Linked.Initialisers[N.A].File)
    return AnyTable;
  return N.is(NodeKind::Global)   ? 1 + N.A
         : N.is(NodeKind::Member) ? 1 + Linked.Initialisers.size() + N.Name
         : N.is(NodeKind::Index)  ? tableAt(Code, N.A)
                                  : AnyTable;
}

bool TableFlow::isConstant(TableId Table) const {
  return Table - 1 < Linked.Initialisers.size() &&
         Linked.Initialisers[Table - 1].has(Definition::Const);
}

FlowGraph::Contents TableFlow::tablesAt(FunctionId In, NodeId Value) {
  const Body &Code = Linked.Bodies[In];
  Slot Asked = Flows.slot(FlowGraph::Kind::Temporary, In, Value);
  flow(Code, In, Value, Code[Value].Type, Asked);
  Flows.propagate();
  return Flows.contents(Asked);
}

FlowGraph::Contents TableFlow::tablesIn(std::string_view Name) {
  FlowGraph::Contents All;
  for (Slot One : Flows.named(Linked, Name))
    All |= Flows.contents(One);
  return All;
}

FlowGraph::Contents TableFlow::tablesStoredIn(Symbol Record) const {
  return Linked.graph().recordsNamed(Linked.Symbols[Record]).empty()
             ? FlowGraph::Contents()
             : StoredIn.lookup(Record);
}

FlowGraph::Slot TableFlow::slotAt(const Body &Code, uint32_t Owner,
                                  NodeId Place) {
  const Node &N = Code[Place];
  if (N.Form != Shape::Pointer || !Records.contains(N.Type))
    return None;
  return N.is(NodeKind::Local) ? Flows.slot(FlowGraph::Kind::Local, Owner, N.A)
         : N.is(NodeKind::Global) ? Flows.slot(FlowGraph::Kind::Global, N.A)
         : N.is(NodeKind::Member) ? Flows.slot(FlowGraph::Kind::Field, N.Name)
                                  : None;
}

void TableFlow::flow(const Body &Code, uint32_t Owner, NodeId Value,
                     Symbol Record, Slot To) {
  const Node &N = Code[Code.origin(Value)];
  if (N.is(NodeKind::Constant))
    return;
  if (N.Type != Record || !Records.contains(Record))
    return Flows.insert(To, AnyTable);
  bool IsStruct = N.Form == Shape::Record;
  if ((N.is(NodeKind::AddressOf) && Code[N.A].Form != Shape::Pointer) ||
      N.is(NodeKind::Add) ||
      (IsStruct && (N.is(NodeKind::Index) || N.is(NodeKind::Deref))))
    return flow(Code, Owner, N.A, Record, To);
  Slot From = N.is(NodeKind::Call) && N.Name && !IsStruct && Code[N.A].A != None
                  ? Flows.slot(FlowGraph::Kind::Result, Code[N.A].A)
                  : slotAt(Code, Owner, Code.idOf(N));
  if (From != None)
    Flows.connect(From, To);
  else
    Flows.insert(To,
                 N.has(Node::Read) ? AnyTable : tableAt(Code, Code.idOf(N)));
}

void TableFlow::scanCall(const Body &Code, uint32_t Owner, const Node &Call) {
  Table<NodeId> Arguments = Code.arguments(Call);
  if (!Call.Name)
    return;
  FunctionId Callee = Code[Call.A].A;
  for (auto [I, Argument] : llvm::enumerate(Arguments)) {
    bool IsDeclared = Callee != None && I < Linked.Bodies[Callee].Parameters;
    Symbol Record = IsDeclared ? Linked.Bodies[Callee].Locals[I].Type : 0;
    if (Records.contains(Record))
      flow(Code, Owner, Argument, Record,
           Flows.slot(FlowGraph::Kind::Local, Callee, I));
    // Passed as bytes, to memcpy and its like.
    else if (Records.contains(Code[Argument].Type) && (IsDeclared || I == 0))
      Copied.insert(Code[Argument].Type);
  }
}

void TableFlow::noteStore(const Body &Code, const Node &Assign) {
  const Node &Value = Code[Code.origin(Assign.B)];
  if (Records.contains(Code[Assign.B].Type) && Value.is(NodeKind::AddressOf))
    for (NodeId Place = Assign.A; Code[Place].is(NodeKind::Member);) {
      Place = Code[Place].A;
      StoredIn[Code[Place].Type].set(tableAt(Code, Value.A));
    }
}

bool TableFlow::mayMoveTable(const Body &Code, const Node &N) const {
  auto IsTable = [&](NodeId Id) { return Records.contains(Code[Id].Type); };
  if (N.is(NodeKind::Assign))
    return IsTable(N.A) || IsTable(N.B);
  if (N.is(NodeKind::AddressOf))
    return IsTable(N.A);
  if (N.is(NodeKind::Return))
    return N.A != None && Code[N.A].Form == Shape::Pointer;
  if (!N.is(NodeKind::Call) || !N.Name)
    return false;
  FunctionId Callee = Code[N.A].A;
  return llvm::any_of(Code.arguments(N), IsTable) ||
         (Callee != None && takesOneOf(Linked.Bodies[Callee], Records));
}

void TableFlow::scan(const Body &Code, uint32_t Owner, const Node &N) {
  if (N.is(NodeKind::Assign)) {
    if (Code[N.A].Form == Shape::Record)
      Copied.insert(Code[N.A].Type);
    else if (Code[N.A].is(NodeKind::Local) && !Code[N.A].Type && !N.Macro)
      Copied.insert(Code[N.B].Type);
    if (Slot To = slotAt(Code, Owner, N.A); To != None)
      flow(Code, Owner, N.B, Code[N.A].Type, To);
    noteStore(Code, N);
  } else if (N.is(NodeKind::AddressOf)) {
    if (Slot Exposed = slotAt(Code, Owner, N.A); Exposed != None)
      Flows.insert(Exposed, AnyTable);
  } else if (N.is(NodeKind::Call)) {
    scanCall(Code, Owner, N);
  } else if (N.is(NodeKind::Return) && N.A != None &&
             Code[N.A].Form == Shape::Pointer) {
    flow(Code, Owner, N.A, Code[Code.origin(N.A)].Type,
         Flows.slot(FlowGraph::Kind::Result, Owner));
  }
}

} // namespace kreach
