// What every detector is given: the program, the model, and a place to report.
#pragma once

#include "Api.h"
#include "Places.h"
#include "kreach/Signal/Signals.h"

namespace kreach {
class Reachability;
} // namespace kreach

namespace kreach::detect {

struct Step {
  FunctionId In = None;
  uint32_t Line = 0;
  std::string Note;
};

struct Finding {
  Kind What = Kind::Count;
  FunctionId In = None;
  uint32_t Line = 0;
  std::string Summary;
  std::vector<Step> Chain;
  bool Checked = false;
};

class Analysis {
public:
  Analysis(Program &Linked, const Reachability *Reach, KernelModel &Model);

  Program &Linked;
  const Graph Calls;
  const Api Roles;
  /// Callees before their callers. Only first variants are analysed, and every
  /// FunctionId that a method returns is one.
  std::vector<FunctionId> Order;

  const Body &body(FunctionId Id) const { return Linked.Bodies[Id]; }
  FunctionId firstVariant(FunctionId Id) const { return First[Id]; }
  /// None unless the call is direct and its callee is defined.
  FunctionId calleeOf(const Body &Code, const Node &Call) const;
  bool runsAfterBoot(FunctionId Id) const;
  enum Following : uint8_t { DirectCalls, AnyCall };
  /// The function and its callers, up to \p Depth calls away, sorted.
  /// The callers of a much used function are left out.
  std::vector<FunctionId> callersWithin(FunctionId Id, unsigned Depth,
                                        Following Edges = DirectCalls) const;

  std::string_view text(Symbol Id) const { return Linked.Symbols[Id]; }
  /// Source-like text of bounded length.
  std::string spelled(const Body &Code, NodeId Id) const;
  /// A call as the function spells it: the macro if there is one.
  std::string_view calledName(const Node &Call) const {
    return text(Call.Macro ? Call.Macro : Call.Name);
  }

  /// Of several of one kind on one line, the first unchecked one is kept.
  void report(const Finding &Found);
  /// A signal that needs no chain.
  void mark(Kind What, FunctionId In, uint32_t Line, Symbol Summary);
  /// Moves what was reported into the tables.
  void storeSignals(SignalTables<Vector> &Into);

private:
  void orderCalleesFirst();

  const Reachability *Reach;
  std::vector<FunctionId> First;
  std::vector<Signal> Hits;
  std::vector<SignalStep> Steps;
};

} // namespace kreach::detect
