#include "ModelTools.h"
#include "OpenIndex.h"
#include "RunnerOptions.h"
#include "kreach/Bundle/Bundle.h"
#include "kreach/Patch/Git.h"
#include "kreach/Support/Output.h"
#include "kreach/Triage/Prompts.h"
#include <thread>

namespace kreach {
namespace {

struct TriageArguments : TriageOptions {
  std::string Revision, Trajectory, Sarif, SyzkallerConfig;
  std::vector<std::string> PatchFiles;
  bool AsJson = false, AsPrompt = false, FailOnFinding = false;
  unsigned Budget = DefaultBudget;
  RunnerChoice Llm;
};

void triageWarnOfCaveats(const Index &Kernel, const TriageVerdict &Verdict) {
  // Each costs a walk over the function's callers.
  constexpr size_t MostAsked = 20;
  std::vector<FunctionRef> Changed;
  for (const TriageFinding &Found : Verdict.Findings)
    if (Found.worthFuzzing())
      Changed.push_back(
          {Kernel.idOf(Found.File, Found.Name), Found.Name, Found.File});
  if (Changed.size() > MostAsked)
    return warnOf(Kernel.caveats());
  std::set<std::string> Caveats;
  for (const FunctionRef &Function : Changed)
    for (const std::string &Caveat : Kernel.caveatsAbout(Function))
      Caveats.insert(Caveat);
  warnOf({Caveats.begin(), Caveats.end()});
}

void triageNoteFit(const AppliedSeries &Change, size_t Count) {
  // The verdict stays the first line where both streams go to one file.
  std::fflush(stdout);
  if (Change.AlreadyApplied)
    note("the tree already holds {}",
         Count == 1 ? "the patch"
                    : fmt::format("{} of the {} patches", Change.AlreadyApplied,
                                  Count));
  if (Change.IgnoredSpacing)
    note("the patch matches only if tabs and spaces are ignored, so `git am` "
         "may refuse it");
}

std::optional<TriageOpinion> triageAsk(const Runner &Llm,
                                       const TriageArguments &Arguments,
                                       const GlobalOptions &Global,
                                       const PatchEvidence &Evidence,
                                       TriageVerdict &Verdict) {
  Toolbox Tools = makeLlmTools(Global);
  RunRequest Request{.Prompt = triageQuestion(Evidence),
                     .AnswerSchema = triageAnswerSchema(),
                     .Tree = Evidence.Kernel.origin().Build.SourceRoot,
                     .Tools = &Tools,
                     .Timeout = Arguments.Llm.timeout()};
  note("the verdict is uncertain; asking {}", Arguments.Llm.Options.Name);
  RunResult Result = Llm.run(Request);
  std::string Record = dumpJson(trajectoryJson(Result)) + '\n';
  fs::path File = Arguments.Trajectory;
  if (File.empty())
    File = Evidence.Kernel.layout().Directory / "triage/runs" /
           fmt::format("{:016x}.json", hashBytes(Record));
  // The answer has been paid for, so it is given even if it cannot be kept.
  try {
    writeOutput(File, Record);
    Verdict.Trajectory = fs::absolute(File);
  } catch (const Failure &Error) {
    warn("{} (--trajectory FILE)", Error.what());
  }
  if (Result.answered())
    return readOpinion(Result.Answer);
  Verdict.Notes.push_back("the model gave no answer: " + Result.Error);
  warn("{}", Verdict.Notes.back());
  return std::nullopt;
}

/// For a series that does not fit. Rethrows \p Misfit if that is the answer.
TriageVerdict triageMisfit(const Index &Kernel, const PatchSeries &Series,
                           const TriageArguments &Arguments,
                           const MisfitError &Misfit) {
  std::optional<TriageVerdict> Verdict;
  // Neither a review nor a check can be made of code that is not there.
  if (!Arguments.AsPrompt && !Arguments.FailOnFinding)
    Verdict = triageByName(Kernel, visibleDiffs(Series.Patches, Kernel.tree()),
                           Arguments);
  if (!Verdict) {
    // A missing patch is the likeliest cause.
    for (const std::string &Line : Series.Report.lines())
      warn("{}", Line);
    throw Misfit;
  }
  Verdict->Notes.emplace_back(Misfit.what());
  if (Arguments.Llm.chosen())
    Verdict->Notes.emplace_back(
        "no model is asked about a patch that does not fit");
  return std::move(*Verdict);
}

void triageCheckArguments(const TriageArguments &Arguments) {
  if (!Arguments.Revision.empty() && !Arguments.PatchFiles.empty())
    throw InputError("a revision and --patch exclude each other; give one");
  if (Arguments.AsPrompt && (Arguments.AsJson || Arguments.Llm.chosen()))
    throw InputError(
        "--prompt only prints a prompt; leave out --json and --runner");
}

void triageCheckOutputs(const TriageArguments &Arguments) {
  std::set<fs::path> Taken;
  for (auto [Name, File] :
       {std::pair("--trajectory", &Arguments.Trajectory),
        {"--sarif", &Arguments.Sarif},
        {"--syzkaller-config", &Arguments.SyzkallerConfig}}) {
    if (File->empty())
      continue;
    if (*File == "-")
      throw InputError("the verdict goes to standard output; give {} a file",
                       Name);
    if (!Taken.insert(fs::absolute(*File).lexically_normal()).second)
      throw InputError("two options write to {}; give each its own file",
                       *File);
    checkOutput(*File);
  }
}

int triageRun(TriageArguments &Arguments, const GlobalOptions &Global) {
  triageCheckArguments(Arguments);
  std::unique_ptr<Runner> Llm =
      Arguments.Llm.chosen() ? Runner::create(Arguments.Llm.Options) : nullptr;
  PatchSeries Series;
  if (!Arguments.PatchFiles.empty())
    Series = readPatchFiles(Arguments.PatchFiles);
  triageCheckOutputs(Arguments);
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  Arguments.Messages = Series.Messages;
  AppliedSeries Change;
  std::optional<TriageVerdict> ByName;
  if (Arguments.PatchFiles.empty()) {
    Change =
        applyRevision(Kernel->tree(),
                      Arguments.Revision.empty() ? "HEAD" : Arguments.Revision);
    Arguments.Messages = Change.Messages;
  } else {
    try {
      Change = applySeries(Series.Patches, Kernel->tree());
    } catch (const MisfitError &Misfit) {
      ByName = triageMisfit(*Kernel, Series, Arguments, Misfit);
    }
  }
  if (Llm)
    Arguments.Consult = [&](TriageVerdict &Own) {
      Own.Series = Series.Report;
      Own.Fit = Change.Fit;
      return triageAsk(*Llm, Arguments, Global,
                       {*Kernel, Change.Files, Own, Arguments.Budget}, Own);
    };
  TriageVerdict Verdict =
      ByName ? std::move(*ByName) : triage(*Kernel, Change.Files, Arguments);
  Verdict.Series = Series.Report;
  Verdict.Fit = Change.Fit;
  triageWarnOfCaveats(*Kernel, Verdict);
  if (!Arguments.Sarif.empty())
    writeOutput(Arguments.Sarif, dumpJson(securitySarif(
                                     Verdict.Security, Kernel->tree().root())) +
                                     '\n');
  if (!Arguments.SyzkallerConfig.empty())
    writeOutput(Arguments.SyzkallerConfig,
                dumpJson(syzkallerConfig(Verdict.Target)) + '\n');
  if (Arguments.AsPrompt)
    writeOut(
        patchReviewPrompt({*Kernel, Change.Files, Verdict, Arguments.Budget}));
  else if (Arguments.AsJson)
    printJson(triageJson(Verdict));
  else
    writeText(triageText(Verdict));
  if (!Series.Patches.empty())
    triageNoteFit(Change, Series.Patches.size());
  return Arguments.FailOnFinding && Verdict.Security.hasNew() ? 1 : 0;
}

const CommandRegistration TriageRegistration(430, [](Command &Root) {
  Command Self = Root.subcommand(
      "triage", "Say what a change breaks, and whether and where to fuzz it",
      "kreach triage --patch series.mbox");
  auto &Arguments = Self.runs(triageRun);
  Arguments.Jobs = std::max(std::thread::hardware_concurrency(), 1U);
  Self.option("REVISION", Arguments.Revision,
              "A commit or a range; HEAD by default");
  Self.option(
      "--patch FILE", Arguments.PatchFiles,
      "A diff, mail, an mbox or a directory of them, applied or not; - is "
      "standard input; may be repeated");
  Self.option(
      "--arch ARCH", Arguments.Arch,
      "The fuzzer's architecture, such as amd64; the index's by default");
  Self.option("-j,--jobs N", Arguments.Jobs, "Files to parse at once")
      .between(1, 1024);
  Self.flag("--json", Arguments.AsJson, "Print JSON, with syzbot's fields");
  Self.option("--sarif FILE", Arguments.Sarif,
              "Write the new security findings as SARIF");
  Self.flag("--fail-on-finding", Arguments.FailOnFinding,
            "Exit 1 if the change adds a warning or widens access");
  Self.option("--syzkaller-config FILE", Arguments.SyzkallerConfig,
              "Write the part of a manager's config that aims at the change");
  Self.flag("--prompt", Arguments.AsPrompt,
            "Print a review prompt for the change instead");
  Self.option("--budget TOKENS", Arguments.Budget,
              "The most tokens in a prompt");
  addRunnerOptions(Self, Arguments.Llm);
  Self.option(
      "--trajectory FILE", Arguments.Trajectory,
      "Where to record the model's run (default: in the index directory)");
});

} // namespace
} // namespace kreach
