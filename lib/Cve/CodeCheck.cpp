#include "CodeCheck.h"
#include "BuildFiles.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <map>

namespace kreach {
namespace {

using PatchList = std::vector<const KnownPatch *>;

PatchFit fitWithinLimits(std::vector<Patch> Series, const VisibleTree &Tree) {
  try {
    return fitOf(std::move(Series), Tree);
  } catch (const InputError &) {
    return {};
  }
}

/// \p Patches are one change, in order.
CheckedChange checkChange(const PatchList &Patches, bool IsPartial,
                          const VisibleTree &Tree) {
  CheckedChange Checked{join(mapped(Patches, &KnownPatch::Name), " and ")};
  std::vector<Patch> Series;
  for (const KnownPatch *One : Patches) {
    IsPartial |= One->Parts.empty();
    for (Patch Part : One->Parts) {
      std::erase_if(Part.Files, [](const FileDiff &File) {
        return isOutsideKernel(File.path());
      });
      if (!Part.Files.empty())
        Series.push_back(std::move(Part));
    }
  }
  Checked.Files = visibleDiffs(Series, Tree);
  Checked.Fit = fitWithinLimits(Series, Tree);
  // The tree may have some of them, or have them in another order.
  if (!Checked.Fit.IsCertain && Series.size() > 1) {
    std::vector<PatchFit> Each = mapped(
        Series, [&](const Patch &One) { return fitWithinLimits({One}, Tree); });
    auto Surely = [&](PatchState State) {
      return size_t(llvm::count_if(
          Each, [&](const PatchFit &One) { return One.isSurely(State); }));
    };
    if (Surely(PatchState::Missing))
      Checked.Fit = {PatchState::Missing, true};
    else if (Surely(PatchState::Applied) == Each.size())
      Checked.Fit = {PatchState::Applied, true};
  }
  Checked.IsPartial = IsPartial;
  if (IsPartial && Checked.Fit.State == PatchState::Applied)
    Checked.Fit.IsCertain = false;
  return Checked;
}

/// A directory may hold several backports of one commit, for as many branches.
std::vector<CheckedChange> checkCommits(std::span<const std::string> Commits,
                                        const FixSource &From,
                                        const VisibleTree &Tree) {
  if (Commits.size() == 1)
    return mapped(From.ofCommit(Commits[0]), [&](const KnownPatch *One) {
      return checkChange({One}, false, Tree);
    });
  PatchList Patches;
  bool IsPartial = false;
  for (const std::string &Hash : Commits) {
    PatchList Found = From.ofCommit(Hash);
    IsPartial |= Found.empty();
    if (!Found.empty() && !llvm::is_contained(Patches, Found[0]))
      Patches.push_back(Found[0]);
  }
  if (Patches.empty())
    return {};
  return {checkChange(Patches, IsPartial, Tree)};
}

std::optional<CheckedChange> mostTelling(std::vector<CheckedChange> All,
                                         PatchState Graver) {
  if (All.empty())
    return std::nullopt;
  return std::move(*std::ranges::min_element(All, {}, [&](const auto &One) {
    return std::tuple(!One.Fit.IsCertain, One.Fit.State != Graver,
                      One.Fit.State);
  }));
}

void addOnce(std::vector<std::string> &Hashes, const std::string &Hash) {
  if (!Hash.empty() && !llvm::is_contained(Hashes, Hash))
    Hashes.push_back(Hash);
}

} // namespace

CodeCheck::CodeCheck(const CveRecord &Record, const KernelVersion &Kernel)
    : Record(Record) {
  KernelRelease Series = Kernel.Release.series();
  std::vector<CveRange> Ranges = Record.Ranges;
  std::ranges::stable_sort(Ranges, {}, &CveRange::Fixed);
  VersionStanding Standing = standingOf(Ranges, Kernel);
  std::map<KernelRelease, std::vector<std::string>> ByBranch;
  std::vector<std::string> Mainline;
  for (const CveRange &One : Ranges) {
    if (Standing.Is == VersionStanding::NotIntroduced &&
        (One.Introduced.isMainline() || One.Introduced.series() == Series))
      addOnce(Causes, One.BugCommit);
    // If the bug came back, what ended it the first time is no fix.
    if (!One.Fixed || (*One.Fixed < Standing.Introduced &&
                       Standing.Is != VersionStanding::NotIntroduced))
      continue;
    if (One.Fixed->isMainline())
      addOnce(Mainline, One.FixCommit);
    else if (One.Fixed->series() == Series)
      addOnce(Own, One.FixCommit);
    // Only a kernel that has the bug is likely to have another branch's fix.
    else if (Standing.Is >= VersionStanding::Open)
      addOnce(ByBranch[One.Fixed->series()], One.FixCommit);
  }
  for (auto &[Branch, Commits] : ByBranch)
    if (Branch > Series)
      Others.push_back(Commits);
  Others.push_back(Mainline);
  for (auto &[Branch, Commits] : llvm::reverse(ByBranch))
    if (Branch < Series)
      Others.push_back(Commits);
}

std::vector<std::string> CodeCheck::commits() const {
  std::vector<std::string> All = Own;
  for (const std::vector<std::string> &Commits : Others)
    llvm::append_range(All, Commits);
  llvm::append_range(All, Causes);
  return All;
}

std::optional<CheckedChange> CodeCheck::fix(const FixSource &From,
                                            const VisibleTree &Tree) const {
  // One patch of several, or half of this branch's fix, must not pass for all
  // of another branch's.
  PatchList Named = From.ofRecord(Record);
  if (Named.size() > 1)
    return checkChange(Named, false, Tree);
  std::vector<CheckedChange> All = checkCommits(Own, From, Tree);
  if (llvm::none_of(All, [](const CheckedChange &One) {
        return One.Fit.IsCertain || One.IsPartial;
      })) {
    for (const std::vector<std::string> &Commits : Others)
      llvm::append_range(All, checkCommits(Commits, From, Tree));
    if (!Named.empty() &&
        llvm::none_of(All, std::mem_fn(&CheckedChange::IsPartial)))
      All.push_back(checkChange(Named, false, Tree));
  }
  return mostTelling(std::move(All), PatchState::Missing);
}

std::optional<CheckedChange> CodeCheck::bug(const FixSource &From,
                                            const VisibleTree &Tree) const {
  std::vector<CheckedChange> All;
  for (const std::string &Hash : Causes)
    llvm::append_range(All, checkCommits({&Hash, 1}, From, Tree));
  return mostTelling(std::move(All), PatchState::Applied);
}

} // namespace kreach
