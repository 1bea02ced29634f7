// What the evaluator knows of a value, and of a call's arguments.
#pragma once

#include "RouteGraph.h"
#include <llvm/ADT/SmallVector.h>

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

} // namespace kreach
