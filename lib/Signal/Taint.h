// Follows untrusted values to the places where their size matters.
//
// Within a function the flow follows the blocks, and comparisons bound a value
// on the side where they hold. Between functions it follows arguments, results
// and filled buffers, and one field that is set and read in the same file. Each
// parameter keeps the one least checked value that any caller gives it.
#pragma once

#include "Policies.h"
#include <unordered_map>

namespace kreach::detect {

using TraceId = uint32_t;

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
  TraceId Before = None;
  FunctionId In = None;
  NodeId At = None;
  Event What = Event::Source;
  Symbol Detail = 0;
};

struct Taint {
  /// None if the value is trusted.
  TraceId Trace = None;
  /// The Wrapped or Narrowed step in the trace, if there is one.
  TraceId Flaw = None;
  /// How many low bits can be set.
  uint8_t Bits = 64;
  /// Calls and fields that it has passed through.
  uint8_t Hops = 0;
  /// It holds or points to untrusted bytes, and is not itself a number.
  bool Contents = false;
  bool HasUpper = false, HasLower = false;
  /// The upper bound came from a signed comparison, with no lower one.
  bool MayBeNegative = false;
  /// It came from a caller or through a field, so it holds for some calls only.
  bool Inherited = false;
  bool ThroughField = false;

  explicit operator bool() const { return Trace != None; }
  bool isNumber() const { return Trace != None && !Contents; }
  bool bounded() const { return HasUpper && !MayBeNegative; }
  /// Higher for what is less checked; 0 if trusted.
  unsigned danger() const {
    return Trace == None ? 0 : bounded() ? 1 : HasUpper || HasLower ? 2 : 3;
  }
};

enum class Sink : uint8_t { Length, Index, Size, Shift, Comparison, Store };

struct TaintedUse {
  Sink How = Sink::Length;
  /// The user, and its operand.
  NodeId At = None, Value = None;
  Taint What;
};

/// What one run over one function finds.
struct FlowResult {
  struct Argument {
    FunctionId Callee;
    uint32_t Position;
    Taint What;
  };
  Taint Returned;
  std::vector<TaintedUse> Uses;
  std::vector<Argument> Passed;
  /// By parameter: what is written where it points.
  std::vector<std::pair<uint32_t, Taint>> Filled;
  std::vector<std::pair<Symbol, Taint>> Stored;
};

class TaintAnalysis {
public:
  TaintAnalysis(const Analysis &Whole, const Policies &Rules);

  const std::vector<TaintedUse> &usesIn(FunctionId Id) const {
    return Functions[Id].Uses;
  }
  const TraceStep &operator[](TraceId Id) const { return Traces[Id]; }
  std::string describe(const TraceStep &One) const;
  /// From the source on.
  std::vector<Step> chainOf(TraceId Last) const;
  /// Such as "a netlink attribute".
  std::string_view originOf(TraceId Last) const;

private:
  friend class TaintFlow;
  struct FunctionState {
    std::vector<Taint> Parameters;
    Taint Returned;
    std::vector<std::pair<uint32_t, Taint>> Filled;
    std::vector<TaintedUse> Uses;
    bool Pending = false;
  };

  TraceId addStep(const TraceStep &Next);

  const Taint *storedIn(Symbol File, Symbol Field) const;
  bool comparesParameter(FunctionId Id, uint32_t Position, unsigned Depth);

  void seedParameters();
  void offer(FunctionId Callee, uint32_t Position, const Taint &What);
  bool hasSource(FunctionId Id) const;
  void analyse(FunctionId Id);
  void wakeReaders();

  const Analysis &Whole;
  const Policies &Rules;
  std::vector<TraceStep> Traces;
  std::vector<FunctionState> Functions;
  /// By file and field.
  std::unordered_map<uint64_t, Taint> Stores;
  std::vector<std::pair<Symbol, Symbol>> NewStores;
  std::unordered_map<uint64_t, bool> Compares;
  Symbol UserMemory = 0;
};

} // namespace kreach::detect
