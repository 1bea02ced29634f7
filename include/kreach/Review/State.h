// review_state.json and the rules by which it changes: what is asked next, and
// what an answer leads to. Manual commands and the autopilot share these.
#pragma once

#include "kreach/Review/Evidence.h"
#include "kreach/Review/Provenance.h"
#include "kreach/Review/Session.h"
#include "kreach/Review/Task.h"
#include <span>

namespace kreach {

constexpr unsigned MaxFollowUps = 2;

/// What a refutation did to the verdict that it was to break.
enum class Challenge : uint8_t { Upheld, Refuted, Undecided };
/// In the order of the enum.
const std::vector<std::string> &challengeNames();
inline std::string_view nameOf(Challenge Outcome) {
  return challengeNames()[size_t(Outcome)];
}

/// The line that a fix would change or guard.
struct RootCause {
  std::string File;
  int64_t Line = 0;
  std::string Text;

  explicit operator bool() const { return !File.empty(); }
};

/// A recorded verdict. Its number is its position in the history, from 1.
struct Ruling {
  Task Asked;
  /// Its NextTarget is empty unless a follow-up was opened.
  Answer Said;
  CheckedEvidence Checked;
  Provenance Origin;
  /// "record", "ingest", "loop", "batch", "autopilot" or "kernel-harness".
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
  /// Unknown unless the answer names a line that exists.
  RootCause Cause;
  /// Of a refutation.
  std::optional<Challenge> Outcome;
  /// The name of the review that it was given in, if that is another.
  std::string CarriedFrom;

  /// A refutation is a finding only if it breaks a dismissal.
  bool isFinding() const {
    return isStrong(Said.Judged) &&
           (!Asked.isRefutation() || Outcome == Challenge::Refuted);
  }
  bool isSupported() const { return Checked.support() == Support::Supported; }
};

/// What \p Refutation does to \p Challenged. It breaks a finding only with a
/// true quotation and no false one, so that a made-up check hides no bug.
Challenge outcomeOf(const Ruling &Refutation, const Ruling &Challenged);

/// A sweep that has been answered.
struct SweepResult {
  Task Asked;
  /// The ranks of the units that its suspects became.
  std::vector<unsigned> Units;
  /// The suspects that lie in no function of its prompt, in words.
  std::vector<std::string> Unplaced;
  /// As in Ruling.
  std::string Source, RecordedAt, AnswerFile, TrajectoryFile;
  uint64_t Tokens = 0;
};

/// What a person has made of a finding.
enum class FindingMark : uint8_t { Confirmed, False, Reported };
/// In the order of the enum.
const std::vector<std::string> &markNames();
inline std::string_view nameOf(FindingMark Mark) {
  return markNames()[size_t(Mark)];
}

struct Marking {
  FindingMark Mark = FindingMark::Confirmed;
  std::string Notes, MarkedAt;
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

  /// The units after the scan's own: suspects, what a person has named, and
  /// what was carried over. The list only grows.
  std::vector<Candidate> Added;
  /// In the order of their answers.
  std::vector<SweepResult> Sweeps;
  /// By the number of a verdict.
  std::map<unsigned, Marking> Marks;

  /// The prompt that a person was last given, and its file.
  std::optional<Task> Pending;
  std::string PendingSource;
  bool RepairRequested = false;
  /// Every prompt that a person was given and has not answered.
  std::vector<Task> Issued;

  const std::set<unsigned> &completedRanks() const { return Completed; }
  unsigned numberOf(const Ruling &Made) const {
    return &Made - History.data() + 1;
  }
  /// The verdicts on a unit, its follow-ups and their refutations, in order.
  std::vector<const Ruling *> rulingsOn(unsigned Rank) const;
  /// The latest of them; null if there is none.
  const Ruling *lastRulingOn(unsigned Rank) const;
  /// The latest refutation of a verdict that counts; null if there is none.
  const Ruling *refutationOf(const Ruling &Made) const;
  bool isAnswered(const Task &Asked) const;
  /// True if the same task has a later verdict, such as a person's.
  bool isSuperseded(const Ruling &Earlier) const;

  /// The first \p Limit tasks that are due: refutations, follow-ups, units and
  /// then sweeps, so that a review which stops early has finished what it
  /// began. Passes over those in series with one of \p Busy.
  std::vector<Task> dueTasks(const Manifest &Units, const StageSet &Stages,
                             size_t Limit = SIZE_MAX,
                             std::span<const Task> Busy = {}) const;
  /// Throws InputError if \p Id names no task of this review.
  Task taskNamed(const Manifest &Units, std::string_view Id) const;

  /// Appends a verdict that was read from the file.
  void remember(Ruling Made);
  /// Appends the verdict, and opens its follow-up if the unit may have one.
  void record(Ruling Made, bool Advance);
  void record(SweepResult Done);
  void setAside(const Task &Asked, std::string Reason);
  /// Makes a task that was set aside due again.
  void restore(const Task &Asked);

private:
  bool isSetAside(const Task &Asked) const;
  bool isClosed(unsigned Rank) const;
  bool needsRefutation(const Ruling &Made) const;
  Task unitTask(const Manifest &Units, unsigned Rank) const;
  Task refutationTask(const Ruling &Made) const;
  void withdrawPrompts(const Task &Asked);
  void close(const Task &Asked);
  void advance();

  // These keep the cost of a verdict from growing with the history.
  std::multimap<unsigned, size_t> PlacesByRank;
  std::set<unsigned> Completed;
  /// Every rank below it is closed.
  unsigned FirstOpen = 1;
};

/// All three stages for a review that begins with a sweep, else the second.
StageSet defaultStages(const Manifest &Units);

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
