#include "PublishedFiles.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

PublishedFiles::PublishedFiles(Workspace &Work, const TableReader &Tables)
    : Work(Work), Tables(Tables) {
  for (const ModelEntry &Rule :
       Work.Model.section("file_notes", {"name!", "note!"}))
    Notes.emplace_back(Rule.text("name"), Rule.text("note"));

  InstallsBySymbol InstallsBySlot;
  for (auto [Id, Where] : llvm::enumerate(Work.Calls.Installs))
    InstallsBySlot[Where.Slot].push_back(Id);

  std::vector<std::pair<GlobalId, PublishedFile>> Named;
  for (const ModelEntry &Rule : Work.Model.section(
           "files", {"kind!", "name!", "slots", "tables", "mode",
                     "default_mode", "least", "userns_owns", "when"})) {
    auto Applies = [&](const TableRow &In) {
      return llvm::all_of(Rule.list("when"), [&](const std::string &One) {
        return Tables.holds(In, Rule, One);
      });
    };
    for (Symbol Slot : slotsOf(Rule, InstallsBySlot)) {
      for (const Mention &Use : Tables.mentionsThrough(Slot))
        if (Applies(Use.In))
          ByTable[Use.Of].push_back(describe(Rule, Use.In));
      for (Symbol Either :
           {Slot, Work.Symbols.find(std::string(Work.text(Slot)) + "()")})
        for (InstallId Id :
             Either ? InstallsBySlot.lookup(Either) : std::vector<InstallId>())
          if (TableRow In = Tables.of(Work.Calls.Installs[Id]); Applies(In))
            ByInstall[Id].push_back(describe(Rule, In));
    }
    std::vector<Symbol> Names = Work.symbols(Rule, "tables");
    for (auto [Id, Code] : llvm::enumerate(Work.Linked.Initialisers))
      if (llvm::is_contained(Names, Code.Name)) {
        Named.emplace_back(
            Id, PublishedFile{Rule.text("kind"), Rule.text("name"), "", 0,
                              Level::Root, Level::User, Code.File, Code.Line});
        llvm::to_integer(Rule.text("default_mode"), *Named.back().second.Mode,
                         8);
      }
  }
  // A table that the model names has its mode set by code, not by a table.
  for (auto &[Id, File] : Named)
    ByTable[Id] = {std::move(File)};
}

std::vector<Symbol>
PublishedFiles::slotsOf(const ModelEntry &Rule,
                        const InstallsBySymbol &Installs) const {
  std::set<Symbol> Slots;
  for (const std::string &Glob : Rule.list("slots")) {
    size_t Before = Slots.size();
    if (Symbol Exact = Work.Symbols.find(Glob))
      Slots.insert(Exact);
    else
      for (const auto &[Slot, Ids] : Installs)
        if (matchesGlob(Glob, Work.text(Slot)))
          Slots.insert(Slot);
    if (Slots.size() == Before)
      Work.Model.noteUnmatched(Rule, Glob);
  }
  return {Slots.begin(), Slots.end()};
}

PublishedFile PublishedFiles::describe(const ModelEntry &Rule,
                                       const TableRow &In) const {
  std::string_view Source = Work.text(In.Code->File),
                   Stem = Source.substr(Source.rfind('/') + 1);
  std::string Unnamed = fmt::format("<{}>", recordOf(Stem));
  PublishedFile File{Rule.text("kind"), Tables.expand(In, Rule.text("name"),
                                                      {{"source", Unnamed}})};
  File.Mode = Rule.has("mode") ? Tables.number(In, Rule.text("mode")) : 0;
  if (File.Mode)
    *File.Mode &= 0777;
  if (File.Mode == 0 &&
      !llvm::to_integer(Rule.text("default_mode"), *File.Mode, 8))
    File.Mode.reset();
  File.Owner = matchesAny(Rule.list("userns_owns"), Source)
                   ? Level::UserNamespace
                   : Level::Root;
  File.Least = Workspace::level(Rule, "least");
  File.File = In.Code->File;
  File.Line = In.line();
  for (const auto &[Name, Note] : Notes)
    if (matchesGlob(Name, File.Name))
      File.Note = Note;
  return File;
}

void PublishedFiles::addOpenedFiles(FunctionId Opener,
                                    std::vector<PublishedFile> &To) const {
  for (const Install &Where : Work.Calls.installsOf(Opener))
    if (Where.Holder != None && Work.text(Where.Slot).ends_with("open"))
      appendRows(To, ByTable.lookup(Where.Holder));
}

std::vector<PublishedFile> PublishedFiles::servedBy(InstallId Id) const {
  const Install &Where = Work.Calls.Installs[Id];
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
      addOpenedFiles(Use.In.Code - Work.Linked.Bodies.data(), Files);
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
      Work.addGate("file_mode", Detail, File.File, File.Line, {Needed})};
  if (!File.Note.empty())
    Gates.push_back(Work.addGate("note", File.Note, File.File, File.Line, {}));
  return Gates;
}

} // namespace kreach
