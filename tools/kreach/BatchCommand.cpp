// `batch`, the manual loop for many prompts at once.
#include "Fields.h"
#include "OpenIndex.h"
#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Review/Findings.h"

namespace kreach {
namespace {

struct BatchOptions {
  std::string Directory;
  std::vector<std::string> Ids;
  unsigned Limit = 20;
  StageOption Stages;
};

void printBatchAnswer(const Collected &Taken) {
  std::string Id = Taken.Asked.id();
  if (Taken.How != Collected::End::Recorded) {
    warn("the answer to {} was not recorded: {}", Id, Taken.Why);
    printLine("refused id={} archive={}", Id, Taken.Archive.string());
  } else if (Taken.Asked.isSweep()) {
    printLine("recorded id={} suspects={}", Id, Taken.Swept.Units.size());
    warnOfUnplaced(Taken.Swept);
  } else {
    printLine("recorded id={} verdict={}", Id, verdictLabel(Taken.Made));
  }
}

int runBatch(const BatchOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work = openReview(Global, Options.Directory);
  for (const Collected &Taken : Work->collectBatch())
    printBatchAnswer(Taken);
  std::vector<IssuedPrompt> Prompts = Work->issueBatch(
      Options.Ids, Options.Stages.in(Work->session()), Options.Limit);
  size_t Tokens = 0;
  for (const IssuedPrompt &One : Prompts) {
    size_t Own = estimateTokens(One.Prompt.Text);
    Tokens += Own;
    printLine("pending id={} tokens={} prompt={}", One.Asked.id(), Own,
              Work->batchPromptFile(One.Asked).string());
  }
  printFields({{"prompts", Prompts.size()}, {"prompt_tokens", Tokens}});
  std::fflush(stdout);
  if (!Prompts.empty())
    note("Give each prompt to a new conversation, and save the answer beside "
         "it, as in {}. Then run `kreach batch` again",
         Work->batchAnswerFile(Prompts[0].Asked).string());
  return 0;
}

const CommandRegistration BatchRegistration(345, [](Command &Root) {
  Command Batch = Root.subcommand(
      "batch",
      "Record the answers in pending/, then write the next prompts there",
      "kreach batch artifacts --stage investigate --limit 10");
  auto &Options = Batch.runs(runBatch);
  Batch.neverPages();
  addReviewDirectory(Batch, Options.Directory);
  Batch.option(
      "PROMPT", Options.Ids,
      "Write these and no others, such as sweep-2, unit-3 or refute-7");
  Options.Stages.declare(Batch);
  Batch.option("--limit N", Options.Limit,
               "The most prompts to write; 0 only records answers");
});

} // namespace
} // namespace kreach
