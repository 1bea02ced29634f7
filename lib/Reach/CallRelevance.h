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
  /// As much as the evaluator needs, from an index.
  CallRelevance(RoutePool &Pool, const TableFile &Stored);
  void save(TableWriter &Out);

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

  /// What one body adds to all of that.
  struct Contribution {
    /// Some parameters are passed on, as they are or as part of an argument.
    struct Forwarding {
      FunctionId Callee;
      uint32_t Position, Parameters;

      bool operator==(const Forwarding &) const = default;
    };
    ParameterUses Own;
    std::vector<Forwarding> Forwarded;
  };
  Contribution contributionOf(FunctionId Id) const;
  static bool isSmall(const Body &Code);
  /// The field that a node sets through a pointer, or 0.
  static Symbol fieldSetAt(const Node &N);

  const Tunables Settings;
  ObjectKinds Kinds;

private:
  template <typename Archive> void listFor(const Archive &Each);
  void findSelectors();
  void findResultsThatMatter();
  void findParameterUses();

  RoutePool &Pool;
  std::vector<int64_t> Denials;
  llvm::DenseSet<GlobalId> HandlerArrays;
  llvm::DenseSet<Symbol> Selectors, Messages, SetElsewhere;
  std::map<int64_t, Symbol> CapabilityNames;
  std::vector<ParameterUses> Uses;
  std::vector<bool> MakesCheck, ResultMatters;
};

} // namespace kreach
