// The names and modes under which ops tables appear to userspace: device nodes,
// and the files of procfs, debugfs and their like.
#pragma once

#include "TableSources.h"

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
  /// The line does not name the table itself.
  bool IsTraced = false;
  /// It is the file of the `open` that installs the handler.
  bool IsOpened = false;
};

using model::FileAccess;

class PublishedFiles {
public:
  PublishedFiles(RoutePool &Pool, const TableReader &Tables,
                 const TableSources &Sources);

  /// The files that a handler serves: those of its ops table, or of the table
  /// whose `open` installs it.
  std::vector<PublishedFile> servedBy(InstallId Id) const;
  /// True if it needs no name, since some code hands the caller an open file.
  bool isHandedOut(InstallId Id) const;
  /// What it took to open a file that has this table, if that is known.
  GateSetId gatesToOpen(GlobalId Table) const;
  GateList gatesOf(const PublishedFile &File, FileAccess Access) const;

private:
  std::vector<Symbol> slotsOf(const model::Rule &Rule,
                              const model::Names &Globs) const;
  void addFiles(const model::File &Rule, TableSources::Depth How);
  PublishedFile describe(const model::File &Rule, const Trail &By) const;
  void addOpenedFiles(FunctionId Opener, std::vector<PublishedFile> &To) const;

  RoutePool &Pool;
  const TableReader &Tables;
  const TableSources &Sources;
  llvm::DenseMap<GlobalId, std::vector<PublishedFile>> ByTable;
  llvm::DenseMap<InstallId, std::vector<PublishedFile>> ByInstall;
  llvm::DenseSet<uint32_t> HandedTables, HandedInstalls;
};

} // namespace kreach
