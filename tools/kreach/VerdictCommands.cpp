// `record` and `ingest`, which take a verdict from a person or from a model.
#include "Fields.h"
#include "OpenIndex.h"
#include "ReviewCommon.h"
#include "kreach/Support/OneLine.h"
#include <strings.h>

namespace kreach {
namespace {

/// The options of `record` and `ingest`.
struct VerdictOptions {
  std::string Directory, Target, NextPrompt;
  unsigned Rank = 0;
  bool NoAutoAdvance = false;
};

void addVerdictOptions(Command &To, VerdictOptions &Options) {
  To.neverPages();
  addReviewDirectory(To, Options.Directory);
  To.option("--rank N", Options.Rank, "The unit (default: the pending one)")
      .between(1, 1e9);
  To.option("--target TARGET", Options.Target,
            "The unit's or follow-up's FILE or FILE::FUNCTION");
  To.option("--next-prompt TEXT", Options.NextPrompt,
            "What the follow-up is to settle");
  To.flag("--no-auto-advance", Options.NoAutoAdvance,
          "Leave current_rank as it is");
}

/// The review that an answer about \p Target is for. It may be empty.
std::unique_ptr<Review> openReviewFor(const GlobalOptions &Global,
                                      const VerdictOptions &Options,
                                      const std::string &Target) {
  return openReview(
      Global, reviewAwaiting(Options.Directory, Options.Rank,
                             Options.Target.empty() ? Target : Options.Target));
}

/// Records the verdict and prints what follows from it.
Ruling submitVerdict(Review &Work, const VerdictOptions &Options,
                     Submission Given) {
  if (!Options.NextPrompt.empty())
    Given.Said.NextQuestion = Options.NextPrompt;
  Given.Advance = !Options.NoAutoAdvance;
  std::string Wanted = Given.Said.NextTarget;
  Ruling Made = Work.submit(Options.Rank, Options.Target, Given);
  if (!Wanted.empty() && !Made.Outdated && Made.Said.NextTarget.empty())
    note("no follow-up on {}: this unit has had it already, or has had {}",
         Wanted, MaxFollowUps);
  if (Made.isFinding())
    warnOf(Work.subject().caveatsAbout(Made.Asked.Code));
  const ReviewState &State = Work.state();
  printFields({{"recorded_rank", Made.Asked.Rank},
               {"verdict", nameOf(Made.Said.Judged)},
               {"current_rank", State.CurrentRank},
               {"manual_next_target", oneLine(Made.Said.NextTarget)}});
  printAssessment(Made);
  return Made;
}

struct RecordOptions : VerdictOptions {
  std::string Judged, Notes, NextTarget;
};

int runRecord(const RecordOptions &Options, const GlobalOptions &Global) {
  std::string Notes = cleanText(Options.Notes);
  Answer Said = readProse(Notes);
  Said.Target.clear();
  Said.Summary = Notes;
  Said.Judged = *parseVerdict(Options.Judged);
  Said.NextTarget = cleanTarget(Options.NextTarget);
  if (Said.NextTarget.empty() && !Options.NextTarget.empty() &&
      strcasecmp(Options.NextTarget.c_str(), "none") != 0)
    throw InputError("--next-target {} names no code; give FILE, "
                     "FILE::FUNCTION or none",
                     Options.NextTarget);
  submitVerdict(*openReviewFor(Global, Options, ""), Options,
                {.Said = Said, .Source = "record"});
  return 0;
}

const CommandRegistration RecordRegistration(320, [](Command &Root) {
  Command Record = Root.subcommand(
      "record", "Record your own verdict on a unit",
      "kreach record artifacts --rank 1 --verdict not_cve_candidate");
  auto &Options = Record.runs(runRecord);
  addVerdictOptions(Record, Options);
  Record
      .option("--verdict VERDICT", Options.Judged, "The first two are findings")
      .required()
      .oneOf(verdictNames());
  Record.option("--notes TEXT", Options.Notes, "Evidence in it is checked");
  Record.option("--next-target TARGET", Options.NextTarget,
                "A follow-up, as FILE or FILE::FUNCTION");
});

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
  Ruling Made = submitVerdict(*Work, Options, Given);
  printFields({{"parsed_next_target", Made.Said.NextTarget}});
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
