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
  Codex.option("--rank N", Options.Rank, "The unit");
  addSnippetFlag(Codex, Options.IncludeSnippet);
  Codex.option("--extra-instruction TEXT", Options.Extra,
               "Added to the prompt");
  Codex.onRun([&](const GlobalOptions &Global) {
    return printReviewPrompt(*openReview(Global, Options.Directory),
                             Options.Rank, Options.IncludeSnippet,
                             Options.Extra);
  });
});

} // namespace
} // namespace kreach
