// `syzbot-fetch` and `syzbot-stats`.
#include "Command.h"
#include "Fields.h"
#include "kreach/History/SyzbotFetch.h"
#include "kreach/History/Tally.h"

namespace kreach {
namespace {

struct SyzbotFetchOptions {
  SyzbotFetchRequest Request;
  std::string Out;
  bool AsJson = false;
};

int runSyzbotFetch(SyzbotFetchOptions &Options, const GlobalOptions &) {
  Options.Request.Out = Options.Out;
  SyzbotFetchResult Result = fetchSyzbot(Options.Request);
  if (unsigned Limit = Options.Request.Limit; Limit && Result.InSource > Limit)
    note("took {} of the source's {} bugs; --limit 0 takes all", Limit,
         Result.InSource);
  if (Options.Out == "-")
    return 0;
  if (Options.AsJson)
    printJson({{"schema", "kreach.syzbot-fetch/1"},
               {"out", Options.Out},
               {"in_source", Result.InSource},
               {"fetched", Result.Fetched},
               {"already_had", Result.AlreadyHad},
               {"skipped", Result.Skipped},
               {"bug_count", Result.InCache}});
  else
    printFields({{"out", Options.Out},
                 {"bug_count", Result.InCache},
                 {"fetched", Result.Fetched},
                 {"already_had", Result.AlreadyHad},
                 {"skipped", Result.Skipped}});
  return 0;
}

const CommandRegistration SyzbotFetchCommand(401, [](Command &Root) {
  Command Fetch = Root.subcommand(
      "syzbot-fetch", "Collect syzbot's bugs for `scan --syzbot-json`",
      "kreach syzbot-fetch https://syzkaller.appspot.com/upstream --out "
      "syzbot.json");
  Fetch.neverPages();
  auto &Options = Fetch.runs(runSyzbotFetch);
  Fetch
      .option("SOURCE", Options.Request.Source,
              "A dashboard URL, or a file or folder of bug JSON and reports")
      .required();
  Fetch
      .option("--out FILE", Options.Out,
              "The cache to make or add to; - prints one")
      .required();
  Fetch.option("--limit", Options.Request.Limit, "Bugs to take; 0 for all");
  Fetch
      .option("--delay SECONDS", Options.Request.PauseSeconds,
              "The pause between requests")
      .between(0, 3600);
  Fetch.flag("--refresh", Options.Request.Refresh,
             "Fetch bugs again that the cache already has");
  Fetch.flag("--json", Options.AsJson, "Answer in JSON");
});

struct SyzbotStatsOptions {
  std::string File;
  unsigned Top = 10;
  bool AsJson = false;
};

int runSyzbotStats(const SyzbotStatsOptions &Options, const GlobalOptions &) {
  Tally Types, Subsystems, Files, Functions;
  size_t Bugs = 0, Fixed = 0;
  SyzbotCache Cache =
      SyzbotCache::read(Options.File, [&](const SyzbotBug &Bug) {
        ++Bugs;
        Fixed += Bug.isFixed();
        Types.add(Bug.Type);
        for (const std::string &Name : Bug.Subsystems)
          Subsystems.add(Name);
        Files.add(Bug.GuiltyFile.empty() && !Bug.FileHits.empty()
                      ? Bug.FileHits.front().Path
                      : Bug.GuiltyFile);
        if (!Bug.Frames.empty())
          Functions.add(Bug.Frames.front().Function);
      });

  Json Totals = {{"source", Cache.Source},
                 {"generated_at", Cache.GeneratedAt},
                 {"bug_count", Bugs},
                 {"fixed", Fixed}};
  if (!Options.AsJson)
    printFields(Totals);
  Json Answer = {{"schema", "kreach.syzbot-stats/1"}};
  Answer.update(Totals);
  for (auto [Name, Counts] : {std::pair{"bug_types", &Types},
                              {"subsystems", &Subsystems},
                              {"files", &Files},
                              {"functions", &Functions}}) {
    Json &Rows = Answer[Name] = Json::array();
    std::string Table;
    for (const auto &[What, Count] : Counts->top(Options.Top)) {
      Rows.push_back({{"name", What}, {"bugs", Count}});
      Table += fmt::format("\n{:7}  {}", Count, What);
    }
    if (!Options.AsJson && !Table.empty())
      writeText(fmt::format("\n{}{}\n", Name, Table));
  }
  if (Options.AsJson)
    printJson(Answer);
  return 0;
}

const CommandRegistration SyzbotStatsCommand(402, [](Command &Root) {
  Command Stats = Root.subcommand(
      "syzbot-stats",
      "Count a syzbot cache's bugs by type, subsystem and place",
      "kreach syzbot-stats syzbot.json --top 5");
  auto &Options = Stats.runs(runSyzbotStats);
  Stats.option("FILE", Options.File, "Made by syzbot-fetch or kernel-harness")
      .required();
  Stats.option("--top", Options.Top, "Rows in each table");
  Stats.flag("--json", Options.AsJson, "Answer in JSON");
});

} // namespace
} // namespace kreach
