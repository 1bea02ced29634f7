#include "Architectures.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>

namespace kreach {
namespace {

struct ArchTarget {
  std::string_view Arch, CpuGlob, System;
  /// The spellings that Clang knows, with the default first.
  llvm::StringRef Cpus;
};

constexpr ArchTarget ArchTargets[] = {
    {"x86", "*86*", "linux-gnu", "x86_64 i386 i486 i586 i686"},
    {"um", "um", "linux-gnu", "x86_64 i386 i486 i586 i686"},
    {"arm64", "aarch64*", "linux-gnu", "aarch64 aarch64_be"},
    {"arm", "arm*", "linux-gnueabi", "arm armeb"},
    {"riscv", "riscv*", "linux-gnu", "riscv64 riscv32"},
    {"powerpc", "p*pc*", "linux-gnu", "powerpc64le powerpc64 powerpc"},
    {"s390", "s390*", "linux-gnu", "s390x"},
    {"mips", "mips*", "linux-gnu", "mipsel mips mips64el mips64"},
    {"loongarch", "loongarch*", "linux-gnusf", "loongarch64 loongarch32"},
    {"sparc", "sparc*", "linux-gnu", "sparc64 sparc"},
    {"m68k", "m68k*", "linux-gnu", "m68k"},
    {"hexagon", "hexagon*", "linux-musl", "hexagon"},
    {"csky", "csky*", "linux-gnu", "csky"},
    {"arc", "arc", "linux-gnu", "arc"},
};

} // namespace

std::string_view archDirectoryOf(std::string_view Name) {
  Name = Name.substr(0, Name.find('-'));
  for (const ArchTarget &Target : ArchTargets)
    if (Name == Target.Arch || matchesGlob(Target.CpuGlob, Name))
      return Target.Arch;
  return {};
}

void requireKnownArch(std::string_view Arch) {
  if (!archDirectoryOf(Arch).empty())
    return;
  std::vector<std::string> Known;
  for (const ArchTarget &Target : ArchTargets)
    Known.emplace_back(Target.Arch);
  throw InputError("the {} architecture is not supported: kreach parses with "
                   "Clang {}, which has no target for it; to read the portable "
                   "code, pass --kconfig defconfig with ARCH set to one of {}",
                   Arch, LLVM_VERSION_MAJOR, join(Known, ", "));
}

std::string clangTriple(std::string_view Arch, std::string_view Stated) {
  llvm::StringRef Cpu = Stated.substr(0, Stated.find('-'));
  for (const ArchTarget &Target : ArchTargets) {
    if (Target.Arch != Arch)
      continue;
    if (!llvm::is_contained(llvm::split(Target.Cpus, ' '), Cpu))
      Cpu = Target.Cpus.split(' ').first;
    return fmt::format("{}-{}", Cpu.str(), Target.System);
  }
  return "";
}

} // namespace kreach
