// The user's history of bugs and their repairs, in SQLite. What was imported is
// kept as it came; lifecycles are worked out from all of it, so the order of
// imports does not matter.
#pragma once

#include "kreach/History/Lifecycle.h"
#include <memory>

namespace kreach {

class Database;

/// $KREACH_HISTORY, or else $XDG_DATA_HOME/kreach/history.db.
fs::path defaultHistoryFile();

enum class HistoryDetail : uint8_t {
  Outline,
  /// With reports, commit messages and diffs.
  Texts,
};

class History {
public:
  /// Throws InputError if the file is missing, foreign or from a later kreach.
  explicit History(const fs::path &File);
  ~History();

  /// Sorted by the day of the report, those without one last.
  std::vector<Lifecycle> lifecycles(HistoryDetail Detail) const;
  /// With its texts. \p Bug is an extid, an id or a dashboard URL.
  std::optional<Lifecycle> find(std::string_view Bug) const;

private:
  std::unique_ptr<Database> Data;
};

struct ImportResult {
  /// What was new or changed.
  size_t Bugs = 0, Mails = 0, Commits = 0;
  /// Files, records and mails that could not be read; each gave a warning.
  size_t Skipped = 0;
  size_t Lifecycles = 0;
};

/// Reads bug folders, mboxes, SyzFix records, git logs and git trees, in one
/// transaction. Throws InputError if a path holds none of these.
ImportResult importHistory(const fs::path &File,
                           const std::vector<std::string> &Paths);

struct HistoryFetchRequest {
  /// The URL of a list or a bug on syzbot's dashboard.
  std::string Source;
  /// A public-inbox to search for each bug's threads; empty for none.
  std::string Lore;
  /// How many bugs that the history lacks to fetch; 0 for all.
  unsigned Limit = 50;
  double PauseSeconds = 1;
  bool Refresh = false;
};

/// Saves bug by bug, so the same request goes on where this one ended.
ImportResult fetchHistory(const fs::path &File,
                          const HistoryFetchRequest &Request);

} // namespace kreach
