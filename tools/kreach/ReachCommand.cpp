#include "OpenIndex.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

struct ReachArguments : PathQuery {
  std::string Function, AsLevel;
  bool AsJson = false, AsDot = false, AllSteps = false;
};

const CommandRegistration ReachRegistration(110, [](Command &Root) {
  auto &Arguments = Command::storage<ReachArguments>();
  Command Self = Root.subcommand(
      "reach",
      "Say who can reach a function, by which path and past which gates",
      "kreach reach nf_tables_newrule --paths 3");
  Self.option("FUNCTION", Arguments.Function, "NAME, FILE:NAME or FILE:LINE")
      .required();
  Self.option("--as", Arguments.AsLevel,
              "Only what a process with this privilege can set up and do")
      .oneOf({"user", "userns", "root"});
  Self.option("--from", Arguments.From,
              "Only paths by this syscall, entry name or entry kind")
      .valueName("ENTRY");
  Self.option("--paths", Arguments.Count,
              "Paths to show, each by another entry")
      .between(1, 1000)
      .valueName("N");
  Self.flag("--all-steps", Arguments.AllSteps,
            "Show the steps between the syscall and the entry point too");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Self.flag("--dot", Arguments.AsDot, "Print a Graphviz drawing");
  Self.onRun([&](const GlobalOptions &Global) {
    if (Arguments.AsJson && Arguments.AsDot)
      throw InputError("--json and --dot exclude each other; give one");
    std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
    Arguments.As = parseLevel(Arguments.AsLevel);
    ReachAnswer Answer =
        answerReach(*Kernel, Kernel->resolve(Arguments.Function), Arguments);
    warnOf(Kernel->caveatsAbout(Answer.Subject, Answer.Paths));
    if (Arguments.AsJson)
      printJson(reachJson(*Kernel, Answer));
    else
      writeOut(Arguments.AsDot
                   ? reachDot(*Kernel, Answer)
                   : reachText(*Kernel, Answer, !Arguments.AllSteps));
    return 0;
  });
});

} // namespace
} // namespace kreach
