#include "OpenIndex.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Support/Console.h"

namespace kreach {

std::unique_ptr<Index> openIndex(const GlobalOptions &Global) {
  if (Global.Index.empty() && !fs::exists(Global.Build))
    throw InputError(
        "{} does not exist; name the kernel's build directory with -C",
        Global.Build.string());
  auto Kernel = openCurrentIndex(IndexLayout::of(Global.Build, Global.Index));
  for (const std::string &Caveat : Kernel->caveats())
    warn("{}", Caveat);
  return Kernel;
}

} // namespace kreach
