#include "kreach/Index/Scope.h"
#include "kreach/Index/Index.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

/// A header has no unit of its own, and a C file may have no function.
static bool holdsIndexedFile(const Index &Kernel, std::string_view Path) {
  const Graph &Calls = Kernel.graph();
  auto IsInside = [&](Symbol File) { return isBelow(Calls.text(File), Path); };
  return std::ranges::any_of(Kernel.units(), IsInside) ||
         std::ranges::any_of(Calls.Functions, IsInside, &Function::File);
}

PathScope::PathScope(const Index &Kernel, std::span<const std::string> Given) {
  bool IsWhole = false;
  for (const std::string &One : Given) {
    if (One.empty())
      throw InputError("the path is empty; name a directory or a file");
    std::string Path = Kernel.pathInTree(One);
    Path.erase(Path.find_last_not_of('/') + 1);
    if (Path == ".")
      IsWhole = true;
    else if (!Path.empty() && holdsIndexedFile(Kernel, Path))
      Paths.push_back(std::move(Path));
    else
      throw InputError("the index has no file in {}; name a directory or file "
                       "that this config builds, relative to {}",
                       One, Kernel.tree().root().string());
  }
  if (IsWhole)
    Paths.clear();
}

bool PathScope::includes(std::string_view File) const {
  return Paths.empty() ||
         std::ranges::any_of(Paths, std::bind_front(isBelow, File));
}

} // namespace kreach
