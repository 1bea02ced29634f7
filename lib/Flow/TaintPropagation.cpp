#include "TaintFlow.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Parallel.h>

namespace kreach::flow {

TaintPropagation::TaintPropagation(ProgramFlow &Flow)
    : Flow(Flow), Results(Flow.Functions.size()) {
  for (auto [Id, Code] : llvm::enumerate(Flow.Linked.Bodies)) {
    TraceStep Step{nullptr, Flow.firstVariant(Id), 0,
                   TraceStep::Event::Parameter};
    for (const model::UntrustedParameter &Rule :
         Flow.Api.Model.UntrustedParameters)
      for (Step.At = 0; Flow.Api.picks(Rule, Id) && Step.At < Code.Parameters;
           ++Step.At) {
        const Local &Given = Code.Locals[Step.At];
        bool IsNumber =
            Given.Form == Shape::Signed || Given.Form == Shape::Unsigned;
        Step.Detail = Flow.Linked.Symbols.find(Rule.Whose);
        if (Rule.Parameter < 0 ? IsNumber : Rule.Parameter == Position(Step.At))
          offer(
              Step.In, Step.At,
              {.History = std::make_shared<TraceStep>(Step),
               .Magnitude = ValueRange::ofBits(std::min(Given.Bits, Rule.Bits)),
               .Contents = !IsNumber,
               .Inherited = true});
      }
    for (const auto &Row :
         Flow.rowsOf(Flow.OutsideTaint, Code.Name, Flow.scopeOf(Code)))
      if (Step.At = Row.Number; Row.Where == Row.Parameter)
        offer(Step.In, Step.At, Row.restore(Step));
  }
}

void TaintPropagation::offer(FunctionId Callee, uint32_t Position,
                             const Taint &What) {
  std::vector<Taint> &Known = Flow.Functions[Callee].Untrusted.Parameters;
  Known.resize(Flow.body(Callee).Parameters);
  if (Position < Known.size() && What.danger() > Known[Position].danger()) {
    Known[Position] = What;
    Pending.insert(Callee);
  }
}

/// Finds the likes of pskb_may_pull(skb, len), which may be a check.
void TaintPropagation::findComparisons(FunctionId Id) {
  const Body &Code = Flow.body(Id);
  std::array<uint32_t, 3> Compares{};
  auto Note = [&](NodeId Operand, size_t Depth) {
    uint32_t Root = rootLocal(Code, Operand);
    for (; Root < std::min(Code.Parameters, 32U) && Depth < Compares.size();
         ++Depth)
      Compares[Depth] |= 1U << Root;
  };
  for (const Node &At : Code.Nodes)
    if (At.Kind >= NodeKind::Less && At.Kind <= NodeKind::GreaterEqual) {
      Note(At.A, 0);
      Note(At.B, 0);
    } else if (At.is(NodeKind::Call) && !hardensCopy(Flow.Api, At) &&
               Flow.Api[At.Name].Copies == Transfer::No) {
      for (size_t Depth : {0, 1})
        for (uint32_t Rest = Flow.summaryOf(Code, At).Compares[Depth]; Rest;
             Rest &= Rest - 1)
          Note(Code.argument(At, std::countr_zero(Rest)), Depth + 1);
    }
  for (const Block &Here : Code.Blocks)
    if (Here.How == Block::Exit::Switch)
      Note(Here.Condition, 0);
  Flow.Functions[Id].Compares = Compares;
}

bool TaintPropagation::hasSource(FunctionId Id) const {
  const Body &Code = Flow.body(Id);
  const KernelApi &Api = Flow.Api;
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    if (At.is(NodeKind::Member))
      return Api.data(At.Name).Untrusted || Api.data(Code[At.A].Type).Untrusted;
    if (At.is(NodeKind::Assign))
      return Api[At.Macro].Copies == Transfer::FromUser;
    if (!At.is(NodeKind::Call))
      return false;
    FunctionId Callee = Flow.calleeOf(Code, At);
    return Api[At.Name].Untrusted ||
           Api[At.Name].Copies == Transfer::FromUser ||
           (Callee == None ? !Flow.rowsOf(Flow.OutsideTaint, At.Name).empty()
                           : Flow[Callee].Untrusted.Returned ||
                                 !Flow[Callee].Untrusted.Filled.empty());
  });
}

void TaintPropagation::run(FunctionId Id) {
  // The inside of a modelled function is the model's to describe.
  if (!Flow.Api[Flow.body(Id).Name].describesData())
    Results[Id] = std::make_unique<TaintResult>(
        TaintFlow(*this, Id, 0).run(Flow[Id].Untrusted.Parameters));
}

void TaintPropagation::keep(FunctionId Id) {
  if (!Results[Id])
    return;
  TaintSummary &Kept = Flow.Functions[Id].Untrusted;
  Kept.Uses = std::move(Results[Id]->Uses);
  if (Results[Id]->Returned)
    Kept.Returned = Results[Id]->Returned;
  if (!Results[Id]->Filled.empty())
    Kept.Filled = Results[Id]->Filled;
}

void TaintPropagation::summarise(FunctionId Id) {
  findComparisons(Id);
  if (Pending.contains(Id) || hasSource(Id))
    run(Id);
  keep(Id);
}

/// Each parameter and field only grows more dangerous, so this ends.
void TaintPropagation::passDown() {
  for (std::vector<FunctionId> Round = Flow.Order; !Round.empty();) {
    Pending.clear();
    std::map<Symbol, std::set<Symbol>> NewStores;
    for (FunctionId Id : Round) {
      std::unique_ptr<TaintResult> Found = std::move(Results[Id]);
      if (!Found)
        continue;
      for (const TaintResult::Argument &Given : Found->Passed)
        offer(Given.Callee, Given.Position, Given.What);
      Symbol File = Flow.body(Id).File;
      for (const auto &[Field, What] : Found->Stored)
        if (Taint &Known = Stores[{File, Field}];
            What.danger() > Known.danger()) {
          Known = What;
          NewStores[File].insert(Field);
        }
    }
    for (const auto &[File, Fields] : NewStores)
      wakeReaders(File, Fields);
    Round.assign(Pending.begin(), Pending.end());
    llvm::parallelForEach(Round, [&](FunctionId Id) { run(Id); });
    for (FunctionId Id : Round)
      keep(Id);
  }
}

void TaintPropagation::wakeReaders(Symbol File,
                                   const std::set<Symbol> &Fields) {
  Range InFile = Flow.Calls.functionsIn(Flow.text(File));
  for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
    if (llvm::any_of(Flow.body(Id).Nodes, [&](const Node &At) {
          return At.is(NodeKind::Member) && At.has(Node::Read) &&
                 Fields.contains(At.Name);
        }))
      Pending.insert(Flow.firstVariant(Id));
}

const Taint *TaintPropagation::storedIn(Symbol File, Symbol Field) const {
  auto Found = Stores.find({File, Field});
  return Found == Stores.end() ? nullptr : &Found->second;
}

} // namespace kreach::flow
