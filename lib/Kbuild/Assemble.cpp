#include "Assemble.h"
#include "ClangFlags.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Programs of their own that are built with __KERNEL__, and build products.
constexpr std::string_view OutsideTheKernel[] = {
    "scripts/*",
    "tools/*",
    "usr/*",
    "arch/*/boot/*",
    "arch/*/realmode/rm/*",
    "arch/*/purgatory/*",
    "arch/*/kernel/pi/*",
    "drivers/firmware/efi/libstub/*",
    "*.mod.c",
    ".vmlinux.export.c",
    "*asm-offsets.c",
    "kernel/bounds.c"};

/// Options that say what GCC can do and Clang cannot: it refuses the address
/// spaces that typeof() then puts on local variables.
constexpr std::string_view GccOnlyOptions[] = {"CC_HAS_NAMED_AS",
                                               "USE_X86_SEG_SUPPORT"};

bool hasWord(const RawCommand &Command, std::string_view Word) {
  return std::ranges::find(Command.Words, Word) != Command.Words.end();
}

fs::path objectOf(const RawCommand &Command) {
  auto Flag = std::ranges::find(Command.Words, "-o");
  if (Command.Words.end() - Flag < 2)
    return Command.Source;
  return (Command.Directory / Flag[1]).lexically_normal();
}

bool isKernelCode(const RawCommand &Command, std::string_view File,
                  std::string_view Object) {
  // The vDSO shares a directory with the kernel code that maps it.
  if (matchesGlob("arch/*vdso*/*", Object) &&
      (hasWord(Command, "-DBUILD_VDSO") || hasWord(Command, "-fPIC") ||
       hasWord(Command, "-fpic") || matchesGlob("*/vget*", Object)))
    return false;
  return std::ranges::none_of(OutsideTheKernel, [&](std::string_view Glob) {
    return matchesGlob(Glob, File) || matchesGlob(Glob, Object);
  });
}

std::string moduleOf(const RawCommand &Command) {
  if (!hasWord(Command, "-DMODULE"))
    return "";
  for (llvm::StringRef Word : Command.Words)
    if (Word.consume_front("-DKBUILD_MODNAME="))
      return Word.trim('"').split(':').first.str();
  return Command.Source.stem();
}

std::string relativeToRoots(const fs::path &Path, const KernelBuild &Build) {
  // Either root may lie inside the other, so the longer is tried first.
  auto [Short, Long] = std::minmax(
      Build.SourceRoot, Build.ObjectRoot, [](const auto &A, const auto &B) {
        return A.native().size() < B.native().size();
      });
  for (const fs::path *Root : {&Long, &Short})
    if (llvm::StringRef Rest = Path.native();
        Rest.consume_front(Root->native()) && Rest.consume_front("/"))
      return Rest.str();
  return Path.lexically_relative(Build.SourceRoot);
}

std::string versionOf(const fs::path &SourceRoot) {
  std::string Text =
      tryReadFile(SourceRoot / "Makefile", MaxConfigSize).value_or("");
  std::string Version;
  for (llvm::StringRef Line :
       splitLines(std::string_view(Text).substr(0, KiB))) {
    auto [Name, Value] = Line.split('=');
    Name = Name.trim();
    if (Name == "PATCHLEVEL" || Name == "SUBLEVEL")
      Version += '.' + Value.trim().str();
    else if (Name == "VERSION" || Name == "EXTRAVERSION")
      Version += Value.trim().str();
  }
  return Version;
}

/// Empty if the config needs no correction.
fs::path writeConfigCorrection(const DotConfig &Config, const fs::path &State) {
  std::string Text;
  for (std::string_view Option : GccOnlyOptions)
    if (Config.isOn(Option))
      Text += "#undef CONFIG_" + std::string(Option) + '\n';
  if (Text.empty())
    return {};
  fs::path Header = State / "clang-config.h";
  if (tryReadFile(Header, MaxConfigSize) != Text)
    writeFile(Header, Text, Durability::Cache);
  return Header;
}

void includeAfterConfig(std::vector<std::string> &Flags,
                        const fs::path &Header) {
  auto Config = std::ranges::find_if(Flags, [](const std::string &Flag) {
    return Flag.ends_with("linux/kconfig.h");
  });
  if (Config != Flags.end() && !Header.empty())
    Flags.insert(Config + 1, {"-include", Header});
}

/// Resolves the links in a path's directory, remembering each directory.
class DirectoryResolver {
public:
  const fs::path &operator()(const fs::path &Directory) {
    auto [Entry, New] = Resolved.try_emplace(Directory.native());
    std::error_code Error;
    if (New)
      Entry->second = fs::canonical(Directory, Error);
    if (Error)
      Entry->second = Directory.lexically_normal();
    return Entry->second;
  }

private:
  std::map<std::string, fs::path> Resolved;
};

} // namespace

KernelBuild assembleBuild(std::vector<RawCommand> Commands,
                          const fs::path &SourceRoot,
                          const fs::path &ObjectRoot, const fs::path &State) {
  KernelBuild Build{SourceRoot, ObjectRoot};
  Build.Version = versionOf(SourceRoot);
  if (isFile(ObjectRoot / ".config"))
    Build.ConfigFile = ObjectRoot / ".config";
  fs::path Correction =
      writeConfigCorrection(DotConfig::read(Build.ConfigFile), State);

  auto IsForKernel = [](const RawCommand &Command) {
    return hasWord(Command, "-D__KERNEL__");
  };
  if (std::ranges::any_of(Commands, IsForKernel))
    std::erase_if(Commands, std::not_fn(IsForKernel));
  for (const RawCommand &Command : Commands)
    if (Build.Arch.empty())
      Build.Arch = archOf(Command);
  if (Build.Arch.empty())
    Build.Arch = "x86";

  DirectoryResolver Resolve;
  std::map<std::string, CompileCommand> ByFile;
  for (RawCommand &Command : Commands) {
    Command.Directory = Resolve(Command.Directory);
    Command.Source =
        Resolve(Command.Source.parent_path()) / Command.Source.filename();
    std::string File = relativeToRoots(Command.Source, Build);
    fs::path Object = relativeToRoots(objectOf(Command), Build);
    // Of a file that is compiled twice, keep the object that bears its name.
    bool Namesake = fs::path(Object).replace_extension(".c") == File;
    if (!isKernelCode(Command, File, Object.native()) ||
        (ByFile.contains(File) && !Namesake))
      continue;
    std::vector<std::string> Arguments = clangFlags(Command, Build.Arch);
    includeAfterConfig(Arguments, Correction);
    Arguments.push_back(Command.Source);
    ByFile[File] = {File, Command.Directory, std::move(Arguments),
                    moduleOf(Command)};
  }
  for (auto &[File, Command] : ByFile)
    Build.Commands.push_back(std::move(Command));
  return Build;
}

} // namespace kreach
