#include "CommandTables.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

constexpr size_t FewestCommands = 4;

bool isCommandName(std::string_view Name) {
  return !Name.empty() && llvm::isUpper(Name[0]);
}

bool isRowOfArray(const TableRow &In) {
  const Node &Row = (*In.Code)[In.At];
  return Row.is(NodeKind::Index) && (*In.Code)[Row.A].is(NodeKind::Global);
}

/// Whether most rows have a name, and most names are different.
bool tellApart(const std::vector<std::string> &Names) {
  std::set<std::string_view> Different;
  for (const std::string &Name : Names)
    if (isCommandName(Name))
      Different.insert(Name);
  return 3 * Different.size() >= 2 * Names.size();
}

} // namespace

CommandTables::CommandTables(RoutePool &Pool, const TableReader &Tables)
    : Pool(Pool), Tables(Tables) {
  for (const model::InputRange &Rule : Pool.Model.InputRanges)
    for (Symbol Record : Pool.symbols(Rule, Rule.Messages))
      Carriers.insert(Record);
  std::map<std::pair<GlobalId, Symbol>, std::vector<InstallId>> Columns;
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
    if (Where.Installer == None && isRowOfArray(Tables.of(Where)))
      Columns[{Where.Holder, Where.Slot}].push_back(Id);
  for (const auto &[Place, Column] : Columns) {
    if (Column.size() < FewestCommands ||
        !takesMessage(Pool.Calls.Installs[Column[0]].Target))
      continue;
    for (auto [Id, Name] : llvm::zip(Column, namesOf(Column)))
      if (isCommandName(Name))
        Rows[Id] = Pool.addEntry(
            "command", Name, Pool.text(Pool.Calls.Globals[Place.first].Name),
            Pool.Calls.Installs[Id].Target, Actor::Local, CommandRank);
  }
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies))
    for (const Block &B : Code.Blocks)
      if (B.How == Block::Exit::Switch && B.Successors.Count > FewestCommands &&
          isFromMessage(Code, B.Condition))
        addCases(Id, B);
}

/// A message comes in a record that carries input, as bytes with their length,
/// or as a pointer to user memory.
bool CommandTables::takesMessage(FunctionId Id) const {
  const Body &Code = Pool.Linked.Bodies[Id];
  for (uint32_t Position = 0; Position < Code.Parameters; ++Position) {
    const Local &One = Code.Locals[Position];
    bool HasLength = Position + 1 < Code.Parameters &&
                     Code.Locals[Position + 1].Form == Shape::Unsigned &&
                     Code.Locals[Position + 1].Bits >= 16;
    if (One.Form == Shape::UserPointer || Carriers.contains(One.Type) ||
        (One.Type ? Pool.Api.data(One.Type).Untrusted != 0
                  : One.Form == Shape::Pointer && HasLength))
      return true;
  }
  return false;
}

/// By the rows' designators, or by one of their fields, or by the handlers.
std::vector<std::string>
CommandTables::namesOf(const std::vector<InstallId> &Table) const {
  std::vector<std::string> Paths = {"{[]}"};
  GlobalId Holder = Pool.Calls.Installs[Table[0]].Holder;
  for (const RecordLayout &Layout :
       Pool.Calls.recordsNamed(Pool.text(Pool.Calls.Globals[Holder].Type)))
    if (Layout.Fields.Count)
      Paths.push_back(fmt::format(
          "{{{}}}",
          memberOf(Pool.text(Pool.Calls.Fields[Layout.Fields.First].Name))));
  for (const std::string &Path : Paths) {
    std::vector<std::string> Names;
    Names.reserve(Table.size());
    for (InstallId Id : Table)
      Names.push_back(Tables.expand(Tables.of(Pool.Calls.Installs[Id]), Path));
    if (tellApart(Names))
      return Names;
  }
  std::vector<std::string> Names = namesInHandlers(Table);
  return tellApart(Names) ? Names : std::vector<std::string>();
}

/// A handler names its own command when it answers. Of the constants that equal
/// their row's index, those with the commonest prefix are meant.
std::vector<std::string>
CommandTables::namesInHandlers(const std::vector<InstallId> &Table) const {
  std::map<std::string, std::map<size_t, std::string>> ByPrefix;
  for (auto [Row, Id] : llvm::enumerate(Table)) {
    const Install &Where = Pool.Calls.Installs[Id];
    Pool.Basis.Pinned.insert(Where.Target);
    std::optional<int64_t> Index = Tables.number(Tables.of(Where), "[]");
    for (const Node &N : Pool.Linked.Bodies[Where.Target].Nodes)
      if (N.is(NodeKind::Constant) && N.Name && N.value() == Index) {
        std::string Name = constantName(N, Pool.Symbols);
        ByPrefix[Name.substr(0, std::min(Name.find('_', Name.find('_') + 1),
                                         Name.rfind('_')))][Row] = Name;
      }
  }
  std::vector<std::string> Names(Table.size());
  if (!ByPrefix.empty())
    for (const auto &[Row, Name] :
         std::ranges::max_element(ByPrefix, {}, [](const auto &One) {
           return One.second.size();
         })->second)
      Names[Row] = Name;
  return Names;
}

bool CommandTables::isFromMessage(const Body &Code, NodeId Value) const {
  const Node &N = Code[Code.origin(Value)];
  if (N.is(NodeKind::Call) && Pool.Api[N.Name].Converts)
    return Code.argument(N, 0) != None &&
           isFromMessage(Code, Code.argument(N, 0));
  if (N.is(NodeKind::Member))
    return Pool.Api.data(Code[N.A].Type).Untrusted != 0;
  return N.is(NodeKind::Index) && Code[Code.origin(N.A)].is(NodeKind::Member) &&
         Pool.Api.data(Code[Code.origin(N.A)].Name).Untrusted;
}

/// A case is for the first function of its own file that it hands the message.
void CommandTables::addCases(FunctionId Id, const Block &Switch) {
  const Body &Code = Pool.Linked.Bodies[Id];
  Pool.Basis.Pinned.insert(Id);
  for (const Successor &Case : Code.successors(Switch)) {
    std::string Name =
        Case.Low == None ? "" : constantName(Code[Case.Low], Pool.Symbols);
    if (!isCommandName(Name))
      continue;
    for (const CallSite &Site : Pool.Calls.sitesIn(Id)) {
      if (Site.Kind != CallKind::Direct || !Site.Targets.Count ||
          !Code.Blocks[Case.Block].Nodes.contains(Site.At))
        continue;
      FunctionId Handler = Pool.Calls.targetsOf(Site)[0].Callee;
      if (Pool.Calls[Handler].Callers.Count <= 2 && takesMessage(Handler) &&
          !Pool.Calls[Handler].has(Definition::Shared)) {
        if (!Cases.contains(&Site))
          Cases[&Site] = Pool.addEntry("command", Name, Pool.Calls.name(Id),
                                       Handler, Actor::Local, CommandRank);
        break;
      }
    }
  }
}

} // namespace kreach
