// Orders functions by what reading them is likely to repay, and groups the best
// into units. A score is the sum of its parts and proves nothing.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Rank/PastCves.h"
#include "kreach/Rank/Profile.h"
#include "kreach/Rank/ReviewUnit.h"

namespace kreach {

/// A past crash or fix, from syzbot or from a history database.
struct PastBug {
  struct Place {
    /// Either may be empty.
    std::string Function, File;
    unsigned Line = 0;
  };
  /// "syzbot" or "history".
  std::string Source;
  std::string Id, Title, Url, Status;
  /// The most telling first.
  std::vector<Place> Places;
  std::vector<std::string> Subsystems;
};

/// The bugs in a cache of `syzbot-fetch` or kernel-harness, and in a history
/// database. Either path may be empty. Throws InputError.
std::vector<PastBug> loadPastBugs(const fs::path &Cache,
                                  const fs::path &HistoryFile);

struct RankedFunction {
  FunctionId Id = None;
  double Score = 0;
};

/// A fact about a function, before the profile weighs it.
struct Feature {
  std::string Group, Name;
  double Value = 0;
};

class Ranking {
public:
  /// Quick: functions are scored when they are asked for. \p NeverFuzzed is
  /// empty, or by FunctionId.
  Ranking(const Index &Kernel, Profile Weights, std::vector<PastBug> Bugs = {},
          std::span<const PastCve> Cves = {},
          std::vector<bool> NeverFuzzed = {});
  ~Ranking();

  const Profile &profile() const;

  /// The functions that the profile includes, best first. Warns of the user's
  /// weights that none of them has.
  std::vector<RankedFunction> order() const;
  /// The best \p Limit units, in that order. A function that an earlier unit
  /// holds anchors none, and no file fills the list. Far down the list, a
  /// unit's score has one part for each group of many small ones.
  std::vector<ReviewUnit> units(size_t Limit) const;

  /// Any function's unit, whether or not the profile includes it.
  ReviewUnit unitOf(FunctionId Anchor) const;
  /// \p Target is NAME, FILE:NAME, FILE::NAME, FILE:LINE, or a FILE, which
  /// stands for its best function. One that this config leaves out gets a unit
  /// with no score. Throws InputError.
  ReviewUnit unitFor(std::string_view Target) const;

  std::vector<ScorePart> partsOf(FunctionId Id) const;
  std::vector<Feature> featuresOf(FunctionId Id) const;

private:
  struct State;
  std::unique_ptr<State> Self;
};

/// A unit's function. Its file's name is taken as it is, whatever characters it
/// has. Throws InputError.
FunctionRef functionOf(const Index &Kernel, const std::string &File,
                       const std::string &Name);

/// How much of a profile's source the index holds.
struct Coverage {
  /// C files in the tree, other architectures aside, and those indexed.
  size_t Files = 0, Indexed = 0;
};

Coverage coverageOf(const Index &Kernel, const Profile &Chosen);

} // namespace kreach
