// The ".NAME.o.cmd" files in which kbuild saves each command that it ran.
#include "RawCommand.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fstream>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace kreach {
namespace {

constexpr size_t MaxListSize = 64 * MiB;

std::string undoMakeEscapes(llvm::StringRef Text) {
  std::string Plain;
  while (!Text.empty()) {
    if (Text.consume_front("$(pound)") || Text.consume_front("\\#")) {
      Plain += '#';
      continue;
    }
    Plain += Text.front();
    Text = Text.drop_front(Text.starts_with("$$") ? 2 : 1);
  }
  return Plain;
}

std::vector<std::string> wordsIn(const fs::path &List) {
  std::string Text = readIfThere(List, MaxListSize);
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Text, Words);
  return {Words.begin(), Words.end()};
}

/// A thin archive names its members in one table, each as "PATH/\n".
std::vector<std::string> membersOf(const fs::path &Root,
                                   const fs::path &Archive) {
  std::string Bytes = readIfThere(Root / Archive, MaxListSize);
  std::vector<std::string> Members;
  if (Bytes.starts_with("!<thin>\n"))
    for (llvm::StringRef Line : splitLines(Bytes))
      if (Line.consume_back("/") && Line.ends_with(".o"))
        Members.push_back(Archive.parent_path() / Line.str());
  return Members;
}

/// The objects of the kernel image; empty if kbuild has not listed them.
std::vector<std::string> builtInObjects(const fs::path &Root) {
  std::vector<std::string> Objects = membersOf(Root, "vmlinux.a");
  if (Objects.empty())
    return {};
  // Libraries stay outside vmlinux.a in a kernel without modules.
  llvm::append_range(Objects, membersOf(Root, "lib/lib.a"));
  for (const fs::path &Arch : entriesOf(Root / "arch"))
    llvm::append_range(Objects,
                       membersOf(Root, "arch" / Arch.filename() / "lib/lib.a"));
  // Distributed ThinLTO links what it makes of each object.
  for (std::string &Object : Objects)
    if (llvm::StringRef Stem = Object; Stem.consume_back(".thinlto-native.o"))
      Object = Stem.str() + ".o";
  return Objects;
}

/// The objects of the modules; nothing unless kbuild has listed them all.
std::optional<std::vector<std::string>> moduleObjects(const fs::path &Root) {
  if (!isFile(Root / "modules.order"))
    return std::nullopt;
  std::vector<std::string> Objects;
  for (fs::path Module : wordsIn(Root / "modules.order")) {
    std::vector<std::string> Parts =
        wordsIn(Root / Module.replace_extension(".mod"));
    if (Parts.empty() && !isFile(Root / Module.parent_path() /
                                 ('.' + Module.stem().native() + ".o.cmd")))
      return std::nullopt;
    if (Parts.empty())
      Objects.push_back(Module.replace_extension(".o"));
    llvm::append_range(Objects, Parts);
  }
  return Objects;
}

/// By the object that each made. One that compiled nothing has no Source.
using ObjectCommands = std::map<std::string, RawCommand>;

ObjectCommands readObjectCommands(const fs::path &Root) {
  ObjectCommands Commands;
  forEachCmdFile(Root, [&](const fs::path &Path) {
    if (!Path.native().ends_with(".o.cmd"))
      return;
    // The command is the first line; the long rest lists headers.
    std::string Line;
    std::ifstream In(Path);
    std::getline(In, Line);
    auto [Object, Text] = llvm::StringRef(Line).split(" := ");
    if (!Object.consume_front("savedcmd_") && !Object.consume_front("cmd_"))
      return;
    RawCommand Command{Root, {}, splitShellWords(undoMakeEscapes(Text)), Path};
    if (Command.Words.size() > 1)
      if (const std::string &Last = Command.Words.back();
          Last.ends_with(".c") || Last.ends_with(".rs"))
        Command.Source = Root / Last;
    Commands[fs::path(Object.str()).lexically_normal()] = std::move(Command);
  });
  return Commands;
}

/// Adds what each object was linked or copied from, as arm64's hypervisor is.
std::set<std::string> withParts(std::vector<std::string> Objects,
                                const ObjectCommands &Commands) {
  std::set<std::string> Linked;
  while (!Objects.empty()) {
    fs::path Object = fs::path(Objects.back()).lexically_normal();
    Objects.pop_back();
    auto Made = Commands.find(Object);
    if (Linked.insert(Object).second && Made != Commands.end())
      std::ranges::copy_if(
          Made->second.Words, std::back_inserter(Objects),
          [](const std::string &Word) { return Word.ends_with(".o"); });
  }
  return Linked;
}

} // namespace

void forEachCmdFile(const fs::path &Root,
                    const std::function<void(const fs::path &)> &Visit) {
  std::vector<fs::path> Found;
  std::error_code Ignored;
  std::ignore = walkTree(Root, [&](TreeWalk &Entry) {
    std::string Name = Entry->path().filename();
    if (Name.starts_with('.') && Name.ends_with(".cmd"))
      Found.push_back(Entry->path());
    // .git, .kreach, and other build directories nested in this one.
    else if (Name.starts_with('.') || (Entry->is_directory(Ignored) &&
                                       isFile(Entry->path() / ".config")))
      Entry.disable_recursion_pending();
  });
  std::ranges::sort(Found, {}, &fs::path::native);
  for (const fs::path &Path : Found)
    Visit(Path);
}

std::vector<RawCommand> readCmdFiles(const fs::path &Root) {
  ObjectCommands All = readObjectCommands(Root);
  std::vector<std::string> Listed = builtInObjects(Root);
  bool KnowsImage = !Listed.empty();
  DotConfig Config = DotConfig::read(Root / ".config");
  bool HasNoModules =
      KnowsImage && !Config.Values.empty() && !Config.isOn("MODULES");
  std::optional<std::vector<std::string>> Modules = moduleObjects(Root);
  if (Modules && !HasNoModules)
    llvm::append_range(Listed, *Modules);
  bool KnowsModules = Modules || HasNoModules;
  std::set<std::string> Linked = withParts(std::move(Listed), All);
  // Any neighbour may be a part of an object whose making is not on record.
  std::set<std::string_view> Unexplained;
  for (const std::string &Object : Linked)
    if (!All.contains(Object))
      Unexplained.insert(directoryOf(Object));

  std::vector<RawCommand> Commands;
  for (auto &[Object, Command] : All) {
    bool IsModule = Command.has("-DMODULE") || Command.has("MODULE");
    if (!Command.Source.empty() &&
        (!(IsModule ? KnowsModules : KnowsImage) || Linked.contains(Object) ||
         (!IsModule && Unexplained.contains(directoryOf(Object)))))
      Commands.push_back(std::move(Command));
  }
  return Commands;
}

bool hasBuiltModules(const fs::path &Root) {
  return moduleObjects(Root).has_value();
}

std::vector<std::string> readKconfigList(const fs::path &ObjectRoot) {
  std::string Text =
      readIfThere(ObjectRoot / "include/config/auto.conf.cmd", MaxListSize);
  std::vector<std::string> Files;
  for (llvm::StringRef Line : splitLines(Text))
    if (Line.starts_with("\t"))
      Files.push_back(Line.trim(" \t\\").str());
  return Files;
}

std::vector<std::string> readCmdDependencies(const fs::path &Path) {
  std::string Text = readIfThere(Path, MaxListSize);
  std::vector<std::string> Files;
  for (llvm::StringRef Line : splitLines(Text))
    if (Line.starts_with("  ") && Line.consume_back(" \\") &&
        !Line.contains("$("))
      Files.push_back(Line.trim().str());
  return Files;
}

} // namespace kreach
