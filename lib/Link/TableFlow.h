// Follows the addresses of ops tables, as PointerFlow does those of functions,
// so that `p->ops->run()` can leave out the tables that `ops` never points to.
#pragma once

#include "FlowGraph.h"

namespace kreach {

/// A global, or all the structs embedded as one field.
using TableId = uint32_t;

/// Stands for any table: heap, stack, or a pointer that was not followed.
constexpr TableId AnyTable = 0;

class TableFlow {
public:
  TableFlow(const Program &Linked, const std::vector<Install> &Installs);

  /// The table that a function is stored straight into, or AnyTable.
  TableId holderOf(const Install &Where) const;
  /// The table that a place is, or AnyTable.
  TableId tableAt(const Body &Code, NodeId Place) const;
  /// The tables that a struct, or a pointer to one, may be.
  FlowGraph::Contents tablesAt(FunctionId In, NodeId Value);
  /// See FlowGraph::named.
  FlowGraph::Contents tablesIn(std::string_view Name);
  /// The tables whose address is put in a struct of this type, however deep.
  FlowGraph::Contents tablesStoredIn(Symbol Record) const;

  bool isConstant(TableId Table) const;
  /// Whether a struct of this type may be overwritten, whole or as bytes.
  bool isCopied(Symbol Record) const { return Copied.contains(Record); }

private:
  using Slot = FlowGraph::Slot;

  /// The slot of a variable or field that points to a table; None otherwise.
  Slot slotAt(const Body &Code, uint32_t Owner, NodeId Place);
  void flow(const Body &Code, uint32_t Owner, NodeId Value, Symbol Record,
            Slot To);
  void scanCall(const Body &Code, uint32_t Owner, const Node &Call);
  void noteStore(const Body &Code, const Node &Assign);
  bool mayMoveTable(const Body &Code, const Node &N) const;
  void scan(const Body &Code, uint32_t Owner, const Node &N);

  const Program &Linked;
  FlowGraph Flows;
  llvm::DenseSet<Symbol> Records, Copied;
  /// By record.
  llvm::DenseMap<Symbol, FlowGraph::Contents> StoredIn;
};

} // namespace kreach
