// Commands that the model does not list, found by their shape: the rows of an
// array of message handlers, and the cases of a switch on a message's field.
#pragma once

#include "TableReader.h"

namespace kreach {

class CommandTables {
public:
  CommandTables(RoutePool &Pool, const TableReader &Tables);

  /// The entry that a call to this row is, or None.
  EntryId ofRow(InstallId Id) const {
    auto Found = Rows.find(Id);
    return Found == Rows.end() ? None : Found->second;
  }
  /// The entry that a direct call is, if it is what one case is for.
  EntryId ofCase(const CallSite &Site) const {
    auto Found = Cases.find(&Site);
    return Found == Cases.end() ? None : Found->second;
  }

private:
  bool takesMessage(FunctionId Id) const;
  std::vector<std::string> namesOf(const std::vector<InstallId> &Table) const;
  std::vector<std::string>
  namesInHandlers(const std::vector<InstallId> &Table) const;
  bool isFromMessage(const Body &Code, NodeId Value) const;
  void addCases(FunctionId Id, const Block &Switch);

  RoutePool &Pool;
  const TableReader &Tables;
  llvm::DenseSet<Symbol> Carriers;
  llvm::DenseMap<InstallId, EntryId> Rows;
  llvm::DenseMap<const CallSite *, EntryId> Cases;
};

} // namespace kreach
