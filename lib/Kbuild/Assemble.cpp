#include "Assemble.h"
#include "Architectures.h"
#include "ClangFlags.h"
#include "Makefiles.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Programs of their own that are built with __KERNEL__, and build products.
constexpr std::string_view OutsideTheKernel[] = {
    "scripts/*",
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

/// Options that say what the build's compiler can do and kreach's Clang cannot.
/// It refuses the address spaces that typeof() puts on local variables under
/// the first two, and a pointer whose count is a later member under the third.
constexpr std::string_view UnparsableOptions[] = {
    "CC_HAS_NAMED_AS", "USE_X86_SEG_SUPPORT", "CC_HAS_COUNTED_BY_PTR"};

fs::path objectOf(const RawCommand &Command) {
  auto Flag = std::ranges::find(Command.Words, "-o");
  if (Command.Words.end() - Flag < 2)
    return Command.Source;
  return (Command.Directory / Flag[1]).lexically_normal();
}

bool isKernelCode(const RawCommand &Command, std::string_view File,
                  std::string_view Object) {
  // Bear also records the steps that make no object, and Clang's own children.
  for (const char *Step : {"-E", "-S", "-cc1"})
    if (Command.has(Step))
      return false;
  // The kernel builds a few of the tools' files into itself, as for BPF.
  if (File.starts_with("tools/") && !Command.has("-DMODULE") &&
      (Object.starts_with("tools/") || !Command.has("-D__KERNEL__")))
    return false;
  // The vDSO shares a directory with the kernel code that maps it.
  if (matchesGlob("arch/*vdso*/*", Object) &&
      (Command.has("-DBUILD_VDSO") || Command.has("-fPIC") ||
       Command.has("-fpic") || matchesGlob("*/vget*", Object)))
    return false;
  return std::ranges::none_of(OutsideTheKernel, [&](std::string_view Glob) {
    return matchesGlob(Glob, File) || matchesGlob(Glob, Object);
  });
}

std::string moduleOf(const RawCommand &Command) {
  if (!Command.has("-DMODULE"))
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

/// Empty if the config needs no correction.
fs::path writeConfigCorrection(const DotConfig &Config, const fs::path &State) {
  std::string Text;
  for (std::string_view Option : UnparsableOptions)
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

std::vector<std::string> rustFilesByMakefiles(const KernelBuild &Build,
                                              const DotConfig &Config) {
  if (!Config.isOn("RUST"))
    return {};
  SourceTree Tree{Build.SourceRoot, Build.Arch};
  Makefiles Lists(Tree);
  std::vector<std::string> Files = Tree.kernelSources({}, {".rs"});
  // The crates below rust/ have rules of their own, and are always built.
  std::erase_if(Files, [&](const std::string &File) {
    if (File.starts_with("rust/"))
      return !File.ends_with("/lib.rs");
    std::optional<Condition> Listed = Lists.ofSource(File);
    return !Listed || Listed->evaluate(Config) == false;
  });
  return Files;
}

KernelBuild assembleBuild(std::vector<RawCommand> Commands,
                          const fs::path &SourceRoot,
                          const fs::path &ObjectRoot, const fs::path &State) {
  KernelBuild Build{SourceRoot, ObjectRoot};
  Build.Version = versionOf(SourceRoot);
  if (isFile(ObjectRoot / ".config"))
    Build.ConfigFile = ObjectRoot / ".config";
  fs::path Correction =
      writeConfigCorrection(DotConfig::read(Build.ConfigFile), State);

  DirectoryResolver Resolve;
  for (RawCommand &Command : Commands) {
    Command.Directory = Resolve(Command.Directory);
    Command.Source =
        Resolve(Command.Source.parent_path()) / Command.Source.filename();
    if (Command.Source.extension() == ".rs")
      Build.RustFiles.push_back(relativeToRoots(Command.Source, Build));
  }
  std::erase_if(Commands, [](const RawCommand &Command) {
    return Command.Source.extension() == ".rs";
  });

  auto IsForKernel = [](const RawCommand &Command) {
    return Command.has("-D__KERNEL__");
  };
  if (std::ranges::any_of(Commands, IsForKernel))
    std::erase_if(Commands, std::not_fn(IsForKernel));
  for (const RawCommand &Command : Commands)
    if (Build.Arch.empty())
      Build.Arch = archOf(Command);
  if (Build.Arch.empty())
    Build.Arch = "x86";
  requireKnownArch(Build.Arch);

  std::vector<CompileCommand> Made(Commands.size());
  std::vector<fs::path> Objects(Commands.size());
  inParallel(Commands.size(), [&](size_t Row) {
    const RawCommand &Command = Commands[Row];
    std::string File = relativeToRoots(Command.Source, Build);
    Objects[Row] = relativeToRoots(objectOf(Command), Build);
    if (!isKernelCode(Command, File, Objects[Row].native()))
      return;
    std::vector<std::string> Arguments = clangFlags(Command, Build.Arch);
    includeAfterConfig(Arguments, Correction);
    Arguments.push_back(Command.Source);
    Made[Row] = {File, Command.Directory, std::move(Arguments),
                 moduleOf(Command)};
  });
  std::map<std::string, CompileCommand> ByFile;
  for (auto [Command, Object] : llvm::zip(Made, Objects))
    // Of a file that is compiled twice, keep the object that bears its name.
    if (std::string File = Command.File;
        !File.empty() &&
        (!ByFile.contains(File) || Object.replace_extension(".c") == File))
      ByFile[File] = std::move(Command);
  for (auto &[File, Command] : ByFile)
    Build.Commands.push_back(std::move(Command));
  return Build;
}

void addFiles(KernelBuild &Build, const KernelBuild &More) {
  Build.Commands.insert(Build.Commands.begin(), More.Commands.begin(),
                        More.Commands.end());
  std::ranges::stable_sort(Build.Commands, {}, &CompileCommand::File);
  Build.Commands.erase(
      std::ranges::unique(Build.Commands, {}, &CompileCommand::File).begin(),
      Build.Commands.end());
  llvm::append_range(Build.RustFiles, More.RustFiles);
  llvm::append_range(Build.Inputs, More.Inputs);
}

} // namespace kreach
