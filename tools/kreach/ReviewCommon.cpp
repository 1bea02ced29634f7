#include "ReviewCommon.h"
#include "OpenIndex.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Review/Findings.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {

void addReviewDirectory(Command &To, std::string &Directory) {
  To.option("REVIEW_DIR", Directory, "A directory that scan made, or its --out")
      .required()
      .valueName("DIR");
}

void addSnippetFlag(Command &To, bool &IncludeSnippet) {
  To.flag("--include-snippet", IncludeSnippet,
          "Add kernel-harness's snippet; kreach's bundles hold the source");
}

std::unique_ptr<Review> openReview(const GlobalOptions &Global,
                                   const fs::path &Directory, IndexNeed Need) {
  bool Chosen = Global.BuildWasGiven || !Global.Index.empty();
  if (Global.BuildWasGiven)
    refuseOtherBuild(IndexLayout::of(Global.Build, Global.Index), Global.Build);
  auto Work = std::make_unique<Review>(
      Directory,
      Chosen ? IndexLayout::of(Global.Build, Global.Index).Directory
             : fs::path(),
      Need);
  if (Need != IndexNeed::Unused)
    warnOf(Work->subject().caveats());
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
  warnOf(Work.subject().caveatsAbout(Issued->Asked.Code));
  std::string Response = Work.session().responseFile();
  writeOut(Issued->Prompt.Text);
  if (!Extra.empty())
    printLine("\n{}", trim(Extra));
  printLine("\nThe source is in {}. If you can write files, also save your "
            "answer as {}",
            escapedName(Work.subject().tree().root().string()),
            escapedName(Response));
  std::fflush(stdout);
  note("{}: {} is pending. Save the answer as {}, then run `kreach loop {}`",
       Issued->Asked.label(), escapedName(Issued->Asked.Target), Response,
       Directory);
  return 0;
}

void addVerdictOptions(Command &To, VerdictOptions &Options) {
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

std::unique_ptr<Review> openReviewFor(const GlobalOptions &Global,
                                      const VerdictOptions &Options,
                                      const std::string &Target) {
  return openReview(
      Global, reviewAwaiting(Options.Directory, Options.Rank,
                             Options.Target.empty() ? Target : Options.Target));
}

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
    printLine("supported={:d}\nsupport={}", Made.isSupported(),
              nameOf(Made.Checked.support()));
  if (Made.isFinding() && Made.Checked.support() == Support::Unverified)
    printLine("unverified_because={}", Made.Checked.lack());
  if (Made.Outdated) {
    printLine("outdated=1");
    warn("the code of {} has changed since its prompt, so this verdict does "
         "not settle it; `kreach codex --rank {}` prints a new prompt",
         escapedName(Made.Asked.Target), Made.Asked.Rank);
  }
  if (Made.isFinding() || !Made.Checked.holds())
    writeOut(evidenceText(Made.Checked));
  if (Made.isFinding())
    printLine("{}", ValidationNotice);
}

} // namespace kreach
