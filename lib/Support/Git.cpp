#include "kreach/Support/Git.h"
#include "kreach/Support/OneLine.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {

ProcessResult runGit(const fs::path &Tree, std::vector<std::string> Arguments,
                     ProcessOptions Options) {
  Options.Environment.insert({{"GIT_DIR", std::nullopt},
                              {"GIT_WORK_TREE", std::nullopt},
                              {"GIT_INDEX_FILE", std::nullopt},
                              {"GIT_CONFIG", std::nullopt},
                              {"GIT_NO_LAZY_FETCH", "1"},
                              {"GIT_ALLOW_PROTOCOL", "none"},
                              {"KREACH_NOTHING", ""},
                              {"LC_ALL", "C"}});
  std::vector<std::string> Line{"git", "--no-pager", "--no-optional-locks",
                                "-C", Tree};
  for (const char *Setting :
       {"core.fsmonitor=", "core.hooksPath=/dev/null",
        "core.alternateRefsCommand=true", "log.showSignature=false",
        "log.diffMerges=separate", "gpg.program=false",
        "gpg.x509.program=false", "gpg.ssh.program=false",
        "diff.submodule=short", "status.submoduleSummary=false"})
    Line.insert(Line.end(), {"-c", Setting});

  // Filters have names of the tree's choosing, which may hold an "=".
  std::vector<std::string> Listing = Line;
  Listing.insert(Listing.end(),
                 {"config", "-z", "--name-only", "--get-regexp", "^filter\\."});
  ProcessResult Filters =
      runProcess(Listing, {.Environment = Options.Environment,
                           .Timeout = Options.Timeout});
  if (Filters.How != ProcessResult::End::Exited || Filters.Code > 1)
    return Filters;
  for (llvm::StringRef Name : llvm::split(Filters.Out, '\0'))
    if (!Name.empty())
      Line.push_back("--config-env=" + Name.str() + "=KREACH_NOTHING");

  // A submodule has a config of its own.
  if (Arguments.at(0) == "status")
    Arguments.insert(Arguments.begin() + 1, "--ignore-submodules");
  else if (llvm::is_contained({"diff", "log", "show"},
                              llvm::StringRef(Arguments[0])))
    Arguments.insert(Arguments.begin() + 1,
                     {"--no-ext-diff", "--no-textconv", "--ignore-submodules"});
  llvm::append_range(Line, Arguments);
  return runProcess(Line, Options);
}

std::string gitComplaint(const ProcessResult &Run) {
  llvm::StringRef Why = llvm::StringRef(Run.Err).trim().split('\n').first;
  Why.consume_front("fatal: ");
  if (Why.contains("dubious ownership"))
    return oneLine(Why) + "; if you trust its owner, add it to git's "
                          "safe.directory";
  return Why.empty() ? Run.describe() : oneLine(Why);
}

} // namespace kreach
