#include "Sites.h"
#include "kreach/History/History.h"
#include "kreach/Support/Console.h"
#include <algorithm>

namespace kreach {
namespace {

void addSiteExample(Examples &Into, TreeFunctions &Tree, const BugMemory &Past,
                    const Lifecycle &Life, const History &Source) {
  std::vector<std::string> Fixed = fixedKeys(Tree, *Life.Fix);
  if (Fixed.empty())
    return;
  std::ranges::sort(Fixed);
  Lifecycle Whole = Source.find(Life.Bug.key()).value();
  std::optional<CrashReport> Report = parseCrashReport(Whole.Report);
  if (!Report)
    return;
  std::vector<SiteCandidate> Sites =
      siteCandidates(Tree, Past, symbolised(Tree, std::move(*Report)),
                     Life.Reported, &Whole.Fix.value());
  auto IsFixed = [&](const SiteCandidate &Site) {
    return std::ranges::count(Fixed, Site.Place.key()) > 0;
  };
  if (std::ranges::none_of(Sites, IsFixed))
    return;
  Into.ask(Life.Fix->Date.empty() ? ""
                                  : std::max(Life.Fix->Date, Life.Reported),
           join(Fixed, " "));
  for (const SiteCandidate &Site : Sites)
    Into.offer(Site.Seen, IsFixed(Site));
}

} // namespace

std::vector<std::string> fixedKeys(TreeFunctions &Tree, const MergedFix &Fix) {
  std::vector<std::string> Keys;
  for (const Frame &Changed : Fix.Shape.Functions)
    if (CodePlace Place = Tree.find(Changed); Place.isInTree())
      Keys.push_back(Place.key());
  return Keys;
}

Examples siteExamples(TreeFunctions &Tree, const BugMemory &Past,
                      const History &Source) {
  std::vector<const Lifecycle *> Fixed;
  for (const Lifecycle &Life : Past.all())
    if (Life.Fix && !Life.Fix->Shape.Functions.empty() &&
        !Life.Reported.empty())
      Fixed.push_back(&Life);
  Examples Made;
  Progress Shown("learning from past fixes", Fixed.size());
  for (const Lifecycle *Life : Fixed) {
    addSiteExample(Made, Tree, Past, *Life, Source);
    Shown.advance();
  }
  return Made;
}

} // namespace kreach
