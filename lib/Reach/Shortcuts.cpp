#include "Shortcuts.h"

namespace kreach {

Shortcuts::Shortcuts(RoutePool &Pool, const TableReader &Tables,
                     const TableSources &Sources)
    : Pool(Pool) {
  for (const model::Selector &Rule : Pool.Model.Selectors)
    addSelector(Rule, Tables);
  for (const model::Iterator &Rule : Pool.Model.Iterators)
    addIterator(Rule, Sources);
}

void Shortcuts::addSelector(const model::Selector &Rule,
                            const TableReader &Tables) {
  std::vector<Symbol> Choosers = Pool.symbols(Rule, Rule.Functions);
  std::vector<Symbol> Slots = Pool.symbols(Rule, Rule.Slots);
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs)) {
    if (!llvm::is_contained(Slots, Where.Slot) || Where.Installer != None ||
        !llvm::all_of(Rule.When, [&](const std::string &One) {
          return Tables.holds(Tables.of(Where), Rule, One);
        }))
      continue;
    Row Made{InstallId(Id)};
    for (const std::string &Path : Rule.Paths)
      Made.Key.push_back(
          llvm::is_contained(Rule.Any,
                             Tables.expand(Tables.of(Where), "{" + Path + "}"))
              ? std::nullopt
              : Tables.number(Tables.of(Where), Path));
    Covered.insert(Id);
    for (Symbol Chooser : Choosers)
      Rows[Chooser].push_back(Made);
  }
}

std::vector<InstallId> Shortcuts::chosenBy(const Body &Code,
                                           const Node &Call) const {
  std::vector<InstallId> Chosen;
  auto Found = Rows.find(Call.Name);
  if (Found == Rows.end() || !Call.is(NodeKind::Call) ||
      Rows.contains(Code.Name))
    return Chosen;
  for (const Row &One : Found->second)
    if (llvm::all_of(llvm::enumerate(One.Key), [&](const auto &Part) {
          NodeId Given = Code.origin(Code.argument(Call, Part.index()));
          return !Part.value() || Given == None ||
                 !Code[Given].is(NodeKind::Constant) ||
                 Code[Given].value() == Part.value();
        }))
      Chosen.push_back(One.Installed);
  return Chosen;
}

void Shortcuts::addIterator(const model::Iterator &Rule,
                            const TableSources &Sources) {
  const Graph &Calls = Pool.Calls;
  llvm::DenseMap<GlobalId, std::vector<InstallId>> Readers;
  for (FunctionId Id : Pool.functions(Rule, Rule.RunBy))
    for (const Install &Where : Calls.installsOf(Id))
      if (Where.Holder != None)
        Readers[Where.Holder].push_back(Calls.Installs.indexOf(Where));
  llvm::DenseMap<GlobalId, std::vector<InstallId>> InTable;
  for (auto [Id, Where] : llvm::enumerate(Calls.Installs))
    if (Where.Holder != None)
      InTable[Where.Holder].push_back(Id);

  Symbol Alone = Pool.Symbols.find(Rule.Slot);
  auto Add = [&](GlobalId Table, InstallId Installed, const Trail &By) {
    // The table whose `open` is on the way is that of the file.
    for (const TableRow &Step : By)
      if (!Step.Code->has(Definition::Variable))
        for (const Install &Open :
             Calls.installsOf(Step.Code - Pool.Linked.Bodies.data()))
          for (InstallId Reader : Open.Holder == None
                                      ? std::vector<InstallId>()
                                      : Readers.lookup(Open.Holder))
            for (InstallId Id : Table == None ? std::vector{Installed}
                                              : InTable.lookup(Table)) {
              ByReader[Reader].insert(
                  {Table == None ? Alone : Calls.Installs[Id].Slot, Id});
              Covered.insert(Id);
            }
  };
  for (Symbol Opener : Pool.symbols(Rule, Rule.OpenedBy))
    Sources.forEachGivenTo(Opener, TableSources::ThroughFields, Add);
}

} // namespace kreach
