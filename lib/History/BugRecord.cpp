#include "kreach/History/BugRecord.h"
#include "Records.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include <algorithm>
#include <utility>

namespace kreach {
namespace {

/// The dashboard spells keys with '-', SyzFix with '_'.
std::string eitherText(const Json &Object, std::string Key) {
  std::string Text = lineIn(Object, Key);
  std::ranges::replace(Key, '-', '_');
  return Text.empty() ? lineIn(Object, Key) : Text;
}

std::string firstDay(std::initializer_list<std::string> Candidates) {
  for (const std::string &Text : Candidates)
    if (std::string Day = dayIn(Text); !Day.empty())
      return Day;
  return "";
}

/// The dashboard's JSON names no subsystem: "fs/ext4/inode.c" gives "ext4".
std::string subsystemOf(std::string_view File) {
  static const Regex Directory(
      R"(^(?:(?:fs|drivers|net|kernel|arch)/)?(\w+)/)");
  return std::string(File.starts_with("net/core/") ||
                             File.starts_with("net/ipv")
                         ? "net"
                         : Directory.group(File));
}

void readFixes(BugRecord &Bug, const Json &Value) {
  for (std::string_view Key : {"fix-commits", "fix_commits"})
    for (const Json &Fix : loose::list(Value, Key)) {
      Bug.Fixes.push_back({lineIn(Fix, "hash"), lineIn(Fix, "title"),
                           dayIn(lineIn(Fix, "date"))});
      Bug.FixDiff += loose::text(Fix, "patch_diff");
      Bug.FixedOn = std::max(Bug.FixedOn, Bug.Fixes.back().Date);
    }
  Bug.FixedOn =
      firstDay({Bug.FixedOn, lineIn(Value, "x-fix-date"),
                eitherText(Value, "fix-time"), lineIn(Value, "x-fix-posted"),
                Bug.Status.starts_with("fixed") ? Bug.Status : ""});
  Bug.FixFiles = linesIn(Value, "x-fix-files");
  for (const Json &Site : loose::list(Value, "x-fix-functions"))
    Bug.FixSites.push_back({lineIn(Site, "function"), lineIn(Site, "file")});
}

/// "a" for "a.json" and for "a.json.gz".
fs::path plainStem(const fs::path &File) {
  return (File.extension() == plainExtension(File) ? File : File.stem()).stem();
}

/// It may be compressed as \p File is.
std::optional<std::string> companionOf(const fs::path &File,
                                       const std::string &Ending) {
  std::string Stem = plainStem(File),
              Name = Stem == "details" ? Ending : Stem + '.' + Ending;
  for (const std::string &Each : {Name, Name + File.extension().string()})
    if (isFile(File.parent_path() / Each))
      return readText(File.parent_path() / Each, MaxReportSize);
  return std::nullopt;
}

} // namespace

void BugRecord::setReport(std::string_view Text) {
  std::optional<CrashReport> Parsed = parseCrashReport(Text);
  if (!Parsed)
    return;
  takeFrom(*Parsed);
  Report = std::move(Parsed->Text);
  if (Title.empty())
    Title = Parsed->Title;
  Type = bugTypeOf(Title);
  if (Type == "other" || (Type == "bad-access" && Parsed->Type == "null-deref"))
    Type = Parsed->Type;
  if (std::string Guess = subsystemOf(GuiltyFile);
      Subsystems.empty() && !Guess.empty())
    Subsystems = {Guess};
}

bool isBugJson(const Json &Value) {
  return Value.contains("title") &&
         (Value.contains("id") || Value.contains("bug_id") ||
          Value.contains("crashes"));
}

BugRecord bugFromJson(const Json &Value, std::string_view Origin) {
  if (!isBugJson(Value) || lineIn(Value, "title").empty())
    throw InputError(
        "{} is no syzbot bug: it needs a \"title\", and an \"id\" or "
        "\"crashes\"",
        Origin);
  if (Value.contains("version") && loose::count(Value, "version") != 1)
    throw InputError("{} is in another version of syzbot's format than 1; look "
                     "for a newer kreach",
                     Origin);
  BugRecord Bug;
  Bug.Id = lineIn(Value, "id");
  Bug.Extid = lineIn(Value, Value.contains("bug_id") ? "bug_id" : "x-extid");
  // Where one name is given for the other, the length tells which it is.
  if (Bug.Id.size() == 20)
    Bug.Extid = std::exchange(Bug.Id, "");
  else if (Bug.Extid.size() == 40)
    Bug.Id = std::exchange(Bug.Extid, "");
  identifyBug(Bug, Bug.Extid.empty() ? "/bug?id=" + Bug.Id
                                     : "/bug?extid=" + Bug.Extid);
  Bug.Title = lineIn(Value, "title");
  Bug.Type = bugTypeOf(Bug.Title);
  Bug.Status = lineIn(Value, "status");
  Bug.Subsystems = linesIn(Value, "x-subsystems");
  Bug.Reported = firstDay(
      {lineIn(Value, "x-reported"),
       Bug.Status.find("reported") != std::string::npos ? Bug.Status : "",
       eitherText(Value, "first-crash")});
  Bug.FirstCrash = eitherText(Value, "first-crash");
  if (Bug.FirstCrash.empty())
    Bug.FirstCrash = Bug.Reported;
  std::span<const Json> Crashes = loose::list(Value, "crashes");
  Bug.CrashCount =
      std::max<unsigned>(loose::count(Value, "x-crash-count"), Crashes.size());
  for (const Json &Crash : Crashes) {
    if (Bug.ReportLink.empty())
      Bug.ReportLink = lineIn(Crash, "crash-report-link");
    if (Bug.Report.empty())
      Bug.setReport(loose::text(Crash, "crash_report"));
  }
  readFixes(Bug, Value);
  return Bug;
}

bool identifyBug(SyzbotBug &Bug, std::string_view Link,
                 std::string_view Dashboard) {
  static const Regex BugLink(R"(/bug\?(?:[^#]*[&;])?(extid|id)=([0-9a-f]+))");
  auto Parts = BugLink.find(Link);
  if (!Parts)
    return false;
  ((*Parts)[1] == "id" ? Bug.Id : Bug.Extid) = (*Parts)[2];
  Bug.Url = fmt::format("{}/bug?{}={}", Dashboard, (*Parts)[1], (*Parts)[2]);
  return true;
}

BugRecord readBugFile(const fs::path &File, const Json &Value) {
  BugRecord Bug = bugFromJson(Value, File.string());
  // Older answers of the dashboard hold no id; the file's name has to do.
  if (Bug.key().empty())
    Bug.Id = singleLine(plainStem(File) == "details" ? File.parent_path().stem()
                                                     : plainStem(File));
  if (std::optional<std::string> Text = companionOf(File, "report.txt"))
    Bug.setReport(*Text);
  if (std::optional<std::string> Text = companionOf(File, "fix.diff"))
    Bug.FixDiff = std::move(*Text);
  return Bug;
}

std::vector<fs::path> filesBelow(const fs::path &Path) {
  std::error_code Error;
  if (Path == "-")
    return {Path};
  if (!fs::exists(Path, Error))
    throw InputError("{} does not exist", Path.string());
  if (!fs::is_directory(Path, Error))
    return {Path};
  std::vector<fs::path> Files;
  Error = walkTree(Path, [&](TreeWalk &At) {
    if (At->path().filename().string().starts_with('.'))
      At.disable_recursion_pending();
    else if (std::error_code Dangling; At->is_regular_file(Dangling))
      Files.push_back(At->path());
  });
  if (Error)
    throw InputError("cannot list {}: {}", Path.string(), Error.message());
  std::ranges::sort(Files);
  return Files;
}

} // namespace kreach
