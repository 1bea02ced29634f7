// The process that stands between kreach and each program that it starts. A
// killed kreach can clean nothing up, and a program's own children may leave
// its process group, so someone else has to outlive both and kill what is left.
#pragma once

#include <sys/types.h>

namespace kreach {

/// Call it in a fresh fork of \p Parent. It forks again and returns only in
/// that fork, which is to run the program. The supervisor waits until the
/// program ends, \p Parent dies or SIGTERM comes. It then kills all of its
/// descendants, and ends as the program did.
void forkUnderSupervisor(pid_t Parent);

} // namespace kreach
