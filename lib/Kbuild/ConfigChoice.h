// Which config to derive commands for, and with which toolchain.
#pragma once

#include "Toolchain.h"
#include <vector>

namespace kreach {

struct ConfigChoice {
  /// The .config starts as Base, or as what these make targets produce.
  std::vector<std::string> Targets;
  std::string Base;
  /// Lines that then override it.
  std::string Fragment;
  MakeVariables Toolchain;

  /// Differs whenever the outcome could, under one toolchain.
  uint64_t hash() const;
};

/// \p Kconfig is what keepKconfig returned, or empty to take the .config of
/// \p Directory as it is.
ConfigChoice chooseConfig(const fs::path &Directory, const std::string &Kconfig,
                          const MakeVariables &Environment,
                          const fs::path &State);

} // namespace kreach
