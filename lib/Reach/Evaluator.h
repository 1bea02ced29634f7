// Runs through one function with what is known of its arguments, to find the
// calls that can happen and the gates that must have been passed at each.
#pragma once

#include "CallRelevance.h"
#include <array>
#include <set>

namespace kreach {

/// The fields of the table's row that a dispatcher has in hand.
using RowFields = llvm::SmallVector<std::pair<Symbol, int64_t>, 2>;

uint64_t hashBindings(FunctionId Id, const Bindings &Arguments);

struct Outcome {
  AbstractValue Result;
  /// The gates passed when the result has that flow::Sign; None if it never
  /// does.
  std::array<GateSetId, 3> Passed = {};
};

struct Evaluation : Outcome {
  /// By node; meaningful in live blocks.
  std::vector<AbstractValue> Values;
  /// By block: the gates passed on every way there; None if it is dead.
  std::vector<GateSetId> Gates;
  /// The Constant nodes that a Command was compared with.
  std::vector<NodeId> Commands;
};

class Evaluator {
public:
  /// \p GatesToOpen says what it took to open a file that has a table.
  Evaluator(RoutePool &Pool, const CallRelevance &Facts,
            const Prerequisites &Needed,
            std::function<GateSetId(GlobalId)> GatesToOpen)
      : Pool(Pool), Facts(Facts), Needed(Needed),
        GatesToOpen(std::move(GatesToOpen)) {}

  Evaluation evaluate(FunctionId Id, const Bindings &Arguments,
                      const RowFields &Row = {});
  /// What some fields hold in every object, and the helpers that test them.
  struct Premise {
    RowFields Fields;
    const std::set<FunctionId> *Helpers = nullptr;
  };
  Evaluation assuming(FunctionId Id, Premise Given);
  /// Remembered; unknown for a function that is being evaluated.
  Outcome outcomeOf(FunctionId Id, const Bindings &Arguments);
  /// Drops what the callee makes no use of.
  Bindings relevant(FunctionId Callee, Bindings Arguments) const;
  bool mayBeIn(const AbstractValue &Row, GlobalId Table) const {
    return TableSets[Row.Id].contains(Table);
  }

  void saveOutcomes(TableWriter &Out) const;
  /// From now on, callees are not evaluated: their outcomes are those that were
  /// saved. Asking for another throws NeedsLink.
  void recallOutcomes(const TableFile &Saved);

private:
  class Run;
  /// What an expression makes of each of a tunable's SettingSamples.
  struct Reading {
    uint32_t Of = None;
    std::array<int64_t, SettingSamples.size()> Values = SettingSamples;
    bool IsExact = true;

    auto operator<=>(const Reading &) const = default;
  };
  AbstractValue valueOf(const Reading &Read, int64_t ByDefault);
  AbstractValue rowOf(const std::set<GlobalId> &Tables);
  /// What a value that is one of the two is known to be.
  AbstractValue either(const AbstractValue &First, const AbstractValue &Second);
  void noteExhausted(flow::Budget Which);
  Outcome savedOutcome(uint64_t Key);

  RoutePool &Pool;
  const CallRelevance &Facts;
  const Prerequisites &Needed;
  std::function<GateSetId(GlobalId)> GatesToOpen;
  std::vector<Reading> Readings;
  std::map<Reading, uint32_t> ReadingIds;
  std::vector<std::set<GlobalId>> TableSets;
  std::map<std::set<GlobalId>, uint32_t> TableSetIds;
  llvm::DenseMap<uint64_t, Outcome> Outcomes;
  struct SavedOutcome {
    uint64_t Key;
    RouteBasis::Argument Result;
    std::array<GateSetId, 3> Passed;
    uint32_t Unused = 0;
  };
  /// Sorted.
  std::optional<Table<SavedOutcome>> Recalled;
  Premise Assumed;
  /// The function that was asked about, and the helpers being evaluated for it.
  std::vector<FunctionId> Stack;
};

} // namespace kreach
