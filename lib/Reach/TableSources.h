// Follows a value back to the tables and functions that it can be: through
// wrappers' parameters, locals, the fields of rows, and arrays.
#pragma once

#include "TableReader.h"

namespace kreach {

/// The calls and rows that a value passed through, the last user first.
using Trail = llvm::SmallVector<TableRow, 4>;

class TableSources {
public:
  /// \p Table or \p Installed is None.
  using Visitor = llvm::function_ref<void(GlobalId Table, InstallId Installed,
                                          const Trail &)>;

  TableSources(RoutePool &Pool, const TableReader &Tables);

  /// Visits all that is given to a function or stored in a field. With \p
  /// Directly, only what the line itself names.
  enum Depth : uint8_t { Directly, ThroughCalls, ThroughFields };
  void forEachGivenTo(Symbol Slot, Depth How, Visitor Visit) const;

  /// The functions and fields that are given anything, by name.
  std::vector<Symbol> slotsMatching(std::string_view Glob) const;

  /// The row and path that hold what the first of \p By has at \p Path.
  std::pair<TableRow, std::string> locate(const Trail &By,
                                          std::string Path) const;

private:
  struct Use {
    TableRow In;
    /// The Call or Assign, and the value that it takes.
    NodeId At, Value;
  };
  class Tracer;

  bool isTraced(const Node &Value) const {
    return Value.Form == Shape::FunctionPointer || Records.contains(Value.Type);
  }

  RoutePool &Pool;
  const TableReader &Tables;
  llvm::DenseSet<Symbol> Records;
  /// By callee, field or array.
  llvm::DenseMap<Symbol, std::vector<Use>> Uses;
};

} // namespace kreach
