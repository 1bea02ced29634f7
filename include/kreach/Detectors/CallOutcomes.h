// What a function does about the result of a call, and where a call leads.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::detectors {

/// The assignment that keeps the result of \p Call; else null.
const Node *keeperOf(const Body &Code, const Node &Call);

/// The paths that leave a block by one of its ways.
flow::PathWalk pathsByWay(const Body &Code, flow::Ranges &Values,
                          const flow::KernelApi &Api, const Block &From,
                          uint32_t Way);

/// The paths on which \p Call has succeeded; none if that cannot be told.
std::optional<flow::PathWalk> pathsAfterSuccess(const Body &Code,
                                                flow::Ranges &Values,
                                                const flow::KernelApi &Api,
                                                const Node &Call);

/// True if \p At calls \p Function, itself or within \p Depth further calls.
bool leadsTo(const flow::ProgramFlow &Flow, const Body &Code, const Node &At,
             Symbol Function, unsigned Depth = 3);

} // namespace kreach::detectors
