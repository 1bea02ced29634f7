// Access paths: which places the expressions of one body name.
#pragma once

#include "kreach/Facts/Body.h"

namespace kreach::flow {

/// Equal for two expressions that name one place, such as `a->b[2].c`, however
/// casts and macros dress them. 0 stands for no place.
using AccessPath = uint64_t;

/// Looks through casts, assignments, `*&` and the temporaries of macros.
NodeId bare(const Body &Code, NodeId Id);

AccessPath pathOf(const Body &Code, NodeId Id);
AccessPath pathOfLocal(uint32_t Local);
/// As pathOf, and also for arithmetic on places and constants.
AccessPath pathOfValue(const Body &Code, NodeId Id);

/// True if \p Expression is the place \p Part, or is worked out from it.
bool dependsOn(const Body &Code, NodeId Expression, AccessPath Part);

/// The place that \p At gives another value, or lets a callee change; else
/// None.
NodeId changedBy(const Body &Code, const Node &At);

/// True if \p At changes \p Object, or a place that it is reached through.
inline bool redefines(const Body &Code, const Node &At, NodeId Object) {
  return dependsOn(Code, Object, pathOf(Code, changedBy(Code, At)));
}

/// The local at the base of a place, or of an address within one; else None.
uint32_t rootLocal(const Body &Code, NodeId Id);

/// For `&x` the node of x; else None.
NodeId addressed(const Body &Code, NodeId Id);

/// For `p->a.b`, `*p` or `p[i]` the node of p; None if no pointer is followed.
NodeId pointerTo(const Body &Code, NodeId Place);

/// The pointer that evaluating \p At follows to read or write memory, or None.
NodeId dereferenced(const Body &Code, const Node &At);

inline std::optional<int64_t> constantAt(const Body &Code, NodeId Id) {
  Id = Code.origin(Id);
  return Id != None && Code[Id].is(NodeKind::Constant)
             ? std::optional(Code[Id].value())
             : std::nullopt;
}

} // namespace kreach::flow
