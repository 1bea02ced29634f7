// Work on all cores that may fail.
#pragma once

#include <exception>
#include <llvm/Support/Parallel.h>
#include <vector>

namespace kreach {

/// Calls \p Work with each number below \p Count. If any call throws, the first
/// of them is thrown again once all have ended.
template <typename Job> void inParallel(size_t Count, Job Work) {
  if (Count == 1)
    return Work(0);
  std::vector<std::exception_ptr> Errors(Count);
  llvm::parallelFor(0, Count, [&](size_t Number) {
    try {
      Work(Number);
    } catch (...) {
      Errors[Number] = std::current_exception();
    }
  });
  for (const std::exception_ptr &Error : Errors)
    if (Error)
      std::rethrow_exception(Error);
}

} // namespace kreach
