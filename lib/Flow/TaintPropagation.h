// The flow of untrusted values between functions.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

/// What one run over one function finds.
struct TaintResult : TaintSummary {
  struct Argument {
    FunctionId Callee;
    uint32_t Position;
    Taint What;
  };
  std::vector<Argument> Passed;
  /// By field.
  std::vector<std::pair<Symbol, Taint>> Stored;
};

class TaintPropagation {
public:
  explicit TaintPropagation(ProgramFlow &Flow);

  /// Results flow up. Call it after the function's callees, on any thread.
  void summarise(FunctionId Id);
  /// Then arguments and fields flow down, in rounds.
  void passDown();

  const Taint *storedIn(Symbol File, Symbol Field) const;

  ProgramFlow &Flow;

private:
  void offer(FunctionId Callee, uint32_t Position, const Taint &What);
  void findComparisons(FunctionId Id);
  bool hasSource(FunctionId Id) const;
  void run(FunctionId Id);
  void keep(FunctionId Id);
  void wakeReaders(Symbol File, const std::set<Symbol> &Fields);

  /// By function: the last run, until it has been passed down.
  std::vector<std::unique_ptr<TaintResult>> Results;
  std::set<FunctionId> Pending;
  /// By file and field.
  std::map<std::pair<Symbol, Symbol>, Taint> Stores;
};

} // namespace kreach::flow
