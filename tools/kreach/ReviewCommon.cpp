#include "ReviewCommon.h"
#include "kreach/Index/Origin.h"
#include "kreach/Review/Findings.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {

void addReviewDirectory(Command &To, std::string &Directory) {
  To.option("REVIEW_DIR", Directory,
            "A directory that scan made, or its --out for the newest")
      .required()
      .valueName("DIR");
}

void addSnippetFlag(Command &To, bool &IncludeSnippet) {
  To.flag("--include-snippet", IncludeSnippet,
          "Add kernel-harness's snippet; kreach's bundles hold the source");
}

std::unique_ptr<Review> openReview(const GlobalOptions &Global,
                                   const std::string &Directory) {
  bool Chosen = Global.BuildWasGiven || !Global.Index.empty();
  auto Work = std::make_unique<Review>(
      Directory, Chosen ? IndexLayout::of(Global.Build, Global.Index).Directory
                        : fs::path());
  for (const std::string &Caveat : Work->subject().caveats())
    warn("{}", Caveat);
  return Work;
}

int printReviewPrompt(Review &Work, std::optional<unsigned> Rank,
                      bool IncludeSnippet, const std::string &Extra) {
  std::optional<IssuedPrompt> Issued = Work.issue(Rank, IncludeSnippet);
  std::string Directory = Work.session().directory();
  if (!Issued) {
    note("every unit has been reviewed or set aside; see `kreach status {}`",
         Directory);
    return 1;
  }
  if (!Issued->StaleArchive.empty())
    warn("an answer to another prompt was moved to {}; `kreach ingest` can "
         "still record it",
         Issued->StaleArchive.string());
  std::string Response = Work.session().responseFile();
  writeOut(Issued->Prompt.Text);
  if (!Extra.empty())
    printLine("\n{}", trim(Extra));
  printLine("\nThe source is in {}. If you can write files, also save your "
            "answer as {}",
            Work.subject().tree().root().string(), Response);
  std::fflush(stdout);
  note("{}: {} is pending. Save the answer as {}, then run `kreach loop {}`",
       Issued->Asked.label(), Issued->Asked.Target, Response, Directory);
  return 0;
}

void addVerdictOptions(Command &To, VerdictOptions &Options) {
  addReviewDirectory(To, Options.Directory);
  To.option("--rank", Options.Rank, "The unit (default: the pending one)")
      .between(1, 1e9)
      .valueName("N");
  To.option("--target", Options.Target,
            "The unit's or follow-up's FILE or FILE::FUNCTION")
      .valueName("TARGET");
  To.option("--next-prompt", Options.NextPrompt,
            "What the follow-up is to settle")
      .valueName("TEXT");
  To.flag("--no-auto-advance", Options.NoAutoAdvance,
          "Leave current_rank as it is");
}

Ruling submitVerdict(Review &Work, const VerdictOptions &Options,
                     Submission Given) {
  if (!Options.NextPrompt.empty())
    Given.Said.NextQuestion = Options.NextPrompt;
  Given.Advance = !Options.NoAutoAdvance;
  std::string Wanted = Given.Said.NextTarget;
  Ruling Made = Work.submit(Options.Rank, Options.Target, std::move(Given));
  if (!Wanted.empty() && Made.Said.NextTarget.empty())
    note("no follow-up on {}: this unit has had it already, or has had {}",
         Wanted, MaxFollowUps);
  ReviewState State = Work.state();
  printLine("recorded_rank={}\nverdict={}\ncurrent_rank={}\n"
            "manual_next_target={}",
            Made.Asked.Rank, nameOf(Made.Said.Judged), State.CurrentRank,
            oneLine(Made.Said.NextTarget));
  printAssessment(Made);
  return Made;
}

void printAssessment(const Ruling &Made) {
  printLine("bucket={}\nevidence={}", nameOf(Made.Origin.Sorted),
            Made.Checked.summary());
  if (Made.isFinding())
    printLine("supported={:d}", Made.isSupported());
  if (Made.isFinding() || !Made.Checked.holds())
    writeOut(evidenceText(Made.Checked));
  if (Made.isFinding())
    printLine("{}", ValidationNotice);
}

} // namespace kreach
