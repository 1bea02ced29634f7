// Sysctls and module parameters, found from the kernel's tables, with the
// values that they have until someone changes them.
#pragma once

#include "TableReader.h"

namespace kreach {

struct Tunable {
  std::string Kind, Name;
  int64_t Default = 0;
  Level ChangedBy = Level::Root;
  /// Name again, if it is a sysctl's whole name, such as "kernel.panic".
  Symbol Key = 0;
};

class Tunables {
public:
  Tunables(RoutePool &Pool, const TableReader &Tables);
  Tunables(const RoutePool &Pool, const TableFile &Stored);
  void save(RoutePool &Pool, TableWriter &Out) const;

  /// The tunable that a Global or Member reads, or None. One whose default is
  /// computed is left out.
  uint32_t find(const Node &Place) const {
    auto Found = ByName.find(Place.Name);
    return Found == ByName.end() ? None : Found->second;
  }
  const Tunable &operator[](uint32_t Id) const { return All[Id]; }

private:
  void addTables(RoutePool &Pool, const TableReader &Tables,
                 const model::Tunable &Rule);
  void findDefaults(const RoutePool &Pool);

  std::vector<Tunable> All;
  llvm::DenseMap<Symbol, uint32_t> ByName;
};

} // namespace kreach
