#include "OpenIndex.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

int runSiblings(const FunctionArguments &Arguments,
                const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  const Graph &Calls = Kernel->graph();
  FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
  warnOf(Kernel->caveatsAbout({Id}));
  std::vector<SiblingGroup> Groups = siblingsOf(Calls, Id);
  if (Arguments.AsJson)
    printJson(siblingsJson(Calls, Id, Groups));
  else
    writeOut(siblingsText(Calls, Id, Groups));
  return 0;
}

const CommandRegistration SiblingsRegistration(125, [](Command &Root) {
  Command Self = Root.subcommand(
      "siblings",
      "List the functions that fill the same slot, the nearest first",
      "kreach siblings htb_change_class");
  auto &Arguments = Self.runs(runSiblings);
  Arguments.declare(Self);
});

} // namespace
} // namespace kreach
