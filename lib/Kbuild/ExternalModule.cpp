#include "ExternalModule.h"
#include "Relocation.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

constexpr size_t MaxObjectSize = 128 * MiB;

bool hasMakefile(const fs::path &Directory) {
  return isFile(Directory / "Kbuild") || isFile(Directory / "Makefile");
}

/// The words of a file that hold a slash, as paths from \p Base.
std::vector<fs::path> pathsIn(const fs::path &File, llvm::StringRef Separators,
                              const fs::path &Base) {
  std::error_code Ignored;
  std::string Bytes = fs::file_size(File, Ignored) <= MaxObjectSize
                          ? readFile(File, MaxObjectSize)
                          : "";
  std::vector<fs::path> Paths;
  for (llvm::StringRef Word, Rest = Bytes; !Rest.empty();) {
    std::tie(Word, Rest) = llvm::getToken(Rest, Separators);
    if (Word.contains('/') && Word.size() < KiB)
      if (fs::path Path = Base / Word.str(); Path.is_absolute())
        Paths.push_back(std::move(Path));
  }
  return Paths;
}

/// The kernel release in the "vermagic" of a module that was linked.
std::string releaseOfModule(const fs::path &Module) {
  std::error_code Ignored;
  for (const fs::path &File : entriesOf(Module))
    if (File.extension() == ".ko" &&
        fs::file_size(File, Ignored) <= MaxObjectSize)
      return llvm::StringRef(readFile(File, MaxObjectSize))
          .split("vermagic=")
          .second.split(' ')
          .first.str();
  return "";
}

} // namespace

fs::path findKernelOfModule(const fs::path &Module, const RawCommand &Command) {
  std::string Header = Command.forcedHeader(),
              Release = releaseOfModule(Module);
  auto Fits = [&](const fs::path &Kernel) {
    if (!isFile(Kernel / ".config") && !isFile(Kernel / "vmlinux.a"))
      return false;
    fs::path Linked = linkedSource(Kernel);
    std::string Own =
        readIfThere(Kernel / "include/config/kernel.release", KiB);
    return isSameFile(Kernel / Header,
                      (Linked.empty() ? Kernel : Linked) / ForcedHeader) &&
           (Own.empty() || Release.empty() || trim(Own) == Release);
  };

  fs::path Object = Command.Source,
           Tree = normalPath(Module / Header / "../../..");
  std::vector<fs::path> Named =
                            pathsIn(Module / "Makefile", " \t\r\n=\"'", Module),
                        Above;
  if (!Release.empty())
    Named.push_back(fs::path("/lib/modules") / Release / "build");
  for (fs::path Up = Module; Up.has_relative_path();)
    Above.push_back(Up = Up.parent_path());
  std::vector<fs::path> Near = entriesOf(Module.parent_path());
  for (const fs::path &Around : {Tree, Tree.parent_path()})
    llvm::append_range(Near, entriesOf(Around));

  // From the surest sign to the least: debug information names the directory in
  // which the compiler ran.
  for (const std::vector<fs::path> &Candidates :
       {pathsIn(Object.replace_extension(".o"), {"\0", 1}, ""), Named, Above,
        Near}) {
    std::set<fs::path> Found;
    for (const fs::path &Kernel : Candidates)
      if (Fits(Kernel))
        Found.insert(fs::canonical(Kernel));
    if (Found.size() == 1)
      return *Found.begin();
  }
  throw InputError("cannot tell which kernel the module in {0} was built "
                   "against; run KDIR=KERNEL_BUILD_DIRECTORY kreach index {0}",
                   Module.string());
}

std::vector<fs::path> moduleRootsOf(const KernelBuild &Build,
                                    const fs::path &Here) {
  std::set<fs::path> Roots;
  for (const CompileCommand &Command : Build.Commands) {
    fs::path File = Command.Arguments.back(), Root = File.parent_path();
    if (!Command.File.starts_with("../") || !isFile(File))
      continue;
    // Its headers may be in any directory below its top makefile.
    for (fs::path Up = Root.parent_path(); !isWithin(Build.SourceRoot, Up);
         Up = Up.parent_path())
      if (hasMakefile(Up) && (Up == Root.parent_path() || Up == Here))
        Root = Up;
    Roots.insert(Root);
  }
  return {Roots.begin(), Roots.end()};
}

} // namespace kreach
