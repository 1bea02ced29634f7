// A syzbot bug with all that its source tells: from the dashboard's JSON, a
// folder of such files, or a SyzFix record.
#pragma once

#include "kreach/History/SyzbotCache.h"

namespace kreach {

constexpr std::string_view SyzbotDashboard = "https://syzkaller.appspot.com";

struct BugRecord : SyzbotBug {
  /// Days; empty if unknown.
  std::string Reported, FixedOn;
  std::string Report, FixDiff;
  std::vector<std::string> FixFiles;
  /// Where the dashboard keeps the first crash's report.
  std::string ReportLink;

  /// Takes the report if \p Text holds one, and all that follows from it.
  void setReport(std::string_view Text);
};

/// True for a bug's JSON and for a SyzFix record.
bool isBugJson(const Json &Value);

/// Throws InputError, naming \p Origin, for a version or shape it cannot read.
BugRecord bugFromJson(const Json &Value, std::string_view Origin);

/// Sets Extid or Id, and Url, from a link such as "/bug?extid=...". False if
/// it is no link to a bug.
bool identifyBug(SyzbotBug &Bug, std::string_view Link,
                 std::string_view Dashboard = SyzbotDashboard);

/// The bug in \p File, with X.report.txt and X.fix.diff if they lie beside
/// X.json, or report.txt and fix.diff beside details.json.
BugRecord readBugFile(const fs::path &File, const Json &Value);

/// The regular files at and below \p Path, sorted; hidden ones are left out.
/// "-" stands for itself. Throws InputError if it does not exist.
std::vector<fs::path> filesBelow(const fs::path &Path);

} // namespace kreach
