// What is not known to be refused counts as allowed.
#include "kreach/Policy/SeccompFilter.h"
#include <array>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/VersionTuple.h>

namespace kreach {
namespace {

/// An architecture as kbuild, Docker and libseccomp name it.
struct ArchitectureNames {
  std::string_view Kbuild, Docker, Native, Compatible;
};

constexpr std::array<ArchitectureNames, 10> KnownArchitectures = {{
    {"x86", "amd64", "X86_64", "X86"},
    {"x86_64", "amd64", "X86_64", "X86"},
    {"i386", "x86", "X86", ""},
    {"arm64", "arm64", "AARCH64", "ARM"},
    {"arm", "arm", "ARM", ""},
    {"riscv", "riscv64", "RISCV64", "RISCV32"},
    {"s390", "s390x", "S390X", "S390"},
    {"powerpc", "ppc64le", "PPC64LE", "PPC"},
    {"mips", "mips64", "MIPS64", "MIPS"},
    {"loongarch", "loong64", "LOONGARCH64", ""},
}};

ArchitectureNames namesOf(const SeccompHost &Host) {
  const auto *Found = std::ranges::find(KnownArchitectures, Host.Arch,
                                        &ArchitectureNames::Kbuild);
  return Found == KnownArchitectures.end() ? ArchitectureNames() : *Found;
}

/// The bounding set of a container that was given no --cap-add.
bool isDefaultCapability(const std::string &Name) {
  return llvm::is_contained({"CAP_AUDIT_WRITE", "CAP_CHOWN", "CAP_DAC_OVERRIDE",
                             "CAP_FOWNER", "CAP_FSETID", "CAP_KILL",
                             "CAP_MKNOD", "CAP_NET_BIND_SERVICE", "CAP_NET_RAW",
                             "CAP_SETFCAP", "CAP_SETGID", "CAP_SETPCAP",
                             "CAP_SETUID", "CAP_SYS_CHROOT"},
                            Name);
}

bool isAtLeast(llvm::StringRef Version, llvm::StringRef Least) {
  auto Parsed = [](llvm::StringRef Text) {
    llvm::VersionTuple Number;
    std::ignore =
        Number.tryParse(Text.substr(0, Text.find_first_not_of("0123456789.")));
    return Number;
  };
  return Version.empty() || Parsed(Version) >= Parsed(Least);
}

} // namespace

std::optional<bool> SeccompFilter::Comparison::holds(
    std::optional<SyscallArgument> Argument) const {
  if (!Argument || Argument->Position != Position)
    return std::nullopt;
  uint64_t Given = Argument->Value, Known = Argument->Known;
  if (How == MaskedEq || How == Eq || How == Ne) {
    uint64_t Mask = How == MaskedEq ? Value : UINT64_MAX,
             Wanted = How == MaskedEq ? Second : Value;
    if ((Given ^ Wanted) & Mask & Known)
      return How == Ne;
    return Mask & ~Known ? std::nullopt : std::optional(How != Ne);
  }
  if (Known != UINT64_MAX)
    return std::nullopt;
  return How == Lt   ? Given < Value
         : How == Le ? Given <= Value
         : How == Gt ? Given > Value
                     : Given >= Value;
}

bool SeccompFilter::Rule::appliesOn(const SeccompHost &Host) const {
  std::string Arch(namesOf(Host).Docker);
  return llvm::none_of(Excludes.Capabilities, isDefaultCapability) &&
         !llvm::is_contained(Excludes.Architectures, Arch) &&
         (Excludes.LeastKernel.empty() ||
          !isAtLeast(Host.Version, Excludes.LeastKernel)) &&
         llvm::all_of(Includes.Capabilities, isDefaultCapability) &&
         (Includes.Architectures.empty() ||
          llvm::is_contained(Includes.Architectures, Arch)) &&
         isAtLeast(Host.Version, Includes.LeastKernel);
}

bool SeccompFilter::Rule::decides(
    std::optional<SyscallArgument> Argument) const {
  auto Holds = [&](const Comparison &One) {
    return One.holds(Argument).value_or(Allows);
  };
  // runc makes alternatives of a rule that tests one argument twice.
  bool Repeats = llvm::any_of(Arguments, [&](const Comparison &One) {
    return std::ranges::count(Arguments, One.Position, &Comparison::Position) >
           1;
  });
  return Repeats && Allows ? llvm::any_of(Arguments, Holds)
                           : llvm::all_of(Arguments, Holds);
}

std::string SeccompFilter::architectureOf(const SeccompHost &Host,
                                          std::string_view Syscall) {
  return fmt::format("SCMP_ARCH_{}", llvm::is_contained(Syscall, ':')
                                         ? namesOf(Host).Compatible
                                         : namesOf(Host).Native);
}

std::optional<PolicyLine>
SeccompFilter::refuses(const SeccompHost &Host, std::string_view Syscall,
                       std::optional<SyscallArgument> Argument) const {
  if (!IsOn)
    return std::nullopt;
  // A filter kills the calls of an ABI that it does not list.
  if (std::string Own = architectureOf(Host, Syscall),
      Native = architectureOf(Host, "");
      Own != Native && llvm::none_of(Architectures, [&](const auto &Pair) {
        return (Pair.first.empty() || Pair.first == Native) &&
               llvm::is_contained(Pair.second, Own);
      }))
    return PolicyLine{File, DefaultLine};
  auto [First, Last] = Rules.equal_range(Syscall.substr(Syscall.find(':') + 1));
  for (const auto &[Name, One] : llvm::make_range(First, Last))
    if (One.Allows != AllowsByDefault && One.appliesOn(Host) &&
        One.decides(Argument))
      return One.Allows ? std::nullopt
                        : std::optional(PolicyLine{File, One.Line});
  return AllowsByDefault ? std::nullopt
                         : std::optional(PolicyLine{File, DefaultLine});
}

} // namespace kreach
