#include "kreach/Advise/Replay.h"
#include "Concerns.h"
#include "Recall.h"
#include "Sites.h"
#include "kreach/History/History.h"
#include "kreach/History/Tally.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

constexpr size_t CountedSites = 5;

std::vector<FixSite> stackOrder(TreeFunctions &Tree,
                                const CrashReport &Report) {
  return mapped(framesInOrder(Report, CountedSites),
                [&](const Frame &At) { return FixSite{Tree.find(At)}; });
}

} // namespace

void Agreement::add(const std::vector<std::string> &Said,
                    const std::vector<std::string> &Met) {
  Named += Said.size();
  Actual += Met.size();
  for (const std::string &Reason : Met)
    Both += std::ranges::count(Said, Reason);
}

SiteFigures replaySites(Advisor &Taught, const History &Past,
                        const AdviceWeights &Start, std::string_view Since) {
  TreeFunctions &Tree = Taught.code();
  std::vector<const Lifecycle *> Bugs;
  for (const Lifecycle &Life : Taught.memory().all())
    if (Life.Fix && !Life.Reported.empty() && Life.Reported >= Since &&
        std::ranges::any_of(Life.Fix->Shape.Functions, [&](const Frame &At) {
          return Tree.find(At).Id != None;
        }))
      Bugs.push_back(&Life);

  Advisor Untaught(Tree.index(), nullptr, Start);
  SiteFigures Figures;
  Progress Shown("bugs", Bugs.size());
  for (const Lifecycle *Life : Bugs) {
    Shown.advance();
    std::optional<CrashReport> Report =
        parseCrashReport(Past.find(Life->Bug.key()).value().Report);
    if (!Report)
      continue;
    std::vector<std::string> Fixed = fixedKeys(Tree, *Life->Fix);
    auto Hit = [&](const std::vector<FixSite> &Sites) {
      return std::ranges::any_of(Sites, [&](const FixSite &Site) {
        return std::ranges::count(Fixed, Site.Place.key()) > 0;
      });
    };
    AdviceOptions Recalling{Life->Reported, false, CountedSites},
        Training{Life->Reported, true, CountedSites};
    ++Figures.Bugs;
    Figures.StackOrder += Hit(stackOrder(Tree, *Report));
    Figures.NoHistory += Hit(Untaught.sites(*Report, Recalling));
    Figures.Retrieval += Hit(Taught.sites(*Report, Recalling));
    Figures.Everything += Hit(Taught.sites(*Report, Training));
  }
  return Figures;
}

ConcernFigures replayConcerns(Advisor &Taught, std::string_view Since) {
  ConcernFigures Figures;
  std::array<Agreement, ReasonNames.size() + 1> ByCount;
  for (auto [Life, First, Second] : revisedPatches(Taught.memory(), "")) {
    if (First->Day < Since)
      continue;
    ++Figures.Patches;
    std::vector<std::string> Named = mapped(
        Taught.concerns(Life->Bug, First, {First->Day}), &Concern::Reason);
    std::vector<std::string> Met = mapped(Second->Reasons, &Remark::Reason);
    Figures.Advised.add(Named, Met);

    Tally SoFar;
    for (const Revised &Earlier : revisedPatches(Taught.memory(), First->Day))
      for (const Remark &Said : Earlier.Second->Reasons)
        SoFar.add(Said.Reason);
    for (size_t Count = 1; Count < ByCount.size(); ++Count)
      ByCount[Count].add(mapped(SoFar.top(Count), &Tally::Row::first), Met);
  }
  auto *Best = std::ranges::max_element(ByCount, {}, &Agreement::f1);
  Figures.Commonest = *Best;
  Figures.CommonestCount = Best - ByCount.begin();
  return Figures;
}

} // namespace kreach
