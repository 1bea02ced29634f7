// What a function undoes.
#pragma once

#include "Detector.h"
#include "kreach/Detectors/CallOutcomes.h"

namespace kreach::detectors {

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
