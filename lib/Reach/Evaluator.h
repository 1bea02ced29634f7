// Runs through one function with what is known of its arguments, to find the
// calls that can happen and the gates that must have been passed at each.
#pragma once

#include "CallRelevance.h"
#include "PublishedFiles.h"
#include <array>
#include <unordered_map>

namespace kreach {

/// What is known of a value.
struct AbstractValue {
  enum class As : uint8_t {
    Unknown,
    Number,
    /// A command from userspace that has equalled no constant so far. Number
    /// stands for the set of those that the callers have tried.
    Command,
    /// A command that has turned out to be this Number.
    Chosen,
    /// A message whose field Id, its type, holds Number.
    Message,
    /// Id is a FunctionId.
    Function,
    /// The address of the global Id.
    Object,
    /// An object of the kind Id (see ObjectKinds).
    OfKind,
    /// The Reading Id of a tunable; Number is its value by default.
    Tunable,
    /// A pointer that is null unless the prerequisite Id is provided.
    Optional,
    /// Flags, of which those in Number are set only past the gate set Id.
    Flags,
    /// A pointer into one of the constant tables in the set Id.
    Row,
  };
  As How = As::Unknown;
  uint32_t Id = 0;
  int64_t Number = 0;

  bool is(As Other) const { return How == Other; }
  bool isNumber() const { return is(As::Number) || is(As::Chosen); }
  bool isCommand() const { return is(As::Command) || is(As::Chosen); }
  bool operator==(const AbstractValue &) const = default;
};

/// By parameter; those past the end are unknown.
using Bindings = llvm::SmallVector<AbstractValue, 4>;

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
  Evaluator(RoutePool &Pool, const CallRelevance &Facts,
            const Prerequisites &Needed, const PublishedFiles &Files)
      : Pool(Pool), Facts(Facts), Needed(Needed), Files(Files) {}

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

  RoutePool &Pool;
  const CallRelevance &Facts;
  const Prerequisites &Needed;
  const PublishedFiles &Files;
  std::vector<Reading> Readings;
  std::map<Reading, uint32_t> ReadingIds;
  std::vector<std::set<GlobalId>> TableSets;
  std::map<std::set<GlobalId>, uint32_t> TableSetIds;
  std::unordered_map<uint64_t, Outcome> Outcomes;
  Premise Assumed;
  /// The function that was asked about, and the helpers being evaluated for it.
  std::vector<FunctionId> Stack;
};

} // namespace kreach
