#include "Fields.h"
#include "ModelTools.h"
#include "ReviewCommon.h"
#include "RunnerOptions.h"
#include "kreach/Review/Autopilot.h"
#include "kreach/Review/Progress.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

struct AutopilotArguments {
  std::string Directory, Duration = "1h";
  unsigned TokenBudget = 0;
  bool NoFullAuto = false, DryRun = false;
  StageOption Stages;
  /// Empty for --model.
  std::map<ReviewStage, std::string> StageLlms;
  AutopilotOptions Options;
  RunnerChoice Llm{.Options = {.Name = "codex"}};
};

void printAutopilotSummary(const Session &Home, const AutopilotSummary &Done) {
  printFields(
      {{"session", Home.directory().string()},
       {"stop_reason", Done.StopReason},
       {"runs", Done.Runs},
       {"verdicts", Done.Verdicts},
       {"findings", Done.Findings},
       {"supported_findings", Done.Supported},
       {"set_aside", Done.SetAside},
       {"tokens", Done.Tokens.total()},
       {"findings_file",
        (Home.directory() / "autopilot/AUTOPILOT_FINDINGS.txt").string()},
       {"unverified_findings", Done.Unverified},
       {"sweeps", Done.Sweeps},
       {"suspects", Done.Suspects},
       {"refutations", Done.Refutations},
       {"refuted", Done.Refuted}});
  std::fflush(stdout);
  if (Done.Findings)
    note("a person must validate each finding");
  if (Done.SetAside)
    note("--retry-set-aside asks again about the units that were set aside");
}

int printForecast(const AutopilotArguments &Given,
                  const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, Given.Directory, IndexNeed::Unused);
  std::vector<StageForecast> Costs =
      forecast(Work->session().manifest(), Work->snapshot(),
               Given.Stages.in(Work->session()));
  printFields({{"session", Work->session().directory().string()},
               {"stage", mapped(Costs, forecastText)},
               {"estimated_tokens", totalTokens(Costs)}});
  return 0;
}

int runAutopilotCommand(const AutopilotArguments &Given,
                        const GlobalOptions &Global) {
  if (Given.DryRun)
    return printForecast(Given, Global);
  AutopilotOptions Options = Given.Options;
  Options.Duration = parseDuration(Given.Duration, "--duration");
  Options.PerRunTimeout = Given.Llm.timeout();
  Options.TokenBudget = Given.TokenBudget;
  std::unique_ptr<Review> Work = openReview(Global, Given.Directory);
  StageRunners Llms;
  for (ReviewStage Stage : Given.Stages.in(Work->session())) {
    RunnerOptions Own = Given.Llm.Options;
    if (const std::string &Name = Given.StageLlms.at(Stage); !Name.empty())
      Own.Llm = Name;
    Llms[Stage] = Runner::create(Own);
  }
  for (const auto &[Stage, Name] : Given.StageLlms)
    if (!Name.empty() && !Llms.contains(Stage))
      warn("--{0}-model has no effect without --stage {0}", nameOf(Stage));
  const Index *Kernel = Work->subject().index();
  Toolbox Tools =
      makeLlmTools({.Build = Work->subject().tree().root(),
                    .Index = Kernel ? Kernel->layout().Directory : fs::path()});

  AutopilotSummary Done = runAutopilot(*Work, Llms, Tools, Options);
  printAutopilotSummary(Work->session(), Done);
  if (Done.StopReason == "runner_failing" ||
      (!Done.LastError.empty() && !Done.Verdicts && !Done.Sweeps &&
       !Done.Refutations))
    throw Failure("the runner keeps failing: {}; its output is in {}",
                  Done.LastError,
                  (Work->session().directory() / "autopilot/exec").string());
  return 0;
}

const CommandRegistration AutopilotRegistration(360, [](Command &Root) {
  Command Pilot = Root.subcommand(
      "autopilot", "Review with a model, unattended; run it again to resume",
      "kreach autopilot artifacts --duration 1h --jobs 2 --stop-on-finding");
  auto &Given = Pilot.runs(runAutopilotCommand);
  AutopilotOptions &Options = Given.Options;
  Pilot.neverPages();
  addReviewDirectory(Pilot, Given.Directory);
  Pilot.option("--duration TIME", Given.Duration, "When to stop");
  Pilot.option("--token-budget N", Given.TokenBudget,
               "The most tokens to spend in all");
  Pilot.flag("--dry-run", Given.DryRun,
             "Only say how many tokens a run would take");
  Given.Stages.declare(Pilot);
  Pilot.option("-j,--jobs N", Options.Jobs, "Prompts to run at once")
      .between(1, 64);
  Pilot.flag("--stop-on-finding", Options.StopOnFinding,
             "Stop at a supported new_candidate");
  Pilot.flag("--require-clean-tree", Options.RequireCleanTree,
             "Exit 2 unless the tree is a git checkout without changes");
  Pilot.flag("--retry-set-aside", Options.RetrySetAside,
             "Ask again about the units that got no usable answer");
  addSnippetFlag(Pilot, Options.IncludeSnippet);
  addRunnerOptions(Pilot, Given.Llm);
  for (size_t Stage = 0; const std::string &Name : stageNames())
    Pilot.option(fmt::format("--{}-model NAME", Name),
                 Given.StageLlms[ReviewStage(Stage++)],
                 "The model for that stage, in place of --model");
  Pilot
      .option("--sandbox MODE", Given.Llm.Options.Sandbox,
              "codex: all but the first give the model a shell")
      .oneOf({"read-only", "workspace-write", "danger-full-access"});
  Pilot.flag("--dangerously-bypass-approvals-and-sandbox",
             Given.Llm.Options.BypassSandbox,
             "codex: no sandbox at all; only for a disposable machine");
  Pilot.flag("--no-full-auto", Given.NoFullAuto,
             "Accepted for kernel-harness's scripts; it is always so");
});

} // namespace
} // namespace kreach
