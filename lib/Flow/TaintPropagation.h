// The flow of untrusted values between functions.
#pragma once

#include "TaintMemory.h"

namespace kreach::flow {

class TaintPropagation {
public:
  explicit TaintPropagation(ProgramFlow &Flow);

  /// A part of the function's summary.
  void findComparisons(FunctionId Id);
  /// Results flow up. Call it after the function's callees, on any thread.
  void summarise(FunctionId Id);
  /// Then arguments and fields flow down, in rounds.
  void passDown();

  /// These two answer a TaintQuestion.
  const TaintSummary &resultsOf(FunctionId Id) const {
    return Flow.Functions[Id].Untrusted;
  }
  const Taint *storedIn(Symbol File, Symbol Field) const;

  ProgramFlow &Flow;

private:
  void offer(FunctionId Callee, uint32_t Position, const Taint &What);
  void offerUntrustedParameters();
  bool hasOwnSource(const Body &Code) const;
  uint64_t hashGiven(FunctionId Id,
                     const std::vector<TaintQuestion> &Asked) const;
  void run(FunctionId Id);
  void keep(FunctionId Id);
  void wakeReaders(Symbol File, const std::set<Symbol> &Fields);

  /// By function; those of the index, and those made now.
  TaintRuns Earlier, Runs;
  /// By function: whether its last run has yet to be passed down.
  std::vector<uint8_t> IsFresh;
  /// A row for each function that gets an untrusted value by itself.
  Gathered<uint8_t> Sources;
  Gathered<Symbol> FieldsRead;
  bool IsPassingDown = false;
  std::set<FunctionId> Pending;
  /// By file and field.
  std::map<std::pair<Symbol, Symbol>, Taint> Stores;
};

} // namespace kreach::flow
