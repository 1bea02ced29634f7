#include "kreach/Rank/Ranking.h"
#include "kreach/Support/Browse.h"
#include <algorithm>

namespace kreach {
namespace {

bool holdsKernelCode(const std::string &Directory, const std::string &Arch) {
  for (std::string_view Outside :
       {"Documentation", "samples", "scripts", "tools", "usr"})
    if (Directory == Outside)
      return false;
  if (Directory.starts_with("arch/"))
    return (Directory + '/').starts_with("arch/" + Arch + '/');
  return !fs::path(Directory).filename().string().starts_with('.');
}

bool leadsToIncluded(const Profile &Chosen, const std::string &Directory) {
  return Chosen.includes(Directory) ||
         std::ranges::any_of(Chosen.IncludeDirs,
                             [&](const std::string &Included) {
                               return Included.starts_with(Directory + '/');
                             });
}

} // namespace

Coverage coverageOf(const Index &Kernel, const Profile &Chosen) {
  Coverage Result;
  for (Symbol File : Kernel.units())
    Result.Indexed += Chosen.includes(Kernel.graph().text(File));

  const KernelBuild &Build = Kernel.origin().Build;
  size_t RootLength = (Build.SourceRoot / "").native().size();
  // A count that falls short only understates what could be indexed.
  std::ignore = walkTree(Build.SourceRoot, [&](TreeWalk &Entry) {
    std::string Path = Entry->path().native().substr(RootLength);
    std::error_code Ignored;
    if (!Entry->is_directory(Ignored))
      Result.Files += Path.ends_with(".c") && !Path.ends_with(".mod.c") &&
                      Chosen.includes(Path);
    else if (!holdsKernelCode(Path, Build.Arch) ||
             !leadsToIncluded(Chosen, Path))
      Entry.disable_recursion_pending();
  });
  // Generated files are indexed and are not in the tree.
  Result.Files = std::max(Result.Files, Result.Indexed);
  return Result;
}

} // namespace kreach
