// Which of a review's tasks are due, and in what order.
#include "kreach/Review/State.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

Task sweepTask(const Manifest &Units, unsigned Number) {
  return {.Target = Units.Sweeps[Number - 1].Title,
          .Stage = ReviewStage::Sweep,
          .Number = Number};
}

} // namespace

StageSet defaultStages(const Manifest &Units) {
  using enum ReviewStage;
  return Units.Sweeps.empty() ? StageSet{Investigate}
                              : StageSet{Sweep, Investigate, Refute};
}

Task ReviewState::unitTask(const Manifest &Units, unsigned Rank) const {
  size_t Own = Units.Candidates.size();
  return {Rank, 0,
          (Rank <= Own ? Units.Candidates[Rank - 1] : Added[Rank - Own - 1])
              .target()};
}

Task ReviewState::refutationTask(const Ruling &Made) const {
  return {.Rank = Made.Asked.Rank,
          .Target = Made.Asked.Target,
          .Stage = ReviewStage::Refute,
          .Number = numberOf(Made)};
}

/// A finding does, and so does a model's last word on a unit if it is a
/// dismissal that rests on an assumption or on a false claim. Neither does
/// while a follow-up may still change it.
bool ReviewState::needsRefutation(const Ruling &Made) const {
  auto IsDoubtfulDismissal = [&] {
    return Made.Asked.isInvestigation() && Made.Source != "record" &&
           Made.Said.Judged != Verdict::NeedsMoreContext &&
           (!Made.Said.Assumption.empty() ||
            Made.Checked.count(Claim::Result::Contradicted)) &&
           std::ranges::none_of(
               rulingsOn(Made.Asked.Rank), [&](const Ruling *Later) {
                 return Later > &Made && Later->Asked.isInvestigation();
               });
  };
  return !Made.Outdated && (Made.isFinding() || IsDoubtfulDismissal()) &&
         !refutationOf(Made) && !isSuperseded(Made) &&
         !Marks.contains(numberOf(Made)) &&
         !std::ranges::count(FollowUps, Made.Asked.Rank, &Task::Rank);
}

std::vector<Task> ReviewState::dueTasks(const Manifest &Units,
                                        const StageSet &Stages, size_t Limit,
                                        std::span<const Task> Busy) const {
  std::vector<Task> Due;
  auto Wants = [&](ReviewStage Stage) {
    return Due.size() < Limit && Stages.contains(Stage);
  };
  auto Offer = [&](Task Next) {
    if (!isSetAside(Next) && std::ranges::none_of(Busy, [&](const Task &Other) {
          return Other.inSeriesWith(Next);
        }))
      Due.push_back(std::move(Next));
  };
  using enum ReviewStage;
  for (size_t At = 0; Wants(Refute) && At < History.size(); ++At)
    if (needsRefutation(History[At]))
      Offer(refutationTask(History[At]));
  for (size_t At = 0; Wants(Investigate) && At < FollowUps.size(); ++At)
    Offer(FollowUps[At]);
  for (unsigned Rank = std::max(CurrentRank, 1U);
       Wants(Investigate) && Rank <= Units.Candidates.size() + Added.size();
       ++Rank)
    if (!Completed.contains(Rank))
      Offer(unitTask(Units, Rank));
  std::set<unsigned> Swept;
  for (const SweepResult &Done : Sweeps)
    Swept.insert(Done.Asked.Number);
  for (unsigned Number = 1; Wants(Sweep) && Number <= Units.Sweeps.size();
       ++Number)
    if (!Swept.contains(Number))
      Offer(sweepTask(Units, Number));
  return Due;
}

Task ReviewState::taskNamed(const Manifest &Units, std::string_view Id) const {
  std::optional<Task> Named = parseTaskId(trim(Id));
  if (!Named)
    throw InputError("\"{}\" names no prompt; write it as sweep-2, unit-3, "
                     "unit-3.1 or refute-7",
                     oneLine(Id));
  auto Require = [&](unsigned Number, size_t Count, const char *What) {
    if (Number < 1 || Number > Count)
      throw InputError("there is no {}: this review has {}", Named->id(),
                       counted(Count, What));
  };
  if (Named->isSweep()) {
    Require(Named->Number, Units.Sweeps.size(), "sweep");
    return sweepTask(Units, Named->Number);
  }
  if (Named->isRefutation()) {
    Require(Named->Number, History.size(), "verdict");
    const Ruling &Made = History[Named->Number - 1];
    if (!Made.isFinding() && (Made.Asked.isRefutation() ||
                              Made.Said.Judged == Verdict::NeedsMoreContext))
      throw InputError("verdict {} is neither a finding nor a dismissal, so "
                       "there is nothing to refute",
                       Named->Number);
    return refutationTask(Made);
  }
  Require(Named->Rank, Units.Candidates.size() + Added.size(), "unit");
  if (!Named->Depth)
    return unitTask(Units, Named->Rank);
  for (const Task &Open : FollowUps)
    if (Open.sameAs(*Named))
      return Open;
  for (const Ruling *Made : rulingsOn(Named->Rank))
    if (Made->Asked.sameAs(*Named))
      return Made->Asked;
  throw InputError("there is no {}: no answer has asked for that follow-up",
                   Named->id());
}

} // namespace kreach
