// `history train` and `history replay`, the two that also need an index.
#include "AdviceChoice.h"
#include "OpenIndex.h"
#include "kreach/Advise/Replay.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Output.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct LearningArguments {
  std::string Out, Day, Only;
  bool AsJson = false;
};

int runHistoryTrain(const AdviceChoice &Learnt, const LearningArguments &Given,
                    const GlobalOptions &Global) {
  checkDay(Given.Day, "--before");
  History Past(Learnt.History.file());
  checkOutput(Given.Out);
  std::unique_ptr<Index> Kernel = openIndex(Global);
  Advisor(*Kernel, &Past, {}).trained(Given.Day).write(Given.Out);
  if (Given.Out != "-")
    printLine("weights={}", Given.Out);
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

int runHistoryReplay(const AdviceChoice &Learnt, const LearningArguments &Given,
                     const GlobalOptions &Global) {
  checkDay(Given.Day, "--since");
  History Past(Learnt.History.file());
  std::unique_ptr<Index> Kernel = openIndex(Global);
  AdviceWeights Start = Learnt.weights();
  if (Learnt.WeightsFile.empty() && Given.Day < Start.Before)
    warn("the shipped weights have seen bugs from before {}, so these figures "
         "may be too good",
         Start.Before);
  Advisor Taught(*Kernel, &Past, Start);
  Json Answer = {{"schema", "kreach.history-replay/1"},
                 {"since", Given.Day},
                 {"sites", nullptr},
                 {"concerns", nullptr}};
  std::string Text;
  if (Given.Only != "concerns")
    Answer["sites"] =
        reportSites(replaySites(Taught, Past, Start, Given.Day), Text);
  if (Given.Only != "sites")
    Answer["concerns"] =
        reportConcerns(replayConcerns(Taught, Given.Day), Text);
  if (Given.AsJson)
    printJson(Answer);
  else
    writeOut(Text);
  return 0;
}

} // namespace

void declareHistoryLearning(Command &Parent, AdviceChoice &Learnt) {
  auto &Given = Command::storage<LearningArguments>();
  Command Train = Parent.subcommand(
      "train", "Write weights for `advise`, learnt from this history alone",
      "kreach history train --out weights.json --before 2023-01-01");
  Learnt.History.declare(Train);
  Train.option("--out FILE", Given.Out, "The weights").required();
  Train.option("--before YYYY-MM-DD", Given.Day,
               "Hide the history from this day on");
  Train.onRun([&](const GlobalOptions &Global) {
    return runHistoryTrain(Learnt, Given, Global);
  });

  Command Replay = Parent.subcommand(
      "replay", "Score `advise` on past bugs, each with only what came before",
      "kreach history replay --since 2023-01-01");
  Learnt.declare(Replay);
  Replay.option("--since YYYY-MM-DD", Given.Day, "The first day to score")
      .required();
  Replay.option("--only", Given.Only, "Score just one of the two")
      .oneOf({"sites", "concerns"});
  Replay.flag("--json", Given.AsJson, "Answer in JSON");
  Replay.onRun([&](const GlobalOptions &Global) {
    return runHistoryReplay(Learnt, Given, Global);
  });
}

} // namespace kreach
