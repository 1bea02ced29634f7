// The locks that are held at each node, on every path to it. A lock is named by
// its field or variable, so two objects' locks are one.
#pragma once

#include "kreach/Facts/Body.h"
#include <array>

namespace kreach::flow {

class ProgramFlow;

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

private:
  static constexpr size_t Most = 7;
  /// Sorted.
  std::array<Symbol, Most> Ids{};
  uint32_t Count = 0;
};

/// What a call does to its caller's locks.
struct LockEffect {
  LockSet Acquires, Releases;
};

LockEffect lockEffectOf(const ProgramFlow &Flow, const Body &Code,
                        const Node &At);

/// What a function has done to locks, from one node until the next such state.
struct LockState {
  NodeId From = 0;
  LockSet Taken;
  /// Its callers' locks that it has let go.
  LockSet Dropped;
};

} // namespace kreach::flow
