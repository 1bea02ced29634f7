// `advise` as a tool of `kreach mcp`, with the default history.
#include "HistoryOption.h"
#include "ModelTools.h"
#include "kreach/Advise/Advice.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

constexpr const char *AdviseParameters = R"({"type": "object", "properties": {
  "report": {"type": "string", "description": "The text of the crash report"},
  "patch": {"type": "string", "description": "A draft fix to review, as a unified diff"},
  "before": {"type": "string", "description": "YYYY-MM-DD; hides the history from that day on"}},
  "required": ["report"], "additionalProperties": false})";

std::string adviseTool(const Index &Kernel, const Json &Arguments) {
  AdviceOptions Options{Arguments.value("before", "")};
  checkDay(Options.Before, "before");
  CrashReport Report = crashReportIn(Arguments.value("report", ""), "report");
  std::optional<Draft> Patch;
  if (std::string Text = Arguments.value("patch", ""); !Text.empty())
    Patch.emplace(readPatches(Text, "patch"));
  std::unique_ptr<History> Past = HistoryChoice().openIfAny();
  return adviceText(Kernel,
                    Advisor(Kernel, Past.get())
                        .advise(Report, Patch ? &*Patch : nullptr, Options));
}

} // namespace

void addAdviseTool(Toolbox &Tools,
                   const std::shared_ptr<ToolContext> &Context) {
  Tools.add({"advise",
             "For a crash report: where the fix probably belongs, how like "
             "bugs were fixed, and what reviewers will ask. Also reviews a "
             "draft of the fix.",
             AdviseParameters, [Context](const Json &Arguments) {
               return adviseTool(Context->index(), Arguments);
             }});
}

} // namespace kreach
