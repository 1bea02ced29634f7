#include "Fields.h"
#include "ReviewCommon.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Output.h"

namespace kreach {
namespace {

struct ReportOptions {
  std::string Directory, Format, Out;
  unsigned Finding = 0;
};

std::string reportFormatOf(const ReportOptions &Options) {
  std::string Format = !Options.Format.empty()           ? Options.Format
                       : Options.Out.ends_with(".sarif") ? "sarif"
                       : Options.Finding && !Options.Out.ends_with(".html")
                           ? "markdown"
                           : "html";
  if ((Format == "markdown") != (Options.Finding != 0))
    throw InputError(
        "Markdown is for one finding, and the other formats are "
        "for a whole review; give --finding ID for Markdown alone");
  return Format;
}

int runReport(const ReportOptions &Options, const GlobalOptions &Global) {
  std::string Format = reportFormatOf(Options);
  std::unique_ptr<Review> Work =
      openReview(Global, Options.Directory, IndexNeed::IfCurrent);
  fs::path File = Options.Out;
  if (File.empty())
    File = Work->session().directory() /
           (Options.Finding ? fmt::format("finding-{}.md", Options.Finding)
                            : "report." + Format);
  checkOutput(File);
  writeOutput(File, Options.Finding    ? findingDraft(*Work, Options.Finding)
                    : Format == "html" ? htmlReport(*Work)
                                       : sarifReport(*Work));
  if (File != "-")
    printFields({{"report", File.string()}});
  return 0;
}

const CommandRegistration ReportRegistration(370, [](Command &Root) {
  Command Report = Root.subcommand(
      "report", "Write a review as HTML or SARIF, or a finding as Markdown",
      "kreach report artifacts --out review.html");
  auto &Options = Report.runs(runReport);
  Report.neverPages();
  addReviewDirectory(Report, Options.Directory);
  Report
      .option("--format FORMAT", Options.Format,
              "Default html, unless --out ends in .sarif or --finding is given")
      .oneOf({"html", "sarif", "markdown"});
  Report
      .option("--finding ID", Options.Finding,
              "Draft a report of this finding in Markdown, to check and send")
      .between(1, 1'000'000'000);
  Report.option("--out FILE", Options.Out,
                "Default a file in the review; - is standard output");
});

} // namespace
} // namespace kreach
