#include "LinkSteps.h"
#include <algorithm>
#include <llvm/Support/Parallel.h>

namespace kreach {
namespace {

void layOutCalls(PointerFacts Found, GraphTables<Vector> &Tables) {
  std::ranges::stable_sort(Found.Sites, {}, [](const DraftSite &Draft) {
    return std::tuple(Draft.Site.Caller, Draft.Site.At, Draft.Site.Kind);
  });
  auto Extend = [](Range &Rows, uint32_t Row) {
    Rows = {Rows.Count ? Rows.First : Row, Rows.Count + 1};
  };
  std::vector<std::vector<SiteId>> Callers(Tables.Functions.size());
  for (DraftSite &Draft : Found.Sites) {
    SiteId Id = Tables.Sites.size();
    Draft.Site.Targets = appendRows(Tables.Targets, Draft.Targets);
    Tables.Sites.push_back(Draft.Site);
    Extend(Tables.Functions[Draft.Site.Caller].Sites, Id);
    for (const CallTarget &Target : Draft.Targets)
      if (std::vector<SiteId> &Sites = Callers[Target.Callee];
          Sites.empty() || Sites.back() != Id)
        Sites.push_back(Id);
  }
  for (FunctionId Id = 0; Id < Tables.Functions.size(); ++Id)
    Tables.Functions[Id].Callers = appendRows(Tables.CallerSites, Callers[Id]);
  Tables.Installs = std::move(Found.Installs);
  for (InstallId Id = 0; Id < Tables.Installs.size(); ++Id)
    Extend(Tables.Functions[Tables.Installs[Id].Target].Installs, Id);
}

} // namespace

std::unique_ptr<Program> link(LinkInput Input, KernelModel &Model,
                              SymbolPool Known) {
  auto Linked = std::make_unique<Program>();
  Linked->Symbols = std::move(Known);
  resolveNames(std::move(Input), *Linked);
  llvm::parallelForEach(Linked->Bodies, Simplifier(*Linked, Model));
  PointerFacts Found = followPointers(*Linked, Model);
  narrowCalls(*Linked, Model, Found);
  addDeferredCalls(*Linked, Model, Found);
  layOutCalls(std::move(Found), Linked->Tables);
  return Linked;
}

void saveProgram(const Program &Linked, TableWriter &Out) {
  Graph::save(Linked.Tables, Out);
  Out.pack("link.sources", Linked.Sources);
  Out.pack("link.references", Linked.References);
}

} // namespace kreach
