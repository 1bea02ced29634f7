// The values in sysctl.d files, or in the output of `sysctl -a`.
#pragma once

#include "kreach/Policy/PolicyLine.h"
#include <map>
#include <optional>
#include <vector>

namespace kreach {

class Sysctls {
public:
  struct Value {
    int64_t Number = 0;
    PolicyLine From;
  };

  /// A later assignment replaces an earlier one.
  void read(std::string_view Text, const std::string &File);
  /// \p Key may be a glob, and may have dots or slashes.
  void assign(std::string_view Key, std::string_view Text, PolicyLine From);

  /// The number that \p Name, such as "kernel.dmesg_restrict", is given. Throws
  /// InputError if its value is no number, or if only its letter case differs
  /// from a key's.
  std::optional<Value> find(std::string_view Name) const;

private:
  struct Assignment {
    /// As under /proc/sys.
    std::string Path;
    /// None if the key is only exempted from globs.
    std::optional<std::string> Text;
    PolicyLine From;
  };

  /// By path in lower case.
  std::map<std::string, Assignment> Explicit;
  std::vector<Assignment> Globs;
};

} // namespace kreach
