#include "OpenIndex.h"
#include "RankOptions.h"

namespace kreach {
namespace {

struct PromptArguments {
  std::string Function;
  bool AsJson = false;
  RankOptions Rank;
  PromptOptions Prompt;
};

int runPrompt(const PromptArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  ReviewUnit Target = Ranking(*Kernel, Arguments.Rank.profile(),
                              Arguments.Rank.bugs(), Arguments.Rank.cves(),
                              Arguments.Rank.Covered.neverFuzzedIn(*Kernel))
                          .unitFor(Arguments.Function);
  FunctionRef Subject = Kernel->resolve(Target.File + ':' + Target.Function);
  warnOf(Kernel->caveatsAbout(Subject));
  warnOfBudgets(*Kernel, Subject.Id);
  Bundle Made = makeBundle(*Kernel, Target, Arguments.Prompt.bundle());
  if (!Arguments.AsJson) {
    writeOut(Made.Text);
    return 0;
  }
  Json Parts = Json::array();
  for (const ScorePart &Part : Target.Parts)
    Parts.push_back({{"name", Part.Group + ':' + Part.Name},
                     {"value", std::round(Part.Points * 1000) / 1000}});
  printJson({{"schema", "kreach.prompt/1"},
             {"function",
              {{"name", Target.Function},
               {"file", Target.File},
               {"line", Target.Line}}},
             {"score", Target.Score},
             {"score_parts", Parts},
             {"tokens", Made.Tokens},
             {"dropped", Made.Dropped},
             {"prompt", Made.Text}});
  return 0;
}

const CommandRegistration PromptRegistration(210, [](Command &Root) {
  Command Self = Root.subcommand(
      "prompt", "Print a review prompt for a function, with the evidence in it",
      "kreach prompt tun_set_iff --budget 8000");
  auto &Arguments = Self.runs(runPrompt);
  Self.option("FUNCTION", Arguments.Function,
              "NAME, FILE:NAME or FILE:LINE; or a FILE, for its best function")
      .required();
  Arguments.Prompt.declare(Self);
  Arguments.Rank.declare(Self);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
