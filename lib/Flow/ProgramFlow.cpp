#include "kreach/Flow/ProgramFlow.h"
#include "TaintPropagation.h"
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Parallel.h>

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

using Component = std::vector<FunctionId>;

/// The components of the direct calls, in layers. Those of one layer call only
/// into lower ones, so they can be analysed side by side.
std::vector<std::vector<Component>> layersOf(const ProgramFlow &Flow) {
  std::vector<CallNode> Nodes(Flow.Calls.Functions.size());
  CallNode Root;
  for (auto [Id, Caller] : llvm::enumerate(Nodes)) {
    if (Flow.firstVariant(Id) != Id)
      continue;
    Root.Callees.push_back(&Caller);
    for (const Node &At : Flow.body(Id).Nodes)
      if (FunctionId Callee = Flow.calleeOf(Flow.body(Id), At); Callee != None)
        Caller.Callees.push_back(&Nodes[Callee]);
  }
  std::vector<std::vector<Component>> Layers;
  for (auto Next = llvm::scc_iterator<CallNode *, CallNodeTraits>::begin(&Root);
       Next->front() != &Root; ++Next) {
    uint32_t Height = 0;
    for (const CallNode *Member : *Next)
      for (const CallNode *Callee : Member->Callees)
        Height = std::max(Height, Callee->Height);
    Layers.resize(std::max<size_t>(Layers.size(), Height + 1));
    Component &Members = Layers[Height].emplace_back();
    for (CallNode *Member : *Next) {
      Member->Height = Height + 1;
      Members.push_back(Member - Nodes.data());
    }
  }
  return Layers;
}

} // namespace

ProgramFlow::ProgramFlow(const Program &Linked, const KernelApi &Api,
                         BudgetLog &Budgets,
                         llvm::function_ref<bool(FunctionId)> IsBootOnly)
    : Linked(Linked), Calls(Linked.graph()), Api(Api), Attributes(Linked, Api),
      Budgets(Budgets), Functions(Linked.Bodies.size()) {
  for (auto [Id, Each] : llvm::enumerate(Functions))
    Each.RunsAfterBoot = !IsBootOnly(Id);
  analyse();
}

ProgramFlow::ProgramFlow(const Program &Linked, const KernelApi &Api,
                         BudgetLog &Budgets, const TableFile &Indexed)
    : Linked(Linked), Calls(Linked.graph()), Api(Api), Attributes(Linked, Api),
      Budgets(Budgets), Functions(Linked.Bodies.size()),
      Outside(Indexed.get<StoredSummary>("flow.summaries")),
      OutsideTaint(Indexed.get<StoredTaint>("flow.untrusted")) {
  // What a function does is worked out again; what its callers do is kept.
  for (auto [Code, Each] : llvm::zip(Linked.Bodies, Functions))
    for (const StoredSummary &Row : rowsOf(Outside, Code.Name, scopeOf(Code))) {
      Each.HeldOnEntry = Row.Is.HeldOnEntry;
      Each.HasCallers = Row.Is.HasCallers;
      Each.RunsAfterBoot = Row.Is.RunsAfterBoot;
    }
  analyse();
}

void ProgramFlow::analyse() {
  for (FunctionId Id = 0; Id < Functions.size(); ++Id)
    First.push_back(Calls.variantsOf(Id).First);
  TaintPropagation Untrusted(*this);
  for (const std::vector<Component> &Layer : layersOf(*this)) {
    llvm::parallelFor(0, Layer.size(), [&](size_t Number) {
      for (FunctionId Id : Layer[Number]) {
        summariseLocks(Id);
        Functions[Id].Pointers = summarisePointers(*this, body(Id));
        Functions[Id].Buffers = summariseBuffers(*this, body(Id));
        summariseOwnership(Id);
        Untrusted.summarise(Id);
      }
    });
    for (const Component &Members : Layer)
      appendRows(Order, Members);
  }
  findEntryLocks();
  Untrusted.passDown();
}

void ProgramFlow::save(TableWriter &Out) const {
  std::vector<StoredSummary> Summaries;
  std::vector<StoredTaint> Taints;
  for (FunctionId Id : Order) {
    const Body &Code = body(Id);
    Summaries.push_back({Code.Name, scopeOf(Code), Functions[Id]});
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
  Out.add("flow.summaries", Summaries);
  Out.add("flow.untrusted", Taints);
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

const Summary &ProgramFlow::summaryOf(const Body &Code, const Node &At) const {
  static const Summary Unknown;
  if (FunctionId Callee = calleeOf(Code, At); Callee != None)
    return Functions[Callee];
  std::span<const StoredSummary> Stored = rowsOf(Outside, At.Name);
  return At.is(NodeKind::Call) && !Stored.empty() ? Stored[0].Is : Unknown;
}

std::vector<FunctionId> ProgramFlow::callersWithin(FunctionId Id,
                                                   unsigned Depth,
                                                   Following Edges) const {
  constexpr uint32_t MuchUsed = 40;
  std::vector<FunctionId> Found{Id};
  for (size_t Done = 0; Depth > 0; --Depth)
    for (size_t End = Found.size(); Done < End; ++Done) {
      Table<SiteId> Sites = Calls.callersOf(Found[Done]);
      if (Sites.size() > MuchUsed)
        continue;
      for (SiteId Site : Sites)
        if (FunctionId Caller = First[Calls.Sites[Site].Caller];
            (Edges == AnyCall || Calls.Sites[Site].Kind == CallKind::Direct) &&
            !llvm::is_contained(Found, Caller))
          Found.push_back(Caller);
    }
  std::ranges::sort(Found);
  return Found;
}

} // namespace kreach::flow
