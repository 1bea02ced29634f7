#include "kreach/Review/StateStore.h"
#include "AutopilotLog.h"
#include "Fields.h"
#include "FindingFiles.h"
#include "kreach/Support/Console.h"
#include <fstream>
#include <sys/stat.h>
#include <utility>

namespace kreach {
namespace {

void writeEverything(const Session &Home, ReviewState &State) {
  // A file keeps its mode, so one directory's mode must hide the old ones.
  if (std::error_code NotOurs; !std::exchange(State.WrittenPrivately, true))
    fs::permissions(Home.directory(),
                    fs::perms::group_all | fs::perms::others_all,
                    fs::perm_options::remove, NotOurs);
  if (!std::exchange(State.Versioned, true))
    keepHarnessFiles(Home);
  fs::path Journal = journalOf(Home.directory());
  appendToFile(Journal, "", Durability::Cache);
  writeState(Home, State);
  publishFindings(Home, State);
  fs::remove(Journal);
}

/// The caller holds the lock.
void foldJournal(const Session &Home) {
  if (!fs::exists(journalOf(Home.directory())))
    return;
  ReviewState State = readState(Home.directory());
  writeEverything(Home, State);
}

/// For a kill that left no journal.
bool findingsLag(const Session &Home) {
  ReviewState State = readState(Home.directory());
  std::ifstream Lines(findingLinesOf(Home));
  return State.Versioned &&
         std::count(std::istreambuf_iterator<char>(Lines), {}, '\n') !=
             std::ranges::count_if(State.History, &Ruling::isFinding);
}

} // namespace

StateStore::Stamp StateStore::stampNow() const {
  struct stat Whole{}, Journal{};
  stat(stateFileOf(Home.directory()).c_str(), &Whole);
  stat(journalOf(Home.directory()).c_str(), &Journal);
  return {int64_t(Whole.st_ino), Whole.st_size,           Whole.st_mtim.tv_sec,
          Whole.st_mtim.tv_nsec, int64_t(Journal.st_ino), Journal.st_size};
}

StateStore::Change::Change(StateStore &Store)
    : State(Store.State), Store(Store),
      Lock(FileLock::acquire(Store.Home.lockFile())),
      Fold([&Store] { foldJournal(Store.Home); }) {
  if (std::exchange(Store.ReadAt, std::nullopt) == Store.stampNow())
    return;
  State = {};
  State = readState(Store.Home.directory());
  Store.Home.follow({});
  Store.Home.follow(State.Added);
  // Another process's journal may end in half a line.
  if (fs::exists(journalOf(Store.Home.directory())))
    commit();
}

StateStore::Change::~Change() {
  // After an exception, the state in memory may differ from the files.
  if (std::uncaught_exceptions() == Exceptions)
    Store.ReadAt = Store.stampNow();
}

void StateStore::Change::commit() {
  // Writing everything takes at most this share of the time. A model is slow
  // enough for that to allow it after each verdict.
  constexpr int OneIn = 30;
  Clock::time_point Start = Clock::now();
  writeEverything(Store.Home, State);
  Store.NextCommit = Start + OneIn * (Clock::now() - Start);
}

unsigned StateStore::Change::addUnit(Candidate Unit) {
  State.Added.push_back(std::move(Unit));
  Store.Home.follow(State.Added);
  return Store.Home.unitCount();
}

bool StateStore::Change::isCommitCheap() const {
  constexpr size_t FewEntries = 50;
  return State.History.size() + State.SetAside.size() <= FewEntries ||
         Clock::now() >= Store.NextCommit;
}

void StateStore::Change::commitRuling() {
  // A refutation changes an earlier finding's files.
  if (isCommitCheap() || State.History.back().Asked.isRefutation())
    return commit();
  appendToFile(journalOf(Store.Home.directory()), journalLineOfRuling(State),
               Durability::Synced);
  publishLatest(Store.Home, State);
}

void StateStore::Change::commitSetAside() {
  if (isCommitCheap() || !State.SetAside.back().Asked.isInvestigation())
    return commit();
  appendToFile(journalOf(Store.Home.directory()), journalLineOfSetAside(State),
               Durability::Synced);
}

void foldJournalIfFree(const Session &Home) {
  if (std::optional<FileLock> Lock = FileLock::tryAcquire(Home.lockFile()))
    foldJournal(Home);
}

void settleReview(const Session &Home) {
  try {
    if (AutopilotLog::saysRunning(Home)) {
      FileLock Lock = FileLock::acquire(Home.lockFile());
      AutopilotLog::clearIfDead(Home);
    }
    if (fs::exists(journalOf(Home.directory())) || findingsLag(Home)) {
      FileLock Lock = FileLock::acquire(Home.lockFile());
      if (ReviewState State = readState(Home.directory()); State.Versioned)
        writeEverything(Home, State);
    }
  } catch (const Failure &Error) {
    warn("cannot clear up after an earlier run: {}", Error.what());
  }
}

} // namespace kreach
