// What the evaluator knows of functions before it looks at any one call: the
// model's capability checks, and which parameters and results are worth
// tracking.
#pragma once

#include "ObjectKinds.h"
#include "Tunables.h"

namespace kreach {

struct CapabilityCheck {
  /// Argument positions; None if the capability, or the namespace, is fixed.
  uint32_t CapabilityArgument = None, NamespaceArgument = None;
  std::string Capability;
  Level Fixed = Level::Root;
  bool GrantsOnZero = false;
};

enum class Intrinsic : uint8_t { Ordinary, IsError, IsErrorOrNull, SameValue };

/// A bit for each of the first 32 parameters.
struct ParameterUses {
  /// It decides a branch, here or in a callee.
  uint32_t AsNumber = 0;
  /// It decides where a call goes, or in which namespace a capability counts.
  uint32_t AsObject = 0;
};

class Knowledge {
public:
  Knowledge(Workspace &Work, const TableReader &Tables);

  const CapabilityCheck *checkMadeBy(Symbol Callee) const {
    auto Found = Checks.find(Callee);
    return Found == Checks.end() ? nullptr : &Found->second;
  }
  Intrinsic intrinsic(Symbol Callee) const { return Intrinsics.lookup(Callee); }
  bool isInitialNamespace(GlobalId Id) const {
    return InitialNamespaces.contains(Work.Calls.Globals[Id].Name);
  }
  bool isDenial(int64_t Error) const {
    return llvm::is_contained(Denials, Error);
  }
  std::string capabilityName(int64_t Number) const;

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

  void findResultsThatMatter();
  void findParameterUses(FunctionId Id);
  void propagateParameterUses();

  Workspace &Work;
  llvm::DenseMap<Symbol, CapabilityCheck> Checks;
  llvm::DenseMap<Symbol, Intrinsic> Intrinsics;
  llvm::DenseSet<Symbol> InitialNamespaces;
  std::vector<int64_t> Denials;
  std::map<int64_t, Symbol> CapabilityNames;
  std::vector<ParameterUses> Uses;
  std::vector<bool> ResultMatters;
  llvm::DenseMap<std::pair<FunctionId, uint32_t>, std::vector<Forwarding>>
      Forwarded;
};

} // namespace kreach
