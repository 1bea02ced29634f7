#include "CorpusCommands.h"
#include "Fields.h"
#include "OpenIndex.h"
#include "kreach/Advise/Replay.h"
#include "kreach/History/BugRecord.h"
#include "kreach/History/Summaries.h"
#include "kreach/Report/Pages.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Output.h"

namespace kreach {
namespace {

struct HistoryOptions {
  AdviceChoice Learnt;
  HistoryChoice &History = Learnt.History;
  std::vector<std::string> Paths;
  HistoryFetchRequest Fetch{std::string(SyzbotDashboard) + "/upstream/fixed",
                            "https://lore.kernel.org/all"};
  std::string Out, Html, Day, Only;
  bool NoMail = false, AsJson = false;
};

int printHistoryImport(const HistoryOptions &Options,
                       const ImportResult &Done) {
  if (Options.AsJson)
    printJson({{"schema", "kreach.history-import/1"},
               {"history", Options.History.file().string()},
               {"new_bugs", Done.Bugs},
               {"new_mails", Done.Mails},
               {"new_commits", Done.Commits},
               {"skipped", Done.Skipped},
               {"lifecycles", Done.Lifecycles}});
  else
    printLine("added {}, {} and {}; skipped {}\n{} holds {}",
              counted(Done.Bugs, "bug"), counted(Done.Mails, "mail"),
              counted(Done.Commits, "commit"), Done.Skipped,
              Options.History.file().string(),
              counted(Done.Lifecycles, "lifecycle"));
  return 0;
}

int runHistoryStats(const HistoryOptions &Options) {
  if (Options.Html == "-" && Options.AsJson)
    throw InputError("--html - and --json both want standard output; name a "
                     "file for the page");
  if (!Options.Html.empty())
    checkOutput(Options.Html);
  Json Stats = historyStats(
      History(Options.History.file()).lifecycles(HistoryDetail::Outline));
  if (!Options.Html.empty())
    writeOutput(Options.Html, historyPage(Stats));
  if (Options.AsJson)
    printJson(Stats);
  else if (Options.Html.empty())
    writeText(historyStatsText(Stats));
  else if (Options.Html != "-")
    printFields({{"charts", Options.Html}});
  return 0;
}

Command historySubcommand(Command &Parent, HistoryOptions &Options,
                          const std::string &Name, const std::string &Summary,
                          const std::string &Example) {
  Command Sub = Parent.subcommand(Name, Summary, Example);
  Options.History.declare(Sub);
  Sub.flag("--json", Options.AsJson, "Answer in JSON");
  return Sub;
}

void declareHistoryFetch(Command &Parent, HistoryOptions &Options) {
  Command Fetch =
      historySubcommand(Parent, Options, "fetch",
                        "Add bugs from syzbot and their threads from lore",
                        "kreach history fetch --limit 200");
  Fetch.neverPages();
  Fetch.option("SOURCE", Options.Fetch.Source,
               "A list or a bug on the dashboard");
  Fetch.option("--lore URL", Options.Fetch.Lore, "The public-inbox to search");
  Fetch.flag("--no-mail", Options.NoMail, "Fetch no threads");
  Fetch.option("--limit", Options.Fetch.Limit, "New bugs to fetch; 0 for all");
  Fetch
      .option("--delay SECONDS", Options.Fetch.PauseSeconds,
              "The pause between requests")
      .between(0, 3600);
  Fetch.flag("--refresh", Options.Fetch.Refresh, "Also fetch known bugs again");
  Fetch.onRun([&](const GlobalOptions &) {
    if (Options.NoMail)
      Options.Fetch.Lore.clear();
    return printHistoryImport(
        Options, fetchHistory(Options.History.file(), Options.Fetch));
  });
}

int runHistoryTrain(const HistoryOptions &Options,
                    const GlobalOptions &Global) {
  checkDay(Options.Day, "--before");
  History Past(Options.History.file());
  checkOutput(Options.Out);
  std::unique_ptr<Index> Kernel = openIndex(Global);
  Advisor(*Kernel, &Past, {}).trained(Options.Day).write(Options.Out);
  if (Options.Out != "-")
    printFields({{"weights", Options.Out}});
  return 0;
}

Json reportSites(const SiteFigures &Figures, std::string &Text) {
  Json Counts = {{"stack_order", Figures.StackOrder},
                 {"no_history", Figures.NoHistory},
                 {"retrieval_only", Figures.Retrieval},
                 {"everything", Figures.Everything}};
  Text += fmt::format("a fixed function among the first five sites, of {}\n",
                      counted(Figures.Bugs, "bug"));
  for (const auto &[Name, Count] : Counts.items())
    Text += fmt::format("  {:16} {:5} {:5.1f}%\n", Name, Count.get<size_t>(),
                        100 * Count.get<double>() /
                            std::max<size_t>(Figures.Bugs, 1));
  Counts["bugs"] = Figures.Bugs;
  return Counts;
}

Json reportConcerns(const ConcernFigures &Figures, std::string &Text) {
  Json Scores = {{"patches", Figures.Patches},
                 {"commonest_count", Figures.CommonestCount}};
  Text += fmt::format("concerns against the reasons of the second version, of "
                      "{}\n  {:16} precision recall    F1\n",
                      counted(Figures.Patches, "first version"), "");
  auto Add = [&](const char *Key, const std::string &Name, Agreement With) {
    Scores[Key] = {{"precision", With.precision()},
                   {"recall", With.recall()},
                   {"f1", With.f1()}};
    Text += fmt::format("  {:16} {:9.3f} {:6.3f} {:5.3f}\n", Name,
                        With.precision(), With.recall(), With.f1());
  };
  Add("commonest", fmt::format("the {} commonest", Figures.CommonestCount),
      Figures.Commonest);
  Add("model", "kreach", Figures.Advised);
  return Scores;
}

int runHistoryReplay(const HistoryOptions &Options,
                     const GlobalOptions &Global) {
  checkDay(Options.Day, "--since");
  History Past(Options.History.file());
  std::unique_ptr<Index> Kernel = openIndex(Global);
  AdviceWeights Start = Options.Learnt.weights();
  if (Options.Learnt.WeightsFile.empty() && Options.Day < Start.Before)
    warn("the shipped weights have seen bugs from before {}, so these figures "
         "may be too good",
         Start.Before);
  Advisor Taught(*Kernel, &Past, Start);
  Json Answer = {{"schema", "kreach.history-replay/1"},
                 {"since", Options.Day},
                 {"sites", nullptr},
                 {"concerns", nullptr}};
  std::string Text;
  if (Options.Only != "concerns")
    Answer["sites"] =
        reportSites(replaySites(Taught, Past, Start, Options.Day), Text);
  if (Options.Only != "sites")
    Answer["concerns"] =
        reportConcerns(replayConcerns(Taught, Options.Day), Text);
  if (Options.AsJson)
    printJson(Answer);
  else
    writeText(Text);
  return 0;
}

/// `history train` and `history replay`, the two that also need an index.
void declareHistoryLearning(Command &Parent, HistoryOptions &Options) {
  Command Train = Parent.subcommand(
      "train", "Write weights for `advise`, learnt from this history alone",
      "kreach history train --out weights.json --before 2023-01-01");
  Options.History.declare(Train);
  Train.option("--out FILE", Options.Out, "The weights").required();
  Train.option("--before YYYY-MM-DD", Options.Day,
               "Hide the history from this day on");
  Train.neverPages();
  Train.onRun(std::bind_front(runHistoryTrain, std::cref(Options)));

  Command Replay = Parent.subcommand(
      "replay", "Score `advise` on past bugs, each with only what came before",
      "kreach history replay --since 2023-01-01");
  Options.Learnt.declare(Replay);
  Replay.option("--since YYYY-MM-DD", Options.Day, "The first day to score")
      .required();
  Replay.option("--only", Options.Only, "Score just one of the two")
      .oneOf({"sites", "concerns"});
  Replay.flag("--json", Options.AsJson, "Answer in JSON");
  Replay.onRun(std::bind_front(runHistoryReplay, std::cref(Options)));
}

const CommandRegistration HistoryCommand(420, [](Command &Root) {
  auto &Options = Command::storage<HistoryOptions>();
  Command Parent = Root.subcommand(
      "history", "Keep past bugs with their patches, reviews and fixes",
      "kreach history import bugs/ threads.mbox.gz ~/linux");
  Options.History.declare(Parent);

  Command Import = historySubcommand(
      Parent, Options, "import", "Add bugs, mail and commits from files",
      "kreach history import bugs/ threads.mbox.gz ~/linux");
  Import
      .option("PATH", Options.Paths,
              "Bug folders, mboxes, SyzFix records, git logs or git trees; - "
              "is standard input")
      .required();
  Import.neverPages();
  Import.onRun([&](const GlobalOptions &) {
    return printHistoryImport(
        Options, importHistory(Options.History.file(), Options.Paths));
  });

  declareHistoryFetch(Parent, Options);

  Command Stats = historySubcommand(
      Parent, Options, "stats",
      "Tabulate reviews, reasons for revisions and fixes' places",
      "kreach history stats --html history.html");
  Stats.option("--html FILE", Options.Html,
               "Draw the tables, as one offline page; - prints it");
  Stats.onRun([&](const GlobalOptions &) { return runHistoryStats(Options); });

  declareHistoryExport(Parent, Options.Learnt);
  declareHistoryLearning(Parent, Options);
  declareHistoryCompare(Parent, Options.Learnt);
});

} // namespace
} // namespace kreach
