// The sizes of the things that nodes name. Each is 0 if it is not known, as
// when two records share a name.
#pragma once

#include "kreach/Graph/Graph.h"

namespace kreach::flow {

/// For "record.field"; null if it is not known.
const Field *fieldNamed(const Graph &Calls, Symbol Name);

uint64_t recordSize(const Graph &Calls, Symbol Record);
/// The bytes of an integer, a pointer or a record.
uint64_t valueSize(const Graph &Calls, const Node &Value);
/// The bytes of a local or a field; 0 too if the field may be the head of
/// something longer.
uint64_t placeSize(const Graph &Calls, const Body &Code, const Node &Place);
/// The elements of the array that \p At indexes.
uint64_t elementsIndexedBy(const Graph &Calls, const Body &Code,
                           const Node &At);

} // namespace kreach::flow
