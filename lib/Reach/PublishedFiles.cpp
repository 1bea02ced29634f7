#include "PublishedFiles.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

PublishedFiles::PublishedFiles(RoutePool &Pool, const TableReader &Tables)
    : Pool(Pool), Tables(Tables) {
  InstallsBySymbol InstallsBySlot;
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
    InstallsBySlot[Where.Slot].push_back(Id);

  std::vector<std::pair<GlobalId, PublishedFile>> Named;
  for (const model::File &Rule : Pool.Model.Files) {
    auto Applies = [&](const TableRow &In) {
      return llvm::all_of(Rule.When, [&](const std::string &One) {
        return Tables.holds(In, Rule, One);
      });
    };
    for (Symbol Slot : slotsOf(Rule, InstallsBySlot)) {
      for (const Mention &Use : Tables.mentionsThrough(Slot))
        if (Applies(Use.In))
          ByTable[Use.Of].push_back(describe(Rule, Use.In));
      for (Symbol Either :
           {Slot, Pool.Symbols.find(std::string(Pool.text(Slot)) + "()")})
        for (InstallId Id :
             Either ? InstallsBySlot.lookup(Either) : std::vector<InstallId>())
          if (TableRow In = Tables.of(Pool.Calls.Installs[Id]); Applies(In))
            ByInstall[Id].push_back(describe(Rule, In));
    }
    std::vector<Symbol> Names = Pool.symbols(Rule, Rule.Tables);
    for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers))
      if (llvm::is_contained(Names, Code.Name)) {
        Named.emplace_back(Id, PublishedFile{Rule.Kind, Rule.Name, "", 0,
                                             Level::Root, Level::User,
                                             Code.File, Code.Line});
        llvm::to_integer(Rule.DefaultMode, *Named.back().second.Mode, 8);
      }
  }
  // A table that the model names has its mode set by code, not by a table.
  for (auto &[Id, File] : Named)
    ByTable[Id] = {std::move(File)};
}

std::vector<Symbol>
PublishedFiles::slotsOf(const model::File &Rule,
                        const InstallsBySymbol &Installs) const {
  std::set<Symbol> Slots;
  for (const std::string &Glob : Rule.Slots) {
    size_t Before = Slots.size();
    if (Symbol Exact = Pool.Symbols.find(Glob))
      Slots.insert(Exact);
    else
      for (const auto &[Slot, Ids] : Installs)
        if (matchesGlob(Glob, Pool.text(Slot)))
          Slots.insert(Slot);
    if (Slots.size() == Before)
      Pool.Model.noteUnmatched(Rule, Glob);
  }
  return {Slots.begin(), Slots.end()};
}

PublishedFile PublishedFiles::describe(const model::File &Rule,
                                       const TableRow &In) const {
  std::string_view Source = Pool.text(In.Code->File),
                   Stem = Source.substr(Source.rfind('/') + 1);
  std::string Unnamed = fmt::format("<{}>", recordOf(Stem));
  PublishedFile File{Rule.Kind,
                     Tables.expand(In, Rule.Name, {{"source", Unnamed}})};
  File.Mode = !Rule.Mode.empty() ? Tables.number(In, Rule.Mode) : 0;
  if (File.Mode)
    *File.Mode &= 0777;
  if (File.Mode == 0 && !llvm::to_integer(Rule.DefaultMode, *File.Mode, 8))
    File.Mode.reset();
  File.Owner =
      matchesAny(Rule.UsernsOwns, Source) ? Level::UserNamespace : Level::Root;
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
      appendRows(To, ByTable.lookup(Where.Holder));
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

GateList PublishedFiles::gatesOf(const PublishedFile &File,
                                 FileAccess Access) const {
  int64_t Wanted = Access == FileAccess::Read    ? 04
                   : Access == FileAccess::Write ? 02
                                                 : 06;
  Level Needed =
      std::max(File.Least,
               !File.Mode || (*File.Mode & Wanted) ? Level::User : File.Owner);
  std::string Detail =
      File.Mode ? fmt::format("{} has mode {:04o}", File.Name, *File.Mode)
                : fmt::format("the mode of {} is not known", File.Name);
  if (File.Least > Level::User)
    Detail += fmt::format(", and only root can enter {}", File.Kind);
  GateList Gates = {
      Pool.addGate("file_mode", Detail, File.File, File.Line, {Needed})};
  if (!File.Note.empty())
    Gates.push_back(Pool.addGate("note", File.Note, File.File, File.Line, {}));
  return Gates;
}

} // namespace kreach
