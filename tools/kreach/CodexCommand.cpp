#include "ReviewCommon.h"

namespace kreach {
namespace {

struct CodexOptions {
  std::string Directory, Extra;
  unsigned Rank = 1;
  bool IncludeSnippet = false;
};

const CommandRegistration CodexRegistration(305, [](Command &Root) {
  auto &Options = Command::storage<CodexOptions>();
  Command Codex = Root.subcommand(
      "codex", "Print one unit's prompt, for any model, and mark it pending",
      "kreach codex artifacts --rank 3");
  addReviewDirectory(Codex, Options.Directory);
  Codex.option("--rank", Options.Rank, "The unit").valueName("N");
  addSnippetFlag(Codex, Options.IncludeSnippet);
  Codex.option("--extra-instruction", Options.Extra, "Added to the prompt")
      .valueName("TEXT");
  Codex.onRun([&](const GlobalOptions &Global) {
    return printReviewPrompt(*openReview(Global, Options.Directory),
                             Options.Rank, Options.IncludeSnippet,
                             Options.Extra);
  });
});

} // namespace
} // namespace kreach
