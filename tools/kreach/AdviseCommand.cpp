#include "AdviceChoice.h"
#include "Fields.h"
#include "ModelTools.h"
#include "OpenIndex.h"
#include "RankOptions.h"
#include "RunnerOptions.h"
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/Advise/Repair.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Output.h"

namespace kreach {
namespace {

struct AdviseArguments {
  std::string Report, Patch, Out, AdvisorUrl, AdvisorLlm, AdvisorKey;
  unsigned Rounds = 3, Pick = 0;
  bool AsPrompt = false, AsJson = false;
  AdviceOptions Options;
  AdviceChoice Learnt;
  PromptOptions Prompt;
  RunnerChoice Llm;
};

void checkAdviseArguments(const AdviseArguments &Given) {
  checkDay(Given.Options.Before, "--before");
  if (Given.AsPrompt && Given.Llm.chosen())
    throw InputError("--prompt prints the guidance and --runner acts on it; "
                     "give one of them");
  if (!Given.Out.empty() && !Given.Llm.chosen())
    throw InputError("--out names the patch that a model writes; add --runner");
  if (Given.Report == "-" && Given.Patch == "-")
    throw InputError("only one of --report and --patch can be standard input");
  if (Given.Out == "-")
    throw InputError("the rounds go to standard output; give --out a file");
}

std::unique_ptr<Runner> advisorRunner(const AdviseArguments &Given) {
  const RunnerOptions &Main = Given.Llm.Options;
  RunnerOptions Served{.Name = "openai", .Llm = Given.AdvisorLlm};
  // The runner's key is not for a server of the advisor's own.
  bool Shares = Given.AdvisorUrl.empty();
  Served.BaseUrl = Shares ? Main.BaseUrl : Given.AdvisorUrl;
  Served.KeyVariable =
      Shares && Given.AdvisorKey.empty() ? Main.KeyVariable : Given.AdvisorKey;
  return Runner::create(Served);
}

LlmDiagnosis askAdvisor(const Runner &Served, TreeFunctions &Tree,
                        const Advice &Shown,
                        std::chrono::milliseconds Timeout) {
  RunResult Reply = askForDiagnosis(Served, Shown, Timeout);
  if (!Reply.answered())
    throw Failure("the advisor model gave no diagnosis: {}; try again, or "
                  "leave out the --advisor options",
                  Reply.Error);
  return checkDiagnosis(Tree, Shown, std::string(trim(Reply.Answer)));
}

/// By default in a directory that git ignores, under a name not yet taken.
fs::path repairFile(const std::string &Out) {
  if (!Out.empty())
    return Out;
  fs::path Directory = "artifacts/fixes";
  makeIgnoredDirectory(Directory);
  for (unsigned Number = 1;; ++Number)
    if (fs::path File = Directory / fmt::format("untested-{}.patch", Number);
        !fs::exists(File))
      return File;
}

int printRepair(const RepairResult &Done, const fs::path &File, Json Answer) {
  Json Rounds = Json::array();
  for (const RepairRound &Round : Done.Rounds) {
    Rounds.push_back(
        {{"outcome", Round.Outcome}, {"feedback", Round.Feedback}});
    if (Answer.is_null())
      printLine("round {}: {}\n{}", Rounds.size(), Round.Outcome,
                Round.Feedback);
  }
  if (!Answer.is_null()) {
    Answer["repair"] = {{"rounds", Rounds},
                        {"patch", loose::orNull(File.string())},
                        {"accepted", Done.isAccepted()},
                        {"tokens", Done.Tokens}};
    printJson(Answer);
  } else if (!File.empty()) {
    printFields({{"patch", File.string()}});
    printLine("It is untested at run time{}. Nothing was sent.",
              Done.isAccepted() ? "" : ", and its review did not accept it");
  }
  if (File.empty())
    throw Failure("no draft applied and compiled, so no patch was written; "
                  "see the last round, or raise --rounds");
  return 0;
}

int runAdvise(const AdviseArguments &Given, const GlobalOptions &Global) {
  checkAdviseArguments(Given);
  CrashReport Report = readCrashReport(Given.Report, Given.Pick);
  if (std::string Others = describeOtherReports(Report); !Others.empty())
    note("{}", Others);
  std::optional<Draft> Patch;
  if (!Given.Patch.empty())
    Patch.emplace(readPatchFiles({Given.Patch}));
  std::unique_ptr<Runner> Writer =
      Given.Llm.chosen() ? Runner::create(Given.Llm.Options) : nullptr;
  std::unique_ptr<Runner> Served =
      Given.AdvisorLlm.empty() && Given.AdvisorUrl.empty()
          ? nullptr
          : advisorRunner(Given);
  std::chrono::milliseconds Timeout = Given.Llm.timeout();

  AdviceWeights Weights = Given.Learnt.weights();
  if (!Given.Out.empty())
    checkOutput(Given.Out);
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  std::unique_ptr<History> Past = Given.Learnt.History.openIfAny();
  Advisor Taught(*Kernel, Past.get(), std::move(Weights));
  // An open history would keep an import waiting for as long as a model takes.
  Past.reset();
  Advice Made = Taught.advise(Report, Patch ? &*Patch : nullptr, Given.Options);
  std::set<std::string> Caveats;
  for (const FixSite &Site : Made.Sites)
    for (const std::string &Caveat : Kernel->caveatsAbout(
             {Site.Place.Id, Site.Place.Function, Site.Place.File}))
      Caveats.insert(Caveat);
  warnOf({Caveats.begin(), Caveats.end()});
  if (Served)
    Made.FromLlm =
        askAdvisor(*Served, Taught.code(),
                   adviceForLlm(Taught, Report, Given.Options.Before), Timeout);

  Json Answer = Given.AsJson ? adviceJson(*Kernel, Made) : Json();
  std::string Guidance = Given.AsPrompt || Writer
                             ? advicePrompt(*Kernel, Made, Given.Prompt.Budget,
                                            Given.Prompt.Templates)
                             : "";
  if (Writer) {
    // That tool would heed neither --history nor --before.
    Toolbox Tools = makeLlmTools(Global, "advise");
    fs::path File;
    RepairRequest Request{Given.Rounds,
                          Guidance,
                          Given.Prompt.Templates,
                          {.Tree = Kernel->origin().Build.SourceRoot,
                           .Tools = &Tools,
                           .Timeout = Timeout},
                          [&](const std::string &Text) {
                            if (File.empty())
                              File = repairFile(Given.Out);
                            writeOutput(File, Text);
                          }};
    RepairResult Done = repair(Taught, Made, Given.Options, *Writer, Request);
    return printRepair(Done, File, std::move(Answer));
  }
  if (Given.AsJson && Given.AsPrompt)
    Answer["prompt"] = Guidance;
  if (Given.AsJson)
    printJson(Answer);
  else if (Given.AsPrompt)
    writeOut(Guidance);
  else
    writeText(adviceText(*Kernel, Made));
  return 0;
}

const CommandRegistration AdviseRegistration(430, [](Command &Root) {
  Command Self = Root.subcommand(
      "advise", "Where a crash's fix belongs, and what reviewers will ask",
      "kreach advise --report crash.txt --patch draft.patch");
  auto &Given = Self.runs(runAdvise);
  Self.option("--report FILE", Given.Report,
              "A console log or a mail; - for standard input")
      .required();
  Self.option("--pick N", Given.Pick,
              "Take the log's Nth report; 0 lets kreach choose");
  Self.option("--patch FILE", Given.Patch, "A draft of the fix, to review");
  Given.Learnt.declare(Self);
  Self.option("--before YYYY-MM-DD", Given.Options.Before,
              "Hide the history from this day on");
  Self.option("--top", Given.Options.MaxSites, "Sites to list").between(1, 100);
  Self.flag("--json", Given.AsJson, "Answer in JSON");
  Self.flag("--prompt", Given.AsPrompt, "Print guidance for a coding agent");
  Given.Prompt.declare(Self);
  addRunnerOptions(Self, Given.Llm);
  Self.option("--rounds", Given.Rounds, "With --runner: drafts at most")
      .between(1, 20);
  Self.option("--out FILE", Given.Out,
              "With --runner: the patch (default in artifacts/fixes)");
  Self.option("--advisor-url URL", Given.AdvisorUrl,
              "The server of a model that writes a diagnosis first");
  Self.option("--advisor-model NAME", Given.AdvisorLlm,
              "That model's name; without --advisor-url, at --base-url");
  Self.option("--advisor-key-env NAME", Given.AdvisorKey,
              "The environment variable with that server's key");
});

constexpr const char *AdviseParameters = R"({"type": "object", "properties": {
  "report": {"type": "string", "description": "The text of the crash report"},
  "patch": {"type": "string", "description": "A draft fix to review, as a unified diff"},
  "before": {"type": "string", "description": "YYYY-MM-DD; hides the history from that day on"}},
  "required": ["report"], "additionalProperties": false})";

/// `advise` as a tool of `kreach mcp`, with the default history.
std::string adviseTool(const Index &Kernel, const Json &Arguments) {
  AdviceOptions Options{Arguments.value("before", "")};
  checkDay(Options.Before, "before");
  CrashReport Report = crashReportIn(Arguments.value("report", ""), "report");
  std::optional<Draft> Patch;
  if (std::string Text = Arguments.value("patch", ""); !Text.empty())
    Patch.emplace(readPatches(Text, "patch"));
  std::unique_ptr<History> Past = HistoryChoice().openIfAny();
  return adviceText(Kernel,
                    Advisor(Kernel, Past.get())
                        .advise(Report, Patch ? &*Patch : nullptr, Options));
}

} // namespace

void addAdviseTool(Toolbox &Tools,
                   const std::shared_ptr<ToolContext> &Context) {
  Tools.add({"advise",
             "For a crash report: where the fix probably belongs, how like "
             "bugs were fixed, and what reviewers will ask. Also reviews a "
             "draft of the fix.",
             AdviseParameters, [Context](const Json &Arguments) {
               return adviseTool(Context->index(), Arguments);
             }});
}

} // namespace kreach
