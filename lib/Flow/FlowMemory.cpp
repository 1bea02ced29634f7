#include "FlowMemory.h"
#include "TaintMemory.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseMap.h>

namespace kreach::flow {

static std::string_view bytesOfSummary(const Summary &Does) {
  static_assert(std::has_unique_object_representations_v<Summary>);
  return {reinterpret_cast<const char *>(&Does), sizeof Does};
}

ProgramFlow::Memory::Memory(ProgramFlow &Flow)
    : Flow(Flow), Kept(Flow.Kept),
      Functions(Kept.stored<StoredFunction>("functions")),
      Summaries(Kept.renumbered(
          Kept.Earlier ? Kept.Earlier->get<Summary>("flow.summaries")
                       : Table<Summary>())),
      Releases(Kept.stored<StoredRelease>("releases")),
      LockStates(Kept.stored<LockState>("lock-states")) {}

Summary ProgramFlow::Memory::earlierSummary(FunctionId Id) const {
  Summary Own = Table(Summaries)[Functions[Kept.formerId(Id)].Summary];
  Own.HeldOnEntry = {};
  Own.HasCallers = false;
  Own.RunsAfterBoot = true;
  return Own;
}

void ProgramFlow::Memory::recall(FunctionId Id) {
  FunctionFlow &Does = Flow.Functions[Id];
  static_cast<Summary &>(Does) = earlierSummary(Id);
  const StoredFunction &Was = Functions[Kept.formerId(Id)];
  for (const StoredRelease &One : Releases[Was.Releases])
    Does.Releases.push_back(
        {Drop(One.How), bool(One.Delayed), One.Call, One.Object});
  Does.LockStates = Kept.renumbered(LockStates[Was.LockStates]);
}

void ProgramFlow::Memory::compareSummary(FunctionId Id) {
  if (Kept.formerId(Id) == None ||
      bytesOfSummary(earlierSummary(Id)) == bytesOfSummary(Flow.Functions[Id]))
    return;
  Kept.markChanged(Id);
  Range Variants = Flow.Calls.variantsOf(Id);
  for (FunctionId Each = Variants.First; Each < Variants.end(); ++Each)
    for (SiteId Site : Flow.Calls.callersOf(Each))
      if (const CallSite &Call = Flow.Calls.Sites[Site];
          Call.Kind == CallKind::Direct) {
        Kept.markStale(Call.Caller);
        Kept.markChanged(Call.Caller);
      }
}

std::vector<uint32_t> ProgramFlow::Memory::compareAndSave() {
  std::vector<StoredFunction> All(Flow.Functions.size());
  std::vector<uint32_t> Rows(All.size());
  std::vector<Summary> Distinct;
  std::vector<uint64_t> SummaryHashes;
  llvm::DenseMap<llvm::StringRef, uint32_t> Known;
  std::vector<StoredRelease> AllReleases, Own;
  std::vector<LockState> AllStates;
  for (FunctionId Id : Flow.Calls.firstVariants()) {
    const FunctionFlow &Does = Flow.Functions[Id];
    auto [Row, IsNew] =
        Known.try_emplace(bytesOfSummary(Does), Distinct.size());
    if (IsNew) {
      Distinct.push_back(Does); // NOLINT(*slicing)
      SummaryHashes.push_back(Kept.hashOf(std::vector{Distinct.back()}));
    }
    Own.clear();
    for (const Release &One : Does.Releases)
      Own.push_back({uint16_t(One.How), One.Delayed, One.Call, One.Object});
    uint64_t Hash = hashTaints(Kept, Does.Untrusted);
    for (uint64_t Part : {SummaryHashes[Row->second], hashBytes(bytesOf(Own)),
                          Kept.hashOf(Does.LockStates)})
      Hash = mixHash(Hash, Part);
    All[Id] = {Hash, Rows[Id] = Row->second, appendRows(AllReleases, Own),
               appendRows(AllStates, Does.LockStates)};
    if (FunctionId Was = Kept.formerId(Id);
        Was != None && Functions[Was].Hash != Hash) {
      Kept.markStale(Id);
      Kept.markChanged(Id);
    }
  }
  Kept.Out->add("flow.summaries", Distinct);
  Kept.save("functions", All);
  Kept.save("releases", AllReleases);
  Kept.save("lock-states", AllStates);
  return Rows;
}

} // namespace kreach::flow
