// The flow of untrusted values within one function.
#pragma once

#include "TaintPropagation.h"

namespace kreach::flow {

/// True for a mask that keeps the high bits, as aligning a number does.
inline bool clearsLowBits(const Body &Code, NodeId Mask, unsigned Bits) {
  return Code[Code.origin(Mask)].is(NodeKind::Complement) ||
         wrapInteger(constantAt(Code, Mask).value_or(0), Bits, true) < 0;
}

/// True for a call that a copy's own macro makes. It can see only the sizes
/// that the compiler knows, and at best turns an overflow into a crash.
inline bool hardensCopy(const KernelApi &Api, const Node &Call) {
  return Api[Call.Macro].Copies != Transfer::No;
}

class TaintFlow {
public:
  /// A \p Depth above 0 evaluates a small callee for one call, and adds no
  /// steps but sources.
  TaintFlow(const TaintPropagation &Shared, FunctionId Id, unsigned Depth,
            std::vector<TaintQuestion> &Asked)
      : Shared(Shared), Asked(Asked), Flow(Shared.Flow), Id(Id),
        Code(Flow.body(Id)), Depth(Depth), Values(Code.Nodes.size()) {}

  TaintResult run(std::span<const Taint> Parameters);

  /// A place whose taint is not the one that its base and type imply.
  struct Binding {
    AccessPath Place;
    uint32_t Root;
    Taint What;
  };
  using State = std::vector<Binding>;

  void beginPass() { Result = {}; }
  void transfer(const Node &At, State &Known);
  bool follow(const Block &From, uint32_t Way, State &Known);
  static bool join(State &Into, const State &From);

private:
  using Event = TraceStep::Event;
  enum class Bound : uint8_t { Upper, Lower, Both, NotZero };

  // TaintFlow.cpp: places and checks.
  Binding *find(AccessPath Place);
  void bind(AccessPath Where, uint32_t Root, const Taint &What);
  void bind(NodeId Place, const Taint &What);
  Taint extend(Taint What, const Node &At, Event How, Symbol Detail = 0);
  Taint source(const Node &At, Symbol Origin, bool Contents);
  Taint readPlace(const Node &At);
  Taint readMember(const Node &At);
  Taint partOf(Taint Base, const Node &At);
  Taint assign(const Node &At);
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
  void useInAssertion(const Block &From, const Assumption &Tested);
  Taint call(const Node &At);
  AccessPath readerKey(const Node &Call) const;
  Taint readInput(const Node &At, const CallRole &Is);
  Taint modelledCall(const Node &At, const CallRole &Is);
  Taint resultOf(const Node &At, FunctionId Callee);
  Taint storedResultOf(const Node &At);
  void passArguments(const Node &At, FunctionId Callee);
  void fill(NodeId Pointer, Taint What);
  void use(Sink How, const Node &At, NodeId Value);

  const TaintSummary &resultsOf(FunctionId Callee) const {
    Asked.push_back({Callee, 0});
    return Shared.resultsOf(Callee);
  }

  const TaintPropagation &Shared;
  std::vector<TaintQuestion> &Asked;
  const ProgramFlow &Flow;
  FunctionId Id;
  const Body &Code;
  unsigned Depth;
  /// By node, on the latest pass.
  std::vector<Taint> Values;
  State *Now = nullptr;
  TaintResult Result;
};

} // namespace kreach::flow
