#include "Contexts.h"

namespace kreach {
namespace {

using As = AbstractValue::As;

/// Past these, a function's further callers share a context that knows less. A
/// callback is never forgotten, or each caller would run every other's.
constexpr unsigned MostContextsByNumber = 48, MostContexts = 700;

} // namespace

Contexts::Contexts(RoutePool &Pool, const CallPolicy &Policy,
                   const InputRange &Inputs, const Components &Parts,
                   Evaluator &Interpreter)
    : Pool(Pool), Policy(Policy), Inputs(Inputs), Parts(Parts),
      Interpreter(Interpreter), ContextCounts(Pool.Calls.Functions.size()),
      CommandParameters(ContextCounts.size()) {
  for (auto [Number, Rule] : llvm::enumerate(Pool.Model.Commands))
    for (FunctionId Id : Pool.functions(Rule, Rule.Functions))
      SourceOf[Id] = Rule.Kind.empty() ? None : Number;
}

ContextId Contexts::of(FunctionId Id, Bindings Arguments) {
  if (auto Source = SourceOf.find(Id);
      Source != SourceOf.end() && Source->second == None) {
    Arguments.clear();
  } else if (Source != SourceOf.end()) {
    auto Position = uint8_t(Pool.Model.Commands[Source->second].Argument);
    Arguments.resize(std::max<size_t>(Arguments.size(), Position + 1));
    if (Arguments[Position].is(As::Unknown))
      Arguments[Position] = {As::Command, Source->second};
  }
  // A constant in a command's place is a command: compat code translates.
  for (auto [Position, One] : llvm::enumerate(Arguments))
    if (uint32_t Bit = Position < 32 ? 1U << Position : 0; One.is(As::Command))
      CommandParameters[Id] |= Bit;
    else if (One.is(As::Number) && (CommandParameters[Id] & Bit))
      One.How = As::Chosen;
  // With no calls, it can only inspect a command.
  if (!Pool.Calls[Id].Sites.Count)
    Arguments.clear();
  Arguments = Interpreter.relevant(Id, std::move(Arguments));
  if (auto Found = ContextIds.find(hashBindings(Id, Arguments));
      Found != ContextIds.end())
    return Found->second;

  if (ContextCounts[Id] >= MostContextsByNumber) {
    Bindings Exact = Arguments;
    for (AbstractValue &One : Arguments)
      if (One.is(As::Number) ||
          (ContextCounts[Id] >= MostContexts && !One.is(As::Function)))
        One = {};
    Arguments = Interpreter.relevant(Id, std::move(Arguments));
    if (Exact != Arguments && Merged.insert(hashBindings(Id, Exact)).second &&
        losesGate(Id, Exact, Arguments))
      Pool.Budgets.note(Id, flow::Budget::Contexts);
  }
  auto [Found, IsNew] = ContextIds.try_emplace(hashBindings(Id, Arguments));
  if (IsNew)
    Found->second = add(Id, {std::move(Arguments)});
  return Found->second;
}

ContextId Contexts::add(FunctionId Id, PendingContext Known) {
  ++ContextCounts[Id];
  Pool.Out.Contexts.push_back({.Function = Id,
                               .IsInit = Policy.isInit(Id),
                               .EndsInput = Inputs.endsAt(Id),
                               .Component = Parts.ofFunction(Id)});
  Pending.push_back(std::move(Known));
  return Pool.Out.Contexts.size() - 1;
}

PendingContext Contexts::takePending() {
  PendingContext First = std::move(Pending.front());
  Pending.pop_front();
  return First;
}

/// True if some code asks for less once these arguments are forgotten.
bool Contexts::losesGate(FunctionId Id, const Bindings &Exact,
                         const Bindings &Kept) {
  Pool.Basis.Pinned.insert(Id);
  auto LevelOf = [&](GateSetId Set) { return Pool.asksOf(Set).highest(); };
  std::vector<GateSetId> Before = Interpreter.evaluate(Id, Exact).Gates;
  auto IsGated = [&](GateSetId Set) {
    return Set != None && LevelOf(Set) > Level::User;
  };
  return llvm::any_of(Before, IsGated) &&
         llvm::any_of(llvm::zip(Before, Interpreter.evaluate(Id, Kept).Gates),
                      [&](const auto &Sets) {
                        auto [Old, New] = Sets;
                        return IsGated(Old) && New != None &&
                               LevelOf(New) < LevelOf(Old);
                      });
}

} // namespace kreach
