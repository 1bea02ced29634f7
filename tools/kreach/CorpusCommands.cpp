#include "CorpusCommands.h"
#include "OpenIndex.h"
#include "kreach/Advise/Comparison.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Output.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

struct CorpusOptions {
  std::string Format = "chat", Out, Split, KeyVariable, Timeout = "5m";
  std::vector<std::string> Llms;
  unsigned Limit = 0;
  bool AsJson = false;
};

/// Null if the user named no kernel and there is no index here.
std::unique_ptr<Index> indexForCorpus(const GlobalOptions &Global) {
  if (Global.BuildWasGiven || !Global.Index.empty() ||
      isThere(IndexLayout::of(Global.Build, {}).index()))
    return openIndex(Global);
  warn("there is no index here, so the questions offer only the report's "
       "frames as sites; name a build with -C to get those that `advise` asks");
  return nullptr;
}

int exportCorpus(const CorpusOptions &Options, const AdviceChoice &Learnt,
                 const History &Past, const GlobalOptions &Global) {
  fs::path Out = Options.Out;
  const std::string Prefixes[] = {"", "critique-", "revision-"};
  checkOutput(Out / "corpus.json");
  for (const std::string &Prefix : Prefixes)
    for (const char *Name : {"train.jsonl", "test.jsonl"})
      checkOutput(Out / (Prefix + Name));
  AdviceWeights Weights = Learnt.weights();
  std::unique_ptr<Index> Kernel = indexForCorpus(Global);

  std::vector<Lifecycle> All = Past.lifecycles(HistoryDetail::Texts);
  CorpusSplit Bugs = splitCorpus(All, Options.Split);
  const ChatFiles Tasks[] = {diagnosisChats(Bugs, Past, Kernel.get(), Weights),
                             critiqueChats(All, Bugs.Day),
                             revisionChats(All, Bugs.Day)};
  std::string Text;
  for (size_t Task = 0; Task < std::size(Tasks); ++Task)
    for (auto [Name, Lines] : {std::pair{"train.jsonl", &Tasks[Task].Train},
                               {"test.jsonl", &Tasks[Task].Test}}) {
      fs::path File = Out / (Prefixes[Task] + Name);
      writeOutput(File, join(*Lines, ""));
      Text += fmt::format("{:6}  {}\n", Lines->size(), File.string());
    }
  auto Counts = [](const ChatFiles &Task) {
    return Json{{"train", Task.Train.size()}, {"test", Task.Test.size()}};
  };
  Json About = {{"schema", "kreach.history-export/1"}, {"split", Bugs.Day}};
  About.update(Counts(Tasks[0]));
  About.update(
      {{"critique", Counts(Tasks[1])},
       {"revision", Counts(Tasks[2])},
       {"kernel", Kernel ? Json(Kernel->origin().Build.Version) : Json()}});
  writeOutput(Out / "corpus.json", dumpJson(About) + '\n');
  if (Options.AsJson)
    printJson(About);
  else if (Bugs.Day.empty())
    writeText(Text);
  else
    printLine("{}The test files start on {}.", Text, Bugs.Day);
  return 0;
}

int runHistoryExport(const CorpusOptions &Options, const AdviceChoice &Learnt,
                     const GlobalOptions &Global) {
  checkDay(Options.Split, "--split");
  fs::path Out = Options.Out;
  bool Prints = Out.empty() || Out == "-";
  if (!Prints && isThere(Out) && !isDirectory(Out))
    throw InputError("--out {} is not a directory; name one for the files",
                     Options.Out);
  History Source(Learnt.History.file());
  if (Options.Format == "chat") {
    if (Prints)
      throw InputError("the chat corpus is several files; name their "
                       "directory with --out");
    return exportCorpus(Options, Learnt, Source, Global);
  }
  fs::path File = Prints ? "-" : Out / "lifecycles.jsonl";
  checkOutput(File);
  std::string Lines;
  for (const Lifecycle &Life : Source.lifecycles(HistoryDetail::Outline))
    Lines += dumpJson(lifecycleJson(Life), -1) + '\n';
  writeOutput(File, Lines);
  return 0;
}

std::vector<ComparedLlm> comparedLlms(const CorpusOptions &Options) {
  static const Regex Form(R"(^([^=]+)=((?i:https?)://.+)$)");
  return mapped(Options.Llms, [&](const std::string &Given) {
    std::optional<Regex::Groups> Parts = Form.find(Given);
    if (!Parts)
      throw InputError("--advisor {} is not NAME=URL, such as "
                       "tuned=http://127.0.0.1:8080/v1",
                       Given);
    std::string Name((*Parts)[1]);
    return ComparedLlm{Name,
                       Runner::create({.Name = "openai",
                                       .Llm = Name,
                                       .BaseUrl = std::string((*Parts)[2]),
                                       .KeyVariable = Options.KeyVariable})};
  });
}

Json predictionJson(const Prediction &Said) {
  return {{"valid", Said.IsValid},
          {"functions", Said.Functions},
          {"fix", loose::orNull(Said.Fix)},
          {"concerns", Said.Concerns}};
}

Json comparisonJson(const Comparison &Table, const CorpusSplit &Bugs) {
  auto RowJson = [](const ComparisonRow &Row) {
    return Json{{"name", Row.Name},
                {"valid", Row.Valid},
                {"first", Row.First},
                {"first_five", Row.FirstFive},
                {"kind", Row.Kind},
                {"concerns",
                 {{"named", Row.Concerns.Named},
                  {"actual", Row.Concerns.Actual},
                  {"both", Row.Concerns.Both},
                  {"f1", Row.Concerns.f1()}}},
                {"answers", mapped(Row.Answers, predictionJson)}};
  };
  return {
      {"schema", "kreach.history-compare/1"},
      {"split", Bugs.Day},
      {"bugs", mapped(Bugs.Test,
                      [](const SolvedBug &Bug) { return Bug.Life.Bug.key(); })},
      {"with_kind", Table.WithKind},
      {"with_concerns", Table.WithConcerns},
      {"rows", mapped(Table.Rows, RowJson)}};
}

std::string comparisonText(const Comparison &Table, const std::string &Split) {
  size_t Width = 0;
  for (const ComparisonRow &Row : Table.Rows)
    Width = std::max(Width, Row.Name.size());
  std::string Text = fmt::format(
      "{} from {} on; the kind of fix is known for {}, and concerns for {}\n\n"
      "{:{}}  valid  first  first five  kind of fix  F1 of concerns\n",
      counted(Table.Bugs, "bug"), Split, Table.WithKind, Table.WithConcerns, "",
      Width);
  for (const ComparisonRow &Row : Table.Rows)
    Text += fmt::format("{:{}}  {:5}  {:5}  {:10}  {:11}  {:14.3f}\n", Row.Name,
                        Width, Row.Valid, Row.First, Row.FirstFive, Row.Kind,
                        Row.Concerns.f1());
  return Text;
}

int runHistoryCompare(const CorpusOptions &Options, const AdviceChoice &Learnt,
                      const GlobalOptions &Global) {
  checkDay(Options.Split, "--split");
  std::chrono::milliseconds Timeout =
      parseDuration(Options.Timeout, "--per-run-timeout");
  std::vector<ComparedLlm> Llms = comparedLlms(Options);
  History Past(Learnt.History.file());
  AdviceWeights Weights = Learnt.weights();
  std::unique_ptr<Index> Kernel = openIndex(Global);
  CorpusSplit Bugs =
      splitCorpus(Past.lifecycles(HistoryDetail::Texts), Options.Split);
  if (Bugs.Test.empty())
    throw InputError("no bug after the split has a report and a known fix; "
                     "import more, or give an earlier --split");
  if (Bugs.Day < Weights.Before)
    warn("the weights have seen bugs from before {}, so these figures may be "
         "too good",
         Weights.Before);
  if (Options.Limit && Options.Limit < Bugs.Test.size())
    Bugs.Test.resize(Options.Limit);
  Comparison Table =
      compareAdvisers(Bugs, Past, *Kernel, Weights, Llms, Timeout);
  if (Options.AsJson)
    printJson(comparisonJson(Table, Bugs));
  else
    writeText(comparisonText(Table, Bugs.Day));
  return 0;
}

} // namespace

void declareHistoryExport(Command &Parent, AdviceChoice &Learnt) {
  auto &Options = Command::storage<CorpusOptions>();
  Command Export = Parent.subcommand(
      "export", "Write a fine-tuning corpus, or the lifecycles",
      "kreach history export --out corpus --split 2025-01-01");
  Learnt.declare(Export);
  Export.flag("--json", Options.AsJson, "Answer in JSON");
  Export.option("--format", Options.Format, "What to write, as JSON Lines")
      .oneOf({"chat", "lifecycles"});
  Export.option("--out DIR", Options.Out, "Where the files go");
  Export.option("--split YYYY-MM-DD", Options.Split,
                "The first day of test.jsonl (default: hold out a tenth)");
  Export.onRun(
      std::bind_front(runHistoryExport, std::cref(Options), std::cref(Learnt)));
}

void declareHistoryCompare(Command &Parent, AdviceChoice &Learnt) {
  auto &Options = Command::storage<CorpusOptions>();
  Command Compare = Parent.subcommand(
      "compare", "Score advisor models beside kreach, on the held-out bugs",
      "kreach history compare --advisor tuned=http://127.0.0.1:8080/v1");
  Learnt.declare(Compare);
  Compare.option("--advisor NAME=URL", Options.Llms,
                 "A model and its chat-completions server; may be repeated");
  Compare.option("--advisor-key-env NAME", Options.KeyVariable,
                 "The environment variable with those servers' key");
  Compare.option("--split YYYY-MM-DD", Options.Split,
                 "The split of the models' corpus (default: hold out a tenth)");
  Compare.option("--limit", Options.Limit, "Bugs to ask about; 0 for all");
  Compare.option("--per-run-timeout TIME", Options.Timeout,
                 "The longest that one answer may take");
  Compare.flag("--json", Options.AsJson,
               "Answer in JSON, with each bug's answers");
  Compare.neverPages();
  Compare.onRun(std::bind_front(runHistoryCompare, std::cref(Options),
                                std::cref(Learnt)));
}

} // namespace kreach
