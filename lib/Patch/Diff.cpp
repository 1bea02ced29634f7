#include "kreach/Patch/Patch.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Drops diff's timestamp, and undoes git's C-style quoting.
std::string unquotedPath(llvm::StringRef Text) {
  static const Regex Timestamp(R"( +(?:\d{4}-\d\d-\d\d|\w{3} \w{3} +\d+) .*)");
  Text = Text.trim().split('\t').first.trim();
  if (!Text.consume_front("\""))
    return Timestamp.replace(Text, "");
  std::string Path;
  while (!Text.empty() && Text.front() != '"') {
    bool Escaped = Text.consume_front("\\") && !Text.empty();
    unsigned Code = 0;
    bool Octal = Escaped && !Text.take_front(3).getAsInteger(8, Code);
    if (size_t Letter = Escaped ? llvm::StringRef("abtnvfr").find(Text[0])
                                : llvm::StringRef::npos;
        Letter != llvm::StringRef::npos)
      Path += char('\a' + Letter);
    else
      Path += Octal ? std::string(1, char(Code)) : Text.take_front().str();
    Text = Text.substr(Octal ? 3 : 1);
  }
  return Path;
}

/// Empty for the side on which the file does not exist.
std::string plainPath(llvm::StringRef Text) {
  std::string Path = unquotedPath(Text);
  return Path == "/dev/null" ? "" : Path;
}

bool isInsideTree(const fs::path &Path) {
  return Path.empty() || (Path.is_relative() && *Path.begin() != ".." &&
                          Path == Path.lexically_normal() &&
                          Path.native().find('\0') == std::string::npos);
}

/// Sets the paths without their "a/" and "b/", or "linux.orig/" and "linux/".
void setPaths(FileDiff &File, llvm::StringRef Old, llvm::StringRef New) {
  auto Normal = [](llvm::StringRef Path) {
    return fs::path(Path.str()).lexically_normal().string();
  };
  auto [OldTop, OldRest] = Old.split('/');
  auto [NewTop, NewRest] = New.split('/');
  if (Old.empty() || New.empty()) {
    File.OldPath = Normal(OldTop == "a" || OldTop == "b" ? OldRest : Old);
    File.NewPath = Normal(NewTop == "a" || NewTop == "b" ? NewRest : New);
    return;
  }
  if (OldTop != NewTop && !OldRest.empty() && !NewRest.empty() &&
      (NewTop == "b" || OldRest.starts_with(NewRest) ||
       NewRest.starts_with(OldRest)))
    Old = OldRest, New = NewRest;
  // Only git's own header renames: "x.c" against "x.c.new" is one file.
  std::string From = Normal(Old), To = Normal(New);
  File.OldPath = File.NewPath =
      To.starts_with(From) || !isInsideTree(To) ? From : To;
}

/// What a hunk's line is taken for if it has no ' ', '+' or '-' in front.
enum class SignlessLine : uint8_t { Damage, Wrapped, Context };

class DiffParser {
public:
  DiffParser(std::string_view Text, std::string_view Origin, Damage OnDamage)
      : Lines(splitLines(Text)), Origin(Origin), OnDamage(OnDamage),
        LostFirstColumn(Text.find("\n \t") == Text.npos &&
                        Text.find("\n\t") != Text.npos) {}

  std::vector<FileDiff> parse() {
    std::vector<FileDiff> Files;
    while (At < Lines.size()) {
      if (!atGitHeader() && !atFileNames() && !atBinaryNotice()) {
        if (!Files.empty() && atHunk())
          damaged("a hunk is cut off from its file by other text");
        ++At;
        continue;
      }
      FileDiff File = parseFile();
      if (isInsideTree(File.OldPath) && isInsideTree(File.NewPath) &&
          isInsideTree(File.CopiedFrom) && !File.path().empty())
        Files.push_back(std::move(File));
      else
        damaged("a path is missing or leaves the tree");
      if (Files.size() > MaxPatchFiles)
        throw InputError("{} changes more than the limit of {} files; split it",
                         Origin, MaxPatchFiles);
    }
    return Files;
  }

private:
  llvm::StringRef line(size_t Ahead = 0) const {
    return At + Ahead < Lines.size() ? Lines[At + Ahead] : "";
  }
  bool atGitHeader() const {
    return line().starts_with("diff --git ") ||
           line().starts_with("diff --cc ") ||
           line().starts_with("diff --combined ");
  }
  bool atFileNames() const {
    return line().starts_with("--- ") && line(1).starts_with("+++ ");
  }
  bool atBinaryNotice() const {
    return line().starts_with("Binary files ") && line().contains(" and ") &&
           line().rtrim().ends_with(" differ");
  }
  bool atHunk(size_t Ahead = 0) const {
    return line(Ahead).starts_with("@@") &&
           line(Ahead).ltrim('@').starts_with(" -");
  }
  /// Nothing from here on can belong to the hunk that is being read.
  bool atEndOfHunks() const {
    return At >= Lines.size() || atHunk() || line().starts_with("diff -") ||
           (atFileNames() && atHunk(2));
  }
  bool atSignature() const { return line().rtrim() == "--"; }
  static bool isSignless(llvm::StringRef Line) {
    return !Line.empty() && !llvm::StringRef(" +-\\").contains(Line[0]);
  }
  void damaged(std::string_view What) const {
    if (OnDamage == Damage::Refuse)
      throw InputError("{}: {}, by line {} of the patch; save it again, "
                       "unwrapped and whole",
                       Origin, oneLine(What), At);
  }

  FileDiff parseFile() {
    FileDiff File{.HasGitHeader = atGitHeader()};
    if (atBinaryNotice()) {
      auto [Old, New] = line().rtrim().rsplit(' ').first.split(" and ");
      setPaths(File, plainPath(Old.substr(strlen("Binary files "))),
               plainPath(New));
      File.Binary = true;
      ++At;
      return File;
    }
    bool NeedsHunk = File.HasGitHeader && parseGitHeader(File);
    if (atFileNames()) {
      if (File.OldPath == File.NewPath)
        setPaths(File, plainPath(line().substr(4)),
                 plainPath(line(1).substr(4)));
      At += 2;
      NeedsHunk = true;
    }
    if (NeedsHunk && !atHunk())
      damaged(fmt::format("{} has no hunk after its header", File.path()));
    while (atHunk())
      parseHunk(File);
    return File;
  }

  /// Returns true if the header says that the file's text changes.
  bool parseGitHeader(FileDiff &File) {
    static const Regex Other(
        R"(^(?:index |(?:old |new )?mode |(?:dis)?similarity index))"),
        Link(R"( 1[26]0000\s*$)");
    // Unless it is a rename, the two names are equally long.
    llvm::StringRef Names = line().split(' ').second.split(' ').second.trim();
    if (line().starts_with("diff --git "))
      setPaths(File, plainPath(Names.take_front(Names.size() / 2)),
               plainPath(Names.substr(Names.size() / 2)));
    else
      File.OldPath = File.NewPath = plainPath(Names);
    bool HasIndex = false;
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
      else if (Line.starts_with("Binary files ") ||
               Line.starts_with("GIT binary patch"))
        File.Binary = true;
      else if (!Other.matches(Line))
        break;
      HasIndex |= Line.starts_with("index ");
      File.IsLink |= Link.matches(Line);
    }
    return HasIndex && !File.Binary && File.OldPath == File.NewPath;
  }

  struct HunkSize {
    unsigned Old = 0, New = 0;
    /// Of signs in front of each line: one for each parent of a merge.
    size_t Columns = 1;
  };

  void parseHunk(FileDiff &File) {
    static const Regex Ranges(
        R"(^@(@+) -(\d{1,9})(?:,(\d{1,9}))?(?: -[\d,]+)* \+(\d{1,9})(?:,(\d{1,9}))?)");
    std::string Header = line().str();
    std::optional<Regex::Groups> Found = Ranges.find(Header);
    ++At;
    if (!Found)
      return damaged("a hunk's header cannot be read");
    auto Count = [&](size_t N) {
      return (*Found)[N].empty() ? 1 : toUnsigned((*Found)[N]);
    };
    HunkSize Size{Count(3), Count(5), (*Found)[1].size()};
    File.IsCombined |= Size.Columns > 1;
    Hunk &Part = File.Hunks.emplace_back(Hunk{Count(2), Count(4), Header});
    size_t First = At;
    if (readLines(Part, Size, SignlessLine::Damage) || OnDamage == Damage::Skip)
      return finishHunk(File);

    const char *Cause =
        atEndOfHunks() || atSignature() || Lines[At - 1] == "-- "
            ? "is cut short"
        : isSignless(line())
            ? "has a line with no ' ', '+' or '-' in front, as when a mail "
              "program wraps lines"
            : "has other lines than its header counts, as after wrapping or an "
              "edit by hand";
    size_t Stopped = At;
    for (bool AsContext : {LostFirstColumn, !LostFirstColumn}) {
      At = First;
      Part.Lines.clear();
      if (readLines(Part, Size,
                    AsContext ? SignlessLine::Context
                              : SignlessLine::Wrapped)) {
        File.IsMended = true;
        return finishHunk(File);
      }
    }
    At = Stopped;
    damaged(
        fmt::format("hunk {} of {} {}", File.Hunks.size(), File.path(), Cause));
  }

  /// Returns true if it found the lines that the header counts.
  bool readLines(Hunk &Part, HunkSize Left, SignlessLine Reading) {
    for (; At < Lines.size() &&
           (Left.Old || Left.New || line().starts_with("\\"));
         ++At) {
      llvm::StringRef Line = line();
      if (Line.starts_with("\\"))
        continue;
      if (Reading != SignlessLine::Damage && (atEndOfHunks() || atSignature()))
        break;
      // Mail programs strip the space of an empty line of context.
      llvm::StringRef Signs = Line.take_front(Left.Columns);
      if (!isSignless(Line)) {
        Line = Line.substr(Left.Columns);
      } else if (Reading == SignlessLine::Damage) {
        break;
      } else if (Line.consume_front("\u00A0") || Line.starts_with("\t") ||
                 Reading == SignlessLine::Context) {
        Signs = " ";
      } else {
        (Part.Lines.empty() ? Part.Header : Part.Lines.back())
            .append(1, ' ')
            .append(Line);
        continue;
      }
      bool InNew = !Signs.contains('-'),
           InOld = InNew ? !Signs.starts_with("+") : Signs.starts_with("-");
      if ((InOld && !Left.Old) || (InNew && !Left.New))
        break;
      Left.Old -= InOld;
      Left.New -= InNew;
      if (InOld || InNew)
        Part.Lines.push_back((!InOld ? '+' : !InNew ? '-' : ' ') + Line.str());
    }
    return !Left.Old && !Left.New;
  }

  /// Deals with lines that the header did not count, which would be lost.
  void finishHunk(FileDiff &File) {
    if (OnDamage == Damage::Skip)
      return;
    // The lines that only a merge's other parents had.
    while (File.IsCombined && line().starts_with(" -"))
      ++At;
    if (std::vector<std::string> &Read = File.Hunks.back().Lines;
        !Read.empty() && isSignless(line()) && !atEndOfHunks() && atHunk(1)) {
      Read.back().append(1, ' ').append(line());
      File.IsMended = true;
      ++At;
    }
    if (line().starts_with("+") || line().starts_with("-\t"))
      damaged(
          fmt::format("hunk {} of {} has more lines than its header counts, "
                      "as after wrapping or an edit by hand",
                      File.Hunks.size(), File.path()));
  }

  std::vector<std::string_view> Lines;
  std::string_view Origin;
  Damage OnDamage;
  bool LostFirstColumn;
  size_t At = 0;
};

} // namespace

std::vector<FileDiff> parseDiff(std::string_view Text, std::string_view Origin,
                                Damage OnDamage) {
  return DiffParser(Text, Origin, OnDamage).parse();
}

} // namespace kreach
