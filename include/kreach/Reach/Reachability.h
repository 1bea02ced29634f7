// Who can reach each function: worked out once, then read from the index.
#pragma once

#include "kreach/Reach/Access.h"

namespace kreach {

class KernelModel;
struct Program;
namespace flow {
class BudgetLog;
class KernelApi;
} // namespace flow

struct PathQuery {
  /// Any variant will do.
  FunctionId Target = None;
  /// If set, only paths on which this line runs, with the gates that guard it.
  uint32_t Line = 0;
  /// Only local paths whose privilege and setup are both at most this.
  std::optional<Level> As;
  /// Only paths by this entry name, entry kind or syscall.
  std::string From;
  unsigned Count = 1;
};

struct PathAnswer {
  /// Within the query's limits.
  Access Summary;
  /// Best first, each by another entry. Those that give the summary's privilege
  /// and needs are among them, even if that makes more than were asked for.
  std::vector<Path> Paths;
  /// The checks at the top of the function that ask more than it takes to get
  /// in, and that guard all that it then does.
  std::vector<Gate> InnerGates;
  /// At least this many more entries lead there.
  unsigned MoreEntries = 0;
};

class Reachability {
public:
  /// \p SourceRoot is read for the syscall tables of \p Arch.
  static Reachability analyse(Program &Linked, KernelModel &Model,
                              const flow::KernelApi &Api,
                              flow::BudgetLog &Budgets,
                              const fs::path &SourceRoot,
                              std::string_view Arch);
  explicit Reachability(const TableFile &File);
  void save(TableWriter &Out) const;

  /// Variants of one function share their answer.
  const Access &operator[](FunctionId Id) const { return Accesses[Id]; }
  Table<Entry> entries() const { return Entries; }
  PathAnswer findPaths(const Graph &Calls, const PathQuery &Query) const;

private:
  struct Storage;
  explicit Reachability(std::shared_ptr<Storage> Owned);

  std::shared_ptr<Storage> Owned;
  Table<Access> Accesses;
  Table<Entry> Entries;
};

} // namespace kreach
