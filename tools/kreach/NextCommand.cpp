#include "ReviewCommon.h"

namespace kreach {
namespace {

struct NextOptions {
  std::string Directory;
  bool IncludeSnippet = false;
};

const CommandRegistration NextRegistration(310, [](Command &Root) {
  auto &Options = Command::storage<NextOptions>();
  Command Next = Root.subcommand(
      "next", "Print the next prompt and mark it pending; exits 1 at the end",
      "kreach next artifacts > prompt.md");
  addReviewDirectory(Next, Options.Directory);
  addSnippetFlag(Next, Options.IncludeSnippet);
  Next.onRun([&](const GlobalOptions &Global) {
    return printReviewPrompt(*openReview(Global, Options.Directory),
                             std::nullopt, Options.IncludeSnippet);
  });
});

} // namespace
} // namespace kreach
