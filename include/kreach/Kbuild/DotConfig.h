// The values in a .config, a fragment of one, or include/config/auto.conf.
#pragma once

#include "kreach/Support/Files.h"
#include <map>

namespace kreach {

class DotConfig {
public:
  DotConfig() = default;
  /// A later line overrides an earlier one; lines of any other kind are
  /// skipped.
  explicit DotConfig(std::string_view Text);
  /// Empty if there is no such file.
  static DotConfig read(const fs::path &Path);

  /// \p Name is without "CONFIG_". The value has no quotes; "n" if not set.
  std::string_view value(std::string_view Name) const;
  /// Built in or a module.
  bool isOn(std::string_view Name) const;

  /// In name order, with "n" for "is not set".
  std::map<std::string, std::string, std::less<>> Values;
  /// From the heading that Kconfig writes; empty in a fragment.
  std::string Arch, Version;
};

constexpr size_t MaxConfigSize = 16 * MiB;

} // namespace kreach
