#include "kreach/Review/Task.h"
#include "Prose.h"
#include <fmt/core.h>

namespace kreach {

const std::vector<std::string> &stageNames() {
  static const std::vector<std::string> Names{"sweep", "investigate", "refute"};
  return Names;
}

std::string Task::id() const {
  if (!isInvestigation())
    return fmt::format("{}-{}", nameOf(Stage), Number);
  return Depth ? fmt::format("unit-{}.{}", Rank, Depth)
               : fmt::format("unit-{}", Rank);
}

std::string Task::label() const {
  if (isSweep())
    return fmt::format("sweep {}", Number);
  if (isRefutation())
    return fmt::format("rank {}, refuting {}", Rank, Number);
  return Depth ? fmt::format("rank {}, follow-up {}", Rank, Depth)
               : fmt::format("rank {}", Rank);
}

std::optional<Task> parseTaskId(std::string_view Id) {
  static const RE2 Sweep(R"((?i)sweep-(\d{1,9}))"),
      Refute(R"((?i)refute-(\d{1,9}))"), Unit(R"((?i)unit-(\d{1,9}))"),
      FollowUp(R"((?i)unit-(\d{1,9})\.([1-9]))");
  Task Named;
  if (RE2::FullMatch(pieceOf(Id), Sweep, &Named.Number))
    Named.Stage = ReviewStage::Sweep;
  else if (RE2::FullMatch(pieceOf(Id), Refute, &Named.Number))
    Named.Stage = ReviewStage::Refute;
  else if (!RE2::FullMatch(pieceOf(Id), Unit, &Named.Rank) &&
           !RE2::FullMatch(pieceOf(Id), FollowUp, &Named.Rank, &Named.Depth))
    return std::nullopt;
  return Named;
}

} // namespace kreach
