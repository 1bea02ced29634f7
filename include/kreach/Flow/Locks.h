// The locks that are held at each node, on every path to it. A lock is named by
// its field or variable, so two objects' locks are one.
#pragma once

#include "kreach/Flow/ValueRange.h"
#include <array>

namespace kreach::flow {

class ProgramFlow;

/// This plus N stands for the lock that parameter N points to. Each caller puts
/// its own name for that lock in its place.
constexpr Symbol FirstParameterLock = None - 32;

class LockSet {
public:
  LockSet() = default;
  explicit LockSet(Symbol Lock) : Ids{Lock}, Count(Lock != 0) {}

  const Symbol *begin() const { return Ids.data(); }
  const Symbol *end() const { return begin() + std::min<size_t>(Count, Most); }
  bool empty() const { return !Count; }
  bool contains(Symbol Lock) const { return std::count(begin(), end(), Lock); }
  /// A lock may have been left out for lack of room.
  bool isFull() const { return Count == Most; }

  LockSet operator|(const LockSet &Other) const;
  LockSet operator-(const LockSet &Other) const;
  LockSet operator&(const LockSet &Other) const {
    return *this - (*this - Other);
  }
  auto operator<=>(const LockSet &) const = default;

  /// "rcu, sock.sk_lock".
  std::string spell(const SymbolPool &Symbols) const;
  void renumber(const auto &To) {
    for (Symbol &Lock : Ids)
      if (Lock < FirstParameterLock)
        To(Lock);
  }

private:
  static constexpr size_t Most = 7;
  /// Sorted.
  std::array<Symbol, Most> Ids{};
  uint32_t Count = 0;
};

struct LockChange {
  LockSet Acquires, Releases;

  bool operator==(const LockChange &) const = default;
  void renumber(const auto &To) { To(Acquires, Releases); }
};

/// What a call does to its caller's locks. That may depend on the sign of its
/// result, as with a trylock, or a lookup that locks what it finds. Acquires
/// and Releases hold what it does for any result.
struct LockEffect : LockChange {
  /// By Sign; none for a sign that the result never has.
  using ByResult = std::array<std::optional<LockChange>, 3>;

  LockEffect() = default;
  explicit LockEffect(const ByResult &Changes);
  ByResult byResult() const;
  bool empty() const { return Acquires.empty() && Releases.empty(); }

  /// The callee is too involved to be sure that it never lets the locks go in
  /// some way that is not seen. They count only in a caller that bears this
  /// out.
  bool IsTentative = false;

private:
  /// A bit for each Sign.
  uint8_t NeverReturns = 0;
  /// By Sign, a bit for each lock that such a result leaves alone.
  std::array<uint8_t, 3> NotAcquired{}, NotReleased{};
};

LockEffect lockEffectOf(const ProgramFlow &Flow, const Body &Code,
                        const Node &At);

/// What a function has done to locks, from one node until the next such state.
struct LockState {
  NodeId From = 0;
  LockSet Taken;
  /// Its callers' locks that it has let go, on any path.
  LockSet Dropped;

  void renumber(const auto &To) { To(Taken, Dropped); }
};

/// The locks at each call, as the index stores them.
class CallLocks {
public:
  explicit CallLocks(const TableFile &File);
  static void save(const ProgramFlow &Flow, TableWriter &Out);

  /// On every path to the call, with those that all the function's callers
  /// hold.
  LockSet heldAt(uint32_t Site) const { return Sets[runAt(Site).Held]; }
  LockSet droppedAt(uint32_t Site) const { return Sets[runAt(Site).Dropped]; }

private:
  /// For the call sites from First until the next run. The others index Sets.
  struct Run {
    uint32_t First, Held, Dropped;
  };
  const Run &runAt(uint32_t Site) const;

  Table<Run> Runs;
  Table<LockSet> Sets;
};

} // namespace kreach::flow
