#include "kreach/Reach/ReachAnalysis.h"
#include "Floor.h"
#include "RouteBuilder.h"
#include "RouteIndexes.h"
#include "Summaries.h"
#include "Survey.h"
#include <future>
#include <llvm/Support/Parallel.h>

namespace kreach {

struct ReachAnalysis::Running {
  const Program &Linked;
  TableWriter &Index;
  RouteDraft Out = RouteDraft();
  std::packaged_task<Survey()> Search{
      [this] { return Survey::of(viewOf(Out)); }};
  std::packaged_task<std::vector<uint8_t>()> Floors{
      [this] { return floorsOf(viewOf(Out)); }};
  /// Last, so that it waits for the tasks before the rest is destroyed.
  llvm::parallel::TaskGroup Beside = llvm::parallel::TaskGroup();
};

ReachAnalysis::ReachAnalysis(Program &Linked, KernelModel &Model,
                             const flow::KernelApi &Api,
                             flow::BudgetLog &Budgets,
                             const fs::path &SourceRoot, std::string_view Arch,
                             TableWriter &Index)
    : Work(new Running{Linked, Index}) {
  RoutePool Pool(Linked, Model, Api, Budgets);
  TableReader Tables(Pool);
  Prerequisites Needed(Pool);
  buildRoutes(Pool, Tables, Needed, findFunctionRoots(Pool, SourceRoot, Arch),
              Index);
  indexRoutes(Pool.Out, Pool.Calls.Functions.size());
  Pool.Out.Providers.resize(Needed.size());
  Work->Out = std::move(Pool.Out);
}

void ReachAnalysis::start() {
  Work->Beside.spawn(std::ref(Work->Search));
  Work->Beside.spawn(std::ref(Work->Floors));
}

ReachAnalysis::~ReachAnalysis() = default;

Table<Access> ReachAnalysis::finish() {
  if (!Work)
    return Accesses;
  Work->Beside.sync();
  RouteDraft &Out = Work->Out;
  Work->Search.get_future().get().store(Out);
  Out.Floors = Work->Floors.get_future().get();
  Out.Entries = summariseEntries(viewOf(Out));
  Accesses = summariseFunctions(viewOf(Out), Work->Linked.graph());
  Work->Index.add("access", Accesses);
  // Only the likes of allmodconfig come to this.
  constexpr size_t LargestPlain = 512 * MiB;
  forEachRouteTable(
      [&](const char *Name, auto &Rows) {
        if (bytesOf(Rows).size() > LargestPlain)
          Work->Index.packPages(Name, bytesOf(Rows));
        else
          Work->Index.add(Name, Rows);
        Rows = std::remove_reference_t<decltype(Rows)>();
      },
      Out);
  Work.reset();
  return Accesses;
}

} // namespace kreach
