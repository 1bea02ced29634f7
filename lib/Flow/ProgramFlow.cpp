#include "kreach/Flow/ProgramFlow.h"
#include "Fingerprints.h"
#include "FlowMemory.h"
#include "TaintPropagation.h"
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

struct CallNode {
  std::vector<CallNode *> Callees;
  /// Greater than that of every callee outside its own component.
  uint32_t Height = 0;
};

struct CallNodeTraits {
  using NodeRef = CallNode *;
  using ChildIteratorType = std::vector<CallNode *>::iterator;
  static NodeRef getEntryNode(NodeRef Root) { return Root; }
  // NOLINTBEGIN(readability-identifier-naming): LLVM's GraphTraits names them.
  static ChildIteratorType child_begin(NodeRef Of) {
    return Of->Callees.begin();
  }
  static ChildIteratorType child_end(NodeRef Of) { return Of->Callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

/// The components of the direct calls, in layers. Those of one layer call only
/// into lower ones, so they can be analysed side by side.
Layers layersOf(const ProgramFlow &Flow) {
  std::vector<CallNode> Nodes(Flow.Calls.Functions.size());
  CallNode Root;
  for (auto [Id, Caller] : llvm::enumerate(Nodes)) {
    if (Flow.firstVariant(Id) != Id)
      continue;
    Root.Callees.push_back(&Caller);
    for (FunctionId Callee : Flow.directCallees(Id))
      Caller.Callees.push_back(&Nodes[Callee]);
  }
  Layers All;
  for (auto Next = llvm::scc_iterator<CallNode *, CallNodeTraits>::begin(&Root);
       Next->front() != &Root; ++Next) {
    uint32_t Height = 0;
    for (const CallNode *Member : *Next)
      for (const CallNode *Callee : Member->Callees)
        Height = std::max(Height, Callee->Height);
    All.resize(std::max<size_t>(All.size(), Height + 1));
    Component &Members = All[Height].emplace_back();
    for (CallNode *Member : *Next) {
      Member->Height = Height + 1;
      Members.push_back(Member - Nodes.data());
    }
  }
  return All;
}

} // namespace

ProgramFlow::ProgramFlow(const Program &Linked, const KernelApi &Api,
                         BudgetLog &Budgets, Notes &Kept,
                         llvm::function_ref<std::vector<bool>()> FindBootOnly)
    : Kept(Kept), Linked(Linked), Calls(Linked.graph()), Api(Api),
      Attributes(Linked, Api, Kept), Budgets(Budgets),
      Functions(Linked.Bodies.size()) {
  analyse();
  for (auto [Each, IsBootOnly] : llvm::zip(Functions, FindBootOnly()))
    Each.RunsAfterBoot = !IsBootOnly;
  findEntryLocks();
  saveForParts(Memory(*this).compareAndSave());
  CallLocks::save(*this, *Kept.Out);
}

ProgramFlow::ProgramFlow(const Program &Linked, const KernelApi &Api,
                         BudgetLog &Budgets, const TableFile &Indexed)
    : OwnNotes(std::in_place, Linked, Budgets), Kept(*OwnNotes), Linked(Linked),
      Calls(Linked.graph()), Api(Api), Attributes(Linked, Api, Kept),
      Budgets(Budgets), Functions(Linked.Bodies.size()),
      Outside(Indexed.get<StoredSummary>("flow.names")),
      OutsideSummaries(Indexed.get<Summary>("flow.summaries")),
      OutsideTaint(Indexed.get<StoredTaint>("flow.untrusted")) {
  // What a function does is worked out again; what its callers do is kept.
  for (auto [Code, Each] : llvm::zip(Linked.Bodies, Functions))
    for (const StoredSummary &Row : rowsOf(Outside, Code.Name, scopeOf(Code))) {
      const Summary &Stored = OutsideSummaries[Row.Row];
      Each.HeldOnEntry = Stored.HeldOnEntry;
      Each.HasCallers = Stored.HasCallers;
      Each.RunsAfterBoot = Stored.RunsAfterBoot;
    }
  analyse();
  findEntryLocks();
}

void ProgramFlow::analyse() {
  while (First.size() < Functions.size())
    First.resize(Calls.variantsOf(First.size()).end(), First.size());
  Layers All = Kept.isUpdate() ? Layers() : layersOf(*this);
  Order = Kept.keep<FunctionId>("order", [&] {
    std::vector<FunctionId> Done;
    for (const std::vector<Component> &Layer : All)
      for (const Component &Members : Layer)
        appendRows(Done, Members);
    return Done;
  });
  if (Kept.Out && !Kept.isUpdate())
    Kept.takeOver(fingerprintsOf(*this, All));
  Memory Before(*this);
  TaintPropagation Untrusted(*this);
  auto Summarise = [&, Step = Notes::stepNamed("summary")](FunctionId Id) {
    if (Kept.isStale(Id)) {
      Kept.run(Id, [&] {
        summariseLocks(Id);
        Functions[Id].Pointers = summarisePointers(*this, body(Id));
        Functions[Id].Buffers = summariseBuffers(*this, body(Id));
        summariseOwnership(Id);
        Untrusted.findComparisons(Id);
        return Step;
      });
      Before.compareSummary(Id);
      ++Summarised;
    } else {
      Kept.reuse(Id, Step);
      Before.recall(Id);
    }
    Untrusted.summarise(Id);
  };
  // With earlier notes, each function may make the next one stale.
  if (Kept.Earlier)
    llvm::for_each(Order, Summarise);
  else
    for (const std::vector<Component> &Layer : All)
      inParallel(Layer.size(), [&](size_t Number) {
        llvm::for_each(Layer[Number], Summarise);
      });
  Untrusted.passDown();
}

void ProgramFlow::saveForParts(const std::vector<uint32_t> &Rows) const {
  std::vector<StoredSummary> Summaries;
  std::vector<StoredTaint> Taints;
  for (FunctionId Id : Calls.FunctionsByName) {
    if (First[Id] != Id)
      continue;
    const Function &Code = Calls[Id];
    Summaries.push_back({Code.Name, scopeOf(Code), Rows[Id]});
    auto Add = [&](StoredTaint::Place Where, size_t Number, const Taint &What) {
      if (What)
        Taints.push_back({Code.Name, scopeOf(Code), What.History->origin(),
                          Where, uint8_t(Number),
                          uint8_t(What.Magnitude.bits()),
                          uint8_t(What.Contents | What.bounded() << 1)});
    };
    const TaintSummary &Untrusted = Functions[Id].Untrusted;
    Add(StoredTaint::Result, 0, Untrusted.Returned);
    for (const auto &[Number, What] : Untrusted.Filled)
      Add(StoredTaint::Filled, Number, What);
    for (auto [Number, What] : llvm::enumerate(Untrusted.Parameters))
      Add(StoredTaint::Parameter, Number, What);
  }
  auto Key = [](const auto &Row) { return std::pair(Row.Name, Row.File); };
  std::ranges::stable_sort(Summaries, {}, Key);
  std::ranges::stable_sort(Taints, {}, Key);
  Kept.Out->add("flow.names", Summaries);
  Kept.Out->add("flow.untrusted", Taints);
}

Taint ProgramFlow::StoredTaint::restore(TraceStep Step) const {
  Step.Detail = Origin;
  return {.History = std::make_shared<TraceStep>(std::move(Step)),
          .Magnitude = ValueRange::ofBits(Bits),
          .Contents = bool(Flags & 1),
          .HasUpper = bool(Flags & 2),
          .Inherited = Where == Parameter};
}

FunctionId ProgramFlow::calleeOf(const Body &Code, const Node &At) const {
  if (!At.is(NodeKind::Call))
    return None;
  const Node &Callee = Code[At.A];
  return Callee.is(NodeKind::Function) && Callee.A != None ? First[Callee.A]
                                                           : None;
}

llvm::SmallVector<FunctionId, 16>
ProgramFlow::directCallees(FunctionId Id) const {
  llvm::SmallVector<FunctionId, 16> Callees;
  for (const CallSite &Site : Calls.sitesIn(Id))
    if (Site.Kind == CallKind::Direct && Site.Targets.Count)
      Callees.push_back(First[Calls.Targets[Site.Targets.First].Callee]);
  return Callees;
}

const Summary &ProgramFlow::summaryOf(const Body &Code, const Node &At) const {
  static const Summary Unknown;
  if (FunctionId Callee = calleeOf(Code, At); Callee != None)
    return Functions[Callee];
  std::span<const StoredSummary> Stored = rowsOf(Outside, At.Name);
  return At.is(NodeKind::Call) && !Stored.empty()
             ? OutsideSummaries[Stored[0].Row]
             : Unknown;
}

/// One more call of kfree() should not make all its callers stale.
bool ProgramFlow::hasMoreCallers(FunctionId Id, uint32_t Than) const {
  uint32_t Count = Calls[Id].Callers.Count;
  bool IsFarMore = Than <= Notes::ManyCallers && Count > Notes::ManyCallers;
  Notes::noteRead((IsFarMore ? Notes::ManyCallersOf : Notes::CallersOf) | Id);
  return Count > Than;
}

std::vector<FunctionId> ProgramFlow::callersWithin(FunctionId Id,
                                                   unsigned Depth,
                                                   Following Edges) const {
  constexpr uint32_t MuchUsed = 40;
  std::vector<FunctionId> Found{Id};
  for (size_t Done = 0; Depth > 0; --Depth)
    for (size_t End = Found.size(); Done < End; ++Done) {
      if (hasMoreCallers(Found[Done], MuchUsed))
        continue;
      for (SiteId Site : Calls.callersOf(Found[Done]))
        if (FunctionId Caller = First[Calls.Sites[Site].Caller];
            (Edges == AnyCall || Calls.Sites[Site].Kind == CallKind::Direct) &&
            !llvm::is_contained(Found, Caller))
          Found.push_back(Caller);
    }
  std::ranges::sort(Found);
  return Found;
}

} // namespace kreach::flow
