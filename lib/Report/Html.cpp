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
/// Of an unanswered unit past this rank, the page's script first gets only what
/// its list needs. The rest follows the script, so a long page opens at once.
constexpr unsigned UnitsReadFirst = 100;

/// Takes the details out of \p Unit, and returns them as an element.
std::string deferDetails(Json &Unit) {
  Json Listed{{"deferred", true}};
  for (const char *Key : {"rank", "function", "path", "area", "entrypoint",
                          "score", "privilege", "setup", "needs", "actors",
                          "signal_names", "tree", "verdicts", "set_aside"}) {
    Listed[Key] = std::move(Unit[Key]);
    Unit.erase(Key);
  }
  std::string Details = embeddable(Unit);
  Unit = std::move(Listed);
  return fmt::format(
      "<script id=\"details-{}\" type=\"application/json\">{}</script>\n",
      Unit["rank"].get<unsigned>(), Details);
}

} // namespace

std::string htmlReport(Review &Work) {
  PageFrame Frame = frameOfPage("review");
  using enum Description::Detail;
  Description Described(Work);
  Json Head = Described.head();
  Head.update(Described.overview());
  std::vector<unsigned> Ranks = Described.ranks(MaxUnansweredUnits);
  std::string Page = Frame.Start + R"({"units":[)", Deferred;
  auto Size = [&] { return Page.size() + Deferred.size(); };
  // Growing would hold two copies at once.
  Page.reserve(std::min(PageLimit + MiB, Ranks.size() * 64 * KiB));
  for (unsigned Rank : Ranks) {
    Json Unit = Described.unit(Rank, Size() < TrajectoriesWithin ? Trajectories
                                     : Size() < SourceWithin     ? Source
                                                                 : Verdicts);
    if (Rank > UnitsReadFirst && Unit["verdicts"].empty())
      Deferred += deferDetails(Unit);
    Page += Rank == Ranks[0] ? "" : ",";
    Page += embeddable(Unit);
    if (Size() > PageLimit)
      throw InputError("the page would pass the limit of {} MiB; use --format "
                       "sarif, or `kreach status --json`",
                       PageLimit / MiB);
  }
  if (size_t Left = Work.session().unitCount() - Ranks.size())
    Head["caveats"].push_back(
        fmt::format("{} units past rank {} have no verdict and are left out",
                    Left, MaxUnansweredUnits));
  if (Size() >= TrajectoriesWithin)
    Head["caveats"].push_back("to keep the page small, later units have no "
                              "trajectories, and the last may have no source");
  Page += "]," + embeddable(Head).substr(1) + Frame.Script;
  (Page += Deferred) += Frame.End;
  return Page;
}

} // namespace kreach
