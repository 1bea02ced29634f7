// Which variables, and which fields of local objects, a function has set. The
// compiler's automatic initialisation does not count.
#pragma once

#include "kreach/Flow/Solver.h"
#include "kreach/Graph/Graph.h"
#include <llvm/ADT/BitVector.h>
#include <set>

namespace kreach::flow {

class ProgramFlow;

/// The local that a pointer means as a whole: an object on the stack, or the
/// one that a local points to. None for a part of one, and for anything else.
uint32_t wholeObject(const Body &Code, NodeId Pointer);

class UnsetMemory {
public:
  struct State {
    /// By local: on some path here, nothing has assigned it.
    llvm::BitVector MayBeUnset;
    /// A local and a field of its object that some path has set or lent out.
    /// The field 0 stands for all of them, and None says that it was zeroed.
    std::set<std::pair<uint32_t, Symbol>> Touched;
  };

  UnsetMemory(const ProgramFlow &Flow, FunctionId Id);

  State before(NodeId At) const;
  /// True for an object on the stack, and for a local that points to memory
  /// from an allocator that does not zero. False for None.
  bool startsUnset(uint32_t Local) const;
  /// True if it has had an initialiser, or has been filled.
  bool isCleared(const State &Now, uint32_t Local) const {
    return Now.Touched.contains({Local, None}) ||
           (Code.Locals[Local].Form >= Shape::Record && !Now.MayBeUnset[Local]);
  }
  /// The reads of a variable that some path may not have set.
  const std::vector<NodeId> &doubtfulReads() const { return Reads; }

  void beginPass() { Reads.clear(); }
  void transfer(const Node &At, State &Now);
  static bool follow(const Block &, uint32_t, State &) { return true; }
  static bool join(State &Into, const State &From);

private:
  void apply(const Node &At, State &Now) const;

  const ProgramFlow &Flow;
  const Body &Code;
  std::vector<NodeId> Reads;
  Solution<State> Solved;
};

} // namespace kreach::flow
