// Follows untrusted values to the places where their size matters.
//
// Within a function the flow follows the blocks, and comparisons bound a value
// on the side where they hold. Between functions it follows arguments, results
// and filled buffers, and one field that is set and read in the same file. Each
// parameter keeps the one least checked value that any caller gives it.
#pragma once

#include "kreach/Flow/ValueRange.h"
#include "kreach/Graph/Graph.h"

namespace kreach::flow {

struct TraceStep;
/// The last step of an untrusted value's history.
using Trace = std::shared_ptr<const TraceStep>;

struct TraceStep {
  enum class Event : uint8_t {
    Source,    ///< Detail says whose data it is.
    Parameter, ///< A source; At is the position.
    Assigned,
    Passed,
    Returned,
    Loaded,
    Compared,
    FieldCompared, ///< Detail is a field of the contents.
    CalleeCompares,
    PolicyLimits, ///< Detail is the policy.
    Masked,
    Wrapped,
    Narrowed,
  };
  Trace Before;
  FunctionId In = None;
  NodeId At = None;
  Event What = Event::Source;
  Symbol Detail = 0;

  /// Such as "a netlink attribute".
  Symbol origin() const { return Before ? Before->origin() : Detail; }
};

struct Taint {
  /// Null if the value is trusted.
  Trace History;
  /// The Wrapped or Narrowed step in the history, if there is one.
  const TraceStep *Flaw = nullptr;
  /// How large its type, masks and arithmetic let it be. Comparisons, whose
  /// other side is seldom a constant, set the flags below instead.
  ValueRange Magnitude = ValueRange::ofBits(64);
  /// Calls and fields that it has passed through.
  uint8_t Hops = 0;
  /// It holds or points to untrusted bytes, and is not itself a number.
  bool Contents = false;
  bool HasUpper = false, HasLower = false;
  bool NonZero = false;
  /// Its upper bound is no more than Magnitude says.
  bool OnlyMasked = false;
  /// The upper bound came from a signed comparison, with no lower one.
  bool MayBeNegative = false;
  /// It came from a caller or through a field, so it holds for some calls only.
  bool Inherited = false;
  bool ThroughField = false;

  explicit operator bool() const { return bool(History); }
  bool isNumber() const { return History && !Contents; }
  bool bounded() const { return HasUpper && !MayBeNegative; }
  /// Higher for what is less checked; 0 if trusted.
  unsigned danger() const {
    return !History ? 0 : bounded() ? 1 : HasUpper || HasLower ? 2 : 3;
  }
  void fitIn(unsigned Bits) {
    Magnitude = Magnitude & ValueRange::ofBits(Bits);
  }
};

enum class Sink : uint8_t {
  Length,
  Index,
  Size,
  Shift,
  Divisor,
  /// The limit of a loop's counter.
  Count,
  /// What a variable is advanced or lessened by.
  Step,
  /// What BUG_ON or one of its kin tests.
  Assertion,
  /// Contents that are read up to a zero byte.
  String,
  // These are recorded only for a value with a Flaw.
  Comparison,
  Store
};

struct TaintedUse {
  Sink How = Sink::Length;
  /// The user, and its operand.
  NodeId At = None, Value = None;
  Taint What;
};

/// What is known of one function.
struct TaintSummary {
  std::vector<Taint> Parameters;
  Taint Returned;
  /// By parameter: what is written where it points.
  std::vector<std::pair<uint32_t, Taint>> Filled;
  std::vector<TaintedUse> Uses;
};

} // namespace kreach::flow
