#include "Concerns.h"
#include "kreach/Support/Lists.h"
#include <algorithm>

namespace kreach {
namespace {

double patchLikeness(const PatchShape &One, const PatchShape &Other) {
  double Likeness = 0;
  for (const std::string &Pattern : One.Patterns)
    if (Pattern != "other" && std::ranges::count(Other.Patterns, Pattern))
      Likeness += 0.4 / std::max(One.Patterns.size(), Other.Patterns.size());
  if (std::ranges::find_first_of(One.Files, Other.Files) != One.Files.end())
    Likeness += 0.3;
  if (Other.changesAny(One.Functions))
    Likeness += 0.3;
  return Likeness;
}

} // namespace

std::string_view Concern::question() const {
  // In the order of ReasonNames.
  constexpr std::array<std::string_view, ReasonNames.size()> Questions = {
      "Does it remove the cause, or only hide this crash?",
      "Are the other callers, siblings and paths with the same flaw fixed too?",
      "Which lock or reference keeps the state valid from the check to the "
      "use?",
      "Does each new exit undo what came before, and return the right error?",
      "Does scripts/checkpatch.pl pass, and does it read like the code nearby?",
      "Does the message explain the cause, with Fixes, Reported-by and Closes?",
      "Does it add work to a hot path that set-up could do once?",
      "Is there a helper for this, or a layer where the check belongs?",
      "Is it one minimal change, with clean-ups left to another patch?",
      "Can it leak, free twice, overflow, or leave a pointer dangling?",
      "Do the comments still hold, and is the subtle step explained?",
      "Does it build without warnings, with the related options off too?"};
  return Questions.at(std::ranges::find(ReasonNames, Reason) -
                      ReasonNames.begin());
}

std::vector<std::string> concernsMet(const Lifecycle &Life) {
  std::vector<std::string> Met;
  for (const PatchVersion &Version : Life.Versions) {
    for (const Remark &Said : Version.Objections)
      if (Said.Source == "review")
        Met.push_back(Said.Reason);
    for (const Remark &Said : Version.Reasons)
      Met.push_back(Said.Reason);
  }
  sortDistinct(Met);
  return Met;
}

std::vector<Revised> revisedPatches(const BugMemory &Past,
                                    std::string_view Before) {
  std::vector<Revised> Found;
  for (const Lifecycle &Life : Past.all())
    for (size_t At = 1; At < Life.Versions.size(); ++At)
      if (const PatchVersion &First = Life.Versions[At - 1],
          &Second = Life.Versions[At];
          First.Number == 1 && !First.IsRevision && Second.IsRevision &&
          !Second.Reasons.empty() && isBefore(Life.Reported, Before) &&
          isBefore(Second.Day, Before))
        Found.push_back({&Life, &First, &Second});
  return Found;
}

std::map<std::string, double> sharesOfReasons(const AdviceWeights &Start,
                                              const BugMemory &Past,
                                              std::string_view Before) {
  // What the starting shares are worth, in patches.
  constexpr double Prior = 20;
  std::vector<Revised> Known = revisedPatches(Past, Before);
  std::map<std::string, double> Shares = Start.Concerns;
  for (std::string_view Reason : ReasonNames) {
    double &Share = Shares[std::string(Reason)];
    size_t Met = std::ranges::count_if(Known, [&](const Revised &One) {
      return std::ranges::count(One.Second->Reasons, Reason, &Remark::Reason);
    });
    Share = (Prior * Share + Met) / (Prior + Known.size());
  }
  return Shares;
}

std::vector<PastObjection> objectionsToLike(const BugMemory &Past,
                                            const SyzbotBug &Bug,
                                            const PatchVersion *Patch,
                                            std::string_view Before) {
  constexpr double LeastLikeness = 0.1;
  std::map<const Lifecycle *, double> Similarities;
  for (auto [Life, Similarity] : Past.recall(Bug, Before))
    Similarities[Life] = Similarity;
  std::multimap<double, PastObjection, std::greater<>> ByLikeness;
  for (const Lifecycle &Life : Past.all())
    for (const PatchVersion &Version : Life.Versions) {
      double Likeness =
          Similarities[&Life] +
          (Patch ? patchLikeness(Patch->Shape, Version.Shape) : 0);
      for (const Remark &Said : Version.Objections)
        if (Likeness >= LeastLikeness && Said.Source == "review" &&
            isBefore(Life.Reported, Before) && isBefore(Said.Day, Before))
          ByLikeness.insert({Likeness, {Version.Title, Life.Bug.Url, Said}});
    }
  return mapped(ByLikeness, [](auto &Row) { return std::move(Row.second); });
}

std::vector<Concern> likelyConcerns(const AdviceWeights &Weights,
                                    const BugMemory &Past, const SyzbotBug &Bug,
                                    const PatchVersion *Patch,
                                    std::string_view Before) {
  std::vector<Concern> All;
  double Expected = 0;
  for (const auto &[Reason, Share] : sharesOfReasons(Weights, Past, Before)) {
    All.push_back({Reason, Share});
    Expected += Share;
  }
  std::ranges::stable_sort(All, std::greater(), &Concern::Probability);

  // The list ends where one more reason would lower its expected F1.
  size_t Count = 0;
  for (double Hits = 0; Count < All.size() &&
                        All[Count].Probability * (Count + Expected) > Hits;)
    Hits += All[Count++].Probability;
  All.resize(Count);

  for (const PastObjection &One : objectionsToLike(Past, Bug, Patch, Before))
    if (auto Own = std::ranges::find(All, One.Said.Reason, &Concern::Reason);
        Own != All.end() && Own->Sentence.empty()) {
      Own->Sentence = One.Said.Sentence;
      Own->SaidOf = One.Title;
    }
  return All;
}

} // namespace kreach
