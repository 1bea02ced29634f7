#include "CoverageOption.h"
#include "OpenIndex.h"
#include "PathOptions.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

struct ReachArguments {
  std::string Function;
  CourseOptions Along;
  PolicyOptions Machine;
  CoverageOption Covered;
  unsigned Count = 1;
  bool AsJson = false, AsDot = false, AllSteps = false, OnlyEntries = false;
};

void printEntriesTo(const Index &Kernel, const FunctionRef &Subject,
                    const ReachArguments &Arguments) {
  const Graph &Calls = Kernel.graph();
  PathQuery Query{Subject.builtId(), Subject.AskedLine,
                  Arguments.Along.in(Kernel)};
  std::vector<Entry> Found =
      listEntries(Calls, Kernel.reach().findEntries(Calls, Query));
  warnOf(Kernel.caveatsAbout(Subject));
  if (Arguments.AsJson)
    printJson(entriesJson(Calls, Found));
  else if (Found.empty())
    note("no credible path leads to {} from an entry point", Subject.Name);
  else
    writeText(entriesText(Calls, Found));
}

int runReach(const ReachArguments &Arguments, const GlobalOptions &Global) {
  if (Arguments.AsJson && Arguments.AsDot)
    throw InputError("--json and --dot exclude each other; give one");
  if (Arguments.OnlyEntries && Arguments.AsDot)
    throw InputError("--entries and --dot exclude each other; give one");
  if (!Arguments.Covered.Files.empty() &&
      (Arguments.OnlyEntries || Arguments.AsDot))
    throw InputError("--coverage does not go with --entries or --dot");
  Policy Rules = Arguments.Machine.read();
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  FunctionRef Subject = Kernel->resolve(Arguments.Function);
  Arguments.Machine.apply(Rules, *Kernel);
  if (Arguments.OnlyEntries) {
    printEntriesTo(*Kernel, Subject, Arguments);
    return 0;
  }
  ReachAnswer Answer = answerReach(
      *Kernel, Subject,
      {.Along = Arguments.Along.in(*Kernel), .Count = Arguments.Count});
  warnOf(Kernel->caveatsAbout(Answer.Subject, Answer.Paths));
  std::optional<Fuzzed> State;
  if (!Arguments.Covered.Files.empty())
    State = Arguments.Covered.read(*Kernel).of(Subject.File, Subject.Name);
  if (Arguments.AsJson) {
    Json Whole = reachJson(*Kernel, Answer);
    if (State)
      Whole["coverage"] = nameOf(*State);
    printJson(Whole);
  } else if (Arguments.AsDot) {
    writeOut(reachDot(*Kernel, Answer));
  } else {
    writeText(
        reachText(*Kernel, Answer, !Arguments.AllSteps) +
        (State ? fmt::format("\nCoverage: {}.\n", describe(*State)) : ""));
  }
  return 0;
}

const CommandRegistration ReachRegistration(110, [](Command &Root) {
  Command Self = Root.subcommand(
      "reach",
      "Say who can reach a function, by which path and past which gates",
      "kreach reach nf_tables_newrule --paths 3");
  auto &Arguments = Self.runs(runReach);
  Self.option("FUNCTION", Arguments.Function, "NAME, FILE:NAME or FILE:LINE")
      .required();
  Arguments.Along.declare(Self, "--from ENTRY");
  Self.option("--paths", Arguments.Count,
              "Paths to show, each by another entry")
      .between(1, 1000)
      .valueName("N");
  Self.flag("--all-steps", Arguments.AllSteps,
            "Show the steps between the syscall and the entry point too");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Self.flag("--dot", Arguments.AsDot, "Print a Graphviz drawing");
  Self.flag("--entries", Arguments.OnlyEntries,
            "List only the entry points that credibly lead there");
  Arguments.Covered.declare(Self);
  Arguments.Machine.declare(Self);
});

} // namespace
} // namespace kreach
