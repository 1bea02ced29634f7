#include "ReviewCommon.h"
#include "Fields.h"
#include "OpenIndex.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Review/Findings.h"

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

void StageOption::declare(Command &On) {
  On.option("--stage STAGE", Names,
            "Only this stage; may be repeated (default: all three after scan "
            "--sweep, else investigate)")
      .oneOf(stageNames());
}

StageSet StageOption::in(const Session &Home) const {
  StageSet Stages;
  for (const std::string &Name : Names)
    Stages.insert(ReviewStage(std::ranges::find(stageNames(), Name) -
                              stageNames().begin()));
  return Stages.empty() ? defaultStages(Home.manifest()) : Stages;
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

void printSweeps(const Manifest &Units, size_t Most) {
  TextTable Rows;
  Rows.addHeading({"prompt", "functions", "tokens", "of"});
  Rows.alignRight(1);
  Rows.alignRight(2);
  for (unsigned Number = 1; Number <= std::min(Most, Units.Sweeps.size());
       ++Number) {
    const SweepPrompt &One = Units.Sweeps[Number - 1];
    std::string Id = Task{.Stage = ReviewStage::Sweep, .Number = Number}.id();
    Rows.add({Id,
              std::to_string(One.Functions.size()),
              std::to_string(One.Tokens),
              {escapedName(One.Title), Style::Place}});
    if (!stdoutIsTerminal())
      printLine("{} functions={} tokens={} path={}", Id, One.Functions.size(),
                One.Tokens, escapedName(One.Title));
  }
  if (stdoutIsTerminal()) {
    writeOut("\n");
    writeTable(Rows);
  }
}

void warnOfUnplaced(const SweepResult &Done) {
  for (const std::string &Text : Done.Unplaced)
    warn("a suspect of {} lies in none of its functions, and will not be "
         "investigated: {}",
         Done.Asked.label(), Text);
}

void printSuspects(const Session &Home, const SweepResult &Done) {
  printFields(
      {{"recorded_sweep", Done.Asked.Number}, {"suspects", Done.Units.size()}});
  for (unsigned Rank : Done.Units)
    printLine("suspect rank={} line={} target={}", Rank,
              Home.candidate(Rank).AskedLine,
              escapedName(Home.candidate(Rank).target()));
  warnOfUnplaced(Done);
}

void printAssessment(const ReviewState &State, const Ruling &Made) {
  Json Fields = {{"bucket", nameOf(Made.Origin.Sorted)},
                 {"evidence", Made.Checked.summary()}};
  if (Made.isFinding())
    Fields.update({{"supported", Made.isSupported()},
                   {"support", nameOf(Made.Checked.support())}});
  if (Made.isFinding() && Made.Checked.support() == Support::Unverified)
    Fields["unverified_because"] = Made.Checked.lack();
  if (Made.Outdated)
    Fields["outdated"] = true;
  if (Made.Outcome)
    Fields["refutation"] = nameOf(*Made.Outcome);
  for (const Ruling *Each : State.rulingsOn(Made.Asked.Rank))
    if (Made.isFinding() && Each->Asked.sameAs(Made.Asked))
      Fields["finding_id"] = State.numberOf(*Each);
  printFields(Fields);
  if (Made.Outdated)
    warn("the code of {} has changed since its prompt, so this verdict does "
         "not settle it; `kreach codex --rank {}` prints a new prompt",
         escapedName(Made.Asked.Target), Made.Asked.Rank);
  if (Made.isFinding() || !Made.Checked.holds())
    writeText(evidenceText(Made.Checked));
  if (Made.isFinding())
    writeText(fmt::format("{}\n", ValidationNotice));
}

} // namespace kreach
