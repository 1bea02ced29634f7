#include "OpenIndex.h"
#include "PathOptions.h"
#include "RankOptions.h"
#include "ScopeOption.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

struct ExportArguments {
  std::string What;
  ScopeOption Scope;
  RankOptions Rank;
  CourseOptions Along;
  PolicyOptions Machine;
  bool WithFeatures = false;
};

void exportFunctions(const Index &Kernel, const PathScope &Part,
                     const CourseOptions &Along) {
  const Graph &Calls = Kernel.graph();
  Course Wanted = Along.in(Kernel);
  std::vector<ReachedFunction> Rows;
  if (Along.hasStart())
    Rows = Kernel.reach().findReached(Calls, Wanted);
  else
    for (FunctionId Id : Calls.firstVariants())
      if (!Wanted.As || Kernel.reach()[Id].isOpenTo(*Wanted.As))
        Rows.push_back({Id, Kernel.reach()[Id]});
  std::erase_if(Rows, [&](const ReachedFunction &One) {
    return !Part.includes(Calls.file(One.Id));
  });
  printJsonLines(Rows.size(), [&](size_t Row) {
    return functionJson(Calls, Rows[Row].Id, Rows[Row].Summary);
  });
}

void exportCalls(const Graph &Calls, const PathScope &Part) {
  for (const CallSite &Site : Calls.Sites) {
    if (!Part.includes(Calls.file(Site.Caller)) ||
        (!Site.Targets.Count &&
         Calls.text(Site.Through).starts_with("__builtin_")))
      continue;
    Json Targets = Json::array();
    for (FunctionId Callee : Calls.calleesOf(Site))
      if (Json Target = Json::array({Calls.name(Callee), Calls.file(Callee)});
          Targets.empty() || Targets.back() != Target)
        Targets.push_back(std::move(Target));
    printJson({{"caller", Calls.name(Site.Caller)},
               {"caller_file", Calls.file(Site.Caller)},
               {"line", Site.Line},
               {"kind", nameOf(Site.Kind)},
               {"through", Calls.text(Site.Through)},
               {"guessed", Site.Guessed != 0},
               {"targets", std::move(Targets)}},
              -1);
  }
}

void exportEntries(const Index &Kernel, const PathScope &Part) {
  for (const Entry &Way :
       listEntries(Kernel.graph(), Kernel.reach().entries(), {.In = Part}))
    printJson(entryJson(Kernel.graph(), Way), -1);
}

void exportCommands(const Index &Kernel, const PathScope &Part) {
  for (const CompileCommand &One :
       Kernel.origin().loadBuild(Kernel.layout()).Commands)
    if (Part.includes(One.File))
      printJson({{"file", One.File},
                 {"directory", One.Directory.string()},
                 {"arguments", One.Arguments}},
                -1);
}

void exportSignals(const Index &Kernel, const PathScope &Part) {
  Signals Found(Kernel.graph(), Kernel.tables());
  for (const Signal &Hit : Found.Hits)
    if (Part.includes(Kernel.graph().file(Hit.In)))
      printJson(signalJson(Found, Hit), -1);
}

void exportRanking(const Index &Kernel, const PathScope &Part,
                   const ExportArguments &Arguments) {
  const Graph &Calls = Kernel.graph();
  Profile Chosen = Arguments.Rank.profile();
  confine(Chosen, Part);
  Ranking Ranker(Kernel, std::move(Chosen), Arguments.Rank.bugs(),
                 Arguments.Rank.cves(),
                 Arguments.Rank.Covered.neverFuzzedIn(Kernel));
  for (auto [Id, Score] : Ranker.order()) {
    Json Line = {{"name", Calls.name(Id)},
                 {"file", Calls.file(Id)},
                 {"line", Calls[Id].Line},
                 {"score", Score}};
    if (Arguments.WithFeatures)
      for (const Feature &One : Ranker.featuresOf(Id))
        Line["features"][One.Group][One.Name] = One.Value;
    printJson(Line, -1);
  }
}

const CommandRegistration ExportRegistration(160, [](Command &Root) {
  auto &Arguments = Command::storage<ExportArguments>();
  Command Self = Root.subcommand("export", "Write the index as JSON Lines",
                                 "kreach export functions > functions.jsonl");
  Self.option("WHAT", Arguments.What, "What each line is about")
      .required()
      .oneOf(
          {"functions", "calls", "entries", "commands", "signals", "ranking"});
  Arguments.Scope.declare(Self);
  Arguments.Rank.declare(Self);
  Self.flag("--features", Arguments.WithFeatures,
            "For ranking: add the values that the profile weighs");
  Arguments.Along.declare(Self, "--from ENTRY");
  Arguments.Machine.declare(Self);
  Self.onRun([&](const GlobalOptions &Global) {
    const CourseOptions &Along = Arguments.Along;
    if (Arguments.What != "functions" &&
        (Along.hasStart() || !Along.As.empty()))
      throw InputError("--from, --via and --as are for `export functions`");
    if (!Along.Avoid.empty() && !Along.hasStart())
      throw InputError("--avoid needs --from or --via here");
    std::unique_ptr<Index> Kernel = Arguments.Machine.open(Global);
    PathScope Part = Arguments.Scope.in(*Kernel);
    if (Arguments.What == "functions")
      exportFunctions(*Kernel, Part, Along);
    else if (Arguments.What == "calls")
      exportCalls(Kernel->graph(), Part);
    else if (Arguments.What == "commands")
      exportCommands(*Kernel, Part);
    else if (Arguments.What == "signals")
      exportSignals(*Kernel, Part);
    else if (Arguments.What == "ranking")
      exportRanking(*Kernel, Part, Arguments);
    else
      exportEntries(*Kernel, Part);
    return 0;
  });
});

} // namespace
} // namespace kreach
