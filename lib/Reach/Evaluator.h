// Runs through one function with what is known of its arguments, to find the
// calls that can happen and the gates that must have been passed at each.
#pragma once

#include "Knowledge.h"
#include <array>
#include <unordered_map>

namespace kreach {

/// What is known of a value.
struct Known {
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
    /// Made from the tunable Id; Number is its value by default.
    Tunable,
  };
  As How = As::Unknown;
  uint32_t Id = 0;
  int64_t Number = 0;

  bool is(As Other) const { return How == Other; }
  bool isNumber() const { return is(As::Number) || is(As::Chosen); }
  bool isCommand() const { return is(As::Command) || is(As::Chosen); }
  bool operator==(const Known &) const = default;
};

/// By parameter; those past the end are unknown.
using Bindings = llvm::SmallVector<Known, 4>;

uint64_t hashBindings(FunctionId Id, const Bindings &Arguments);

/// Values fall into three classes. An error pointer is negative.
enum Sign : uint8_t { Negative, Zero, Positive };

struct Outcome {
  Known Result;
  /// The gates passed when the result has that Sign; None if it never does.
  std::array<GateSetId, 3> Passed = {};
};

struct Evaluation : Outcome {
  /// By node; meaningful in live blocks.
  std::vector<Known> Values;
  /// By block: the gates passed on every way there; None if it is dead.
  std::vector<GateSetId> Gates;
  /// The Constant nodes that a Command was compared with.
  std::vector<NodeId> Commands;
};

class Evaluator {
public:
  Evaluator(Workspace &Work, const Knowledge &Facts)
      : Work(Work), Facts(Facts) {}

  Evaluation evaluate(FunctionId Id, const Bindings &Arguments);
  /// Remembered; unknown for a function that is being evaluated.
  Outcome outcomeOf(FunctionId Id, const Bindings &Arguments);
  /// Drops what the callee makes no use of.
  Bindings relevant(FunctionId Callee, Bindings Arguments) const;

private:
  class Run;
  Workspace &Work;
  const Knowledge &Facts;
  std::unordered_map<uint64_t, Outcome> Outcomes;
  unsigned Depth = 0;
};

} // namespace kreach
