#include "Toolchain.h"
#include "Architectures.h"
#include "ClangFlags.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <sys/utsname.h>

namespace kreach {
namespace {

/// Kconfig notes each variable that it read as: ifneq "$(CC)" "gcc".
MakeVariables recordedVariables(const fs::path &Directory) {
  std::string Text =
      readIfThere(Directory / "include/config/auto.conf.cmd", MaxConfigSize);
  MakeVariables Variables;
  for (llvm::StringRef Line : splitLines(Text)) {
    if (!Line.consume_front("ifneq \"$(") || !Line.consume_back("\""))
      continue;
    auto [Name, Value] = Line.split(")\" \"");
    std::vector<std::string> Words = splitShellWords(Value);
    for (llvm::StringRef Wanted :
         {"ARCH", "SUBARCH", "CC", "LD", "AR", "NM", "OBJCOPY"})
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

/// Adds what does not depend on where the compiler came from.
MakeVariables completed(MakeVariables Variables,
                        const MakeVariables &Environment) {
  // Under LLVM=, kbuild gives the host compiler flags that GCC cannot follow.
  if (!Variables.contains("LLVM"))
    Variables["HOSTCC"] = findProgram("gcc") ? "gcc" : Variables["CC"];
  for (const char *Name : {"SUBARCH", "KCFLAGS", "KCPPFLAGS"})
    if (Environment.contains(Name))
      Variables.try_emplace(Name, Environment.at(Name));
  return Variables;
}

/// Empty unless the programs that LLVM=\p Selector names are installed.
MakeVariables llvmToolchain(const std::string &Selector) {
  auto Named = [&](const std::string &Tool) {
    return Selector.ends_with('/')     ? Selector + Tool
           : Selector.starts_with('-') ? Tool + Selector
                                       : Tool;
  };
  if (Selector.empty() || !findProgram(Named("clang")) ||
      !findProgram(Named("ld.lld")))
    return {};
  return {{"CC", Named("clang")}, {"LLVM", Selector}};
}

/// Shells keep CROSS_COMPILE set, so it may be meant for another kernel.
bool suitsArch(const std::string &Prefix, std::string Arch) {
  if (utsname Host{}; Arch.empty() && uname(&Host) == 0)
    Arch = Host.machine;
  std::string_view Target =
      archDirectoryOf(fs::path(Prefix).filename().native());
  return !Prefix.empty() && (Target.empty() || Target == archDirectoryOf(Arch));
}

} // namespace

std::string valueOf(const MakeVariables &Variables, const std::string &Name) {
  auto Found = Variables.find(Name);
  return Found == Variables.end() ? "" : Found->second;
}

MakeVariables keptEnvironment(const fs::path &State) {
  std::string Text = readIfThere(State / "environment", MiB);
  MakeVariables Kept;
  for (llvm::StringRef Setting : llvm::split(Text, '\0'))
    if (auto [Name, Value] = Setting.split('='); !Value.empty())
      Kept[Name.str()] = Value;
  return Kept;
}

void keepEnvironment(const MakeVariables &Environment, const fs::path &State) {
  std::string Text;
  for (const auto &[Name, Value] : Environment)
    Text += Name + '=' + Value + '\0';
  if (Environment != keptEnvironment(State))
    writeFile(State / "environment", Text, Durability::Cache);
}

MakeVariables withEnvironment(MakeVariables Kept) {
  for (std::string Name : BuildVariables) {
    const char *Set = getenv(Name.c_str());
    if (!Set)
      continue;
    // A later run may start in another directory.
    bool IsPath = Name == "KDIR" || (strchr(Set, '/') && !strchr(Set, ' ') &&
                                     !Name.ends_with("FLAGS"));
    if (*Set)
      Kept[Name] = IsPath ? fs::absolute(Set).string() : Set;
    else
      Kept.erase(Name);
  }
  return Kept;
}

MakeVariables configuredToolchain(const fs::path &Directory,
                                  const MakeVariables &Environment) {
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
  // A config names a cross compiler without its directory.
  if (fs::path Cross = valueOf(Environment, "CROSS_COMPILE") + "gcc";
      !findProgram(Variables["CC"]) &&
      Cross.filename() == fs::path(Variables["CC"]).filename())
    Variables = {{"ARCH", Variables["ARCH"]}, {"CC", Cross}};

  if (Clang && Config.isOn("LD_IS_LLD"))
    Variables["LLVM"] = llvmSelector(Variables["CC"]);
  if (Clang && Config.isOn("AS_IS_GNU"))
    Variables["LLVM_IAS"] = "0";
  for (const char *Tool : {"CC", "LD"})
    if (Variables.contains(Tool) && !crossPrefix(Variables[Tool]).empty())
      Variables.try_emplace("CROSS_COMPILE", crossPrefix(Variables[Tool]));
  return completed(std::move(Variables), Environment);
}

MakeVariables defaultToolchain(const std::string &Arch,
                               const MakeVariables &Environment) {
  std::string Prefix = valueOf(Environment, "CROSS_COMPILE");
  bool Cross = suitsArch(Prefix, Arch);
  MakeVariables Variables = llvmToolchain(valueOf(Environment, "LLVM"));
  if (Variables.empty() && !Environment.contains("LLVM") && Cross &&
      findProgram(Prefix + "gcc"))
    Variables = {{"CC", Prefix + "gcc"}, {"CROSS_COMPILE", Prefix}};
  if (Variables.empty())
    Variables = llvmToolchain(fmt::format("-{}", LLVM_VERSION_MAJOR));
  if (Variables.empty())
    Variables = llvmToolchain("1");
  Variables.try_emplace("CC", "gcc");
  if (Cross && valueOf(Environment, "LLVM_IAS") == "0")
    Variables.insert({{"LLVM_IAS", "0"}, {"CROSS_COMPILE", Prefix}});
  if (!Arch.empty())
    Variables["ARCH"] = Arch;
  return completed(std::move(Variables), Environment);
}

void requirePrograms(const MakeVariables &Toolchain) {
  if (std::string Arch = valueOf(Toolchain, "ARCH"); !Arch.empty())
    requireKnownArch(Arch);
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
