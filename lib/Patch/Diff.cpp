#include "kreach/Patch/Patch.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Drops diff's timestamp, and undoes git's C-style quoting.
std::string plainPath(llvm::StringRef Text) {
  Text = Text.split('\t').first.trim();
  if (!Text.consume_front("\""))
    return Text == "/dev/null" ? "" : Text.str();
  std::string Path;
  while (!Text.empty() && Text.front() != '"') {
    bool Escaped = Text.consume_front("\\");
    unsigned Code = 0;
    bool Octal = Escaped && !Text.take_front(3).getAsInteger(8, Code);
    Path += Octal ? std::string(1, char(Code)) : Text.take_front().str();
    Text = Text.substr(Octal ? 3 : 1);
  }
  return Path;
}

/// Sets the paths without their "a/" and "b/", or "linux.orig/" and "linux/".
void setPaths(FileDiff &File, const std::string &Old, const std::string &New) {
  auto Top = [](llvm::StringRef Path) { return Path.split('/').first; };
  bool Prefixed = Old.empty() || New.empty()
                      ? Top(Old + New) == "a" || Top(Old + New) == "b"
                      : Top(Old) != Top(New);
  auto Strip = [&](const std::string &Path) {
    return Prefixed ? Path.substr(Path.find('/') + 1) : Path;
  };
  File.NewPath = Strip(New);
  // Only git's own header renames: "x.c.orig" against "x.c" is one file.
  File.OldPath = Old.empty() || New.empty() ? Strip(Old) : File.NewPath;
}

/// "-12,3" or "+7".
bool consumeRange(llvm::StringRef &Text, const char *Sign, unsigned &Start,
                  unsigned &Count) {
  Count = 1;
  return Text.consume_front(Sign) && !Text.consumeInteger(10, Start) &&
         (!Text.consume_front(",") || !Text.consumeInteger(10, Count));
}

class DiffParser {
public:
  DiffParser(std::string_view Text, std::string_view Origin, Damage OnDamage)
      : Lines(splitLines(Text)), Origin(Origin), OnDamage(OnDamage) {}

  std::vector<FileDiff> parse() {
    std::vector<FileDiff> Files;
    while (At < Lines.size()) {
      if (!line().starts_with("diff --git ") && !atFileNames()) {
        ++At;
        continue;
      }
      FileDiff File = parseFile();
      if (isInsideTree(File.OldPath) && isInsideTree(File.NewPath) &&
          isInsideTree(File.CopiedFrom) && !File.path().empty())
        Files.push_back(std::move(File));
      else
        damaged("a path is missing or leaves the tree");
    }
    return Files;
  }

private:
  llvm::StringRef line(size_t Ahead = 0) const {
    return At + Ahead < Lines.size() ? Lines[At + Ahead] : "";
  }
  bool atFileNames() const {
    return line().starts_with("--- ") && line(1).starts_with("+++ ");
  }
  static bool isInsideTree(const fs::path &Path) {
    return Path.empty() || (Path.is_relative() && isWithin("t" / Path, "t") &&
                            Path == Path.lexically_normal());
  }
  void damaged(std::string_view What) const {
    if (OnDamage == Damage::Refuse)
      throw InputError("{}: {}, by line {} of the patch; save it again, "
                       "unwrapped and whole",
                       Origin, What, At);
  }

  FileDiff parseFile() {
    FileDiff File;
    bool Git = line().starts_with("diff --git ");
    if (Git)
      parseGitHeader(File);
    if (atFileNames()) {
      if (File.OldPath == File.NewPath)
        setPaths(File, plainPath(line().substr(4)),
                 plainPath(line(1).substr(4)));
      At += 2;
      if (!line().starts_with("@@ -"))
        damaged("a file has no hunk");
    }
    while (line().starts_with("@@ -"))
      parseHunk(File);
    // diff -N names a missing file like any other.
    if (!Git && File.Hunks.size() == 1) {
      File.NewPath = File.path();
      if (File.Hunks[0].Header.starts_with("@@ -0,0 "))
        File.OldPath.clear();
      else if (llvm::StringRef(File.Hunks[0].Header).contains(" +0,0 @@"))
        File.NewPath.clear();
    }
    return File;
  }

  void parseGitHeader(FileDiff &File) {
    // Unless it is a rename, the two names are equally long.
    llvm::StringRef Names = line().substr(strlen("diff --git "));
    setPaths(File, plainPath(Names.take_front(Names.size() / 2)),
             plainPath(Names.substr(Names.size() / 2)));
    for (++At; At < Lines.size(); ++At) {
      llvm::StringRef Line = line();
      if (Line.starts_with("new file mode"))
        File.OldPath.clear();
      else if (Line.starts_with("deleted file mode"))
        File.NewPath.clear();
      else if (Line.consume_front("rename from "))
        File.OldPath = plainPath(Line);
      else if (Line.consume_front("copy from "))
        File.CopiedFrom = plainPath(Line), File.OldPath.clear();
      else if (Line.consume_front("rename to ") ||
               Line.consume_front("copy to "))
        File.NewPath = plainPath(Line);
      else if (Line.starts_with("Binary files ") || Line == "GIT binary patch")
        File.Binary = true;
      else if (!Line.starts_with("index ") && !Line.starts_with("old mode") &&
               !Line.starts_with("new mode") &&
               !Line.take_front(20).contains("similarity index"))
        return;
    }
  }

  void parseHunk(FileDiff &File) {
    Hunk Part{.Header = line().str()};
    llvm::StringRef Ranges = line().substr(3);
    unsigned Old = 0, New = 0;
    ++At;
    if (!consumeRange(Ranges, "-", Part.OldStart, Old) ||
        !consumeRange(Ranges, " +", Part.NewStart, New))
      return damaged("a hunk's header cannot be read");
    for (; At < Lines.size() && (Old || New || line().starts_with("\\"));
         ++At) {
      // Mail programs strip the space of an empty line of context.
      std::string Line = line().empty() ? " " : line().str();
      if (Line[0] == '\\')
        continue;
      bool InOld = Line[0] == ' ' || Line[0] == '-',
           InNew = Line[0] == ' ' || Line[0] == '+';
      if ((!InOld && !InNew) || (InOld && !Old) || (InNew && !New))
        break;
      Old -= InOld;
      New -= InNew;
      Part.Lines.push_back(std::move(Line));
    }
    if (Old || New)
      damaged(fmt::format("hunk {} of {} is cut short", File.Hunks.size() + 1,
                          File.path()));
    File.Hunks.push_back(std::move(Part));
  }

  std::vector<std::string_view> Lines;
  std::string_view Origin;
  Damage OnDamage;
  size_t At = 0;
};

} // namespace

std::vector<FileDiff> parseDiff(std::string_view Text, std::string_view Origin,
                                Damage OnDamage) {
  return DiffParser(Text, Origin, OnDamage).parse();
}

} // namespace kreach
