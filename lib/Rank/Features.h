// The facts about a function that a profile can weigh, as numbers.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Index/Index.h"
#include "kreach/Rank/Profile.h"
#include <unordered_map>

namespace kreach {

/// Opening a function and finding one's bearings costs about this many lines.
inline constexpr double ReadingOverhead = 20;

inline double linesOf(const Function &Own) {
  return Own.EndLine - std::min(Own.Line, Own.EndLine) + 1;
}

/// 1 for one hit, and less for each further one, towards 2.
inline double saturated(double Hits) { return 2 * Hits / (Hits + 1); }

/// Throws InputError if no function can have this feature. False if only a
/// kernel can tell, as for a directory or a word.
bool checkFeatureName(const std::string &Group, const std::string &Name);

class FeatureTable {
public:
  struct Column {
    std::string Group, Name;
    double Weight = 0;
  };
  struct Cell {
    uint32_t Column = 0;
    double Value = 0;
  };

  FeatureTable(const Index &Kernel, const Signals &Found,
               const Profile &Weights);

  /// Lasts until the next call.
  std::span<const Cell> rowOf(FunctionId Id);
  const Column &operator[](const Cell &One) const {
    return Columns[One.Column];
  }
  /// True if a row so far had the feature.
  bool hasSeen(std::string_view Group, std::string_view Name) const;

private:
  /// \p Group is a literal, and \p Name lasts as long as the index.
  void add(std::string_view Group, std::string_view Name, double Value = 1);
  void addReach(FunctionId Id);
  void addSignals(FunctionId Id);
  void addShape(FunctionId Id);
  void addWords(std::string_view Group, std::string_view Name, size_t First);
  void addNeighbours(FunctionId Id);
  void addFile(Symbol File);

  const Index &Kernel;
  const Graph &Calls;
  const Signals &Found;
  const Profile &Weights;
  std::vector<Column> Columns;
  std::unordered_map<uint64_t, uint32_t> ColumnOf;
  std::vector<Cell> Row;
  /// The cells that the functions of the latest file share.
  Symbol LastFile = 0;
  std::vector<Cell> FileCells;
};

} // namespace kreach
