#include "Concerns.h"
#include "DraftChecks.h"
#include "Recall.h"
#include "Sites.h"
#include "kreach/Advise/Variants.h"
#include "kreach/History/History.h"
#include "kreach/Patch/Apply.h"
#include <algorithm>

namespace kreach {
namespace {

template <typename T> std::vector<T> firstOf(std::vector<T> All, size_t Most) {
  All.resize(std::min(All.size(), Most));
  return All;
}

/// A bug whose review is known teaches more than one with a fix alone, so the
/// last places are kept for such bugs.
std::vector<SimilarBug> similarBugs(const BugMemory &Past, const SyzbotBug &Bug,
                                    std::string_view Before) {
  constexpr size_t Shown = 5, KeptForReviewed = 2;
  std::vector<SimilarBug> Chosen, Spare;
  size_t Unreviewed = 0;
  for (auto [Life, Similarity] : firstOf(Past.recall(Bug, Before), 60)) {
    Lifecycle Then = *Life->before(Before);
    bool IsReviewed =
        std::ranges::any_of(Then.Versions, [](const PatchVersion &Version) {
          return std::ranges::count(Version.Objections, "review",
                                    &Remark::Source) ||
                 !Version.Reasons.empty();
        });
    (IsReviewed || ++Unreviewed <= Shown - KeptForReviewed ? Chosen : Spare)
        .push_back({std::move(Then), Similarity});
  }
  std::ranges::move(Spare, std::back_inserter(Chosen));
  Chosen = firstOf(std::move(Chosen), Shown);
  std::ranges::stable_sort(Chosen, std::greater(), &SimilarBug::Similarity);
  return Chosen;
}

} // namespace

std::vector<Frame> framesInOrder(const CrashReport &Report, size_t Most) {
  std::vector<Frame> Frames;
  for (const Stack &Each : Report.Stacks)
    for (const Frame &At : Each.Frames)
      if (Frames.size() < Most && !isMachinery(At) &&
          !At.File.ends_with(".h") &&
          !std::ranges::count(Frames, At.Function, &Frame::Function))
        Frames.push_back(At);
  return Frames;
}

void recallInto(Advice &Given, const BugMemory &Past, std::string_view Before) {
  constexpr size_t Shown = 4;
  SyzbotBug Bug = bugOfReport(Given.Report);
  Given.Similar = similarBugs(Past, Bug, Before);
  Given.Strategies = firstOf(Past.strategies(Bug.Type, Before), Shown);
  Given.Lessons = firstOf(Past.lessons(Bug.Type, Before), Shown);
  Given.PastBugs =
      std::ranges::count_if(Past.all(), [&](const Lifecycle &Life) {
        return isBefore(Life.Reported, Before);
      });
}

Advice adviceWithoutIndex(const BugMemory &Past, const AdviceWeights &Weights,
                          const CrashReport &Report, std::string_view Before) {
  Advice Given{Report};
  for (const Frame &At : framesInOrder(Report, AdviceOptions().MaxSites))
    Given.Sites.push_back({.Place = {At.Function, At.File}, .OnStack = true});
  recallInto(Given, Past, Before);
  Given.Concerns =
      likelyConcerns(Weights, Past, bugOfReport(Report), nullptr, Before);
  return Given;
}

struct Advisor::State {
  TreeFunctions Tree;
  const History *Source;
  BugMemory Past;
  AdviceWeights Start;
  std::optional<Examples> Fixes;

  const Examples &fixes() {
    if (!Fixes)
      Fixes = Source ? siteExamples(Tree, Past, *Source) : Examples();
    return *Fixes;
  }
  ClueWeights trainSites(std::string_view Before) {
    constexpr double PriorStrength = 4;
    return fixes().train(Start.Sites, PriorStrength, Before);
  }
};

Advisor::Advisor(const Index &Kernel, const History *Past, AdviceWeights Start)
    : Self(new State{TreeFunctions(Kernel), Past,
                     Past ? BugMemory(Past->lifecycles(HistoryDetail::Outline))
                          : BugMemory(),
                     std::move(Start)}) {}

Advisor::~Advisor() = default;

TreeFunctions &Advisor::code() { return Self->Tree; }
const BugMemory &Advisor::memory() const { return Self->Past; }

AdviceWeights Advisor::trained(std::string_view Before) {
  return {Self->trainSites(Before),
          sharesOfReasons(Self->Start, memory(), Before), std::string(Before),
          Self->fixes().countBefore(Before)};
}

std::vector<FixSite> Advisor::sites(const CrashReport &Report,
                                    const AdviceOptions &Options) {
  constexpr size_t MostReasons = 3;
  ClueWeights Weights =
      Options.Train ? Self->trainSites(Options.Before) : Self->Start.Sites;
  std::vector<FixSite> Sites;
  std::vector<double> Belief;
  for (SiteCandidate &Site : siteCandidates(
           code(), memory(), symbolised(code(), Report), Options.Before)) {
    Belief.push_back(weigh(Site.Seen, Weights));
    Site.Reasons = firstOf(std::move(Site.Reasons), MostReasons);
    Sites.push_back(std::move(static_cast<FixSite &>(Site)));
  }
  softmax(Belief);
  for (size_t At = 0; At < Sites.size(); ++At)
    Sites[At].Probability = Belief[At];
  std::ranges::stable_sort(Sites, std::greater(), &FixSite::Probability);
  return firstOf(std::move(Sites), Options.MaxSites);
}

std::vector<Concern> Advisor::concerns(const SyzbotBug &Bug,
                                       const PatchVersion *Patch,
                                       const AdviceOptions &Options) {
  return likelyConcerns(Self->Start, memory(), Bug, Patch, Options.Before);
}

Advice Advisor::advise(const CrashReport &Report, const Draft *Patch,
                       const AdviceOptions &Options) {
  constexpr size_t Shown = 4;
  const std::string &Before = Options.Before;
  Advice Given{symbolised(code(), Report)};
  SyzbotBug Bug = bugOfReport(Given.Report);
  Given.Found = diagnose(code(), Given.Report, Options.WithPath);
  Given.Sites = sites(Given.Report, Options);
  recallInto(Given, memory(), Before);
  Given.TrainedOn = Self->Start.TrainedOn;
  if (!Patch) {
    Given.Concerns = concerns(Bug, nullptr, Options);
    return Given;
  }
  std::vector<FileDiff> Diffs =
      visibleDiffs(Patch->Series.Patches, code().index().tree());
  PatchVersion First{.Shape = shapeOf(Diffs)};
  Given.Concerns = concerns(Bug, &First, Options);
  Given.Review = {
      diffText(Diffs), First.Shape,
      checkDraft(code(), *Patch, Diffs, Given.Sites),
      firstOf(objectionsToLike(memory(), Bug, &First, Before), Shown),
      Patch->Series.Report};
  return Given;
}

} // namespace kreach
