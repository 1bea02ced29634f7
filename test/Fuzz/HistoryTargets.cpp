// Crash reports, mail and syzbot's data.
#include "History/Postings.h"
#include "History/Reasons.h"
#include "Target.h"
#include "kreach/History/Dashboard.h"
#include "kreach/History/History.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::fuzz {
namespace {

const Target CrashText("crash-report", [](std::string_view Bytes) {
  std::optional<CrashReport> Report = parseCrashReport(cleanText(Bytes));
  return Report && !dumpJson(crashJson(*Report)).empty();
});

const Target Mailbox("mail", [](std::string_view Bytes) {
  bool Any = false;
  forEachMail(Bytes, [&](std::string_view One) {
    Mail Message = parseMail(One);
    PatchText Parts = splitPatchMail(Message.Body);
    objectionsIn(Message.Body);
    objectionsOfBot(Message.Body);
    reasonsInChangelog(Parts.Notes, 2);
    shapeOf(Parts.Diff);
    Any |= MailHead(std::move(Message)).Is == MailHead::Kind::Patch;
  });
  return Any;
});

const Target SyzbotJson("syzbot", [](std::string_view Bytes) {
  parseTime(Bytes);
  Json Value = parseJson(cleanText(Bytes), "the input");
  if (isBugJson(Value))
    return !bugFromJson(Value, "the input").toJson().empty();
  return Value.contains("bugs")
             ? !SyzbotCache::load(saveInput("cache.json", Bytes)).Bugs.empty()
             : listedBugs(Value).has_value();
});

/// Git logs, SyzFix records, gzip, and threads put together.
const Target HistoryInput("history-import", [](std::string_view Bytes) {
  ScratchDirectory Empty;
  importHistory(Empty / "history.db", {saveInput("import", Bytes)});
  std::vector<Lifecycle> Read =
      History(Empty / "history.db").lifecycles(HistoryDetail::Texts);
  return !Read.empty() && !lifecycleJson(Read[0]).empty();
});

} // namespace
} // namespace kreach::fuzz
