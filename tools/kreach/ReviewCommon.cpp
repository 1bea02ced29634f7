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

void printAssessment(const Ruling &Made) {
  Json Fields = {{"bucket", nameOf(Made.Origin.Sorted)},
                 {"evidence", Made.Checked.summary()}};
  if (Made.isFinding())
    Fields.update({{"supported", Made.isSupported()},
                   {"support", nameOf(Made.Checked.support())}});
  if (Made.isFinding() && Made.Checked.support() == Support::Unverified)
    Fields["unverified_because"] = Made.Checked.lack();
  if (Made.Outdated)
    Fields["outdated"] = true;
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
