#include "SameKernel.h"
#include "kreach/Index/Index.h"
#include "kreach/Review/Session.h"
#include <algorithm>

namespace kreach {
namespace {

/// Why the units tell of another kernel; empty if they do not.
std::string unitsDiffer(const Session &Home, const Index &Kernel,
                        KeptSource &Sources, bool Exactly) {
  constexpr size_t MaxCompared = 200;
  const Manifest &Units = Home.manifest();
  size_t Own = Units.Candidates.size(),
         Compared = std::min(Own + Units.Sweeps.size(), MaxCompared),
         Unlike = 0;
  for (unsigned Rank = 1; Rank <= Compared; ++Rank) {
    // A sweep's first function stands for it.
    CodeVersion Swept = Rank <= Own
                            ? CodeVersion()
                            : Units.Sweeps[Rank - Own - 1].Functions[0].Code;
    Candidate Reviewed = Swept ? Candidate{Swept.File, Swept.Function}
                               : Units.Candidates[Rank - 1];
    bool IsThere = Reviewed.Function.empty()
                       ? Kernel.tree().find(Reviewed.Path).has_value()
                       : Kernel.idOf(Reviewed.Path, Reviewed.Function) != None;
    if (Exactly &&
        (!IsThere ||
         Sources.driftOf(Swept ? Swept : Sources.scanned(Rank)).How ==
             Drift::Kind::Changed))
      return fmt::format("{} {}", Reviewed.target(),
                         IsThere ? "differs there" : "is not in it");
    Unlike += !IsThere;
  }
  return Unlike * 2 > Compared ? "most of the review's units are not in it"
                               : "";
}

std::string difference(const Session &Home, const Index &Kernel,
                       KeptSource &Sources) {
  const Manifest &Units = Home.manifest();
  const KernelIdentity &Then = Units.Kernel, Now = identityOf(Kernel);
  auto Differ = [](const std::string &One, const std::string &Other) {
    return !One.empty() && !Other.empty() && One != Other;
  };
  if (Differ(Then.Arch, Now.Arch))
    return fmt::format("it is for {}, not {}", Now.Arch, Then.Arch);

  IndexLayout Own = IndexLayout::of(
      Units.BuildDirectory.empty() ? Units.RepoRoot : Units.BuildDirectory,
      Units.IndexDirectory);
  bool IsOwnTree = isSameFile(Kernel.tree().root(), Units.RepoRoot);
  // kernel-harness's reviews are of a tree, and of no build.
  if (IsOwnTree &&
      (!Units.Version || isSameFile(Kernel.layout().Directory, Own.Directory)))
    return {};
  if (Differ(Then.Version, Now.Version))
    return fmt::format("it is Linux {}, not {}", Now.Version, Then.Version);

  // While the review's own kernel is there, another has not merely moved.
  bool Exactly = isThere(IsOwnTree ? Own.index() : Units.RepoRoot);
  if (Exactly && Differ(Units.KernelConfig.Sha256,
                        InputFile::of(Kernel.origin().Build.ConfigFile).Sha256))
    return "it has another config";
  if (Exactly && Differ(Then.Files, Now.Files))
    return "it builds other files";
  return unitsDiffer(Home, Kernel, Sources, Exactly && !IsOwnTree);
}

} // namespace

void requireSameKernel(const Session &Home, const Index &Kernel,
                       KeptSource &Sources) {
  if (std::string Why = difference(Home, Kernel, Sources); !Why.empty())
    throw InputError(
        "the index in {} is of another kernel than this review, which is of "
        "{}: {}; name that kernel's build directory with -C, or scan this one",
        Kernel.layout().Directory.string(), Home.manifest().RepoRoot.string(),
        Why);
}

} // namespace kreach
