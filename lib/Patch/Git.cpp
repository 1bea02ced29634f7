#include "kreach/Patch/Git.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

std::optional<std::string> askGit(const fs::path &Tree,
                                  std::vector<std::string> Arguments) {
  Arguments.insert(Arguments.begin(), {"git", "-C", Tree});
  ProcessResult Result = runProcess(Arguments, {.OutputLimit = MaxPatchSize});
  if (Result.How == ProcessResult::End::Flooded)
    throw InputError("the change is larger than the limit of {} MiB; take a "
                     "shorter range",
                     MaxPatchSize / MiB);
  return Result.succeeded() ? std::optional(Result.Out) : std::nullopt;
}

std::string commitNamed(const fs::path &Tree, const std::string &Name) {
  std::optional<std::string> Hash =
      askGit(Tree, {"rev-parse", "--verify", "--end-of-options",
                    (Name.empty() ? "HEAD" : Name) + "^{commit}"});
  if (!Hash)
    throw InputError("{} has no commit '{}'; name a revision or a range, or "
                     "pass a file with --patch",
                     Tree.string(), Name);
  return std::string(trim(*Hash));
}

/// The commits before and after.
std::pair<std::string, std::string> endsOf(const fs::path &Tree,
                                           const std::string &Revision) {
  size_t Dots = Revision.find("..");
  std::string Last = commitNamed(
      Tree, Dots == Revision.npos
                ? Revision
                : Revision.substr(std::min(
                      Revision.find_first_not_of('.', Dots), Revision.size())));
  std::optional<std::string> First =
      Dots == Revision.npos
          ? askGit(Tree, {"rev-parse", "--verify", Last + '^'})
          : askGit(Tree, {"merge-base",
                          commitNamed(Tree, Revision.substr(0, Dots)), Last});
  if (!First)
    throw InputError(
        "nothing comes before {} in this clone; fetch more history "
        "(git fetch --deepen=1), or pass a file with --patch",
        Revision);
  return {std::string(trim(*First)), Last};
}

} // namespace

AppliedSeries applyRevision(const fs::path &Tree, const std::string &Revision,
                            const TreeReader &Read) {
  if (askGit(Tree, {"rev-parse", "--show-prefix"}) != "\n")
    throw InputError("{} is not the top of a git repository; pass the change "
                     "as a file with --patch",
                     Tree.string());
  auto [First, Last] = endsOf(Tree, Revision);
  // Plumbing, so that no setting of the user's changes the format.
  std::optional<std::string> Diff =
      askGit(Tree, {"diff-tree", "-p", "-M", First, Last});
  if (!Diff)
    throw Failure("git cannot show {}; check the repository with git fsck",
                  Revision);
  std::vector<Patch> Series = {{"", parseDiff(cleanText(*Diff), Revision)}};
  try {
    return applySeries(Series, Read);
  } catch (const InputError &) {
    warn("the tree has moved on from {}, so its files are taken from git and "
         "may not fit the rest",
         Revision);
  }
  return applySeries(Series, [&](const std::string &Path) {
    return askGit(Tree, {"cat-file", "blob", First + ':' + Path});
  });
}

} // namespace kreach
