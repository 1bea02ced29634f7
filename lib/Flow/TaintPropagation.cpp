#include "TaintFlow.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {

TaintPropagation::TaintPropagation(ProgramFlow &Flow)
    : Flow(Flow), Earlier(readTaintRuns(Flow.Kept, Flow.Functions.size())),
      Runs(Earlier.size()), IsFresh(Earlier.size()) {
  offerUntrustedParameters();
  Sources = Flow.gather<uint8_t>("taint.sources", [&](FunctionId Id, auto &To) {
    To.resize(hasOwnSource(Flow.body(Id)));
  });
  FieldsRead =
      Flow.gather<Symbol>("taint.fields", [&](FunctionId Id, auto &To) {
        for (const Node &At : Flow.body(Id).Nodes)
          if (At.is(NodeKind::Member) && At.has(Node::Read))
            To.push_back(At.Name);
        sortDistinct(To);
      });
}

void TaintPropagation::offerUntrustedParameters() {
  struct Picked {
    Symbol Whose;
    uint16_t Number;
    uint8_t Bits, IsNumber;

    void renumber(const Renumbering &To) { To(Whose); }
  };
  auto All = Flow.gather<Picked>("taint.picked", [&](FunctionId Id, auto &To) {
    for (const model::UntrustedParameter &Rule :
         Flow.Api.Model.UntrustedParameters)
      for (uint16_t Number = 0;
           Flow.Api.picks(Rule, Id) && Number < Flow.Calls[Id].Parameters;
           ++Number) {
        const Local &Given = Flow.body(Id).Locals[Number];
        bool IsNumber =
            Given.Form == Shape::Signed || Given.Form == Shape::Unsigned;
        if (Rule.Parameter < 0 ? IsNumber : Rule.Parameter == Position(Number))
          To.push_back({Flow.Linked.Symbols.find(Rule.Whose), Number,
                        std::min(Given.Bits, Rule.Bits), IsNumber});
      }
  });
  using enum TraceStep::Event;
  for (auto [Id, One] : llvm::zip(All.In, All.Rows))
    offer(Id, One.Number,
          {.History = std::make_shared<TraceStep>(
               TraceStep{nullptr, Id, One.Number, Parameter, One.Whose}),
           .Magnitude = ValueRange::ofBits(One.Bits),
           .Contents = !One.IsNumber,
           .Inherited = true});
  for (auto [Id, Code] : llvm::enumerate(Flow.Calls.Functions))
    for (const auto &Row :
         Flow.rowsOf(Flow.OutsideTaint, Code.Name, Flow.scopeOf(Code)))
      if (FunctionId In = Flow.firstVariant(Id); Row.Where == Row.Parameter)
        offer(In, Row.Number,
              Row.restore({nullptr, In, Row.Number, Parameter}));
}

void TaintPropagation::offer(FunctionId Callee, uint32_t Position,
                             const Taint &What) {
  std::vector<Taint> &Known = Flow.Functions[Callee].Untrusted.Parameters;
  Known.resize(Flow.Calls[Callee].Parameters);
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

bool TaintPropagation::hasOwnSource(const Body &Code) const {
  const KernelApi &Api = Flow.Api;
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    if (At.is(NodeKind::Member))
      return Api.data(At.Name).Untrusted || Api.data(Code[At.A].Type).Untrusted;
    if (At.is(NodeKind::Assign))
      return Api[At.Macro].Copies == Transfer::FromUser;
    if (!At.is(NodeKind::Call))
      return false;
    return Api[At.Name].Untrusted ||
           Api[At.Name].Copies == Transfer::FromUser ||
           (Flow.calleeOf(Code, At) == None &&
            !Flow.rowsOf(Flow.OutsideTaint, At.Name).empty());
  });
}

uint64_t
TaintPropagation::hashGiven(FunctionId Id,
                            const std::vector<TaintQuestion> &Asked) const {
  // On the way up, the summaries of a recursive function's callees are missing.
  uint64_t Hash = IsPassingDown;
  for (const Taint &What : resultsOf(Id).Parameters)
    Hash = hashTaint(Flow.Kept, Hash, What);
  for (auto [Of, Field] : Asked) {
    if (Field) {
      const Taint *Stored = storedIn(Of, Field);
      Hash = hashTaint(Flow.Kept, Hash, Stored ? *Stored : Taint());
      continue;
    }
    Hash = hashTaint(Flow.Kept, Hash, resultsOf(Of).Returned);
    for (const auto &[Number, What] : resultsOf(Of).Filled)
      Hash = hashTaint(Flow.Kept, mixHash(Hash, Number), What);
  }
  return Hash;
}

void TaintPropagation::run(FunctionId Id) {
  // The inside of a modelled function is the model's to describe.
  if (Flow.Api[Flow.Calls[Id].Name].describesData())
    return;
  IsFresh[Id] = true;
  for (const TaintRun &Old : Earlier[Id])
    if (!Flow.Kept.isStale(Id) && Old.Given == hashGiven(Id, Old.Asked)) {
      Flow.Kept.reuse(Id, Old.Given);
      return Runs[Id].push_back(Old);
    }
  Flow.Kept.run(Id, [&] {
    TaintRun &New = Runs[Id].emplace_back();
    New.Found =
        TaintFlow(*this, Id, 0, New.Asked).run(resultsOf(Id).Parameters);
    sortDistinct(New.Asked);
    return New.Given = hashGiven(Id, New.Asked);
  });
}

void TaintPropagation::keep(FunctionId Id) {
  if (!IsFresh[Id])
    return;
  const TaintResult &Found = Runs[Id].back().Found;
  TaintSummary &Kept = Flow.Functions[Id].Untrusted;
  Kept.Uses = Found.Uses;
  if (Found.Returned)
    Kept.Returned = Found.Returned;
  if (!Found.Filled.empty())
    Kept.Filled = Found.Filled;
}

void TaintPropagation::summarise(FunctionId Id) {
  auto GivesTaint = [&](FunctionId Callee) {
    return resultsOf(Callee).Returned || !resultsOf(Callee).Filled.empty();
  };
  if (Pending.contains(Id) || !Sources.of(Id).empty() ||
      llvm::any_of(Flow.directCallees(Id), GivesTaint))
    run(Id);
  keep(Id);
}

/// Each parameter and field only grows more dangerous, so this ends.
void TaintPropagation::passDown() {
  IsPassingDown = true;
  for (std::vector<FunctionId> Round = Flow.Order; !Round.empty();) {
    Pending.clear();
    std::map<Symbol, std::set<Symbol>> NewStores;
    for (FunctionId Id : Round) {
      if (!std::exchange(IsFresh[Id], false))
        continue;
      const TaintResult &Found = Runs[Id].back().Found;
      for (const TaintResult::Argument &Given : Found.Passed)
        offer(Given.Callee, Given.Position, Given.What);
      Symbol File = Flow.Calls[Id].File;
      for (const auto &[Field, What] : Found.Stored)
        if (Taint &Known = Stores[{File, Field}];
            What.danger() > Known.danger()) {
          Known = What;
          NewStores[File].insert(Field);
        }
    }
    for (const auto &[File, Fields] : NewStores)
      wakeReaders(File, Fields);
    Round.assign(Pending.begin(), Pending.end());
    inParallel(Round.size(), [&](size_t Number) { run(Round[Number]); });
    for (FunctionId Id : Round)
      keep(Id);
  }
  if (Flow.Kept.Out)
    saveTaintRuns(Runs, Flow.Kept);
}

void TaintPropagation::wakeReaders(Symbol File,
                                   const std::set<Symbol> &Fields) {
  Range InFile = Flow.Calls.functionsIn(Flow.text(File));
  for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
    if (llvm::any_of(FieldsRead.of(Id),
                     [&](Symbol Field) { return Fields.contains(Field); }))
      Pending.insert(Id);
}

const Taint *TaintPropagation::storedIn(Symbol File, Symbol Field) const {
  auto Found = Stores.find({File, Field});
  return Found == Stores.end() ? nullptr : &Found->second;
}

} // namespace kreach::flow
