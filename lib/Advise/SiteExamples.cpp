#include "Sites.h"
#include "kreach/History/History.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Installation.h"
#include <algorithm>

namespace kreach {
namespace {

void addSiteExample(Examples &Into, Code &Tree, const Memory &Past,
                    const Lifecycle &Life, const History &Source) {
  std::vector<std::string> Fixed = fixedKeys(Tree, *Life.Fix);
  if (Fixed.empty())
    return;
  std::optional<CrashReport> Report =
      parseCrashReport(Source.find(Life.Bug.key()).value().Report);
  if (!Report)
    return;
  std::vector<SiteCandidate> Sites = siteCandidates(
      Tree, Past, symbolised(Tree, std::move(*Report)), Life.Reported);
  auto IsFixed = [&](const SiteCandidate &Site) {
    return std::ranges::count(Fixed, Site.Place.key()) > 0;
  };
  if (std::ranges::none_of(Sites, IsFixed))
    return;
  Into.ask(Life.Fix->Date.empty() ? ""
                                  : std::max(Life.Fix->Date, Life.Reported));
  for (const SiteCandidate &Site : Sites)
    Into.offer(Site.Seen, IsFixed(Site));
}

} // namespace

std::vector<std::string> fixedKeys(Code &Tree, const MergedFix &Fix) {
  std::vector<std::string> Keys;
  for (const Frame &Changed : Fix.Shape.Functions)
    if (CodePlace Place = Tree.find(Changed); Place.isInTree())
      Keys.push_back(Place.key());
  return Keys;
}

Examples siteExamples(Code &Tree, const Memory &Past, const History &Source) {
  fs::path Cache = Tree.index().layout().Directory / "advice-examples";
  std::string Key = fmt::format("{} {} {}", version(), Source.revision(),
                                Tree.index().origin().Fingerprint);
  try {
    return Examples::load(Cache, Key);
  } catch (const Failure &) { // NOLINT(bugprone-empty-catch): made again below
  }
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
  try {
    Made.save(Cache, Key);
  } catch (const Failure &Error) {
    warn("{}; the next run will have to learn again", Error.what());
  }
  return Made;
}

} // namespace kreach
