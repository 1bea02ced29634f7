#include "kreach/Crash/CrashReport.h"
#include "Interpret.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Mail.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <map>

namespace kreach {
namespace {

constexpr size_t MaxDifferentReports = 10000;

struct FoundReport {
  Passage Source;
  LoggedReport Summary;
  /// The less, the graver.
  std::tuple<size_t, bool, bool> Harmlessness;
  bool HasStack;
};

/// The log's different reports in order, each with only its own lines.
std::vector<FoundReport> reportsIn(std::string_view Log) {
  const CrashRules &Rules = crashRules();
  std::vector<FoundReport> Reports, Leftovers;
  std::map<uint64_t, size_t> Seen;
  forEachPassage(Log, [&](Passage Source) {
    if (Source.IsLeftover && !Leftovers.empty())
      return;
    CrashReport Outline = outlineOf(Source);
    bool HasStack = !Outline.frames().empty();
    if (!HasStack && (!Source.Rule || !Source.Rule->IsAnchor))
      return;
    if (!Source.IsLeftover) {
      uint64_t Key = hashBytes(Outline.Title);
      for (const Frame &At : Outline.frames())
        Key = mixHash(Key, hashBytes(At.Function));
      if (auto [Known, IsNew] = Seen.emplace(Key, Reports.size()); !IsNew) {
        ++Reports[Known->second].Summary.Count;
        return;
      }
    }
    if (Reports.size() == MaxDifferentReports)
      throw InputError("the log holds more than {} different reports; give the "
                       "part before line {}",
                       MaxDifferentReports, Source.Line);
    auto Gravity = std::ranges::find_if(Rules.Gravity, [&](const Pattern &Of) {
      return Of->matches(Outline.Title);
    });
    LoggedReport Summary{Outline.Title, Outline.Type, Source.Line};
    std::vector<FoundReport> &Into = Source.IsLeftover ? Leftovers : Reports;
    Into.push_back({std::move(Source),
                    std::move(Summary),
                    {Gravity - Rules.Gravity.begin(), !HasStack,
                     Rules.Boot->matches(Outline.Text)},
                    HasStack});
  });
  std::ranges::sort(Reports, {},
                    [](const FoundReport &Each) { return Each.Source.Order; });
  return Reports.empty() ? Leftovers : Reports;
}

/// Prose may repeat a headline, and a dump of a stack may come before it.
size_t firstOf(const std::vector<FoundReport> &Reports) {
  return std::ranges::min_element(Reports, {},
                                  [](const FoundReport &Each) {
                                    return std::pair(!Each.Source.Rule,
                                                     !Each.HasStack);
                                  }) -
         Reports.begin();
}

/// syzkaller names a bug after the first report, whatever followed it. In other
/// logs a user wants the gravest.
size_t likeliestOf(const std::vector<FoundReport> &Reports) {
  if (size_t First = firstOf(Reports);
      crashRules().Fuzzer->matches(Reports[First].Source.Text))
    return First;
  return std::ranges::min_element(Reports, {}, &FoundReport::Harmlessness) -
         Reports.begin();
}

/// One scan for hung tasks or leaks prints all that it finds, and the cause is
/// often in another of those.
void addRestOfScan(CrashReport &Report, std::span<const FoundReport> Later) {
  constexpr size_t MostAdded = 16;
  if (!crashRules().Scan->matches(Report.Type))
    return;
  for (const FoundReport &Next :
       Later.first(std::min(Later.size(), MostAdded))) {
    if (Next.Summary.Type != Report.Type)
      break;
    for (Stack &Each : reportOf(Next.Source).Stacks) {
      Each.Role = Each.Role == StackRole::Crash ? StackRole::Other : Each.Role;
      if (Each.Role != StackRole::Allocation)
        Report.Stacks.push_back(std::move(Each));
    }
  }
}

CrashReport chosenOf(const std::vector<FoundReport> &Reports, size_t Index,
                     std::string_view Log) {
  static const Regex Extid(R"((?:syzbot\+|bug\?extid=)([0-9a-f]{20}))");
  CrashReport Report = reportOf(Reports[Index].Source);
  addRestOfScan(Report, std::span(Reports).subspan(Index + 1));
  Report.Extid = Extid.group(Log);
  Report.Number = Index + 1;
  Report.Log = mapped(Reports, &FoundReport::Summary);
  return Report;
}

} // namespace

std::string_view nameOf(StackRole Role) {
  constexpr std::string_view Names[] = {"crash", "allocation", "free",
                                        "store", "rival",      "lock",
                                        "work",  "target",     "other"};
  return Names[size_t(Role)];
}

std::string describe(const CrashObject &Object) {
  std::vector<std::string> Parts;
  if (Object.AccessSize)
    Parts.push_back(Object.Access + " of " +
                    counted(*Object.AccessSize, "byte"));
  if (Object.Offset)
    Parts.push_back(fmt::format("at offset {}", *Object.Offset));
  if (Object.Size)
    Parts.push_back(fmt::format("{}-byte object", *Object.Size));
  if (!Object.Cache.empty())
    Parts.push_back("in " + Object.Cache);
  return join(Parts, ", ");
}

const std::vector<Frame> &CrashReport::frames(StackRole Role) const {
  static const std::vector<Frame> Empty;
  auto Found = std::ranges::find(Stacks, Role, &Stack::Role);
  return Found == Stacks.end() ? Empty : Found->Frames;
}

std::string describeOtherReports(const CrashReport &Report) {
  constexpr size_t Shown = 20;
  if (Report.Log.size() < 2)
    return "";
  std::string Text =
      fmt::format("This is report {} of {} in the log; --pick N shows another:",
                  Report.Number, Report.Log.size());
  for (size_t I = 0; I < std::min(Shown, Report.Log.size()); ++I) {
    const LoggedReport &Each = Report.Log[I];
    Text += fmt::format(
        "\n{} {:>2}  {}  (line {}{})", I + 1 == Report.Number ? '*' : ' ',
        I + 1, Each.Title, Each.Line,
        Each.Count > 1 ? fmt::format(", {} times", Each.Count) : "");
  }
  if (Report.Log.size() > Shown)
    Text += fmt::format("\n  ... {} more (kreach crash --json)",
                        Report.Log.size() - Shown);
  return Text;
}

std::optional<CrashReport> parseCrashReport(std::string_view Text) {
  std::vector<FoundReport> Reports = reportsIn(Text);
  if (Reports.empty())
    return std::nullopt;
  return chosenOf(Reports, firstOf(Reports), Text);
}

CrashReport crashReportIn(std::string_view Bytes, std::string_view Origin,
                          unsigned Pick) {
  static const Regex Encoded(
      "(?im)^Content-Transfer-Encoding: *(?:quoted-printable|base64)");
  std::string Text = cleanText(Bytes);
  if (Encoded.matches(Text) && looksLikeMail(Text))
    Text = cleanText(decodeMailbox(Text));
  std::vector<FoundReport> Reports = reportsIn(Text);
  if (Reports.empty())
    throw InputError(
        "{} holds no kernel crash report: expected a line such as "
        "\"BUG: KASAN: ...\" or \"WARNING: CPU: ...\", or stack "
        "frames such as \"foo+0x1a/0x30\"; save the console log or "
        "syzbot's mail as plain text",
        Origin);
  if (Pick > Reports.size())
    throw InputError("{} holds {}, so there is no report {}", Origin,
                     counted(Reports.size(), "report"), Pick);
  return chosenOf(Reports, Pick ? Pick - 1 : likeliestOf(Reports), Text);
}

CrashReport readCrashReport(const fs::path &Path, unsigned Pick) {
  return crashReportIn(readInput(Path, MaxReportSize),
                       Path == "-" ? "standard input" : Path.string(), Pick);
}

} // namespace kreach
