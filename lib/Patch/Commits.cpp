#include "kreach/Patch/Commits.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// Empty if the answer is too long.
std::optional<std::string> askGitAbout(const fs::path &Repository,
                                       std::vector<std::string> Arguments,
                                       std::span<const std::string> Hashes) {
  ProcessResult Run =
      runGit(Repository, std::move(Arguments),
             {.Input = join(Hashes, "\n") + '\n', .OutputLimit = MaxPatchSize});
  if (Run.How == ProcessResult::End::Flooded)
    return std::nullopt;
  if (!Run.succeeded())
    throw InputError("git cannot read {}: {}", Repository.string(),
                     gitComplaint(Run));
  return std::move(Run.Out);
}

/// \p Hashes are whole, and the repository has them all.
void addDiffsOf(const fs::path &Repository, std::span<const std::string> Hashes,
                std::map<std::string, Patch> &Into) {
  std::optional<std::string> Text =
      askGitAbout(Repository, {"diff-tree", "--stdin", "-p", "-M"}, Hashes);
  if (!Text) {
    if (size_t Half = Hashes.size() / 2) {
      addDiffsOf(Repository, Hashes.first(Half), Into);
      addDiffsOf(Repository, Hashes.subspan(Half), Into);
    }
    return;
  }
  // Only "\n" ends a line of a diff. Each line of one has a sign or a keyword
  // in front, so a hash alone on a line is git's own.
  std::erase(*Text, '\r');
  std::map<std::string, std::string> Diffs;
  std::string *Current = nullptr;
  for (std::string_view Line : splitLines(*Text))
    if (Line.size() == Hashes[0].size() && llvm::all_of(Line, llvm::isHexDigit))
      Current = &Diffs[std::string(Line)];
    else if (Current)
      Current->append(Line) += '\n';
  for (const auto &[Hash, Diff] : Diffs)
    try {
      Into[Hash] = {"", parseDiff(cleanText(Diff), Hash)};
    } catch (const InputError &) {
      continue; // It is past a limit, and must not cost the others.
    }
}

} // namespace

std::map<std::string, Patch> readCommits(const fs::path &Repository,
                                         std::span<const std::string> Hashes) {
  if (Hashes.empty())
    return {};
  std::string Listed =
      askGitAbout(Repository,
                  {"cat-file", "--batch-check=%(objectname) %(objecttype)"},
                  Hashes)
          .value_or("");
  std::vector<std::string> Given, Whole;
  for (auto [Hash, Line] : llvm::zip(Hashes, splitLines(Listed)))
    if (llvm::StringRef Name = Line;
        Name.consume_back(" commit") && Name.starts_with(Hash)) {
      Given.push_back(Hash);
      Whole.push_back(Name.str());
    }
  std::map<std::string, Patch> ByWhole, ByGiven;
  std::vector<std::string> Distinct = Whole;
  sortDistinct(Distinct);
  if (!Distinct.empty())
    addDiffsOf(Repository, Distinct, ByWhole);
  for (auto [Hash, Name] : llvm::zip(Given, Whole))
    if (auto Found = ByWhole.find(Name); Found != ByWhole.end())
      ByGiven[Hash] = Found->second;
  return ByGiven;
}

} // namespace kreach
