// review_state.json and the rules by which it changes: what is asked next, and
// what a verdict leads to. Manual commands and the autopilot share these.
#pragma once

#include "kreach/Review/Evidence.h"
#include "kreach/Review/Provenance.h"
#include "kreach/Review/Session.h"
#include <set>

namespace kreach {

constexpr unsigned MaxFollowUps = 2;

/// One question for a reviewer: a ranked unit, or a follow-up to one.
struct Task {
  unsigned Rank = 0;
  /// 0 for the unit itself, else the number of the follow-up.
  unsigned Depth = 0;
  std::string Target;
  /// What a follow-up is to settle; may be empty.
  std::string Question;
  /// The code that its prompt showed, or that its verdict is about.
  CodeVersion Code;

  bool sameAs(const Task &Other) const {
    return Rank == Other.Rank && Depth == Other.Depth;
  }
  /// "rank 3" or "rank 3, follow-up 1".
  std::string label() const;
};

/// A recorded verdict.
struct Ruling {
  Task Asked;
  /// Its NextTarget is empty unless a follow-up was opened.
  Answer Said;
  CheckedEvidence Checked;
  Provenance Origin;
  /// "record", "ingest", "loop", "autopilot" or "kernel-harness".
  std::string Source;
  std::string RecordedAt;
  /// Relative to the review directory; each may be empty.
  std::string AnswerFile, TrajectoryFile;
  uint64_t Tokens = 0;
  /// Of the answer's text, to tell a command that is run again.
  std::string Digest;
  /// The text of each citation's line; empty in a review that did not keep it.
  std::vector<std::optional<std::string>> CitedLines;
  /// The code had changed by the time of the verdict, so the task is still due.
  bool Outdated = false;

  bool isFinding() const { return isStrong(Said.Judged); }
  bool isSupported() const { return Checked.support() == Support::Supported; }
};

struct SetAsideTask {
  Task Asked;
  std::string Reason;
};

struct ReviewState {
  /// False for a file that kernel-harness wrote.
  bool Versioned = true;
  /// False if the program that wrote it did not keep reviews private.
  bool WrittenPrivately = true;
  /// The search for the next unit starts here.
  unsigned CurrentRank = 1;
  /// Only remember() and record() add to it.
  std::vector<Ruling> History;
  /// At most one for each unit.
  std::vector<Task> FollowUps;
  /// Those that got no usable answer.
  std::vector<SetAsideTask> SetAside;

  /// The prompt that a person was last given, and its file.
  std::optional<Task> Pending;
  std::string PendingSource;
  bool RepairRequested = false;
  /// Every prompt that a person was given and has not answered.
  std::vector<Task> Issued;

  const std::set<unsigned> &completedRanks() const { return Completed; }
  /// The verdicts on a unit and its follow-ups, in order.
  std::vector<const Ruling *> rulingsOn(unsigned Rank) const;
  /// Follow-ups come first. Passes over the units whose ranks are \p Busy.
  std::optional<Task> nextTask(const Manifest &Units,
                               const std::set<unsigned> &Busy = {}) const;
  /// The latest verdict on that unit or its follow-ups; null if there is none.
  const Ruling *lastRulingOn(unsigned Rank) const;
  bool isAnswered(const Task &Asked) const;
  /// True if the same task has a later verdict, such as a person's.
  bool isSuperseded(const Ruling &Earlier) const;

  /// Appends a verdict that was read from the file.
  void remember(Ruling Made);
  /// Appends the verdict, and opens its follow-up if the unit may have one.
  void record(Ruling Made, bool Advance);
  void setAside(const Task &Asked, std::string Reason);
  /// Makes a task that was set aside due again.
  void restore(const Task &Asked);

private:
  bool isClosed(unsigned Rank) const;
  void withdrawPrompts(unsigned Rank);
  void close(const Task &Asked);
  void advance();

  // These keep the cost of a verdict from growing with the history.
  std::multimap<unsigned, size_t> PlacesByRank;
  std::set<unsigned> Completed;
  /// Every rank below it is closed.
  unsigned FirstOpen = 1;
};

Json toJson(const Ruling &Made);
/// All of review_state.json but the history.
Json headOf(const Session &Directory, const ReviewState &State);

/// review_state.json, and the journal's entries that it lacks. A directory
/// without the file has the initial state. Throws InputError.
ReviewState readState(const fs::path &Directory);
/// The caller holds the directory's lock.
void writeState(const Session &Directory, const ReviewState &State);

/// The journal has a line for each of the autopilot's latest verdicts, since
/// writing the whole state for each would take ever longer. Its presence also
/// marks the lists of findings as possibly out of step.
fs::path journalOf(const fs::path &Directory);
fs::path stateFileOf(const fs::path &Directory);
/// The line for the latest verdict, or the latest task that was set aside.
std::string journalLineOfRuling(const ReviewState &State);
std::string journalLineOfSetAside(const ReviewState &State);

} // namespace kreach
