#include "kreach/Advise/Replay.h"
#include "Concerns.h"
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
  std::vector<FixSite> Sites;
  for (const Stack &Each : Report.Stacks)
    for (const Frame &At : Each.Frames)
      if (Sites.size() < CountedSites && !isMachinery(At) &&
          !At.File.ends_with(".h") &&
          std::ranges::none_of(Sites, [&](const FixSite &Site) {
            return Site.Place.Function == At.Function;
          }))
        Sites.push_back({Tree.find(At)});
  return Sites;
}

void tallyAgreement(Agreement &Sum, const std::vector<std::string> &Named,
                    const std::vector<Remark> &Actual) {
  Sum.Named += Named.size();
  Sum.Actual += Actual.size();
  for (const Remark &Said : Actual)
    Sum.Both += std::ranges::count(Named, Said.Reason);
}

} // namespace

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
    tallyAgreement(Figures.Advised, Named, Second->Reasons);

    Tally SoFar;
    for (const Revised &Earlier : revisedPatches(Taught.memory(), First->Day))
      for (const Remark &Said : Earlier.Second->Reasons)
        SoFar.add(Said.Reason);
    for (size_t Count = 1; Count < ByCount.size(); ++Count)
      tallyAgreement(ByCount[Count],
                     mapped(SoFar.top(Count), &Tally::Row::first),
                     Second->Reasons);
  }
  auto *Best = std::ranges::max_element(ByCount, {}, &Agreement::f1);
  Figures.Commonest = *Best;
  Figures.CommonestCount = Best - ByCount.begin();
  return Figures;
}

} // namespace kreach
