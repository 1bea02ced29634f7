// The flow between functions, and the wording of its chains.
#include "TaintFlow.h"
#include <algorithm>
#include <ranges>

namespace kreach::detect {

static uint64_t pairKey(uint32_t High, uint32_t Low) {
  return uint64_t(High) << 32 | Low;
}

TaintAnalysis::TaintAnalysis(const Analysis &Whole, const Policies &Rules)
    : Whole(Whole), Rules(Rules), Functions(Whole.Calls.Functions.size()),
      UserMemory(Whole.Linked.Symbols.intern("user memory")) {
  seedParameters();
  // Results flow up in one pass; then arguments and fields flow down.
  for (FunctionId Id : Whole.Order)
    if (Functions[Id].Pending || hasSource(Id))
      analyse(Id);
  constexpr unsigned Rounds = 3;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    wakeReaders();
    for (FunctionId Id : std::views::reverse(Whole.Order))
      if (Functions[Id].Pending)
        analyse(Id);
  }
}

TraceId TaintAnalysis::addStep(const TraceStep &Next) {
  Traces.push_back(Next);
  return Traces.size() - 1;
}

void TaintAnalysis::seedParameters() {
  for (const Handlers &Group : Whole.Roles.UntrustedParameters) {
    Symbol Origin = Whole.Linked.Symbols.intern(Group.Entry->text("origin"));
    int64_t Only = Group.Entry->number("parameter");
    for (FunctionId Any : Group.Functions) {
      FunctionId Id = Whole.firstVariant(Any);
      const Body &Code = Whole.body(Id);
      for (uint32_t Number = 0; Number < Code.Parameters; ++Number) {
        const Local &Given = Code.Locals[Number];
        bool IsNumber =
            Given.Form == Shape::Signed || Given.Form == Shape::Unsigned;
        if (Only < 0 ? IsNumber : Only == Number)
          offer(Id, Number,
                {.Trace = addStep(
                     {None, Id, Number, TraceStep::Event::Parameter, Origin}),
                 .Bits = std::min(Given.Bits, bitsOf(*Group.Entry)),
                 .Contents = !IsNumber,
                 .Inherited = true});
      }
    }
  }
}

void TaintAnalysis::offer(FunctionId Callee, uint32_t Position,
                          const Taint &What) {
  FunctionState &State = Functions[Callee];
  State.Parameters.resize(Whole.body(Callee).Parameters);
  if (Position < State.Parameters.size() &&
      What.danger() > State.Parameters[Position].danger()) {
    State.Parameters[Position] = What;
    State.Pending = true;
  }
}

bool TaintAnalysis::hasSource(FunctionId Id) const {
  const Body &Code = Whole.body(Id);
  const Api &Roles = Whole.Roles;
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    if (At.is(NodeKind::Member))
      return Roles.data(At.Name).Untrusted ||
             Roles.data(Code[At.A].Type).Untrusted;
    if (At.is(NodeKind::Assign))
      return Roles[At.Macro].Copies == Transfer::FromUser;
    if (!At.is(NodeKind::Call))
      return false;
    const Role &Is = Roles[At.Name];
    FunctionId Callee = Whole.calleeOf(Code, At);
    return Is.Untrusted || Is.Copies == Transfer::FromUser ||
           (Callee != None &&
            (Functions[Callee].Returned || !Functions[Callee].Filled.empty()));
  });
}

void TaintAnalysis::analyse(FunctionId Id) {
  FunctionState &State = Functions[Id];
  State.Pending = false;
  // The inside of a modelled function is the model's to describe.
  if (Whole.Roles[Whole.body(Id).Name].describesData())
    return;
  FlowResult Found = TaintFlow(*this, Id, 0).run(State.Parameters);
  State.Uses = std::move(Found.Uses);
  if (Found.Returned)
    State.Returned = Found.Returned;
  if (!Found.Filled.empty())
    State.Filled = std::move(Found.Filled);
  for (const FlowResult::Argument &Given : Found.Passed)
    offer(Given.Callee, Given.Position, Given.What);
  Symbol File = Whole.body(Id).File;
  for (const auto &[Field, What] : Found.Stored)
    if (Taint &Known = Stores[pairKey(File, Field)];
        What.danger() > Known.danger()) {
      Known = What;
      NewStores.emplace_back(File, Field);
    }
}

void TaintAnalysis::wakeReaders() {
  std::ranges::sort(NewStores);
  for (auto Next = NewStores.begin(); Next != NewStores.end();) {
    Symbol File = Next->first;
    std::vector<Symbol> Fields;
    for (; Next != NewStores.end() && Next->first == File; ++Next)
      Fields.push_back(Next->second);
    Range InFile = Whole.Calls.functionsIn(Whole.text(File));
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      Functions[Id].Pending |=
          std::ranges::any_of(Whole.body(Id).Nodes, [&](const Node &At) {
            return At.is(NodeKind::Member) && At.has(Node::Read) &&
                   std::ranges::binary_search(Fields, At.Name);
          });
  }
  NewStores.clear();
}

const Taint *TaintAnalysis::storedIn(Symbol File, Symbol Field) const {
  auto Found = Stores.find(pairKey(File, Field));
  return Found == Stores.end() ? nullptr : &Found->second;
}

/// True for the likes of pskb_may_pull(skb, len), which may be a check.
bool TaintAnalysis::comparesParameter(FunctionId Id, uint32_t Position,
                                      unsigned Depth) {
  auto [Known, IsNew] =
      Compares.try_emplace(pairKey(Id, Position << 4 | Depth));
  if (!IsNew)
    return Known->second;
  const Body &Code = Whole.body(Id);
  auto IsIt = [&](NodeId Operand) {
    return rootLocal(Code, Operand) == Position;
  };
  auto CalleeCompares = [&](const Node &At) {
    FunctionId Callee = Depth ? Whole.calleeOf(Code, At) : None;
    if (Callee == None)
      return false;
    for (uint32_t Number = 0; Number < Code.arguments(At).size(); ++Number)
      if (IsIt(Code.argument(At, Number)) &&
          comparesParameter(Callee, Number, Depth - 1))
        return true;
    return false;
  };
  bool Found = std::ranges::any_of(Code.Nodes,
                                   [&](const Node &At) {
                                     if (At.Kind >= NodeKind::Less &&
                                         At.Kind <= NodeKind::GreaterEqual)
                                       return IsIt(At.A) || IsIt(At.B);
                                     return CalleeCompares(At);
                                   }) ||
               std::ranges::any_of(Code.Blocks, [&](const Block &Here) {
                 return Here.How == Block::Exit::Switch && IsIt(Here.Condition);
               });
  return Compares[pairKey(Id, Position << 4 | Depth)] = Found;
}

std::string TaintAnalysis::describe(const TraceStep &One) const {
  using enum TraceStep::Event;
  const Body &Code = Whole.body(One.In);
  if (One.What == Parameter)
    return fmt::format("{} is {}", Whole.text(Code.Locals[One.At].Name),
                       Whole.text(One.Detail));
  const Node &At = Code[One.At];
  std::string Text = Whole.spelled(Code, One.At);
  switch (One.What) {
  case Source:
    return fmt::format("{} reads {}", At.Macro ? Whole.text(At.Macro) : Text,
                       Whole.text(One.Detail));
  case Assigned:
    return "sets " + Whole.spelled(Code, At.A);
  case Passed:
    return fmt::format("passed to {}", Whole.text(One.Detail));
  case Returned:
    return "returned";
  case Loaded:
    return "read back from " + Text;
  case Compared:
  case FieldCompared:
    return fmt::format("check: {}", At.Macro ? Whole.text(At.Macro) : Text);
  case CalleeCompares:
    return fmt::format("check: {} compares it", Whole.calledName(At));
  case PolicyLimits:
    return fmt::format("check: {} limits it", Whole.text(One.Detail));
  case Masked:
    return fmt::format("check: limited by {}",
                       At.Macro ? Whole.text(At.Macro) : Text);
  case Wrapped:
    if (At.is(NodeKind::Subtract))
      return Text + " can go below zero";
    return fmt::format("{} can wrap at {} bits",
                       At.Macro ? Whole.text(At.Macro) : Text, At.Bits);
  default:
    return fmt::format("{} is cut to {} bits", Whole.spelled(Code, At.A),
                       At.Bits);
  }
}

std::vector<Step> TaintAnalysis::chainOf(TraceId Last) const {
  constexpr size_t Longest = 14;
  std::vector<Step> Chain;
  for (; Last != None; Last = Traces[Last].Before) {
    const TraceStep &One = Traces[Last];
    if (One.What == TraceStep::Event::FieldCompared)
      continue;
    const Body &Code = Whole.body(One.In);
    Step Next{One.In,
              One.What == TraceStep::Event::Parameter ? Code.Line
                                                      : Code[One.At].Line,
              describe(One)};
    if (Chain.empty() || Chain.back().In != Next.In ||
        Chain.back().Line != Next.Line)
      Chain.push_back(std::move(Next));
    else if (Chain.back().Note.find(Next.Note) == std::string::npos)
      Chain.back().Note.insert(0, Next.Note + "; ");
  }
  std::ranges::reverse(Chain);
  if (Chain.size() > Longest)
    Chain.erase(Chain.begin() + Longest / 2, Chain.end() - Longest / 2);
  return Chain;
}

std::string_view TaintAnalysis::originOf(TraceId Last) const {
  while (Traces[Last].Before != None)
    Last = Traces[Last].Before;
  return Whole.text(Traces[Last].Detail);
}

} // namespace kreach::detect
