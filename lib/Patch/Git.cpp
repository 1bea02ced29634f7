#include "kreach/Patch/Git.h"
#include "PatchMail.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

ProcessResult askGit(const fs::path &Tree, std::vector<std::string> Arguments) {
  ProcessResult Result =
      runGit(Tree, std::move(Arguments), {.OutputLimit = MaxPatchSize});
  if (Result.How == ProcessResult::End::Flooded)
    throw InputError("the change is larger than the limit of {} MiB; take a "
                     "shorter range",
                     MaxPatchSize / MiB);
  return Result;
}

/// Empty if git fails.
std::string gitWord(const fs::path &Tree, std::vector<std::string> Arguments) {
  ProcessResult Result = askGit(Tree, std::move(Arguments));
  return Result.succeeded() ? std::string(trim(Result.Out)) : "";
}

void checkRepository(const fs::path &Tree) {
  ProcessResult Prefix = askGit(Tree, {"rev-parse", "--show-prefix"});
  if (!Prefix.succeeded())
    throw InputError(
        "git cannot read {}: {}; or pass the change as a file with "
        "--patch",
        Tree.string(), gitComplaint(Prefix));
  if (Prefix.Out != "\n")
    throw InputError("{} is not the top of a git repository; pass the change "
                     "as a file with --patch",
                     Tree.string());
}

/// The commits before and after.
std::pair<std::string, std::string> endsOf(const fs::path &Tree,
                                           const std::string &Revision) {
  // Git lists the ends of a range, and then with "^" what the range excludes.
  std::string Listed =
      Revision.starts_with('-')
          ? ""
          : gitWord(Tree, {"rev-parse", "--revs-only", Revision, "--"});
  std::vector<std::string_view> Names = splitLines(Listed);
  std::string Last = Names.empty() || Names[0].starts_with('^')
                         ? ""
                         : gitWord(Tree, {"rev-parse", "--verify",
                                          std::string(Names[0]) + "^{commit}"});
  if (Last.empty())
    throw InputError("{} has no commit '{}'; name a revision or a range, or "
                     "pass a file with --patch",
                     Tree.string(), Revision);
  auto Excluded = std::ranges::find_if(
      Names, [](std::string_view Name) { return Name.starts_with('^'); });
  if (Excluded == Names.end() && Names.size() > 1)
    throw InputError("{} names several commits with no common start; name one, "
                     "or a range",
                     Revision);
  std::string First =
      Excluded == Names.end()
          ? gitWord(Tree, {"rev-parse", "--verify", Last + '^'})
          : gitWord(Tree,
                    {"merge-base", std::string(Excluded->substr(1)), Last});
  if (First.empty())
    throw InputError(
        "nothing comes before {} in this clone; fetch more history "
        "(git fetch --deepen=1), or pass a file with --patch",
        Revision);
  if (First == Last)
    throw InputError("the range {} is empty or reversed; give the older commit "
                     "first, as in HEAD~2..HEAD",
                     Revision);
  return {First, Last};
}

std::vector<Patch> changeBetween(const fs::path &Tree, const std::string &First,
                                 const std::string &Last,
                                 const std::string &Revision) {
  // Plumbing, so that no setting of the user's changes the format.
  ProcessResult Diff = askGit(Tree, {"diff-tree", "-p", "-M", First, Last});
  if (!Diff.succeeded())
    throw Failure("git cannot show {}: {}", Revision, gitComplaint(Diff));
  // Only "\n" ends a line of a diff.
  std::erase(Diff.Out, '\r');
  checkPatchLines(std::ranges::count(Diff.Out, '\n'), Revision);
  std::vector<Patch> Series(1);
  Series[0].Files = parseDiff(cleanText(Diff.Out), Revision);
  return Series;
}

} // namespace

AppliedSeries applyRevision(const VisibleTree &Tree,
                            const std::string &Revision) {
  const fs::path &Root = Tree.root();
  checkRepository(Root);
  auto [First, Last] = endsOf(Root, Revision);
  auto FilesOf = [&](const std::string &Commit) -> TreeReader {
    return [&Root, Commit](const std::string &Path) {
      ProcessResult Blob =
          askGit(Root, {"cat-file", "blob", Commit + ':' + Path});
      return Blob.succeeded() ? std::optional(Blob.Out) : std::nullopt;
    };
  };
  std::vector<Patch> Series = changeBetween(Root, First, Last, Revision);
  AppliedSeries Change;
  try {
    Change = applySeries(Series, Tree);
  } catch (const InputError &) {
    Change = applySeries(std::move(Series), Tree, FilesOf(First));
    Change.Fit = {};
    warn("the tree has moved on from {}, so its files are taken from git and "
         "may not fit the rest",
         Revision);
  }
  std::string Log =
      gitWord(Root, {"rev-list", "--max-count=100", "--no-commit-header",
                     "--format=%B%x00", Last, '^' + First});
  for (llvm::StringRef Message : llvm::split(Log, '\0'))
    Change.Messages.push_back(cleanText(Message));
  // A .gitattributes line or one NUL byte makes git call a source file binary.
  for (FileVersions &File : Change.Files)
    if (File.Binary && !File.Withheld) {
      File.Binary = false;
      File.Before = FilesOf(First)(File.OldPath);
      File.After = FilesOf(Last)(File.Path);
      for (std::optional<std::string> *Side : {&File.Before, &File.After})
        if (*Side)
          **Side = cleanText(**Side);
    }
  return Change;
}

} // namespace kreach
