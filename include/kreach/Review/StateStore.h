// Keeps a review's state and the files that are made from it in step, between
// any number of processes, any of which may be killed.
#pragma once

#include "kreach/Review/State.h"
#include <array>
#include <chrono>

namespace kreach {

class StateStore {
public:
  explicit StateStore(Session &Home) : Home(Home) {}

  /// Holds the directory's lock. The state is read again only if another
  /// process has changed it, and the session follows its added units.
  class Change {
  public:
    explicit Change(StateStore &Store);
    Change(const Change &) = delete;
    Change &operator=(const Change &) = delete;
    ~Change();

    /// Replaces review_state.json and the lists of findings.
    void commit();
    /// As commit, after one call of State.record or State.setAside. In a large
    /// review they mostly add to the journal, so end a series with commit.
    void commitRuling();
    void commitSetAside();

    /// Returns its rank.
    unsigned addUnit(Candidate Unit);

    ReviewState &State;

  private:
    bool isCommitCheap() const;

    StateStore &Store;
    FileLock Lock;
    OnInterrupt Fold;
    int Exceptions = std::uncaught_exceptions();
  };

private:
  using Clock = std::chrono::steady_clock;
  /// Changes whenever the state or the journal does.
  using Stamp = std::array<int64_t, 6>;
  Stamp stampNow() const;

  Session &Home;
  ReviewState State;
  std::optional<Stamp> ReadAt;
  Clock::time_point NextCommit;
};

/// Folds the journal into review_state.json, unless the lock is taken. It is
/// safe in an OnInterrupt.
void foldJournalIfFree(const Session &Home);

/// Clears up after a process that was killed: its journal, the lists of
/// findings and its "stage=running". A directory in order is not written to.
void settleReview(const Session &Home);

} // namespace kreach
