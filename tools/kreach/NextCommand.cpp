// `codex` and `next`, which differ in who chooses the unit.
#include "ReviewCommon.h"

namespace kreach {
namespace {

struct NextOptions {
  std::string Directory, Extra;
  /// Empty for the next unit.
  std::optional<unsigned> Rank;
  bool IncludeSnippet = false;
};

int runNext(const NextOptions &Options, const GlobalOptions &Global) {
  return printReviewPrompt(*openReview(Global, Options.Directory), Options.Rank,
                           Options.IncludeSnippet, Options.Extra);
}

const CommandRegistration CodexRegistration(305, [](Command &Root) {
  Command Codex = Root.subcommand(
      "codex", "Print one unit's prompt, for any model, and mark it pending",
      "kreach codex artifacts --rank 3");
  auto &Options = Codex.runs(runNext);
  addReviewDirectory(Codex, Options.Directory);
  Codex.option("--rank N", Options.Rank.emplace(1), "The unit");
  addSnippetFlag(Codex, Options.IncludeSnippet);
  Codex.option("--extra-instruction TEXT", Options.Extra,
               "Added to the prompt");
});

const CommandRegistration NextRegistration(310, [](Command &Root) {
  Command Next = Root.subcommand(
      "next", "Print the next prompt and mark it pending; exits 1 at the end",
      "kreach next artifacts > prompt.md");
  auto &Options = Next.runs(runNext);
  addReviewDirectory(Next, Options.Directory);
  addSnippetFlag(Next, Options.IncludeSnippet);
});

} // namespace
} // namespace kreach
