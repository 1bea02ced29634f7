#include "kreach/Review/State.h"
#include "kreach/Support/Error.h"
#include <algorithm>

namespace kreach {

const std::vector<std::string> &challengeNames() {
  static const std::vector<std::string> Names{"upheld", "refuted", "undecided"};
  return Names;
}

const std::vector<std::string> &markNames() {
  static const std::vector<std::string> Names{"confirmed", "false", "reported"};
  return Names;
}

Challenge outcomeOf(const Ruling &Refutation, const Ruling &Challenged) {
  if (Refutation.Said.Judged == Verdict::NeedsMoreContext)
    return Challenge::Undecided;
  if (isStrong(Refutation.Said.Judged) == isStrong(Challenged.Said.Judged))
    return Challenge::Upheld;
  // A bug that is claimed becomes a finding, whose own check shows its faults.
  if (isStrong(Refutation.Said.Judged) || Refutation.Source == "record")
    return Challenge::Refuted;
  bool Quotes = false;
  for (const Claim &Each : Refutation.Checked.Claims) {
    Quotes |= Each.Kind == "quote" && Each.Found == Claim::Result::Confirmed;
    // The index may be wrong about paths and privileges; the source is not.
    if (Each.Found == Claim::Result::Contradicted &&
        (Each.Kind == "line" || Each.Kind == "quote" ||
         Each.Kind == "function"))
      return Challenge::Undecided;
  }
  return Quotes ? Challenge::Refuted : Challenge::Undecided;
}

std::vector<const Ruling *> ReviewState::rulingsOn(unsigned Rank) const {
  std::vector<const Ruling *> Rulings;
  for (auto [At, End] = PlacesByRank.equal_range(Rank); At != End; ++At)
    Rulings.push_back(&History[At->second]);
  return Rulings;
}

bool ReviewState::isSetAside(const Task &Asked) const {
  return std::ranges::any_of(SetAside, [&](const SetAsideTask &Each) {
    return Each.Asked.inSeriesWith(Asked);
  });
}

bool ReviewState::isClosed(unsigned Rank) const {
  return Completed.contains(Rank) || isSetAside({Rank});
}

const Ruling *ReviewState::refutationOf(const Ruling &Made) const {
  const Ruling *Latest = nullptr;
  for (const Ruling *Each : rulingsOn(Made.Asked.Rank))
    if (Each->Asked.isRefutation() && Each->Asked.Number == numberOf(Made) &&
        !Each->Outdated)
      Latest = Each;
  return Latest;
}

const Ruling *ReviewState::lastRulingOn(unsigned Rank) const {
  std::vector<const Ruling *> Rulings = rulingsOn(Rank);
  return Rulings.empty() ? nullptr : Rulings.back();
}

bool ReviewState::isAnswered(const Task &Asked) const {
  if (Asked.isSweep())
    return std::ranges::any_of(Sweeps, [&](const SweepResult &Done) {
      return Done.Asked.sameAs(Asked);
    });
  return std::ranges::any_of(rulingsOn(Asked.Rank), [&](const Ruling *Each) {
    return Each->Asked.sameAs(Asked) && !Each->Outdated;
  });
}

bool ReviewState::isSuperseded(const Ruling &Earlier) const {
  if (Earlier.Asked.isRefutation() &&
      isSuperseded(History[Earlier.Asked.Number - 1]))
    return true;
  return std::ranges::any_of(
      rulingsOn(Earlier.Asked.Rank), [&](const Ruling *Later) {
        return Later > &Earlier && Later->Asked.sameAs(Earlier.Asked) &&
               targetsAgree(Later->Asked.Target, Earlier.Asked.Target);
      });
}

void ReviewState::withdrawPrompts(const Task &Asked) {
  std::erase_if(Issued,
                [&](const Task &Open) { return Open.inSeriesWith(Asked); });
  if (Pending && Pending->inSeriesWith(Asked)) {
    Pending.reset();
    PendingSource.clear();
    RepairRequested = false;
  }
}

void ReviewState::close(const Task &Asked) {
  std::erase_if(FollowUps,
                [&](const Task &Open) { return Open.inSeriesWith(Asked); });
  std::erase_if(SetAside, [&](const SetAsideTask &Each) {
    return Each.Asked.inSeriesWith(Asked);
  });
  withdrawPrompts(Asked);
}

void ReviewState::advance() {
  while (isClosed(FirstOpen))
    ++FirstOpen;
  CurrentRank = FirstOpen;
}

void ReviewState::remember(Ruling Made) {
  if (Made.Asked.isRefutation() &&
      (Made.Asked.Number - 1 >= History.size() ||
       History[Made.Asked.Number - 1].Asked.Rank != Made.Asked.Rank))
    throw InputError("a refutation names no earlier verdict of its unit");
  PlacesByRank.emplace(Made.Asked.Rank, History.size());
  if (!Made.Outdated && Made.Asked.isInvestigation())
    Completed.insert(Made.Asked.Rank);
  History.push_back(std::move(Made));
}

void ReviewState::record(Ruling Made, bool Advance) {
  remember(std::move(Made));
  Ruling &Latest = History.back();
  std::string &Next = Latest.Said.NextTarget;
  if (Latest.Outdated) {
    Next.clear();
    return withdrawPrompts(Latest.Asked);
  }
  close(Latest.Asked);
  unsigned Used = 0;
  for (const Ruling *Each : rulingsOn(Latest.Asked.Rank)) {
    Used = std::max(Used, Each->Asked.Depth);
    if (Each->Asked.Target == Next)
      Next.clear();
  }
  if (Used >= MaxFollowUps || Latest.Asked.isRefutation())
    Next.clear();
  if (!Next.empty())
    FollowUps.push_back(
        {Latest.Asked.Rank, Used + 1, Next, Latest.Said.NextQuestion});
  if (Advance)
    advance();
}

void ReviewState::record(SweepResult Done) {
  close(Done.Asked);
  Sweeps.push_back(std::move(Done));
}

void ReviewState::setAside(const Task &Asked, std::string Reason) {
  SetAsideTask Entry{Asked, std::move(Reason)};
  close(Entry.Asked);
  SetAside.push_back(std::move(Entry));
  advance();
}

void ReviewState::restore(const Task &Asked) {
  if (!std::erase_if(SetAside, [&](const SetAsideTask &Each) {
        return Each.Asked.sameAs(Asked);
      }))
    return;
  if (Asked.Depth)
    FollowUps.push_back(Asked);
  FirstOpen = 1;
  advance();
}

} // namespace kreach
