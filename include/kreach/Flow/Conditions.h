// The one decoder of branch conditions.
#pragma once

#include "kreach/Flow/KernelApi.h"
#include "kreach/Flow/ValueRange.h"
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

namespace kreach::flow {

/// What taking a way says of one expression.
struct Assumption {
  NodeId Subject = None;
  ValueRange Is;
  /// If Subject is the left side of a comparison: that node, and the operator
  /// that holds on this way.
  NodeId Comparison = None;
  NodeKind Holds = NodeKind::Equal;
  /// The test was made earlier and kept in a variable, so Subject may have
  /// changed since.
  bool IsOld = false;
};

/// The number that a node is known to have.
using NumberOf = llvm::function_ref<std::optional<int64_t>(NodeId)>;

/// From the whole condition inwards. Leaving `if (!(p->len < 8))` by its first
/// way gives: the condition is not zero, `p->len < 8` is zero, and `p->len` is
/// at least 8. Without \p Known, only constants have a number.
llvm::SmallVector<Assumption, 4> assumptionsOn(const KernelApi &Api,
                                               const Body &Code,
                                               const Block &From, uint32_t Way,
                                               NumberOf Known = nullptr);

/// For IS_ERR(p) and its kin, the values of p that make the call give \p
/// Result.
std::optional<ValueRange> errorTest(const KernelApi &Api, const Body &Code,
                                    const Node &Call, bool Result);

} // namespace kreach::flow
