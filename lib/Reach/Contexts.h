// Gives each function one context for each thing that is known of its
// arguments, up to a limit.
#pragma once

#include "CallPolicy.h"
#include "Components.h"
#include "Evaluator.h"
#include "InputRange.h"
#include <deque>

namespace kreach {

/// A context that has no edges yet.
struct PendingContext {
  Bindings Arguments;
  /// If set, only what runs after one of these nodes belongs to it.
  std::vector<NodeId> After;
};

class Contexts {
public:
  Contexts(RoutePool &Pool, const CallPolicy &Policy, const InputRange &Inputs,
           const Components &Parts, Evaluator &Interpreter);

  ContextId of(FunctionId Id, Bindings Arguments);
  /// A new one, which no call shares.
  ContextId add(FunctionId Id, PendingContext Known);
  /// In the order of their ids.
  PendingContext takePending();

private:
  bool losesGate(FunctionId Id, const Bindings &Exact, const Bindings &Kept);

  RoutePool &Pool;
  const CallPolicy &Policy;
  const InputRange &Inputs;
  const Components &Parts;
  Evaluator &Interpreter;
  /// Into the model's Commands; None for a function that only inspects
  /// commands.
  llvm::DenseMap<FunctionId, uint32_t> SourceOf;
  /// The arguments that have been given no context of their own.
  llvm::DenseSet<uint64_t> Merged;
  llvm::DenseMap<uint64_t, ContextId> ContextIds;
  std::vector<unsigned> ContextCounts;
  /// By function, a bit for each parameter that has been given a command.
  std::vector<uint32_t> CommandParameters;
  std::deque<PendingContext> Pending;
};

} // namespace kreach
