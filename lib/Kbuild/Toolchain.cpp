#include "Toolchain.h"
#include "ClangFlags.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>

namespace kreach {
namespace {

/// Kconfig notes each variable that it read as: ifneq "$(CC)" "gcc".
MakeVariables recordedVariables(const fs::path &Directory) {
  std::string Text =
      tryReadFile(Directory / "include/config/auto.conf.cmd", MaxConfigSize)
          .value_or("");
  MakeVariables Variables;
  for (llvm::StringRef Line : splitLines(Text)) {
    if (!Line.consume_front("ifneq \"$(") || !Line.consume_back("\""))
      continue;
    auto [Name, Value] = Line.split(")\" \"");
    std::vector<std::string> Words = splitShellWords(Value);
    for (llvm::StringRef Wanted : {"ARCH", "CC", "LD", "AR", "NM", "OBJCOPY"})
      if (Name == Wanted && !Words.empty())
        Variables[Name.str()] = Words[compilerIndex(Words)];
  }
  return Variables;
}

/// With the major version as a suffix, if such a program is installed.
std::string versionedProgram(const std::string &Name, llvm::StringRef Version) {
  std::string Versioned = Name + '-' + Version.drop_back(4).str();
  return findProgram(Versioned) ? Versioned : Name;
}

std::string compilerNamedIn(const DotConfig &Config) {
  if (Config.isOn("CC_IS_CLANG"))
    return versionedProgram("clang", Config.value("CLANG_VERSION"));
  llvm::StringRef Name =
      llvm::StringRef(Config.value("CC_VERSION_TEXT")).split(' ').first;
  return Name.contains("gcc") ? Name.str() : "gcc";
}

/// The value of LLVM= that selects this clang: "-19", "/opt/llvm/bin/" or "1".
std::string llvmSelector(llvm::StringRef Compiler) {
  auto [Prefix, Suffix] = Compiler.rsplit("clang");
  if (Suffix.starts_with("-"))
    return Suffix.str();
  return Prefix.ends_with("/") ? Prefix.str() : "1";
}

void chooseHostCompiler(MakeVariables &Variables) {
  Variables["HOSTCC"] = findProgram("gcc") ? "gcc" : Variables["CC"];
}

} // namespace

MakeVariables configuredToolchain(const fs::path &Directory) {
  DotConfig Config = DotConfig::read(Directory / ".config");
  MakeVariables Variables = recordedVariables(Directory);
  // The record is from the last build, and .config may be newer than that.
  bool Clang = Config.isOn("CC_IS_CLANG");
  DotConfig Synced = DotConfig::read(Directory / "include/config/auto.conf");
  if (Synced.value("CC_VERSION_TEXT") != Config.value("CC_VERSION_TEXT"))
    Variables.clear();
  if (!Config.Arch.empty())
    Variables["ARCH"] = Config.Arch;
  Variables.try_emplace("CC", compilerNamedIn(Config));

  if (Clang && Config.isOn("LD_IS_LLD"))
    Variables["LLVM"] = llvmSelector(Variables["CC"]);
  if (Clang && Config.isOn("AS_IS_GNU"))
    Variables["LLVM_IAS"] = "0";
  for (const char *Tool : {"CC", "LD"})
    if (Variables.contains(Tool) && !crossPrefix(Variables[Tool]).empty())
      Variables.try_emplace("CROSS_COMPILE", crossPrefix(Variables[Tool]));
  chooseHostCompiler(Variables);
  return Variables;
}

MakeVariables defaultToolchain(const std::string &Arch) {
  MakeVariables Variables = {{"CC", "gcc"}};
  for (const std::string &Suffix :
       {fmt::format("-{}", LLVM_VERSION_MAJOR), std::string()})
    if (findProgram("clang" + Suffix) && findProgram("ld.lld" + Suffix)) {
      Variables = {{"CC", "clang" + Suffix},
                   {"LLVM", llvmSelector("clang" + Suffix)}};
      break;
    }
  if (!Arch.empty())
    Variables["ARCH"] = Arch;
  chooseHostCompiler(Variables);
  return Variables;
}

void requirePrograms(const MakeVariables &Toolchain) {
  for (const char *Program : {"make", "flex", "bison", "bc"})
    if (!findProgram(Program))
      throw InputError("the kernel's build system needs {0}, which is not in "
                       "PATH; install it (Debian: apt-get install {0})",
                       Program);
  for (auto [Variable, Role] : {std::pair{"CC", "compiler"}, {"LD", "linker"}})
    if (auto Tool = Toolchain.find(Variable);
        Tool != Toolchain.end() && !findProgram(Tool->second))
      throw InputError(
          "the {} {} is not in PATH; install it, or pass the .config to "
          "--kconfig to configure afresh with Clang {}",
          Role, Tool->second, LLVM_VERSION_MAJOR);
}

} // namespace kreach
