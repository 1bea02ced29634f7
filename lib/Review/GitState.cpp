#include "kreach/Review/GitState.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

std::string gitOutput(const fs::path &Tree,
                      const std::vector<std::string> &Arguments) {
  ProcessResult Run =
      runGit(Tree, Arguments, {.Timeout = std::chrono::minutes(2)});
  if (Run.succeeded())
    return Run.Out;
  throw Failure("git {}: {}", Arguments[0], gitComplaint(Run));
}

/// Each entry is two status letters, a space, a path and a NUL.
std::vector<std::string> changedPaths(std::string_view Status,
                                      std::string_view Prefix) {
  std::vector<std::string> Paths;
  for (size_t End; (End = Status.find('\0')) != Status.npos;
       Status.remove_prefix(End + 1))
    if (size_t Start = 3 + Prefix.size(); End > Start)
      Paths.emplace_back(Status.substr(Start, End - Start));
  return Paths;
}

void askGit(const fs::path &Tree, GitState &State) {
  std::string Prefix(trim(gitOutput(Tree, {"rev-parse", "--show-prefix"})));
  // A tarball unpacked below somebody's repository is no part of it.
  if (!Prefix.empty() && gitOutput(Tree, {"ls-files", "."}).empty())
    throw Failure("the git repository above it tracks none of its files");
  State.IsGit = true;
  State.Branch = trim(runGit(Tree, {"branch", "--show-current"}).Out);
  State.DirtyFiles = changedPaths(
      gitOutput(Tree, {"status", "--porcelain", "-z", "--no-renames",
                       "--untracked-files=all", "."}),
      Prefix);
  State.StatusOk = true;
  State.Head = trim(gitOutput(Tree, {"rev-parse", "--verify", "HEAD"}));
}

} // namespace

GitState readGitState(const fs::path &Tree) {
  GitState State;
  try {
    askGit(Tree, State);
  } catch (const Failure &Error) {
    State.Error = Error.what();
  }
  return State;
}

std::string readGitHead(const fs::path &Tree) {
  if (!findProgram("git"))
    return {};
  return std::string(trim(runGit(Tree, {"rev-parse", "--verify", "HEAD"}).Out));
}

bool hasCommit(const fs::path &Tree, const std::string &Hash) {
  return Hash.size() >= 7 && findProgram("git") &&
         std::ranges::all_of(Hash,
                             [](unsigned char C) { return isxdigit(C); }) &&
         runGit(Tree, {"cat-file", "-e", Hash + "^{commit}"}).succeeded();
}

} // namespace kreach
