#include "kreach/Review/State.h"
#include <algorithm>
#include <fmt/core.h>

namespace kreach {

std::string Task::label() const {
  return Depth ? fmt::format("rank {}, follow-up {}", Rank, Depth)
               : fmt::format("rank {}", Rank);
}

std::vector<const Ruling *> ReviewState::rulingsOn(unsigned Rank) const {
  std::vector<const Ruling *> Rulings;
  for (auto [At, End] = PlacesByRank.equal_range(Rank); At != End; ++At)
    Rulings.push_back(&History[At->second]);
  return Rulings;
}

bool ReviewState::isClosed(unsigned Rank) const {
  return Completed.contains(Rank) ||
         std::ranges::any_of(SetAside, [&](const SetAsideTask &Each) {
           return Each.Asked.Rank == Rank;
         });
}

std::optional<Task>
ReviewState::nextTask(const Manifest &Units,
                      const std::set<unsigned> &Busy) const {
  for (const Task &Open : FollowUps)
    if (!Busy.contains(Open.Rank))
      return Open;
  for (unsigned Rank = std::max(CurrentRank, 1U);
       Rank <= Units.Candidates.size(); ++Rank)
    if (!isClosed(Rank) && !Busy.contains(Rank))
      return Task{Rank, 0, Units.Candidates[Rank - 1].target()};
  return std::nullopt;
}

const Ruling *ReviewState::lastRulingOn(unsigned Rank) const {
  std::vector<const Ruling *> Rulings = rulingsOn(Rank);
  return Rulings.empty() ? nullptr : Rulings.back();
}

bool ReviewState::isAnswered(const Task &Asked) const {
  return std::ranges::any_of(rulingsOn(Asked.Rank), [&](const Ruling *Each) {
    return Each->Asked.sameAs(Asked) && !Each->Outdated;
  });
}

bool ReviewState::isSuperseded(const Ruling &Earlier) const {
  return std::ranges::any_of(
      rulingsOn(Earlier.Asked.Rank), [&](const Ruling *Later) {
        return Later > &Earlier && Later->Asked.sameAs(Earlier.Asked) &&
               targetsAgree(Later->Asked.Target, Earlier.Asked.Target);
      });
}

void ReviewState::withdrawPrompts(unsigned Rank) {
  std::erase_if(Issued, [&](const Task &Open) { return Open.Rank == Rank; });
  if (Pending && Pending->Rank == Rank) {
    Pending.reset();
    PendingSource.clear();
    RepairRequested = false;
  }
}

void ReviewState::close(const Task &Asked) {
  std::erase_if(FollowUps,
                [&](const Task &Open) { return Open.Rank == Asked.Rank; });
  std::erase_if(SetAside, [&](const SetAsideTask &Each) {
    return Each.Asked.Rank == Asked.Rank;
  });
  withdrawPrompts(Asked.Rank);
}

void ReviewState::advance() {
  while (isClosed(FirstOpen))
    ++FirstOpen;
  CurrentRank = FirstOpen;
}

void ReviewState::remember(Ruling Made) {
  PlacesByRank.emplace(Made.Asked.Rank, History.size());
  if (!Made.Outdated)
    Completed.insert(Made.Asked.Rank);
  History.push_back(std::move(Made));
}

void ReviewState::record(Ruling Made, bool Advance) {
  remember(std::move(Made));
  Ruling &Added = History.back();
  std::string &Next = Added.Said.NextTarget;
  if (Added.Outdated) {
    Next.clear();
    return withdrawPrompts(Added.Asked.Rank);
  }
  close(Added.Asked);
  unsigned Used = 0;
  for (const Ruling *Each : rulingsOn(Added.Asked.Rank)) {
    Used = std::max(Used, Each->Asked.Depth);
    if (Each->Asked.Target == Next)
      Next.clear();
  }
  if (Used >= MaxFollowUps)
    Next.clear();
  if (!Next.empty())
    FollowUps.push_back(
        {Added.Asked.Rank, Used + 1, Next, Added.Said.NextQuestion});
  if (Advance)
    advance();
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
