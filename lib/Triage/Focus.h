// The symbols whose coverage shows that a program ran the changed code.
#pragma once

#include "TextChange.h"
#include "Users.h"

namespace kreach {

/// For the earliest of \p Changed first. Each has an address of
/// its own in the image, and none lies on a path that every program takes.
std::vector<CodeKey> chooseFocus(const std::vector<CodeKey> &Changed,
                                 const UserGraph &Users,
                                 const TriageRules &Rules, size_t Most = 8);

} // namespace kreach
