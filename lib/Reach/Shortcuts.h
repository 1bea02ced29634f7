// Dispatchers whose target was chosen several calls earlier: a netfilter hook
// by its family and number, a seq_file's operations by the file that was
// opened. The line that chooses leads straight to its own handlers, and the
// dispatcher's call to them is doubtful.
#pragma once

#include "TableSources.h"

namespace kreach {

class Shortcuts {
public:
  Shortcuts(RoutePool &Pool, const TableReader &Tables,
            const TableSources &Sources);

  /// True if some shortcut leads to it.
  bool covers(InstallId Id) const { return Covered.contains(Id); }
  /// The handlers that a direct call chooses by its arguments.
  std::vector<InstallId> chosenBy(const Body &Code, const Node &Call) const;
  /// For the generic reader in a file's table, the calls that serve that file.
  struct Dispatch {
    Symbol Through;
    InstallId Installed;
    auto operator<=>(const Dispatch &) const = default;
  };
  const std::set<Dispatch> *runBy(InstallId Reader) const {
    auto Found = ByReader.find(Reader);
    return Found == ByReader.end() ? nullptr : &Found->second;
  }

private:
  struct Row {
    InstallId Installed;
    /// Empty where any value will do.
    std::vector<std::optional<int64_t>> Key;
  };

  void addSelector(const model::Selector &Rule, const TableReader &Tables);
  void addIterator(const model::Iterator &Rule, const TableSources &Sources);

  RoutePool &Pool;
  llvm::DenseSet<InstallId> Covered;
  /// By the function that chooses.
  llvm::DenseMap<Symbol, std::vector<Row>> Rows;
  std::map<InstallId, std::set<Dispatch>> ByReader;
};

} // namespace kreach
