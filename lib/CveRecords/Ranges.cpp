#include "Ranges.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// Empty unless \p Text is a commit's hash. It goes to git, so nothing else may
/// pass.
std::string commitIn(llvm::StringRef Text) {
  return Text.size() >= 12 && Text.size() <= 64 &&
                 llvm::all_of(Text, llvm::isHexDigit)
             ? Text.lower()
             : "";
}

void checkRangeCount(size_t Count, const fs::path &Origin) {
  if (Count > MaxCveRanges)
    throw InputError("{} has more than the limit of {} versions",
                     Origin.string(), MaxCveRanges);
}

/// The JSON lists the mainline releases that brought the bug, and the releases
/// that fixed it, apart from each other and from their commits.
class RangeGatherer {
public:
  explicit RangeGatherer(const fs::path &Origin) : Origin(Origin) {}

  void add(const Json &Version) {
    checkRangeCount(++Count, Origin);
    std::string First = loose::text(Version, "version"),
                End = loose::text(Version, "lessThan"),
                Last = loose::text(Version, "lessThanOrEqual");
    if (member(Version, "versionType") == "git" || !commitIn(First).empty()) {
      if (std::string Fix = commitIn(End);
          !Fix.empty() && Causes.try_emplace(Fix, commitIn(First)).second)
        Commits.push_back(Fix);
      return;
    }
    KernelRelease Start = release(First);
    if (member(Version, "status") == "unaffected") {
      // One release alone says nothing of those that follow it.
      if (Start == KernelRelease())
        FirstAffected = End.empty() ? Start : release(End);
      else if (!End.empty() || Last.ends_with('*'))
        Fixes.push_back(Start);
    } else if (End.empty() || End.ends_with('*')) {
      Starts.push_back(Start);
    } else if (KernelRelease Fix = release(End);
               Start.precedes(Fix) || Fix < Start) {
      Ranges.push_back({Start, Fix});
    } else {
      // The branch ended with the bug in it.
      Ranges.push_back({Start});
    }
  }

  std::vector<CveRange> finish() && {
    if (Starts.empty() && !Fixes.empty())
      Starts.push_back(FirstAffected);
    sortDistinct(Starts);
    for (const KernelRelease &Fix : Fixes) {
      CveRange &Made = Ranges.emplace_back(CveRange{Starts[0], Fix});
      for (const KernelRelease &Start : Starts)
        if (Start.precedes(Fix))
          Made.Introduced = Start;
    }
    for (const KernelRelease &Start : Starts)
      if (!std::ranges::count(Ranges, Start, &CveRange::Introduced))
        Ranges.push_back({Start});
    pairCommits();
    return std::move(Ranges);
  }

private:
  KernelRelease release(const std::string &Text) const {
    if (std::optional<KernelRelease> Read = KernelRelease::parse(Text))
      return *Read;
    throw InputError("{} has \"{}\" where a kernel's version should be",
                     Origin.string(), oneLine(Text, 40));
  }

  /// The CNA lists the fixes' commits in the order of their releases. If the
  /// counts differ, a commit could pass for the whole of a fix that has two.
  void pairCommits() {
    std::vector<KernelRelease> Releases;
    for (const CveRange &One : Ranges)
      if (One.Fixed)
        Releases.push_back(*One.Fixed);
    sortDistinct(Releases);
    for (CveRange &One : Ranges)
      if (One.Fixed && Releases.size() == Commits.size()) {
        One.FixCommit =
            Commits[llvm::find(Releases, *One.Fixed) - Releases.begin()];
        One.BugCommit = Causes.at(One.FixCommit);
      }
  }

  const fs::path &Origin;
  size_t Count = 0;
  KernelRelease FirstAffected;
  std::vector<KernelRelease> Starts, Fixes;
  std::vector<CveRange> Ranges;
  std::vector<std::string> Commits;
  /// By the commit that fixes it.
  std::map<std::string, std::string> Causes;
};

} // namespace

std::vector<CveRange> rangesOfDyad(std::string_view Text,
                                   const fs::path &Origin) {
  std::vector<CveRange> Ranges;
  for (auto [Number, Whole] : llvm::enumerate(splitLines(Text))) {
    llvm::StringRef Line = trim(Whole);
    if (Line.empty() || Line.starts_with("#"))
      continue;
    llvm::SmallVector<llvm::StringRef, 4> Parts;
    Line.split(Parts, ':');
    auto IsPair = [&](size_t At) {
      return KernelRelease::parse(Parts[At]) &&
             (Parts[At + 1] == "0" || !commitIn(Parts[At + 1]).empty());
    };
    if (Parts.size() != 4 || !IsPair(0) || !IsPair(2))
      throw InputError("{}:{} is not VERSION:COMMIT:VERSION:COMMIT",
                       Origin.string(), Number + 1);
    Ranges.push_back(
        {*KernelRelease::parse(Parts[0]),
         Parts[2] == "0" ? std::nullopt : KernelRelease::parse(Parts[2]),
         commitIn(Parts[1]), commitIn(Parts[3])});
    checkRangeCount(Ranges.size(), Origin);
  }
  return Ranges;
}

std::vector<CveRange> rangesOfProducts(std::span<const Json> Products,
                                       const fs::path &Origin) {
  RangeGatherer Gathered(Origin);
  for (const Json &Product : Products)
    for (const Json &Version : loose::list(Product, "versions"))
      Gathered.add(Version);
  return std::move(Gathered).finish();
}

} // namespace kreach
