// Keeps a path with one kind of object: a socket that came in through TCP's
// table does not go on through UDP's, nor an ext4 file through NFS's.
#pragma once

#include "TableReader.h"

namespace kreach {

class ObjectKinds {
public:
  ObjectKinds() = default;
  ObjectKinds(RoutePool &Pool, const TableReader &Tables);

  /// Whether a pointer to this record, read from an object, is of the object's
  /// kind.
  bool carriesKind(Symbol Record) const { return Carriers.contains(Record); }
  /// The kind that a handler in this global serves, or None.
  GlobalId kindOf(GlobalId Table) const {
    auto Found = Table == None ? Kinds.end() : Kinds.find(Table);
    return Found == Kinds.end() ? None : Found->second;
  }
  /// Whether an object of one kind can be of the other too.
  bool goTogether(GlobalId Kind, GlobalId Other) const {
    return Kind == Other || Pairs.contains({Kind, Other});
  }

private:
  friend class CallRelevance;
  void pairTables(const TableReader &Tables,
                  const std::vector<GlobalId> &Members);

  llvm::DenseSet<Symbol> Carriers;
  llvm::DenseMap<GlobalId, GlobalId> Kinds;
  llvm::DenseSet<std::pair<GlobalId, GlobalId>> Pairs;
};

} // namespace kreach
