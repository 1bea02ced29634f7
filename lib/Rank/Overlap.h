// Where past bugs touch the functions of this build.
#pragma once

#include "kreach/Rank/Ranking.h"
#include <unordered_map>

namespace kreach {

class Overlap {
public:
  /// From the closest to the loosest.
  static constexpr std::array<std::string_view, 4> Levels = {
      "function", "neighbour", "file", "subsystem"};

  Overlap(const Graph &Calls, std::vector<PastBug> Bugs);

  /// For each level, from 0 towards 1 as more bugs overlap.
  std::array<double, Levels.size()> strengths(FunctionId Id);
  /// The closest bugs, each once. Their Weight is a share of their level's
  /// points.
  std::vector<ReviewLead> leadsFor(FunctionId Id, const Profile &Weights);

private:
  struct Touch {
    uint32_t Bug = 0;
    double Strength = 0;
  };
  struct Touches {
    std::vector<Touch> List;
    double Sum = 0;

    void add(uint32_t Bug, double Strength);
  };

  FunctionId functionAt(const PastBug::Place &Where) const;
  void addBug(uint32_t Number);
  std::array<const Touches *, Levels.size()> touchesOf(FunctionId Id);

  const Graph &Calls;
  std::vector<PastBug> Bugs;
  std::unordered_map<FunctionId, Touches> ByFunction, ByNeighbour;
  std::map<std::string, Touches, std::less<>> ByFile, ByDirectory,
      BySubsystemName;
  /// What the last two add up to, by directory.
  std::map<std::string, Touches, std::less<>> Subsystems;
};

} // namespace kreach
