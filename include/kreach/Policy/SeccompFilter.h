// A seccomp profile, in OCI's form or in Docker's.
#pragma once

#include "kreach/Policy/PolicyLine.h"
#include <map>
#include <optional>
#include <vector>

namespace kreach {

/// What is known of one argument of a syscall.
struct SyscallArgument {
  unsigned Position = 0;
  uint64_t Value = 0;
  /// The bits of Value that are known.
  uint64_t Known = UINT64_MAX;
};

/// The kernel that a filter runs on.
struct SeccompHost {
  /// As kbuild names it, and as in "6.1.170".
  std::string Arch, Version;
};

class SeccompFilter {
public:
  SeccompFilter(std::string_view Text, const std::string &File);

  /// The line that refuses every such call, or none if one may pass. \p Syscall
  /// is named as in an answer, such as "socket" or "ia32:socketcall".
  std::optional<PolicyLine>
  refuses(const SeccompHost &Host, std::string_view Syscall,
          std::optional<SyscallArgument> Argument = {}) const;

  /// What a profile calls the ABI of that syscall, such as "SCMP_ARCH_X86".
  static std::string architectureOf(const SeccompHost &Host,
                                    std::string_view Syscall);

private:
  class Reader;

  struct Comparison {
    enum Operator : uint8_t { Eq, Ne, Lt, Le, Gt, Ge, MaskedEq };
    unsigned Position = 0;
    Operator How = Eq;
    uint64_t Value = 0, Second = 0;

    /// None if that cannot be told.
    std::optional<bool> holds(std::optional<SyscallArgument> Argument) const;
  };
  /// Docker's `includes` or `excludes`.
  struct Scope {
    std::vector<std::string> Capabilities, Architectures;
    std::string LeastKernel;
  };
  struct Rule {
    bool Allows = false;
    std::vector<Comparison> Arguments;
    Scope Includes, Excludes;
    unsigned Line = 0;

    bool appliesOn(const SeccompHost &Host) const;
    /// Whether it may match the call if it allows, and must if it refuses.
    bool decides(std::optional<SyscallArgument> Argument) const;
  };

  std::string File;
  bool IsOn = false, AllowsByDefault = true;
  unsigned DefaultLine = 1;
  /// By architecture, the others that come with it; "" for any.
  std::map<std::string, std::vector<std::string>> Architectures;
  std::multimap<std::string, Rule, std::less<>> Rules;
};

} // namespace kreach
