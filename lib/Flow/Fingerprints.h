// Hashes of all that a step can learn of a body without reading another. They
// are the same in every link, wherever the body lies in its file.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

/// Functions that call each other, in the order in which they are summarised.
using Component = std::vector<FunctionId>;
using Layers = std::vector<std::vector<Component>>;

/// By CodeId.
std::vector<Fingerprint> fingerprintsOf(const ProgramFlow &Flow,
                                        const Layers &Order);

} // namespace kreach::flow
