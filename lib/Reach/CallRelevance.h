// What the evaluator knows of functions before it looks at any one call: the
// model's capability checks, and which parameters and results are worth
// tracking.
#pragma once

#include "ObjectKinds.h"
#include "Prerequisites.h"
#include "Tunables.h"

namespace kreach {

/// A bit for each of the first 32 parameters.
struct ParameterUses {
  /// It decides a branch, here or in a callee.
  uint32_t AsNumber = 0;
  /// It decides where a call goes, or in which namespace a capability counts.
  uint32_t AsObject = 0;
};

class CallRelevance {
public:
  CallRelevance(RoutePool &Pool, const TableReader &Tables);

  const model::CapabilityGate *checkMadeBy(Symbol Callee) const {
    uint32_t Row = Pool.Api[Callee].Gate;
    return Row == None ? nullptr : &Pool.Model.CapabilityGates[Row];
  }
  bool isDenial(int64_t Error) const {
    return llvm::is_contained(Denials, Error);
  }
  bool isInitialNamespace(const Body &Code, NodeId Pointer) const;
  std::string capabilityName(int64_t Number) const;

  /// True if the function itself checks a capability or reads a setting.
  bool makesCheck(FunctionId Id) const { return MakesCheck[Id]; }
  /// True for a constant array with functions in it.
  bool holdsHandlers(GlobalId Id) const { return HandlerArrays.contains(Id); }
  /// A selector is a field that says what a message asks for.
  bool isSelector(Symbol Field) const { return Selectors.contains(Field); }
  /// True if some code sets the field through a pointer.
  bool mayChange(Symbol Field) const { return SetElsewhere.contains(Field); }
  bool hasSelector(Symbol Record) const { return Messages.contains(Record); }
  const ParameterUses &usesOf(FunctionId Id) const { return Uses[Id]; }
  /// A call's targets, if they are few and each is small or has a result that
  /// may tell that a gate was passed.
  std::vector<FunctionId> calleesThatMatter(FunctionId In, NodeId Call) const;

  const Tunables Settings;
  const ObjectKinds Kinds;

private:
  /// A parameter that is passed on, as it is or as part of an argument.
  struct Forwarding {
    FunctionId Caller;
    uint32_t Parameters;
  };

  void findSelectors();
  void findResultsThatMatter();
  void findParameterUses(FunctionId Id);
  void propagateParameterUses();

  RoutePool &Pool;
  std::vector<int64_t> Denials;
  llvm::DenseSet<GlobalId> HandlerArrays;
  llvm::DenseSet<Symbol> Selectors, Messages, SetElsewhere;
  std::map<int64_t, Symbol> CapabilityNames;
  std::vector<ParameterUses> Uses;
  std::vector<bool> MakesCheck, ResultMatters;
  llvm::DenseMap<std::pair<FunctionId, uint32_t>, std::vector<Forwarding>>
      Forwarded;
};

} // namespace kreach
