// The names and modes under which ops tables appear to userspace: device nodes,
// and the files of procfs, debugfs and their like.
#pragma once

#include "TableReader.h"

namespace kreach {

struct PublishedFile {
  std::string Kind, Name, Note;
  /// Empty if it is not a constant.
  std::optional<int64_t> Mode;
  /// Who owns it: root, or the root of a user namespace.
  Level Owner = Level::Root;
  /// What its directory asks, whatever the mode.
  Level Least = Level::User;
  Symbol File = 0;
  uint32_t Line = 0;
};

using model::FileAccess;

class PublishedFiles {
public:
  PublishedFiles(RoutePool &Pool, const TableReader &Tables);

  /// The files that a handler serves: those of its ops table, or of the table
  /// whose `open` installs it.
  std::vector<PublishedFile> servedBy(InstallId Id) const;
  GateList gatesOf(const PublishedFile &File, FileAccess Access) const;

private:
  using InstallsBySymbol = llvm::DenseMap<Symbol, std::vector<InstallId>>;

  std::vector<Symbol> slotsOf(const model::File &Rule,
                              const InstallsBySymbol &Installs) const;
  PublishedFile describe(const model::File &Rule, const TableRow &In) const;
  void addOpenedFiles(FunctionId Opener, std::vector<PublishedFile> &To) const;

  RoutePool &Pool;
  const TableReader &Tables;
  llvm::DenseMap<GlobalId, std::vector<PublishedFile>> ByTable;
  llvm::DenseMap<InstallId, std::vector<PublishedFile>> ByInstall;
};

} // namespace kreach
