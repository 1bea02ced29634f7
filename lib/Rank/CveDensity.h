// How many past CVEs lie in and around each function, for the amount of code
// there.
#pragma once

#include "kreach/Graph/Graph.h"
#include "kreach/Rank/PastCves.h"
#include <array>
#include <map>
#include <unordered_map>

namespace kreach {

class CveDensity {
public:
  /// The last four count only the newest records, which show where people and
  /// tools are looking now.
  static constexpr std::array<std::string_view, 9> Names = {
      "function",    "neighbour",        "file",
      "directory",   "subsystem",        "recent-function",
      "recent-file", "recent-directory", "recent-subsystem"};

  /// \p Records are oldest first.
  CveDensity(const Graph &Calls, std::span<const PastCve> Records);

  /// All 0 without records. For a place, it is the logarithm of its CVEs over
  /// those of average code of its size.
  std::array<double, Names.size()> valuesOf(FunctionId Id) const;

private:
  struct Counts {
    double All = 0, Recent = 0, Lines = 0;
  };

  void add(const PastCve &Record, bool IsRecent);
  std::vector<FunctionId> functionsNamedIn(const PastCve &Record,
                                           std::string_view Text) const;

  const Graph &Calls;
  std::unordered_map<FunctionId, Counts> ByFunction;
  std::unordered_map<FunctionId, double> ByNeighbour;
  /// By file, directory and subsystem.
  std::array<std::map<std::string_view, Counts>, 3> ByPlace;
  Counts Whole;
};

} // namespace kreach
