#include "ReviewCommon.h"
#include "kreach/Support/Text.h"
#include <strings.h>

namespace kreach {
namespace {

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

} // namespace
} // namespace kreach
