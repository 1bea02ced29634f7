// The ".NAME.o.cmd" files in which kbuild saves each command that it ran.
#include "RawCommand.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fstream>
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

/// The objects that went into the kernel image and the modules, by kbuild's
/// own lists.
class LinkedObjects {
public:
  explicit LinkedObjects(const fs::path &Root) : Root(Root) {
    Known = addArchive("vmlinux.a");
    for (const std::string &Module : wordsOf("modules.order"))
      for (const std::string &Object :
           wordsOf(fs::path(Module).replace_extension(".mod")))
        Names.insert(fs::path(Object).lexically_normal());
    // Libraries stay outside vmlinux.a in a kernel without modules.
    addArchive("lib/lib.a");
    std::error_code Ignored;
    for (const auto &Arch : fs::directory_iterator(Root / "arch", Ignored))
      addArchive("arch" / Arch.path().filename() / "lib/lib.a");
  }

  bool leavesOut(const fs::path &Object) const {
    return Known && !Names.contains(Object.lexically_normal());
  }

private:
  std::vector<std::string> wordsOf(const fs::path &List) const {
    std::string Text = tryReadFile(Root / List, MaxListSize).value_or("");
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Text, Words);
    return {Words.begin(), Words.end()};
  }

  /// A thin archive names its members in one table, each as "PATH/\n".
  bool addArchive(const fs::path &Archive) {
    std::string Bytes = tryReadFile(Root / Archive, MaxListSize).value_or("");
    if (!Bytes.starts_with("!<thin>\n"))
      return false;
    for (std::string_view Line : splitLines(Bytes))
      if (Line.ends_with(".o/"))
        Names.insert((Archive.parent_path() / Line.substr(0, Line.size() - 1))
                         .lexically_normal());
    return true;
  }

  fs::path Root;
  std::set<std::string> Names;
  bool Known = false;
};

} // namespace

void forEachCmdFile(const fs::path &Root,
                    const std::function<void(const fs::path &)> &Visit) {
  std::vector<fs::path> Found;
  std::error_code Error, Ignored;
  for (fs::recursive_directory_iterator
           Entry(Root, fs::directory_options::skip_permission_denied, Error),
       End;
       !Error && Entry != End; Entry.increment(Error)) {
    std::string Name = Entry->path().filename();
    if (Name.starts_with('.') && Name.ends_with(".cmd"))
      Found.push_back(Entry->path());
    // .git, .kreach, and other build directories nested in this one.
    else if (Name.starts_with('.') || (Entry->is_directory(Ignored) &&
                                       isFile(Entry->path() / ".config")))
      Entry.disable_recursion_pending();
  }
  std::ranges::sort(Found, {}, &fs::path::native);
  for (const fs::path &Path : Found)
    Visit(Path);
}

std::vector<RawCommand> readCmdFiles(const fs::path &Root) {
  LinkedObjects Linked(Root);
  std::vector<RawCommand> Commands;
  forEachCmdFile(Root, [&](const fs::path &Path) {
    if (!Path.native().ends_with(".o.cmd"))
      return;
    // The command is the first line; the long rest lists headers.
    std::string Line;
    std::ifstream In(Path);
    std::getline(In, Line);
    auto [Object, Command] = llvm::StringRef(Line).split(" := ");
    if ((!Object.consume_front("savedcmd_") && !Object.consume_front("cmd_")) ||
        Linked.leavesOut(Object.str()))
      return;
    std::vector<std::string> Words = splitShellWords(undoMakeEscapes(Command));
    if (Words.size() > 1 && Words.back().ends_with(".c")) {
      fs::path Source = Root / Words.back();
      Commands.push_back({Root, std::move(Source), std::move(Words)});
    }
  });
  return Commands;
}

std::vector<std::string> readCmdDependencies(const fs::path &Path) {
  std::string Text = tryReadFile(Path, MaxListSize).value_or("");
  std::vector<std::string> Files;
  for (llvm::StringRef Line : splitLines(Text))
    if (Line.starts_with("  ") && Line.consume_back(" \\") &&
        !Line.contains("$("))
      Files.push_back(Line.trim().str());
  return Files;
}

} // namespace kreach
