#include "PublishedFiles.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

PublishedFiles::PublishedFiles(RoutePool &Pool, const TableReader &Tables,
                               const TableSources &Sources)
    : Pool(Pool), Tables(Tables), Sources(Sources) {
  for (TableSources::Depth How :
       {TableSources::Directly, TableSources::ThroughFields})
    for (const model::File &Rule : Pool.Model.Files)
      addFiles(Rule, How);
  // A table that the model names has its mode set by code, not by a table.
  for (const model::File &Rule : Pool.Model.Files)
    for (Symbol Name : Pool.symbols(Rule, Rule.Tables))
      for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers))
        if (Code.Name == Name) {
          ByTable[Id] = {{Rule.Kind, Rule.Name, "", 0, Level::Root, Level::User,
                          Code.File, Code.Line}};
          llvm::to_integer(Rule.DefaultMode, *ByTable[Id][0].Mode, 8);
        }
  for (const model::Handle &Rule : Pool.Model.Handles)
    for (Symbol Slot : slotsOf(Rule, Rule.All))
      Sources.forEachGivenTo(
          Slot,
          Rule.FromFields ? TableSources::ThroughFields
                          : TableSources::ThroughCalls,
          [&](GlobalId Table, InstallId Installed, const Trail &) {
            Table != None ? HandedTables.insert(Table)
                          : HandedInstalls.insert(Installed);
          });
}

void PublishedFiles::addFiles(const model::File &Rule,
                              TableSources::Depth How) {
  auto Add = [&](GlobalId Table, InstallId Installed, const Trail &By) {
    if (!llvm::all_of(Rule.When,
                      [&](const std::string &One) {
                        return Tables.holds(By[0], Rule, One);
                      }) ||
        (!Rule.Files.empty() &&
         !matchesAny(Rule.Files, Pool.text(By[0].Code->File))))
      return;
    std::vector<PublishedFile> &Known =
        Table != None ? ByTable[Table] : ByInstall[Installed];
    PublishedFile File = describe(Rule, By);
    File.IsTraced = How != TableSources::Directly;
    // A wrapper that the model describes says more than what it wraps, and an
    // earlier rule more than a later one.
    if (llvm::none_of(Known, [&](const PublishedFile &Old) {
          return (File.IsTraced && !Old.IsTraced) ||
                 (Old.File == File.File && Old.Line == File.Line);
        }))
      Known.push_back(std::move(File));
  };
  for (Symbol Slot : slotsOf(Rule, Rule.Slots))
    Sources.forEachGivenTo(Slot, How, Add);
}

std::vector<Symbol> PublishedFiles::slotsOf(const model::Rule &Rule,
                                            const model::Names &Globs) const {
  std::set<Symbol> Slots;
  for (const std::string &Glob : Globs) {
    std::vector<Symbol> Found = Sources.slotsMatching(Glob);
    Slots.insert(Found.begin(), Found.end());
    if (Found.empty())
      Pool.Model.noteUnmatched(Rule, Glob);
  }
  return {Slots.begin(), Slots.end()};
}

PublishedFile PublishedFiles::describe(const model::File &Rule,
                                       const Trail &By) const {
  const TableRow &In = By.back();
  std::string_view Source = Pool.text(In.Code->File),
                   Stem = Source.substr(Source.rfind('/') + 1);
  std::string Unnamed = fmt::format("<{}>", recordOf(Stem));
  std::map<std::string_view, std::string_view> Words = {{"source", Unnamed}};
  // A wrapper's caller has the name.
  llvm::StringRef First = llvm::StringRef(Rule.Name).split('{').second;
  First = First.take_until([](char C) { return C == '|' || C == '}'; });
  auto [NameRow, NamePath] = Sources.locate(By, First.str());
  std::string Name = Tables.expand(NameRow, "{" + NamePath + "}", Words);
  Words[First] = Name;
  PublishedFile File{Rule.Kind, Tables.expand(By[0], Rule.Name, Words)};
  auto [ModeRow, ModePath] = Sources.locate(By, Rule.Mode);
  File.Mode = !Rule.Mode.empty() ? Tables.number(ModeRow, ModePath) : 0;
  if (File.Mode)
    *File.Mode &= 0777;
  if (int64_t Default = 0;
      File.Mode == 0 || (!File.Mode && !Rule.Files.empty()))
    File.Mode = llvm::to_integer(Rule.DefaultMode, Default, 8)
                    ? std::optional(Default)
                    : std::nullopt;
  File.Owner =
      matchesAny(Rule.UsernsOwns, Source) ? Level::UserNamespace : Rule.Owner;
  File.Least = Rule.Least;
  File.File = In.Code->File;
  File.Line = In.line();
  for (const model::FileNote &Noted : Pool.Model.FileNotes)
    if (matchesGlob(Noted.Name, File.Name))
      File.Note = Noted.Note;
  return File;
}

void PublishedFiles::addOpenedFiles(FunctionId Opener,
                                    std::vector<PublishedFile> &To) const {
  for (const Install &Where : Pool.Calls.installsOf(Opener))
    if (Where.Holder != None && Pool.text(Where.Slot).ends_with("open"))
      for (const PublishedFile &File : ByTable.lookup(Where.Holder))
        To.emplace_back(File).IsOpened = true;
}

std::vector<PublishedFile> PublishedFiles::servedBy(InstallId Id) const {
  const Install &Where = Pool.Calls.Installs[Id];
  std::vector<PublishedFile> Files = ByInstall.lookup(Id);
  if (Files.empty() && Where.Holder != None)
    Files = ByTable.lookup(Where.Holder);
  if (!Files.empty())
    return Files;
  if (Where.Holder == None) {
    addOpenedFiles(Where.Installer, Files);
    return Files;
  }
  // A table that anything but an `open` hands out has other ways in.
  for (const Mention &Use : Tables.mentionsOf(Where.Holder)) {
    size_t Before = Files.size();
    if (!Use.In.Code->has(Definition::Variable))
      addOpenedFiles(Use.In.Code - Pool.Linked.Bodies.data(), Files);
    if (Files.size() == Before)
      return {};
  }
  return Files;
}

GateSetId PublishedFiles::gatesToOpen(GlobalId Table) const {
  auto Found = ByTable.find(Table);
  return Found == ByTable.end() || Found->second.size() != 1 ||
                 HandedTables.contains(Table)
             ? 0
             : Pool.addGates(gatesOf(Found->second[0], FileAccess::Any));
}

bool PublishedFiles::isHandedOut(InstallId Id) const {
  GlobalId Table = Pool.Calls.Installs[Id].Holder;
  return HandedInstalls.contains(Id) ||
         (Table != None && HandedTables.contains(Table));
}

GateList PublishedFiles::gatesOf(const PublishedFile &File,
                                 FileAccess Access) const {
  int64_t Wanted = Access == FileAccess::Read    ? 04
                   : Access == FileAccess::Write ? 02
                                                 : 06;
  Level Needed = std::max(
      File.Least, File.Mode.value_or(0) & Wanted ? Level::User : File.Owner);
  std::string Detail =
      File.Mode
          ? fmt::format("{} has mode {:04o}", File.Name, *File.Mode)
          : fmt::format(
                "the mode of {} is not known, so it is taken to be closed",
                File.Name);
  if (File.Least > Level::User)
    Detail =
        fmt::format("{}, and only root can enter {}",
                    File.Mode ? Detail : File.Name + " is a file", File.Kind);
  GateList Gates = {
      Pool.addGate(File.Mode || File.Least == Needed ? "file_mode" : "unknown",
                   Detail, File.File, File.Line, {Needed})};
  if (File.Kind == "device") {
    Gate &Mode = Pool.Out.Gates[Gates[0]];
    Mode.Is = Mode.Is == Gate::Role::Guess ? Mode.Is : Gate::Role::Node;
    Mode.Name = Pool.Symbols.intern(File.Name);
  }
  if (!File.Note.empty())
    Gates.push_back(Pool.addGate("note", File.Note, File.File, File.Line, {}));
  return Gates;
}

} // namespace kreach
