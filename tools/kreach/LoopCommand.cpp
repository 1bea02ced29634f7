#include "ReviewCommon.h"
#include "kreach/Support/Console.h"

namespace kreach {
namespace {

struct LoopOptions {
  std::string Directory, NextPrompt;
  bool IncludeSnippet = false;
};

int runLoop(const LoopOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, reviewWithResponse(Options.Directory));
  Collected Taken = Work->collect(Options.NextPrompt);
  std::string Archive = Taken.Archive;
  switch (Taken.How) {
  case Collected::End::NoFile:
    break;
  case Collected::End::Recorded:
    printLine("ingested_verdict={}\ningested_next_target={}",
              nameOf(Taken.Made.Said.Judged), Taken.Made.Said.NextTarget);
    printAssessment(Taken.Made);
    printLine("");
    break;
  case Collected::End::Stale:
    warn("the answer was not recorded: {}", Taken.Why);
    if (!Work->state().Pending)
      printLine("stale_response_without_pending_target=1");
    printLine("stale_response_archive={}\n", Archive);
    break;
  case Collected::End::SetAside:
    warn("the unit is set aside, as this answer cannot be read either: {}",
         Taken.Why);
    printLine("unparsable_response_archive={}\n", Archive);
    break;
  case Collected::End::NeedsRepair:
    warn("the answer cannot be read. Give the model this request, save its "
         "reply as before, and run `kreach loop` again");
    printLine(
        "unparsable_response_archive={}\n\nYour answer could not be read: "
        "{}. Give your final answer.\n\n{}",
        Archive, Taken.Why, answerInstructions());
    return 0;
  }
  return printReviewPrompt(*Work, std::nullopt, Options.IncludeSnippet);
}

const CommandRegistration LoopRegistration(340, [](Command &Root) {
  Command Loop = Root.subcommand(
      "loop", "Ingest codex_response.txt if it is there, then act as next",
      "kreach loop artifacts");
  auto &Options = Loop.runs(runLoop);
  addReviewDirectory(Loop, Options.Directory);
  addSnippetFlag(Loop, Options.IncludeSnippet);
  Loop.option("--next-prompt TEXT", Options.NextPrompt,
              "What the follow-up is to settle");
});

} // namespace
} // namespace kreach
