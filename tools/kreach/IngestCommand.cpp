#include "ReviewCommon.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct IngestOptions : VerdictOptions {
  std::string File = "-";
};

int runIngest(const IngestOptions &Options, const GlobalOptions &Global) {
  // A mistyped directory should not wait for standard input.
  sessionsIn(Options.Directory);
  Submission Given{.Text = readText(Options.File, MaxAnswerSize),
                   .Source = "ingest"};
  if (trim(Given.Text).empty())
    throw InputError("the answer is empty; pass it on standard input, or name "
                     "its file with --response-file");
  try {
    Given.Said = parseAnswer(Given.Text);
  } catch (const InputError &Error) {
    throw InputError(
        "cannot read the answer: {}. It is kept as {}; ask the model again, or "
        "use `kreach record`",
        Error.what(),
        openReviewFor(Global, Options, "")
            ->archive("unparsable", Options.Target, Given.Text)
            .string());
  }
  std::unique_ptr<Review> Work =
      openReviewFor(Global, Options, Given.Said.Target);
  printLine("parsed_next_target={}",
            submitVerdict(*Work, Options, Given).Said.NextTarget);
  return 0;
}

const CommandRegistration IngestRegistration(330, [](Command &Root) {
  Command Ingest = Root.subcommand(
      "ingest", "Read a model's answer, check its evidence and record it",
      "kreach ingest artifacts --rank 1 --response-file answer.txt");
  auto &Options = Ingest.runs(runIngest);
  addVerdictOptions(Ingest, Options);
  Ingest.option("--response-file FILE", Options.File,
                "JSON or prose; - is standard input");
});

} // namespace
} // namespace kreach
