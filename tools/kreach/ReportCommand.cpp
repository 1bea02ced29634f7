#include "Fields.h"
#include "ReviewCommon.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Output.h"

namespace kreach {
namespace {

struct ReportOptions {
  std::string Directory, Format, Out;
};

int runReport(const ReportOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, Options.Directory, IndexNeed::IfCurrent);
  std::string Format = Options.Format;
  if (Format.empty())
    Format = Options.Out.ends_with(".sarif") ? "sarif" : "html";
  fs::path File = Options.Out.empty()
                      ? Work->session().directory() / ("report." + Format)
                      : fs::path(Options.Out);
  checkOutput(File);
  writeOutput(File, Format == "html" ? htmlReport(*Work) : sarifReport(*Work));
  if (File != "-")
    printFields({{"report", File.string()}});
  return 0;
}

const CommandRegistration ReportRegistration(370, [](Command &Root) {
  Command Report =
      Root.subcommand("report", "Write a review as one HTML file, or as SARIF",
                      "kreach report artifacts --out review.html");
  auto &Options = Report.runs(runReport);
  Report.neverPages();
  addReviewDirectory(Report, Options.Directory);
  Report
      .option("--format FORMAT", Options.Format,
              "Default html, unless --out ends in .sarif")
      .oneOf({"html", "sarif"});
  Report.option("--out FILE", Options.Out,
                "Default report.html in the review; - is standard output");
});

} // namespace
} // namespace kreach
