// Sets of numbers (installs, or tables) that flow along edges between slots, to
// a fixed point.
#pragma once

#include "kreach/Graph/Program.h"
#include <deque>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SparseBitVector.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {

class FlowGraph {
public:
  using Slot = uint32_t;
  using Contents = llvm::SparseBitVector<>;
  /// All objects share a Field; Moved is what it gets from other slots. A
  /// Temporary is (function, node).
  enum class Kind : uint8_t { Field, Moved, Global, Local, Result, Temporary };

  Slot slot(Kind What, uint32_t Owner, uint32_t Part = 0) {
    auto [Known, IsNew] = Ids.try_emplace(
        uint64_t(What) << 60 | uint64_t(Owner) << 28 | Part, Slots.size());
    if (IsNew)
      Slots.emplace_back();
    return Known->second;
  }

  /// The model's "record.field", "function#2" (a parameter) or "function()"
  /// (its result). Empty if this build has none.
  std::vector<Slot> named(const Program &Linked, llvm::StringRef Name) {
    auto [Function, Parameter] = Name.split('#');
    uint32_t Position = 0;
    bool IsResult = Function.consume_back("()");
    std::vector<Slot> Found;
    if (IsResult || !Parameter.getAsInteger(10, Position))
      for (FunctionId Id : Linked.graph().functionsNamed(Function))
        Found.push_back(
            slot(IsResult ? Kind::Result : Kind::Local, Id, Position));
    else if (Symbol Field = Linked.Symbols.find(Name))
      Found.push_back(slot(Kind::Field, Field));
    return Found;
  }

  const Contents &contents(Slot Of) const {
    return Slots[Of].Held ? *Slots[Of].Held : Nothing;
  }

  void insert(Slot Into, uint32_t Value) {
    Shared &Held = Slots[Into].Held;
    if (Held.use_count() != 1)
      Held = std::make_shared<Contents>(contents(Into));
    Held->set(Value);
    enqueue(Into);
  }

  /// False if the edge was there.
  bool connect(Slot From, Slot To) {
    if (From == To || !Edges.insert({From, To}).second)
      return false;
    Slots[From].Successors.push_back(To);
    if (Slots[From].Held)
      enqueue(From);
    return true;
  }

  void propagate() {
    for (; !Queue.empty(); Queue.pop_front()) {
      State &From = Slots[Queue.front()];
      From.Queued = false;
      for (Slot To : From.Successors)
        if (absorb(Slots[To].Held, From.Held))
          enqueue(To);
    }
  }

private:
  /// Null if empty. Along a chain of `void *`, thousands of slots hold the same
  /// large set.
  using Shared = std::shared_ptr<Contents>;

  struct State {
    Shared Held;
    std::vector<Slot> Successors;
    bool Queued = false;
  };

  /// Returns whether \p To grew.
  static bool absorb(Shared &To, const Shared &From) {
    if (!To || To == From)
      return std::exchange(To, From) != From;
    Shared Both = To.use_count() == 1 ? To : std::make_shared<Contents>(*To);
    bool Grew = *Both |= *From;
    To = *Both == *From ? From : Grew ? Both : To;
    return Grew;
  }

  void enqueue(Slot Changed) {
    if (!std::exchange(Slots[Changed].Queued, true))
      Queue.push_back(Changed);
  }

  const Contents Nothing = Contents();
  llvm::DenseMap<uint64_t, Slot> Ids;
  std::deque<State> Slots;
  llvm::DenseSet<std::pair<Slot, Slot>> Edges;
  std::deque<Slot> Queue;
};

} // namespace kreach
