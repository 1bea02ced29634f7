// What past lifecycles say of a new bug, in three layers: single bugs,
// strategies by bug type and fix pattern, and lessons from reviews. Each
// question takes a day, and sees nothing dated on or after it.
#pragma once

#include "kreach/History/Lifecycle.h"
#include <span>
#include <unordered_map>

namespace kreach {

struct Recalled {
  /// Whole: see Lifecycle::before and fixBefore.
  const Lifecycle *Life = nullptr;
  /// How much of the new bug's description it shares, from 0 to 1.
  double Similarity = 0;
};

/// How the bugs of one type were fixed.
struct Strategy {
  std::string Pattern;
  size_t Fixes = 0, OutOf = 0;
  /// The commonest of LocalityNames, and the title of the latest such fix.
  std::string Locality, Example;
};

/// Why first patches of one pattern, for one type of bug, were revised.
struct Lesson {
  std::string Pattern, Reason;
  size_t Revisions = 0;
  /// The latest reviewer's sentence; may be empty.
  std::string Sentence;
};

/// The past of a function or a file.
struct BlameRecord {
  /// Fixed bugs that had it on a stack, and those of them that were fixed in
  /// it.
  unsigned OnStack = 0, Guilty = 0;
  /// Fixes that changed it, wherever the crash was, and the day of the latest.
  unsigned Fixes = 0;
  std::string_view LastFixed;
};

/// Null unless both the report and the fix are dated before \p Day.
const MergedFix *fixBefore(const Lifecycle &Life, std::string_view Day);

class BugMemory {
public:
  /// \p All is sorted as History::lifecycles gives it.
  explicit BugMemory(std::vector<Lifecycle> All = {});

  const std::vector<Lifecycle> &all() const { return All; }

  /// The bugs that have a fix or a patch, the most similar first.
  std::vector<Recalled> recall(const SyzbotBug &Bug,
                               std::string_view Before) const;
  std::vector<Strategy> strategies(std::string_view Type,
                                   std::string_view Before) const;
  std::vector<Lesson> lessons(std::string_view Type,
                              std::string_view Before) const;

  BlameRecord recordOfFunction(const std::string &Function,
                               std::string_view Before) const;
  BlameRecord recordOfFile(const std::string &File,
                           std::string_view Before) const;
  /// How many folders were blamed by the reports that have the function on a
  /// stack, whether those bugs were fixed or not.
  size_t spreadOf(const std::string &Function, std::string_view Before) const;

private:
  struct Posting {
    uint32_t Bug;
    float Weight;
  };
  /// Those of bugs reported before the day.
  std::span<const Posting> postings(const std::string &Term,
                                    std::string_view Before) const;
  BlameRecord recordOfFixes(const std::string &Term,
                            std::string_view Before) const;

  std::vector<Lifecycle> All;
  std::unordered_map<std::string, std::vector<Posting>> ByTerm;
};

} // namespace kreach
