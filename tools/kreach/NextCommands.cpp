// `codex`, `next` and `loop`, which print a prompt and mark it pending.
#include "Fields.h"
#include "OpenIndex.h"
#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"

namespace kreach {
namespace {

struct NextOptions {
  std::string Directory, Extra, NextPrompt;
  /// Empty for the next unit.
  std::optional<unsigned> Rank;
  StageOption Stages;
  bool IncludeSnippet = false;
};

/// Marks a prompt as pending and prints it; the next one, without a Rank.
/// Returns the exit code: 1 if nothing is left.
int printReviewPrompt(Review &Work, const NextOptions &Options) {
  std::optional<IssuedPrompt> Issued = Work.issue(
      Options.Rank, Options.Stages.in(Work.session()), Options.IncludeSnippet);
  std::string Directory = Work.session().directory();
  if (!Issued) {
    note("{}; see `kreach status {}`",
         Options.Stages.Names.empty()
             ? "every unit has been reviewed or set aside"
             : "no prompt of that stage is due",
         Directory);
    return 1;
  }
  if (!Issued->StaleArchive.empty())
    warn("an answer to another prompt was moved to {}; `kreach ingest` can "
         "still record it",
         Issued->StaleArchive.string());
  warnOf(Work.subject().caveatsAbout(Issued->Asked.Code));
  std::string Response = Work.session().responseFile();
  writeOut(Issued->Prompt.Text);
  if (!Options.Extra.empty())
    printLine("\n{}", trim(Options.Extra));
  printLine("\nThe source is in {}. If you can write files, also save your "
            "answer as {}",
            escapedName(Work.subject().tree().root().string()),
            escapedName(Response));
  std::fflush(stdout);
  note("{}: {} is pending. Save the answer as {}, then run `kreach loop {}`",
       Issued->Asked.label(), escapedName(Issued->Asked.Target), Response,
       Directory);
  if (Issued->Asked.isRefutation())
    note("give it to a new conversation, which has not seen the answer that it "
         "is to break");
  return 0;
}

int runNext(const NextOptions &Options, const GlobalOptions &Global) {
  return printReviewPrompt(*openReview(Global, Options.Directory), Options);
}

const CommandRegistration CodexRegistration(305, [](Command &Root) {
  Command Codex = Root.subcommand(
      "codex", "Print one unit's prompt, for any model, and mark it pending",
      "kreach codex artifacts --rank 3");
  auto &Options = Codex.runs(runNext);
  Codex.neverPages();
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
  Next.neverPages();
  addReviewDirectory(Next, Options.Directory);
  Options.Stages.declare(Next);
  addSnippetFlag(Next, Options.IncludeSnippet);
});

int runLoop(const NextOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, reviewWithResponse(Options.Directory));
  Collected Taken = Work->collect(Options.NextPrompt);
  std::string Archive = Taken.Archive;
  switch (Taken.How) {
  case Collected::End::NoFile:
    break;
  case Collected::End::Recorded:
    if (Taken.Asked.isSweep()) {
      printSuspects(Work->session(), Taken.Swept);
    } else {
      printFields({{"ingested_verdict", nameOf(Taken.Made.Said.Judged)},
                   {"ingested_next_target", Taken.Made.Said.NextTarget}});
      printAssessment(Work->state(), Taken.Made);
    }
    printLine("");
    break;
  case Collected::End::Stale:
    warn("the answer was not recorded: {}", Taken.Why);
    if (!Work->state().Pending)
      printFields({{"stale_response_without_pending_target", true}});
    printFields({{"stale_response_archive", Archive}});
    printLine("");
    break;
  case Collected::End::SetAside:
    warn("the unit is set aside, as this answer cannot be read either: {}",
         Taken.Why);
    printFields({{"unparsable_response_archive", Archive}});
    printLine("");
    break;
  case Collected::End::NeedsRepair:
    warn("the answer cannot be read. Give the model this request, save its "
         "reply as before, and run `kreach loop` again");
    printFields({{"unparsable_response_archive", Archive}});
    printLine(
        "\nYour answer could not be read: {}. Give your final answer.\n\n{}",
        Taken.Why,
        Taken.Asked.isSweep() ? sweepInstructions() : answerInstructions());
    return 0;
  }
  return printReviewPrompt(*Work, Options);
}

const CommandRegistration LoopRegistration(340, [](Command &Root) {
  Command Loop = Root.subcommand(
      "loop", "Ingest codex_response.txt if it is there, then act as next",
      "kreach loop artifacts");
  auto &Options = Loop.runs(runLoop);
  Loop.neverPages();
  addReviewDirectory(Loop, Options.Directory);
  Options.Stages.declare(Loop);
  addSnippetFlag(Loop, Options.IncludeSnippet);
  Loop.option("--next-prompt TEXT", Options.NextPrompt,
              "What the follow-up is to settle");
});

} // namespace
} // namespace kreach
