// Reads the kernel's tables for the model. A row is the struct that a
// handler or an ops table is stored in, or the call that it is passed to; the
// model names its parts by path:
//
//   flags, attr.mode     a field                #2     an argument
//   []                   the array index        ^x     x of the struct that
//   points here =pci_driver.name     of each such struct in this file
//   ~pci_driver.name     the same, or else in this directory
#pragma once

#include "RoutePool.h"

namespace kreach {

struct TableRow {
  const Body *Code = nullptr;
  /// A Call, or the place of a struct.
  NodeId At = None;
  /// The global that it is part of.
  GlobalId Holder = None;

  uint32_t line() const { return (*Code)[At].Line; }
};

/// A place where a global's address is stored or passed.
struct Mention {
  TableRow In;
  /// The field, or the callee.
  Symbol Slot = 0;
  GlobalId Of = None;
};

/// The global that a value points to or into, or None.
GlobalId globalAddressed(const Body &Code, NodeId Value);

class TableReader {
public:
  explicit TableReader(RoutePool &Pool);

  TableRow of(const Install &Where) const;
  const std::vector<Mention> &mentionsOf(GlobalId Id) const {
    return Mentions[Id];
  }
  const std::vector<Mention> &mentionsThrough(Symbol Slot) const;

  /// The value at a path within the row itself, or None.
  NodeId find(const TableRow &In, std::string_view Path) const;
  std::optional<int64_t> number(const TableRow &In,
                                std::string_view Path) const;

  /// Replaces each {path}, or {first|second}; a key of \p Words comes before a
  /// path. Empty if one has no value.
  std::string
  expand(const TableRow &In, std::string_view Pattern,
         const std::map<std::string_view, std::string_view> &Words = {}) const;

  /// "PATH has FLAG", "lacks", "is A|B*", "is_not", "PATH passed_to f|g" or
  /// "not_passed_to". A field that is left out is 0. Of several structs, it
  /// must hold for each.
  bool holds(const TableRow &In, const model::Rule &Rule,
             std::string_view Condition) const;

private:
  void noteMentions(const Body &Code, const Node &N, GlobalId Initialised);
  /// Follows a leading ^, = or ~, and takes it off the path.
  std::vector<TableRow> select(const TableRow &In,
                               std::string_view &Path) const;
  std::string textAt(const TableRow &In, std::string_view Path) const;

  RoutePool &Pool;
  std::vector<std::vector<Mention>> Mentions;
  llvm::DenseMap<Symbol, std::vector<Mention>> BySlot;
  /// By record and directory.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<TableRow>>
      Structs;
};

} // namespace kreach
