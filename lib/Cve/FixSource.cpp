#include "FixSource.h"
#include "kreach/Patch/Commits.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"

namespace kreach {
namespace {

class GitFixes : public FixSource {
public:
  explicit GitFixes(fs::path Repository) : Repository(std::move(Repository)) {}

  void load(std::span<const std::string> Hashes) override {
    constexpr size_t Abbreviated = 12;
    Loaded.clear();
    for (auto &[Hash, Change] : readCommits(Repository, Hashes))
      Loaded[Hash] = {"commit " + Hash.substr(0, Abbreviated),
                      {std::move(Change)}};
  }

  std::vector<const KnownPatch *>
  ofCommit(const std::string &Hash) const override {
    auto Found = Loaded.find(Hash);
    if (Found == Loaded.end())
      return {};
    return {&Found->second};
  }

private:
  fs::path Repository;
  std::map<std::string, KnownPatch> Loaded;
};

bool holdsAnyFix(const fs::path &Repository,
                 std::span<const CveRecord> Records) {
  std::string Hashes;
  for (const CveRecord &Record : Records)
    for (const CveRange &One : Record.Ranges)
      if (!One.FixCommit.empty())
        Hashes += One.FixCommit + '\n';
  ProcessResult Run =
      runGit(Repository, {"cat-file", "--batch-check=%(objecttype)"},
             {.Input = std::move(Hashes)});
  if (!Run.succeeded())
    throw InputError("git cannot read {}: {}", Repository.string(),
                     gitComplaint(Run));
  return Run.Out.find("commit\n") != std::string::npos;
}

} // namespace

std::unique_ptr<FixSource> FixSource::open(const fs::path &Path,
                                           std::span<const CveRecord> Records,
                                           std::vector<std::string> &Caveats) {
  if (!isDirectory(Path))
    throw InputError("{} is no directory; --fixes takes a git repository or a "
                     "directory of patches",
                     Path.string());
  bool IsRepository = isThere(Path / ".git") ||
                      (isFile(Path / "HEAD") && isDirectory(Path / "objects"));
  if (IsRepository && holdsAnyFix(Path, Records))
    return std::make_unique<GitFixes>(Path);
  if (IsRepository && (isFile(Path / "Kconfig") || !isThere(Path / ".git")))
    throw InputError("{} has none of the commits that the records name; fetch "
                     "the stable kernel's history into it, or export its "
                     "backports with `git format-patch`",
                     Path.string());
  // People keep their patches in git too.
  return readPatchFolder(Path, Records, Caveats);
}

} // namespace kreach
