// Whether a test stands between a function's entry and a use. A test guards a
// use if one of its ways never gets there, so a test on another branch does not
// count, and nor does one that only logs.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach {

class ValueGuards {
public:
  ValueGuards(const flow::ProgramFlow &Flow, const Body &Code,
              flow::Ranges &Values)
      : Flow(Flow), Code(Code), Values(Values) {}

  struct Question {
    /// The paths start after this node; at the entry if it is None.
    NodeId After = None;
    /// A test is forgotten when this place gets another value.
    NodeId Place = None;
    llvm::function_ref<bool(const Block &)> IsTest;
    llvm::function_ref<bool(const Node &)> IsUse;
  };
  /// A use that some path gets to with no guard; null if there is none.
  const Node *unguardedUse(const Question &Asked);
  /// The expressions that a block's exit depends on. For a variable that the
  /// block has just set, that includes its value.
  std::vector<NodeId> testedBy(const Block &From) const;

  /// These give the node at which the value is used untested, or null.
  /// \p NeedsBound leaves out a mere test for zero.
  const Node *untestedRead(const Node &Read, bool NeedsBound);
  const Node *untestedField(const Node &Access);
  const Node *untestedResult(const Node &Assign);
  bool isEverTested(const Node &Read) const;

private:
  bool isWorkedOutFrom(NodeId Expression, NodeId Place) const;
  bool tests(const Block &From, NodeId Place, bool NeedsBound = false) const;
  bool changes(const Node &At, NodeId Place) const;
  bool reliesOn(const Node &At, NodeId Place) const;
  bool isLimited(NodeId Value) const;

  const flow::ProgramFlow &Flow;
  const Body &Code;
  flow::Ranges &Values;
};

} // namespace kreach
