// Reading what syzbot, SyzFix and other tools wrote: large files a record at a
// time, and short texts as one line.
#pragma once

#include "kreach/History/SyzbotCache.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {

/// Takes from \p From each of the given members that is empty in \p Into.
template <typename Bug, typename... Members>
void fillGaps(Bug &Into, const Bug &From, Members... Each) {
  ((Into.*Each = (Into.*Each).empty() ? From.*Each : Into.*Each), ...);
}

/// The bugs, mails or commits in one file.
constexpr size_t MaxRecords = 400'000;

/// Throws InputError if \p Count is past MaxRecords.
void checkRecordCount(size_t Count, std::string_view Origin);

/// Keeps the bugs that are held at once within what fits in memory.
struct BugCounter {
  std::string Origin;
  size_t Bugs = 0, Places = 0;

  /// Throws InputError past a limit.
  void add(const SyzbotBug &Bug);
};

/// As parseJson, for a list or the member "bugs", with at most MaxRecords
/// items.
Json parseRecords(std::string_view Text, std::string_view Origin,
                  const std::function<void(const Json &)> &Visit);

/// Throws InputError if \p Root is of another format or version than a cache.
void checkCacheSchema(const Json &Root, std::string_view Origin);

/// Line breaks and tabs become spaces, so that a title cannot pass for a line
/// of kreach's own, or for another row or column of a stored list.
std::string singleLine(std::string Text);

/// As loose::text and loose::texts, with singleLine.
std::string lineIn(const Json &Object, std::string_view Key);
std::vector<std::string> linesIn(const Json &Object, std::string_view Key);

/// ".json" for "a.json" and for "a.json.gz".
std::string plainExtension(const fs::path &File);

} // namespace kreach
