// A handler can run only after some code has put its address, or that of its
// table, to use. This finds the least that it takes to get there, and adds that
// to the edges through the handler: as privilege if the table belongs to a
// handle (the caller made that socket), and otherwise as setup.
#pragma once

#include "RoutePool.h"

namespace kreach {

/// A GlobalId, or the number of globals plus an InstallId.
using ProviderId = uint32_t;

/// A live line that names a table or installs a function.
struct Provision {
  ContextId In;
  ProviderId Provides;
  GateSetId Gates;
  /// It outlasts the caller, as an inode's operations do.
  bool Lasts;
};

struct Requirement {
  ProviderId Of = None;
  bool IsHandle = false;
};

/// \p Requirements is by edge. \p Provisions is sorted by context.
void applyProviders(RoutePool &Pool, const std::vector<Provision> &Provisions,
                    const std::vector<Requirement> &Requirements);

} // namespace kreach
