#include "Description.h"
#include "Page.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

/// A browser opens this much. Past the first size the units that follow have no
/// trajectories, and past the second no source or path.
constexpr size_t TrajectoriesWithin = 64 * MiB, SourceWithin = 128 * MiB,
                 PageLimit = 256 * MiB, MaxUnansweredUnits = 10'000;

} // namespace

std::string htmlReport(Review &Work) {
  auto [Page, End] = frameOfPage("page");
  using enum Description::Detail;
  Description Described(Work);
  Json Head = Described.head();
  std::vector<unsigned> Ranks = Described.ranks(MaxUnansweredUnits);
  // Growing would hold two copies at once.
  Page.reserve(std::min(PageLimit + MiB, Ranks.size() * 64 * KiB));
  Page += R"({"units":[)";
  for (unsigned Rank : Ranks) {
    Page += Rank == Ranks[0] ? "" : ",";
    Page += embeddable(
        Described.unit(Rank, Page.size() < TrajectoriesWithin ? Trajectories
                             : Page.size() < SourceWithin     ? Source
                                                              : Verdicts));
    if (Page.size() > PageLimit)
      throw InputError("the page would pass the limit of {} MiB; use --format "
                       "sarif, or `kreach status --json`",
                       PageLimit / MiB);
  }
  if (size_t Left = Work.session().unitCount() - Ranks.size())
    Head["caveats"].push_back(
        fmt::format("{} units past rank {} have no verdict and are left out",
                    Left, MaxUnansweredUnits));
  if (Page.size() >= TrajectoriesWithin)
    Head["caveats"].push_back("to keep the page small, later units have no "
                              "trajectories, and the last may have no source");
  Page += "]," + embeddable(Head).substr(1) + End;
  return Page;
}

} // namespace kreach
