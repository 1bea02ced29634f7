// What a function does about the result of a call, and what it undoes.
#pragma once

#include "Detector.h"

namespace kreach::detectors {

/// The assignment that keeps the result of \p Call; else null.
const Node *keeperOf(const Body &Code, const Node &Call);

/// The paths that leave a block by one of its ways.
PathWalk pathsByWay(const Body &Code, Ranges &Values, const KernelApi &Api,
                    const Block &From, uint32_t Way);

/// The paths on which \p Call has succeeded; none if that cannot be told.
std::optional<PathWalk> pathsAfterSuccess(const Body &Code, Ranges &Values,
                                          const KernelApi &Api,
                                          const Node &Call);

/// True if \p At calls \p Function, itself or within \p Depth further calls.
bool leadsTo(const ProgramFlow &Flow, const Body &Code, const Node &At,
             Symbol Function, unsigned Depth = 3);

/// The names that would undo \p Function, such as "a_put_b" for "a_get_b".
std::vector<std::string> oppositesOf(const KernelApi &Api,
                                     std::string_view Function);

inline bool isOpposite(const KernelApi &Api, std::string_view Function,
                       std::string_view Undoer) {
  return llvm::is_contained(oppositesOf(Api, Function), Undoer);
}

/// True if a near caller may clean up after this function has failed, or if
/// it or this function installs a destructor.
bool isUndoneAbove(const FunctionCheck &In, Symbol Undoer);

/// True for a call that is given a function, which it may arrange to be called.
bool passesCallback(const Body &Code, const Node &At);

} // namespace kreach::detectors
