// How changed code is reached.
#pragma once

#include "Aim.h"
#include "Users.h"

namespace kreach {

struct Exposure {
  /// "reached by ioctl TUNSETIFF (user): a > b > c", or why that is not known.
  std::string Why;
  bool Uncertain = false;
  /// The best few, the one in Why first.
  std::vector<Path> Paths;
};

/// A function that the index lacks is judged by its users.
Exposure exposureOf(const CodeKey &Changed, const UserGraph &Users,
                    const LineAim &Aim);

/// The teardown slot, if the function is used only as one or from one.
std::string teardownSlotOf(const CodeKey &Changed, const UserGraph &Users,
                           const TriageRules &Rules);

} // namespace kreach
