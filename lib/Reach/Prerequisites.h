// What must exist before code can run: an installed table, an object of some
// type, a pointer that is set, a static key that is on, a loaded module. Each
// has providers, which are the lines that bring it about. Until it is known who
// can run those, a prerequisite stands on a path as a gate that asks nothing.
#pragma once

#include "TableReader.h"

namespace kreach {

/// The table or install that an edge needs.
struct Requirement {
  PrerequisiteId Of = None;
  /// See RouteEdge::NeedsHandle.
  bool IsHandle = false;
};

class Prerequisites {
public:
  explicit Prerequisites(RoutePool &Pool);
  /// As much as the evaluator needs, from an index.
  Prerequisites(RoutePool &Pool, const TableFile &Stored);
  void save(TableWriter &Out);

  PrerequisiteId ofInstall(InstallId Id) const {
    return Pool.Calls.Globals.size() + Id;
  }
  /// \p Goal reads as in "to make a struct nf_conn". The place is shown if
  /// nobody is found to provide it.
  PrerequisiteId add(std::string_view Goal, Symbol File, uint32_t Line,
                     Gate::Role Is = Gate::Role::Prerequisite);
  size_t size() const { return FirstAdded + Pool.Out.Placeholders.size(); }
  GateId gateOf(PrerequisiteId Added) const {
    return Pool.Out.Placeholders[Added - FirstAdded];
  }

  /// Each of these is None if anyone can have it, or if that cannot be told.
  PrerequisiteId ofRecord(Symbol Record) const { return find(Records, Record); }
  /// That a field or a global is not null.
  PrerequisiteId ofPointer(Symbol Place) const { return find(Pointers, Place); }
  /// That a function is copied from one field to another.
  PrerequisiteId ofCopy(Symbol From, Symbol To) const {
    auto Found = Copies.find({From, To});
    return Found == Copies.end() ? None : Found->second;
  }
  /// That the static key which a call tests is on.
  PrerequisiteId ofKeyTested(const Body &Code, const Node &Call) const;
  const model::StaticKey *keyTestMadeBy(Symbol Callee) const {
    return KeyTests.lookup(Callee);
  }

  /// Calls \p Visit with each thing that a node of \p Code provides.
  void
  forEachProvided(const Body &Code,
                  llvm::function_ref<void(NodeId, PrerequisiteId)> Visit) const;
  /// The objects that a function cannot run without.
  GateSetId gatesOfParameters(const Body &Code);
  /// The record that a node shows to exist as a variable, or 0.
  static Symbol variableAt(const Body &Code, const Node &N);

private:
  template <typename Archive> void listFor(const Archive &Each);
  using Lookup = llvm::DenseMap<uint32_t, PrerequisiteId>;
  static PrerequisiteId find(const Lookup &In, uint32_t Key) {
    auto Found = Key == None ? In.end() : In.find(Key);
    return Found == In.end() ? None : Found->second;
  }

  void findRecords();
  void findPointers();
  void findKeyTests();
  void findKeys();
  void findCopies();

  RoutePool &Pool;
  PrerequisiteId FirstAdded;
  Lookup Records, Pointers, Keys;
  llvm::DenseMap<std::pair<Symbol, Symbol>, PrerequisiteId> Copies;
  llvm::DenseMap<Symbol, const model::StaticKey *> KeyTests;
};

} // namespace kreach
