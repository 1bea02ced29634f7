#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

static unsigned lineOnOtherSide(unsigned Line, const std::vector<unsigned> &Own,
                                const std::vector<unsigned> &Other) {
  auto Next = std::ranges::lower_bound(Own, Line);
  bool IsChanged = Next != Own.end() && *Next == Line;
  Line -= Next - Own.begin();
  // A changed line maps to the start of what replaces it, not past that.
  Line -= IsChanged;
  for (unsigned Inserted : Other)
    Line += Inserted <= Line;
  return Line + IsChanged;
}

unsigned ChangedLines::toNew(unsigned Line) const {
  return lineOnOtherSide(Line, Removed, Added);
}

unsigned ChangedLines::toOld(unsigned Line) const {
  return lineOnOtherSide(Line, Added, Removed);
}

std::string unifiedHunks(std::string_view Before, std::string_view After,
                         unsigned Context) {
  if (Before == After)
    return "";
  ScratchDirectory Scratch;
  writeFile(Scratch / "a", Before, Durability::Cache);
  writeFile(Scratch / "b", After, Durability::Cache);
  ProcessResult Git = runGit(
      Scratch.path(),
      {"diff", "--no-index", "--no-color", "--text", "--diff-algorithm=myers",
       "--inter-hunk-context=0", fmt::format("-U{}", Context), "a", "b"});
  size_t First = Git.Out.find("\n@@ ");
  if (Git.How != ProcessResult::End::Exited || First == Git.Out.npos)
    throw Failure("git diff failed: {}", gitComplaint(Git));
  return Git.Out.substr(First + 1);
}

ChangedLines changedLines(std::string_view Before, std::string_view After) {
  static const Regex Header(R"(^@@ -(\d+)\S* \+(\d+))");
  ChangedLines Edit;
  unsigned Old = 0, New = 0;
  std::string Hunks = unifiedHunks(Before, After, 0);
  for (std::string_view Line : splitLines(Hunks))
    if (Line.starts_with('-')) {
      Edit.Removed.push_back(Old++);
    } else if (Line.starts_with('+')) {
      Edit.Added.push_back(New++);
    } else if (auto Parts = Header.find(Line)) {
      Old = std::stoul(std::string((*Parts)[1]));
      New = std::stoul(std::string((*Parts)[2]));
    }
  return Edit;
}

} // namespace kreach
