#include "ConfigChoice.h"
#include "RawCommand.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Kbuild/KernelBuild.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// Names the make targets that a fragment is to be laid over.
constexpr std::string_view BaseDirective = "# kreach-base:";

bool isConfigTarget(llvm::StringRef Word) {
  constexpr std::string_view Unsuitable[] = {
      "config",    "menuconfig", "nconfig",        "xconfig",       "gconfig",
      "oldconfig", "randconfig", "localmodconfig", "localyesconfig"};
  return Word.ends_with("config") && llvm::isAlnum(Word.front()) &&
         !std::ranges::count(Unsuitable, std::string_view(Word)) &&
         llvm::all_of(Word, [](char C) {
           return llvm::isAlnum(C) || C == '_' || C == '.' || C == '-';
         });
}

std::vector<std::string> configTargets(llvm::StringRef Text) {
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Text, Words, " ,");
  if (Words.empty() || !llvm::all_of(Words, isConfigTarget))
    throw InputError("'{}' is neither a file nor a make target that configures "
                     "the same way each time; try --kconfig defconfig",
                     Text.trim().str());
  return {Words.begin(), Words.end()};
}

std::string readConfigText(const fs::path &Path) {
  std::string Text = readText(Path, MaxConfigSize);
  if (DotConfig(Text).Values.empty())
    throw InputError("{} sets no CONFIG_ option; check that it is a kernel "
                     "config as plain text",
                     Path.string());
  return Text;
}

constexpr std::string_view PipedPrefix = "piped-";

} // namespace

std::string keepKconfig(const std::string &Given,
                        const fs::path &StateDirectory) {
  // /dev/stdin may be a regular file today, and is another one tomorrow.
  std::error_code Ignored;
  if (Given != "-" && Given != "/dev/stdin" && !Given.starts_with("/dev/fd/") &&
      !Given.starts_with("/proc/self/fd/") && !fs::is_fifo(Given, Ignored))
    return isFile(Given) ? normalPath(fs::absolute(Given)).string() : Given;
  std::string Text = readConfigText(Given),
              Name =
                  fmt::format("{}{:016x}.config", PipedPrefix, hashBytes(Text));
  writeFile(StateDirectory / Name, Text, Durability::Cache);
  return Name;
}

uint64_t ConfigChoice::hash() const {
  return hashBytes(join(Targets, " ") + '\0' + Base + '\0' + Fragment);
}

ConfigChoice chooseConfig(const fs::path &Directory, const std::string &Kconfig,
                          const MakeVariables &Environment,
                          const fs::path &State) {
  fs::path Own = Directory / ".config";
  if (Kconfig.empty())
    return {.Base = readConfigText(Own),
            .Toolchain = configuredToolchain(Directory, Environment)};

  std::string Arch = valueOf(Environment, "ARCH");
  if (Arch.empty())
    Arch = DotConfig::read(Own).Arch;
  MakeVariables Default = defaultToolchain(Arch, Environment);
  bool WasPiped = Kconfig.starts_with(PipedPrefix);
  fs::path File = WasPiped ? State / Kconfig : fs::path(Kconfig);
  if (WasPiped && !isFile(File))
    throw InputError("{}, the copy of a piped config, is gone; pass the config "
                     "to --kconfig again",
                     File.string());
  if (!isFile(File))
    return {.Targets = configTargets(Kconfig), .Toolchain = Default};

  std::string Text = readConfigText(File);
  DotConfig Given(Text);
  if (!Given.Arch.empty())
    return {.Base = Text,
            .Toolchain = defaultToolchain(Given.Arch, Environment)};
  if (Given.Values.contains("CC_VERSION_TEXT"))
    return {.Base = Text, .Toolchain = Default};
  for (llvm::StringRef Line : splitLines(Text))
    if (Line.consume_front(BaseDirective))
      return {configTargets(Line), "", Text, Default};
  if (isFile(Own))
    return {{},
            readConfigText(Own),
            Text,
            configuredToolchain(Directory, Environment)};
  return {{"defconfig"}, "", Text, Default};
}

} // namespace kreach
