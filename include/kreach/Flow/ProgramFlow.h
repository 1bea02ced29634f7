// The data flow of a linked program: a summary of each function, worked out for
// callees before their callers, one strongly connected component at a time and
// on all cores; and what its callers pass down to it.
//
// The program may be a few files with a patch applied. What those do not define
// is then taken from the summaries that the whole kernel's index has stored.
// After an edit, only the summaries of stale functions (Notes.h) are worked out
// again.
#pragma once

#include "kreach/Flow/Buffers.h"
#include "kreach/Flow/Locks.h"
#include "kreach/Flow/Ownership.h"
#include "kreach/Flow/Pointers.h"
#include "kreach/Flow/Policies.h"
#include "kreach/Flow/Ranges.h"
#include "kreach/Flow/Taint.h"
#include <llvm/ADT/SmallVector.h>

namespace kreach::flow {

/// What a function means to its callers, and what they mean to it. Sets of
/// parameters have a bit for each of the first 32.
struct Summary {
  LockEffect Locks;
  /// The locks that all its callers hold, boot code aside.
  LockSet HeldOnEntry;
  /// The parameters that it may store, return or release.
  uint32_t Keeps = ~0U;
  /// Those that it may release.
  uint32_t MayDrop = 0;
  PointerSummary Pointers;
  BufferSummary Buffers;
  /// Those that are compared within 0, 1 and 2 further calls.
  std::array<uint32_t, 3> Compares{};
  /// What it does to the parameter Dropped on every path.
  Drop Drops = Drop::No;
  bool Delayed = false;
  Position Dropped = -1;
  /// The parameter that it takes a reference to.
  Position Held = -1;
  bool ReturnsFresh = false;
  /// False if callers that the index lacks may hold more locks.
  bool HasCallers = false;
  bool RunsAfterBoot = true;
  /// It returns a pointer, and allocates or takes a reference on the way.
  bool Acquires = false;

  void renumber(const Renumbering &To) { To(Locks, HeldOnEntry); }
};

/// True if a set of parameters has the one at \p Number.
inline bool hasBit(uint32_t Set, size_t Number) {
  return Number < 32 && (Set >> Number & 1);
}

struct FunctionFlow : Summary {
  std::vector<Release> Releases;
  /// Sorted; empty if it touches no lock.
  std::vector<LockState> LockStates;
  TaintSummary Untrusted;
};

class ProgramFlow {
public:
  /// For a whole kernel; it saves its tables along with the notes.
  /// \p FindBootOnly says of each function whether it runs only at boot.
  ProgramFlow(const Program &Linked, const KernelApi &Api, BudgetLog &Budgets,
              Notes &Kept,
              llvm::function_ref<std::vector<bool>()> FindBootOnly);
  /// For a part of the kernel whose index is \p Indexed, with its symbols.
  ProgramFlow(const Program &Linked, const KernelApi &Api, BudgetLog &Budgets,
              const TableFile &Indexed);

private:
  std::optional<Notes> OwnNotes;

public:
  Notes &Kept;
  const Program &Linked;
  const Graph Calls;
  const KernelApi &Api;
  const Policies Attributes;
  BudgetLog &Budgets;
  /// Callees before their callers. Of a function's variants only the first is
  /// analysed, and every FunctionId that a method returns is such a one.
  std::vector<FunctionId> Order;
  /// How many of them were stale.
  std::atomic<size_t> Summarised = 0;

  /// These four count as reading the code. Calls has its name and file.
  const FunctionFlow &operator[](FunctionId Id) const {
    Notes::noteRead(Id);
    return Functions[Id];
  }
  const Body &body(FunctionId Id) const {
    Notes::noteRead(Id);
    return Linked.code(Id);
  }
  const Body &initialiser(GlobalId Id) const {
    return body(Linked.codeOfGlobal(Id));
  }
  Table<CallSite> sitesIn(FunctionId Id) const {
    Notes::noteRead(Id);
    return Calls.sitesIn(Id);
  }
  /// A step learns of callers through these and callersWithin() alone.
  Table<SiteId> callersOf(FunctionId Id) const {
    Notes::noteRead(Notes::CallersOf | Id);
    return Calls.callersOf(Id);
  }
  bool hasMoreCallers(FunctionId Id, uint32_t Than) const;
  /// What \p Find(FunctionId, std::vector<Row> &) appends for each function.
  /// \p Name is the step's own. A row cites no line of another function.
  template <typename Row, typename Finder>
  Gathered<Row> gather(const std::string &Name, Finder Find) const {
    return Kept.gather<Row, Row>(
        Name, {0, Calls.Functions.size()}, Find,
        [](const Row &One, std::vector<Row> &To) { To.push_back(One); });
  }
  std::string_view text(Symbol Id) const { return Linked.Symbols[Id]; }
  FunctionId firstVariant(FunctionId Id) const { return First[Id]; }
  /// None unless \p At is a direct call, and this program defines its callee.
  FunctionId calleeOf(const Body &Code, const Node &At) const;
  /// One for each such call, in order. It does not read the body.
  llvm::SmallVector<FunctionId, 16> directCallees(FunctionId Id) const;
  /// Of the function that \p At calls directly; one that promises nothing if
  /// there is none.
  const Summary &summaryOf(const Body &Code, const Node &At) const;

  /// Just before the node runs.
  LockState locksAt(FunctionId In, NodeId At) const;
  /// The same, with those that its callers hold.
  LockSet heldAt(FunctionId In, NodeId At) const;

  enum Following : uint8_t { DirectCalls, AnyCall };
  /// The function and its callers, up to \p Depth calls away, sorted. The
  /// callers of a much used function are left out.
  std::vector<FunctionId> callersWithin(FunctionId Id, unsigned Depth,
                                        Following Edges = DirectCalls) const;

private:
  friend class TaintPropagation;
  friend class TaintFlow;
  class Memory;

  /// Stored rows are sorted by Name and File. File is 0 unless it is static.
  struct StoredSummary {
    Symbol Name, File;
    /// In the table of distinct summaries.
    uint32_t Row;
  };
  struct StoredTaint {
    enum Place : uint8_t { Result, Filled, Parameter };
    Symbol Name, File, Origin;
    Place Where;
    uint8_t Number, Bits;
    /// 1 for contents, 2 if it is bounded.
    uint8_t Flags;

    /// With a history that starts at \p Step.
    Taint restore(TraceStep Step) const;
  };

  template <typename Row>
  static std::span<const Row> rowsOf(Table<Row> Rows, Symbol Name,
                                     Symbol File = 0) {
    return std::ranges::equal_range(
        Rows, std::pair(Name, File), {},
        [](const Row &One) { return std::pair(One.Name, One.File); });
  }
  static Symbol scopeOf(const Definition &Code) {
    return Code.has(Definition::Static) ? Code.File : 0;
  }

  void analyse();
  void saveForParts(const std::vector<uint32_t> &Rows) const;
  void summariseLocks(FunctionId Id);
  void summariseOwnership(FunctionId Id);
  void findEntryLocks();

  std::vector<FunctionId> First;
  std::vector<FunctionFlow> Functions;
  Table<StoredSummary> Outside;
  Table<Summary> OutsideSummaries;
  Table<StoredTaint> OutsideTaint;
};

} // namespace kreach::flow
