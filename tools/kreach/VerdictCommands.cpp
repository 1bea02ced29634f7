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

Submission withOptions(const VerdictOptions &Options, Submission Given) {
  if (!Options.NextPrompt.empty())
    Given.Said.NextQuestion = Options.NextPrompt;
  Given.Advance = !Options.NoAutoAdvance;
  return Given;
}

/// \p Wanted is the follow-up that the answer asked for.
void printVerdict(Review &Work, const Ruling &Made, const std::string &Wanted) {
  if (!Wanted.empty() && !Made.Outdated && Made.Said.NextTarget.empty() &&
      Made.Asked.isInvestigation())
    note("no follow-up on {}: this unit has had it already, or has had {}",
         Wanted, MaxFollowUps);
  if (Made.isFinding())
    warnOf(Work.subject().caveatsAbout(Made.Asked.Code));
  const ReviewState &State = Work.state();
  printFields({{"recorded_rank", Made.Asked.Rank},
               {"verdict", nameOf(Made.Said.Judged)},
               {"current_rank", State.CurrentRank},
               {"manual_next_target", oneLine(Made.Said.NextTarget)}});
  printAssessment(State, Made);
}

struct RecordOptions : VerdictOptions {
  std::string Judged, Notes, NextTarget, Function;
};

int runRecord(const RecordOptions &Options, const GlobalOptions &Global) {
  if (!Options.Function.empty() && (Options.Rank || !Options.Target.empty()))
    throw InputError(
        "--function names the code by itself; drop --rank and --target");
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
  Submission Given = withOptions(Options, {.Said = Said, .Source = "record"});
  bool IsOnUnit = Options.Function.empty();
  std::unique_ptr<Review> Work = IsOnUnit
                                     ? openReviewFor(Global, Options, "")
                                     : openReview(Global, Options.Directory);
  printVerdict(*Work,
               IsOnUnit ? Work->submit(Options.Rank, Options.Target, Given)
                        : Work->submitOn(Options.Function, Given),
               Said.NextTarget);
  return 0;
}

const CommandRegistration RecordRegistration(320, [](Command &Root) {
  Command Record = Root.subcommand(
      "record", "Record your own verdict on a unit, or on any function",
      "kreach record artifacts --rank 1 --verdict not_cve_candidate");
  auto &Options = Record.runs(runRecord);
  addVerdictOptions(Record, Options);
  Record
      .option("--verdict VERDICT", Options.Judged, "The first two are findings")
      .required()
      .oneOf(verdictNames());
  Record.option("--function FUNCTION", Options.Function,
                "In place of a unit: NAME, FILE:NAME or FILE:LINE");
  Record.option("--notes TEXT", Options.Notes, "Evidence in it is checked");
  Record.option("--next-target TARGET", Options.NextTarget,
                "A follow-up, as FILE or FILE::FUNCTION");
});

struct IngestOptions : VerdictOptions {
  std::string File = "-", Prompt;
};

int ingestFor(Review &Work, const std::string &Id, const IngestOptions &Options,
              const Submission &Given) {
  Collected Taken = Work.answer(Id, Given, Options.NextPrompt);
  if (Taken.How != Collected::End::Recorded)
    throw InputError("cannot take the answer to {}: {}. It is kept as {}",
                     Taken.Asked.id(), Taken.Why, Taken.Archive.string());
  if (Taken.Asked.isSweep()) {
    printSuspects(Work.session(), Taken.Swept);
  } else {
    printVerdict(Work, Taken.Made, "");
    printFields({{"parsed_next_target", Taken.Made.Said.NextTarget}});
  }
  return 0;
}

int runIngest(const IngestOptions &Options, const GlobalOptions &Global) {
  if (!Options.Prompt.empty() && (Options.Rank || !Options.Target.empty()))
    throw InputError(
        "--prompt says what the answer is for; drop --rank and --target");
  // A mistyped directory should not wait for standard input.
  sessionsIn(Options.Directory);
  Submission Given{.Text = readText(Options.File, MaxAnswerSize),
                   .Source = "ingest"};
  if (trim(Given.Text).empty())
    throw InputError("the answer is empty; pass it on standard input, or name "
                     "its file with --response-file");
  Given = withOptions(Options, Given);
  if (!Options.Prompt.empty())
    return ingestFor(
        *openReview(Global, reviewAwaiting(Options.Directory, Options.Prompt)),
        Options.Prompt, Options, Given);
  try {
    Given.Said = parseAnswer(Given.Text);
  } catch (const InputError &Error) {
    std::unique_ptr<Review> Work = openReviewFor(Global, Options, "");
    if (std::optional<Task> Pending = Work->state().Pending;
        Pending && Pending->isSweep() && !Options.Rank &&
        Options.Target.empty())
      return ingestFor(*Work, Pending->id(), Options, Given);
    throw InputError(
        "cannot read the answer: {}. It is kept as {}; ask the model again, or "
        "use `kreach record`{}",
        Error.what(),
        Work->archive("unparsable", Options.Target, Given.Text).string(),
        Work->session().manifest().Sweeps.empty()
            ? ""
            : ". If it answers a sweep, name that with --prompt");
  }
  std::unique_ptr<Review> Work =
      openReviewFor(Global, Options, Given.Said.Target);
  Ruling Made =
      Work->submit(Options.Rank, Options.Target, withOptions(Options, Given));
  printVerdict(*Work, Made, Given.Said.NextTarget);
  printFields({{"parsed_next_target", Made.Said.NextTarget}});
  return 0;
}

const CommandRegistration IngestRegistration(330, [](Command &Root) {
  Command Ingest = Root.subcommand(
      "ingest", "Read a model's answer, check its evidence and record it",
      "kreach ingest artifacts --rank 1 --response-file answer.txt");
  auto &Options = Ingest.runs(runIngest);
  addVerdictOptions(Ingest, Options);
  Ingest.option("--prompt ID", Options.Prompt,
                "In place of a unit: a prompt, such as sweep-2 or refute-7");
  Ingest.option("--response-file FILE", Options.File,
                "JSON or prose; - is standard input");
});

} // namespace
} // namespace kreach
