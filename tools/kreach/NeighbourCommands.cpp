// `callers` and `callees`.
#include "OpenIndex.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

struct NeighbourArguments : FunctionArguments {
  bool AsDot = false;
};

void declareNeighbours(Command Self, Direction Way) {
  auto &Arguments = Command::storage<NeighbourArguments>();
  Arguments.declare(Self);
  Self.flag("--dot", Arguments.AsDot, "Print a Graphviz drawing");
  Self.onRun([&Arguments, Way](const GlobalOptions &Global) {
    if (Arguments.AsJson && Arguments.AsDot)
      throw InputError("--json and --dot exclude each other; give one");
    std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
    const Graph &Calls = Kernel->graph();
    FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
    warnOf(Kernel->caveatsAbout({Id}));
    std::vector<Neighbour> Found = neighboursOf(Calls, Id, Way);
    if (Arguments.AsJson)
      printJson(neighboursJson(Calls, Id, Way, Found));
    else
      writeOut(Arguments.AsDot ? neighboursDot(Calls, Id, Way, Found)
                               : neighboursText(Calls, Way, Found));
    return 0;
  });
}

CommandRegistration NeighbourRegistration(120, [](Command &Root) {
  declareNeighbours(Root.subcommand("callers",
                                    "List what calls or queues a function",
                                    "kreach callers tun_set_iff"),
                    Direction::Callers);
  declareNeighbours(Root.subcommand("callees",
                                    "List what a function calls or queues",
                                    "kreach callees tun_set_iff --dot"),
                    Direction::Callees);
});

} // namespace
} // namespace kreach
