// What one passage of a log says: its stacks, object, title and guilty file.
#pragma once

#include "Passages.h"

namespace kreach {

/// Without the locks and the guilty file, which do not tell reports apart.
CrashReport outlineOf(const Passage &Source);

CrashReport reportOf(const Passage &Source);

} // namespace kreach
