#include "kreach/CveRecords/VersionStanding.h"
#include <algorithm>

namespace kreach {

std::optional<KernelVersion> KernelVersion::parse(std::string_view Text) {
  // A vendor's EXTRAVERSION need not start with a dash.
  size_t End = std::min(Text.find_first_not_of("0123456789."), Text.size());
  std::string_view Numbers = Text.substr(0, End);
  Numbers.remove_suffix(Numbers.ends_with('.'));
  std::optional<KernelRelease> Release = KernelRelease::parse(Numbers);
  if (!Release || *Release == KernelRelease())
    return std::nullopt;
  return KernelVersion{*Release, Text.substr(End).starts_with("-rc")};
}

/// The same rule as the CNA's strak, but for a bug that came back and a fix in
/// several parts. strak takes any one fix that precedes the kernel as the end
/// of the matter.
VersionStanding standingOf(std::span<const CveRange> Ranges,
                           const KernelVersion &Kernel) {
  const KernelRelease &Own = Kernel.Release;
  std::optional<KernelRelease> Came, Held, OnBranch, InMainline;
  bool IsBackwards = false;
  for (const CveRange &One : Ranges) {
    if (!One.Introduced.precedes(Own))
      continue;
    Came = std::max(Came, std::optional(One.Introduced));
    if (!One.Fixed)
      continue;
    if (*One.Fixed < One.Introduced)
      IsBackwards = true;
    else if (One.Fixed->precedes(Own) &&
             !(Kernel.IsCandidate && One.Fixed == Own))
      Held = std::max(Held, One.Fixed);
    else if (One.Fixed->series() == Own.series())
      OnBranch = std::max(OnBranch, One.Fixed);
    else if (One.Fixed->isMainline())
      InMainline = std::max(InMainline, One.Fixed);
  }
  if (!Came)
    return {VersionStanding::NotIntroduced,
            std::ranges::min(Ranges, {}, [&](const CveRange &One) {
              return std::tuple(One.Introduced.series() != Own.series(),
                                !One.Introduced.isMainline(), One.Introduced);
            }).Introduced};
  // What is still to come in mainline, a stable branch has had as a backport.
  if (Held >= Came && !OnBranch && !(Held->isMainline() && InMainline))
    return {VersionStanding::Fixed, *Came, Held};
  std::optional<KernelRelease> Next = OnBranch ? OnBranch : InMainline;
  return {IsBackwards && !Next ? VersionStanding::Contradictory
                               : VersionStanding::Open,
          *Came, Next};
}

} // namespace kreach
