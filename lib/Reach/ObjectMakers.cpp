#include "ObjectMakers.h"
#include "kreach/Support/Lists.h"

namespace kreach {

ObjectMakers::ObjectMakers(RoutePool &Pool, const TableReader &Tables,
                           const Components &Parts, Prerequisites &Needed)
    : Pool(Pool), Parts(Parts) {
  addUserNamespaces();
  for (const model::HandleMaker &Rule : Pool.Model.HandleMakers)
    addHandles(Rule, Tables, Needed);
}

std::vector<ArgumentTest> ObjectMakers::testsOf(const model::Names &Syscalls,
                                                ArgumentTest Shared) {
  return mapped(Syscalls, [&](const std::string &Name) {
    Shared.Syscall = Pool.Symbols.intern(Name);
    return Shared;
  });
}

/// A config without them leaves a stub in a header. A tree that has neither
/// says nothing against them.
void ObjectMakers::addUserNamespaces() {
  PrerequisiteId Made = Pool.Out.Gates[UserNamespaceGate].Subject;
  bool IsKnown = false;
  for (const model::UserNamespaces &Rule : Pool.Model.UserNamespaces)
    for (FunctionId Id : Pool.functions(Rule, Rule.All)) {
      const Function &Row = Pool.Calls[Id];
      IsKnown = true;
      Pool.Out.Gates[UserNamespaceGate].File = Row.File;
      Pool.Out.Gates[UserNamespaceGate].Line = Row.Line;
      if (Row.has(Definition::Shared))
        continue;
      Maker &One = ByFunction[Id];
      One = {Made, Pool.addSwitch(Rule, Row.File, Row.Line),
             Pool.addSyscallGroup(Rule, Rule.Syscalls)};
      if (std::optional<int64_t> Flag = Pool.constant(Rule.Flag))
        One.Tests =
            testsOf(Rule.SeenBy, {.Value = uint64_t(*Flag),
                                  .Known = uint64_t(*Flag),
                                  .Position = uint32_t(Rule.Argument),
                                  .Name = Pool.Symbols.intern(Rule.Flag)});
    }
  if (!IsKnown)
    Pool.Out.Given.push_back(Made);
}

void ObjectMakers::addHandles(const model::HandleMaker &Rule,
                              const TableReader &Tables,
                              Prerequisites &Needed) {
  // Another syscall makes such an object only if the table has a function of
  // its own for that, and not the stub that fails.
  std::set<int64_t> Paired;
  for (const std::string &Name : Rule.SeenBy)
    if (Symbol Slot = Pool.Symbols.find(Rule.Tables + '.' + Name))
      for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
        if (Where.Slot == Slot &&
            Parts.ofFunction(Where.Target) == Parts.ofInstall(Id))
          Paired.insert(Tables.number(Tables.of(Where), Rule.Key).value_or(0));
  std::map<int64_t, PrerequisiteId> ByKey;
  for (Symbol Slot : Pool.symbols(Rule, {Rule.Slot}))
    for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs)) {
      std::optional<int64_t> Key =
          Where.Slot == Slot ? Tables.number(Tables.of(Where), Rule.Key)
                             : std::nullopt;
      if (!Key || !*Key)
        continue;
      auto [Known, IsNew] = ByKey.try_emplace(*Key);
      if (IsNew)
        Known->second =
            Needed.add("to make " + Tables.expand(Tables.of(Where), Rule.Name),
                       Where.File, Where.Line, Gate::Role::Handle);
      std::string Name = Tables.expand(Tables.of(Where), '{' + Rule.Key + '}');
      ByFunction[Where.Target] = {
          Known->second, 0,
          Pool.addSyscallGroup(Rule, Paired.contains(*Key)
                                         ? syscallsWithPairs(Rule)
                                         : Rule.Syscalls)};
      ByInstall[Id].Tests =
          testsOf(Rule.SeenBy, {.Value = uint64_t(*Key),
                                .Position = uint32_t(Rule.Argument),
                                .Name = Pool.Symbols.intern(Name)});
    }
  for (Symbol Record : Pool.symbols(Rule, {Rule.Tables}))
    for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers))
      if (Code.Type == Record && !Code.Nodes.empty())
        if (auto Made = ByKey.find(
                Tables.number({&Code, 0, GlobalId(Id)}, Rule.Key).value_or(0));
            Made != ByKey.end())
          Users[Id] = Pool.addGates(Needed.gateOf(Made->second));
}

void ObjectMakers::addProvisions(ContextId In, GateSetId IfDone) {
  auto Found = ByFunction.find(Pool.Out.Contexts[In].Function);
  if (Found != ByFunction.end() && IfDone != None)
    Pool.Out.Provisions.push_back(
        {.In = In,
         .Provides = Found->second.Makes,
         .Gates = Pool.joinGates(IfDone, Found->second.Gates),
         .Lasts = false,
         .SyscallGroup = Found->second.SyscallGroup});
}

void ObjectMakers::describeLastEdge() {
  RouteEdge &Edge = Pool.Out.Edges.back();
  FunctionId Callee = Pool.Out.Contexts[Edge.To].Function;
  auto Found = ByFunction.find(Callee);
  if (Found == ByFunction.end() || Edge.From == None)
    return;
  // A table's own entry in the model says which syscalls are meant for it.
  if (Found->second.Makes == Pool.Out.Gates[UserNamespaceGate].Subject) {
    Edge.SyscallGroup = Found->second.SyscallGroup;
    Edge.Owner = Parts.ofFunction(Callee);
  }
  for (ArgumentTest Test : Edge.Installed == None
                               ? Found->second.Tests
                               : ByInstall.lookup(Edge.Installed).Tests) {
    Test.Edge = Pool.Out.Edges.size() - 1;
    Pool.Out.ArgumentTests.push_back(Test);
  }
}

} // namespace kreach
