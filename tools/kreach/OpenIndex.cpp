#include "OpenIndex.h"
#include "kreach/Indexer/Indexer.h"

namespace kreach {

std::unique_ptr<Index> openIndexQuietly(const GlobalOptions &Global) {
  if (Global.Index.empty() && !fs::exists(Global.Build))
    throw InputError(
        "{} does not exist; name the kernel's build directory with -C",
        Global.Build.string());
  IndexLayout Layout = IndexLayout::of(Global.Build, Global.Index);
  if (Global.BuildWasGiven)
    refuseOtherBuild(Layout, Global.Build);
  return openCurrentIndex(Layout);
}

std::unique_ptr<Index> openIndex(const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  warnOf(Kernel->caveats());
  return Kernel;
}

void warnOf(const std::vector<std::string> &Caveats) {
  for (const std::string &Caveat : Caveats)
    warn("{}", Caveat);
}

void warnOfBudgets(const Index &Kernel, FunctionId Id) {
  for (auto [In, Which] : Kernel.exhaustedBudgets())
    if (In == Id)
      warn("{}: {}", Kernel.graph().name(In), explain(Which));
}

} // namespace kreach
