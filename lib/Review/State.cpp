#include "kreach/Review/State.h"
#include <algorithm>
#include <fmt/core.h>

namespace kreach {

std::string Task::label() const {
  return Depth ? fmt::format("rank {}, follow-up {}", Rank, Depth)
               : fmt::format("rank {}", Rank);
}

std::set<unsigned> ReviewState::completedRanks() const {
  std::set<unsigned> Ranks;
  for (const Ruling &Each : History)
    Ranks.insert(Each.Asked.Rank);
  return Ranks;
}

std::set<unsigned> ReviewState::closedRanks() const {
  std::set<unsigned> Ranks = completedRanks();
  for (const SetAsideTask &Each : SetAside)
    Ranks.insert(Each.Asked.Rank);
  return Ranks;
}

std::optional<Task>
ReviewState::nextTask(const Manifest &Units,
                      const std::set<unsigned> &Busy) const {
  for (const Task &Open : FollowUps)
    if (!Busy.contains(Open.Rank))
      return Open;
  std::set<unsigned> Closed = closedRanks();
  for (unsigned Rank = std::max(CurrentRank, 1U);
       Rank <= Units.Candidates.size(); ++Rank)
    if (!Closed.contains(Rank) && !Busy.contains(Rank))
      return Task{Rank, 0, Units.Candidates[Rank - 1].target()};
  return std::nullopt;
}

const Ruling *ReviewState::lastRulingOn(unsigned Rank) const {
  const Ruling *Last = nullptr;
  for (const Ruling &Each : History)
    if (Each.Asked.Rank == Rank)
      Last = &Each;
  return Last;
}

bool ReviewState::isAnswered(const Task &Asked) const {
  return std::ranges::any_of(
      History, [&](const Ruling &Each) { return Each.Asked.sameAs(Asked); });
}

bool ReviewState::isSuperseded(const Ruling &Earlier) const {
  return std::any_of(
      &Earlier + 1, History.data() + History.size(), [&](const Ruling &Later) {
        return Later.Asked.sameAs(Earlier.Asked) &&
               targetsAgree(Later.Asked.Target, Earlier.Asked.Target);
      });
}

void ReviewState::close(const Task &Asked) {
  std::erase_if(FollowUps,
                [&](const Task &Open) { return Open.Rank == Asked.Rank; });
  std::erase_if(SetAside, [&](const SetAsideTask &Each) {
    return Each.Asked.Rank == Asked.Rank;
  });
  if (Pending && Pending->Rank == Asked.Rank) {
    Pending.reset();
    PendingSource.clear();
    RepairRequested = false;
  }
}

void ReviewState::advance() {
  std::set<unsigned> Closed = closedRanks();
  for (CurrentRank = 1; Closed.contains(CurrentRank);)
    ++CurrentRank;
}

void ReviewState::record(Ruling Made, bool Advance) {
  close(Made.Asked);
  Ruling &Added = History.emplace_back(std::move(Made));
  std::string &Next = Added.Said.NextTarget;
  unsigned Used = 0;
  for (const Ruling &Each : History)
    if (Each.Asked.Rank == Added.Asked.Rank) {
      Used = std::max(Used, Each.Asked.Depth);
      if (Each.Asked.Target == Next)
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
  advance();
}

} // namespace kreach
