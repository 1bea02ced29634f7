#include "Command.h"
#include "kreach/History/SyzbotFetch.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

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
    printLine("out={}\nbug_count={}\nfetched={}\nalready_had={}\nskipped={}",
              Options.Out, Result.InCache, Result.Fetched, Result.AlreadyHad,
              Result.Skipped);
  return 0;
}

const CommandRegistration SyzbotFetchCommand(401, [](Command &Root) {
  Command Fetch = Root.subcommand(
      "syzbot-fetch", "Collect syzbot's bugs for `scan --syzbot-json`",
      "kreach syzbot-fetch https://syzkaller.appspot.com/upstream --out "
      "syzbot.json");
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

} // namespace
} // namespace kreach
