// The flow of untrusted values within one function.
#pragma once

#include "Taint.h"

namespace kreach::detect {

class TaintFlow {
public:
  /// A \p Depth above 0 evaluates a small callee for one call, and adds no
  /// steps but sources.
  TaintFlow(TaintAnalysis &Shared, FunctionId Id, unsigned Depth)
      : Shared(Shared), Whole(Shared.Whole), Id(Id), Code(Whole.body(Id)),
        Depth(Depth), Values(Code.Nodes.size()) {}

  FlowResult run(std::span<const Taint> Parameters);

private:
  using Event = TraceStep::Event;
  /// A place whose taint is not the one that its base and type imply.
  struct Binding {
    Key Place;
    uint32_t Root;
    Taint What;
  };
  using State = std::vector<Binding>;
  enum class Bound : uint8_t { Upper, Lower, Both };

  // TaintFlow.cpp: blocks, places and checks.
  static bool merge(State &Into, const State &From);
  Binding *find(Key Place);
  void bind(Key Where, uint32_t Root, const Taint &What);
  void bind(NodeId Place, const Taint &What);
  Taint extend(Taint What, const Node &At, Event How, Symbol Detail = 0);
  Taint source(const Node &At, Symbol Origin, bool Contents);
  Taint readPlace(const Node &At);
  Taint readMember(const Node &At);
  Taint partOf(Taint Base, const Node &At);
  Taint assign(const Node &At);
  void leaveBlock(const Block &From, uint32_t Way);
  void limit(NodeId Operand, Bound Side, const Node &Check, Event How);
  Taint limited(Taint What, Bound Side, bool IsSigned, const Node &Check,
                Event How);
  void limitPlace(NodeId Place, Bound Side, bool IsSigned, const Node &Check,
                  Event How);

  // TaintValues.cpp: operators and calls.
  Taint evaluate(const Node &At);
  Taint cast(const Node &At);
  Taint mask(const Node &At);
  Taint arithmetic(const Node &At);
  Taint call(const Node &At);
  Key readerKey(const Node &Call) const;
  Taint readInput(const Node &At, const Role &Is);
  Taint modelledCall(const Node &At, const Role &Is);
  Taint resultOf(const Node &At, FunctionId Callee);
  void passArguments(const Node &At, FunctionId Callee);
  void fill(NodeId Pointer, Taint What);
  void use(Sink How, const Node &At, NodeId Value);

  TaintAnalysis &Shared;
  const Analysis &Whole;
  FunctionId Id;
  const Body &Code;
  unsigned Depth;
  /// By node, on the latest pass.
  std::vector<Taint> Values;
  State Now;
  FlowResult Result;
};

} // namespace kreach::detect
