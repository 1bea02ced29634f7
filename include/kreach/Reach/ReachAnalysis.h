// Works out who can reach each function of a linked kernel.
#pragma once

#include "kreach/Flow/KernelApi.h"
#include "kreach/Reach/Access.h"

namespace kreach {

class ReachAnalysis {
public:
  /// Builds the routes. \p SourceRoot is read for the syscall tables of \p
  /// Arch.
  ReachAnalysis(Program &Linked, KernelModel &Model, const flow::KernelApi &Api,
                flow::BudgetLog &Budgets, const fs::path &SourceRoot,
                std::string_view Arch, TableWriter &Index);
  ~ReachAnalysis();

  /// Searches the routes on other threads. That reads no code, and meanwhile
  /// the caller may use all that it has passed.
  void start();
  /// Each function's answer. The first call waits for start() to end, and adds
  /// the tables to the index.
  Table<Access> finish();

private:
  struct Running;
  std::unique_ptr<Running> Work;
  std::vector<Access> Accesses;
};

} // namespace kreach
