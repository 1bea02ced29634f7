// How changed code is reached.
#pragma once

#include "Rules.h"
#include "Users.h"

namespace kreach {

struct Exposure {
  /// "reached by ioctl TUNSETIFF (user): a > b > c", or why that is not known.
  std::string Why;
  bool Uncertain = false;
  /// The functions on each of the best few paths.
  std::vector<std::vector<FunctionId>> Paths;
};

/// A function that the index lacks is judged by its users.
Exposure exposureOf(const CodeKey &Changed, const UserGraph &Users);

/// The teardown slot, if the function is used only as one or from one.
std::string teardownSlotOf(const CodeKey &Changed, const UserGraph &Users,
                           const TriageRules &Rules);

} // namespace kreach
