// The history's tables: opening them, and adding what was imported.
#pragma once

#include "Sqlite.h"
#include "kreach/History/BugRecord.h"
#include "kreach/History/History.h"
#include "kreach/Support/Mail.h"

namespace kreach {

struct Commit : FixCommit {
  std::string Message, Diff;
};

/// Checks the schema's version, and makes the tables if \p MayCreate.
std::unique_ptr<Database> openHistoryDatabase(const fs::path &File,
                                              bool MayCreate);

/// What is added between begin and commit lands as a whole or not at all.
class HistoryWriter {
public:
  explicit HistoryWriter(const fs::path &File)
      : Data(openHistoryDatabase(File, true)) {}

  void begin() { Data->script("BEGIN IMMEDIATE"); }
  void commit() { Data->script("COMMIT"); }

  /// A bug is kept once for each \p Source: "syzbot" or "syzfix".
  /// Returns whether that changed anything.
  bool add(const BugRecord &Bug, std::string_view Source);
  /// \p Bug, if given, is one that the mail is known to be about.
  void add(const Mail &Message, std::string_view Bug = "");
  void add(const Commit &Merged);
  /// Adds each mail that can be read. Returns how many could.
  size_t addMailbox(std::string_view Bytes, const std::string &Origin);
  void skip(std::string_view Why);

  bool wasFetched(const std::string &Bug, std::string_view What);
  void markFetched(const std::string &Bug, std::string_view What);
  void unmarkFetched(const std::string &Bug, std::string_view What);
  /// The record from syzbot under that key, without its texts.
  std::optional<SyzbotBug> storedBug(const std::string &Key);

  /// Works out the lifecycles again if anything was added since the last time,
  /// and commits.
  ImportResult finish();

private:
  size_t noteChange(size_t Rows);

  std::unique_ptr<Database> Data;
  ImportResult Result;
};

/// The imported bugs, those of "syzbot" first.
void forEachStoredBug(Database &Data,
                      const std::function<void(const BugRecord &)> &Visit);

/// Empties the tables of lifecycles, which then take the new ones one by one.
void clearLifecycles(Database &Data);
void insertLifecycle(Database &Data, const Lifecycle &Life);

} // namespace kreach
