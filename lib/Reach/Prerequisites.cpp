#include "Prerequisites.h"
#include "StoredSets.h"
#include "kreach/Graph/Scan.h"

namespace kreach {
namespace {

bool isObjectPointer(const Node &N) {
  return N.Form == Shape::Pointer && N.Type &&
         (N.is(NodeKind::Member) || N.is(NodeKind::Global));
}

/// The pointer that a node may make non-null, or 0.
Symbol pointerSetBy(const Body &Code, const Node &N) {
  bool Sets = N.is(NodeKind::AddressOf) ||
              (N.is(NodeKind::Assign) &&
               !Code[Code.origin(N.B)].is(NodeKind::Constant));
  return Sets && isObjectPointer(Code[N.A]) ? Code[N.A].Name : 0;
}

/// The record that a node may make room for, or 0.
Symbol recordMadeBy(const flow::KernelApi &Api, const Body &Code,
                    const Node &N) {
  if (N.is(NodeKind::Constant) && N.has(Node::SizeOf))
    return N.Type;
  if (!N.is(NodeKind::Assign) || Code[N.A].Form != Shape::Pointer)
    return 0;
  const Node &Value = Code[Code.origin(N.B)];
  return Value.is(NodeKind::Call) && Api[Value.Name].Allocates ? Code[N.A].Type
                                                               : 0;
}

/// The field whose function a node copies into another field, or 0.
Symbol fieldCopiedBy(const Body &Code, const Node &N) {
  if (!N.is(NodeKind::Assign) || !Code[N.A].is(NodeKind::Member) ||
      Code[N.A].Form != Shape::FunctionPointer)
    return 0;
  const Node &From = Code[Code.origin(N.B)];
  return From.is(NodeKind::Member) && From.Name != Code[N.A].Name ? From.Name
                                                                  : 0;
}

} // namespace

Prerequisites::Prerequisites(RoutePool &Pool)
    : Pool(Pool),
      FirstAdded(Pool.Calls.Globals.size() + Pool.Calls.Installs.size()) {
  // This is UserNamespaceGate, since the pool has made only PhysicalGate.
  add("to make a user namespace", 0, 0);
  findRecords();
  findPointers();
  findKeyTests();
  findKeys();
  findCopies();
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers)) {
    // Tables in a section of their own are walked by the kernel as it boots.
    if (std::string_view Section = Pool.text(Code.Section);
        !Section.empty() && !Section.starts_with(".data") &&
        !Section.starts_with(".discard"))
      Pool.Out.Given.push_back(Id);
    // A size in a table is for the code that the table is given to.
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Global) && N.A != Id)
        Pool.Out.Brings.push_back({GlobalId(Id), N.A});
      else if (Symbol Made = recordMadeBy(Pool.Api, Code, N);
               ofRecord(Made) != None)
        Pool.Out.Brings.push_back({GlobalId(Id), ofRecord(Made)});
  }
}

template <typename Archive> void Prerequisites::listFor(const Archive &Each) {
  Each("prerequisites.records", Records);
  Each("prerequisites.pointers", Pointers);
  Each("prerequisites.keys", Keys);
}

Prerequisites::Prerequisites(RoutePool &Pool, const TableFile &Stored)
    : Pool(Pool),
      FirstAdded(Pool.Calls.Globals.size() + Pool.Calls.Installs.size()) {
  listFor(SetReader{Stored});
  findKeyTests();
}

void Prerequisites::save(TableWriter &Out) { listFor(SetSaver{Out}); }

/// It may also be an element of one.
Symbol Prerequisites::variableAt(const Body &Code, const Node &N) {
  auto IsNamed = [](const Node &One) {
    return One.is(NodeKind::Local) || One.is(NodeKind::Global);
  };
  return N.Form == Shape::Record &&
                 (IsNamed(N) || (N.is(NodeKind::Index) && IsNamed(Code[N.A]) &&
                                 Code[N.A].Form == Shape::Array))
             ? N.Type
             : 0;
}

PrerequisiteId Prerequisites::add(std::string_view Goal, Symbol File,
                                  uint32_t Line, Gate::Role Is) {
  GateId Placeholder = Pool.addGate("setup", Goal, File, Line, {});
  Gate &Made = Pool.Out.Gates[Placeholder];
  if (!Made.standsForPrerequisite()) {
    Made.Is = Is;
    Made.Subject = size();
    Pool.Out.Placeholders.push_back(Placeholder);
  }
  return Made.Subject;
}

/// Those that hold a pointer, and so are the kernel's own and no view of bytes,
/// and that exist only where they, or what embeds them, are allocated.
void Prerequisites::findRecords() {
  llvm::DenseSet<Symbol> Made, Elsewhere;
  forEachNodeWhere(
      Pool.Linked, allCode(Pool.Linked),
      [&](const Body &Code, const Node &N) {
        return recordMadeBy(Pool.Api, Code, N) || variableAt(Code, N);
      },
      [&](const Body &Code, const Node &N, CodeId) {
        if (Symbol Record = recordMadeBy(Pool.Api, Code, N))
          Made.insert(Record);
        if (Symbol Record = variableAt(Code, N))
          Elsewhere.insert(Record);
      });
  const Graph &Calls = Pool.Calls;
  std::vector<std::pair<Symbol, Symbol>> Embeddings;
  for (const RecordLayout &Layout : Calls.Records)
    for (const Field &Member : Calls.Fields[Layout.Fields])
      if (Member.HoldsRecords)
        Embeddings.emplace_back(Layout.Name, Member.Type);
  for (size_t Before = 0; Before != Elsewhere.size();) {
    Before = Elsewhere.size();
    for (auto [Outer, Inner] : Embeddings)
      if (Elsewhere.contains(Outer) || !Made.contains(Outer))
        Elsewhere.insert(Inner);
  }
  for (auto [Outer, Inner] : Embeddings)
    if (!Elsewhere.contains(Inner))
      Made.insert(Inner);
  llvm::DenseSet<Symbol> WithPointer;
  for (const RecordLayout &Layout : Calls.Records)
    for (const Field &Member : Calls.Fields[Layout.Fields])
      if (Member.Form == Shape::Pointer)
        WithPointer.insert(Layout.Name);
  for (auto [Outer, Inner] : Embeddings)
    if (WithPointer.contains(Inner))
      WithPointer.insert(Outer);
  for (const RecordLayout &Layout : Calls.Records)
    if (Made.contains(Layout.Name) && !Elsewhere.contains(Layout.Name) &&
        !Records.contains(Layout.Name) && WithPointer.contains(Layout.Name))
      Records[Layout.Name] =
          add(fmt::format("to make a struct {}", Pool.text(Layout.Name)),
              Layout.File, Layout.Line);
  for (auto [Outer, Inner] : Embeddings)
    if (ofRecord(Inner) != None && ofRecord(Outer) != None)
      Pool.Out.Brings.push_back({ofRecord(Outer), ofRecord(Inner)});
    else if (ofRecord(Inner) != None)
      Pool.Out.Given.push_back(ofRecord(Inner));
}

/// Those that start as null and that few lines set.
void Prerequisites::findPointers() {
  constexpr unsigned MostStores = 8;
  struct Stores {
    unsigned Count = 0;
    Symbol File = 0;
    uint32_t Line = 0;
  };
  std::map<Symbol, Stores> All;
  forEachNodeWhere(
      Pool.Linked, allCode(Pool.Linked), pointerSetBy,
      [&](const Body &Code, const Node &N, CodeId) {
        Stores &Own = All[pointerSetBy(Code, N)];
        Own = {Own.Count + (Code.has(Definition::Variable) ? MostStores : 0) +
                   1,
               Code.File, N.Line};
      });
  for (const Field &Member : Pool.Calls.Fields)
    if (Member.InUnion)
      All.erase(Member.Name);
  for (const auto &[Place, Found] : All)
    if (Found.Count <= MostStores)
      Pointers[Place] = add(fmt::format("to set {}", Pool.text(Place)),
                            Found.File, Found.Line);
}

void Prerequisites::findCopies() {
  forEachNodeWhere(Pool.Linked, functionsOf(Pool.Linked), fieldCopiedBy,
                   [&](const Body &Code, const Node &N, CodeId) {
                     std::pair Fields(fieldCopiedBy(Code, N), Code[N.A].Name);
                     if (!Copies.contains(Fields))
                       Copies[Fields] =
                           add(fmt::format("to copy {} to {}",
                                           Pool.text(Fields.first),
                                           Pool.text(Fields.second)),
                               Code.File, N.Line);
                   });
}

void Prerequisites::findKeyTests() {
  for (const model::StaticKey &Rule : Pool.Model.StaticKeys)
    for (Symbol Tester : Pool.symbols(Rule, Rule.TestedBy))
      KeyTests[Tester] = &Rule;
}

void Prerequisites::findKeys() {
  for (const model::StaticKey &Rule : Pool.Model.StaticKeys) {
    std::vector<Symbol> Off = Pool.symbols(Rule, Rule.Records);
    for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Globals))
      if (llvm::is_contained(Off, Row.Type) && Row.File)
        Keys[Id] = add(fmt::format("to turn on {}", Pool.text(Row.Name)),
                       Row.File, Row.Line);
  }
}

PrerequisiteId Prerequisites::ofKeyTested(const Body &Code,
                                          const Node &Call) const {
  NodeId Key = Code.argument(Call, 0);
  return Key == None ? None : find(Keys, globalAddressed(Code, Key));
}

void Prerequisites::forEachProvided(
    const Body &Code,
    llvm::function_ref<void(NodeId, PrerequisiteId)> Visit) const {
  auto Note = [&](const Node &At, PrerequisiteId Id) {
    if (Id != None)
      Visit(Code.idOf(At), Id);
  };
  for (const Node &N : Code.Nodes) {
    if (Symbol Record = recordMadeBy(Pool.Api, Code, N))
      Note(N, ofRecord(Record));
    if (Symbol Place = pointerSetBy(Code, N))
      Note(N, ofPointer(Place));
    if (Symbol From = fieldCopiedBy(Code, N))
      Note(N, ofCopy(From, Code[N.A].Name));
    // Whatever is given a key, except to test it, may turn it on.
    if (N.is(NodeKind::Call) && !keyTestMadeBy(N.Name))
      Note(N, ofKeyTested(Code, N));
  }
}

GateSetId Prerequisites::gatesOfParameters(const Body &Code) {
  GateList Gates;
  for (uint32_t Position = 0; Position < Code.Parameters; ++Position) {
    PrerequisiteId Needed = ofRecord(Code.Locals[Position].Type);
    if (Needed == None || llvm::is_contained(Gates, gateOf(Needed)))
      continue;
    auto IsIt = [&](NodeId Id) {
      return Id != None && Code[Id].is(NodeKind::Local) &&
             Code[Id].A == Position;
    };
    bool IsUsed = false, MayBeNull = false;
    for (const Node &N : Code.Nodes) {
      IsUsed |= N.is(NodeKind::Member) && IsIt(N.A);
      MayBeNull |= (N.is(NodeKind::Not) || N.isComparison()) && IsIt(N.A);
    }
    for (const Block &B : Code.Blocks)
      MayBeNull |= IsIt(B.Condition);
    if (IsUsed && !MayBeNull)
      Gates.push_back(gateOf(Needed));
  }
  return Pool.addGates(Gates);
}

} // namespace kreach
