#include "FindingFiles.h"
#include "Fields.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr const char *AllFindings = "AUTOPILOT_FINDINGS.txt",
                     *FindingLines = "AUTOPILOT_FINDINGS.jsonl";

struct BucketPlace {
  Bucket Sorted;
  const char *Directory, *List;
};

constexpr BucketPlace BucketPlaces[] = {
    {Bucket::NewCandidate, "new", "AUTOPILOT_FINDINGS_NEW.txt"},
    {Bucket::KnownIssue, "known", "AUTOPILOT_KNOWN_ISSUES.txt"},
    {Bucket::DirtyTreeSuspect, "suspects", "AUTOPILOT_SUSPECTS.txt"},
    {Bucket::ProvenanceUnknown, "unknown", "AUTOPILOT_PROVENANCE_UNKNOWN.txt"}};

const BucketPlace &placeOf(Bucket Sorted) {
  return *std::find_if(
      BucketPlaces, std::end(BucketPlaces) - 1,
      [&](const BucketPlace &Place) { return Place.Sorted == Sorted; });
}

void refreshFile(const fs::path &Path, const std::string &Text) {
  if (tryReadFile(Path, 1024 * MiB) != Text)
    writeFile(Path, Text);
}

/// Indented, so that no line of an answer can pass for one of ours.
std::string paragraph(const char *Title, std::string_view Text) {
  std::string Result = Text.empty() ? "" : fmt::format("\n{}\n", Title);
  for (std::string_view Line : splitLines(Text))
    Result += fmt::format("  {}\n", Line);
  return Result;
}

/// What has become of a finding since its verdict, a line each.
std::string standingText(const ReviewFinding &Found) {
  std::string Text;
  if (Found.Refutation)
    Text += fmt::format("  refutation: {}: {}\n", Found.refutationName(),
                        oneLine(Found.Refutation->Said.Summary, 2 * KiB));
  if (Found.Mark)
    Text += fmt::format("  marked {} at {}: {}\n", Found.markName(),
                        oneLine(Found.Mark->MarkedAt),
                        oneLine(Found.Mark->Notes, 2 * KiB));
  if (Found.MergedInto)
    Text += fmt::format("  same root cause as finding {}\n", Found.MergedInto);
  return Text;
}

std::string findingText(const ReviewFinding &Found, bool Superseded) {
  const Ruling &Made = *Found.Made;
  const Answer &Said = Made.Said;
  std::string Cited;
  for (const Citation &Each : Said.Citations)
    if (!Each.Shows.empty())
      Cited += fmt::format("{}:{}  {}\n", Each.File, Each.Line, Each.Shows);
  return printable(
      fmt::format(
          "target={}\nrank={}\nverdict={}\nsupported={:d}\n"
          "support={}\noutdated={:d}\nsuperseded={:d}\nbucket={}\nreason={}"
          "\nrepo_head={}\n"
          "novelty_proven=0\nanswer_file={}\ntrajectory_file={}\nid={}"
          "\nrefutation={}\nmark={}\n\n{}\n",
          escapedName(Made.Asked.Target), Made.Asked.Rank, nameOf(Said.Judged),
          Made.isSupported(), nameOf(Made.Checked.support()), Made.Outdated,
          Superseded, nameOf(Made.Origin.Sorted), Made.Origin.Reason,
          Made.Origin.Head, Made.AnswerFile, Made.TrajectoryFile, Found.Id,
          Found.refutationName(), Found.markName(), ValidationNotice) +
      standingText(Found) +
      paragraph("Why it is not supported", Made.Checked.lack()) +
      paragraph("Summary", Said.Summary) +
      paragraph("Entry point", Said.EntryPoint) +
      paragraph("Controlled state", Said.ControlledState) +
      paragraph("Broken invariant", Said.BrokenInvariant) +
      paragraph("Impact", Said.Impact) +
      paragraph("Why the checks fail", Said.WhyChecksFail) +
      paragraph("Root cause", Said.RootCause) +
      paragraph("Assumption", Said.Assumption) +
      paragraph("Cited lines", Cited) +
      paragraph("Possibly known", join(Made.Origin.Matches, "\n")) +
      fmt::format("\nEvidence check: {}\n", Made.Checked.summary()) +
      evidenceText(Made.Checked));
}

/// Writes a finding's own file, and adds it to the texts of its lists.
void describeFinding(const fs::path &Home, const ReviewState &State,
                     const ReviewFinding &Found,
                     std::map<std::string, std::string> &Lists) {
  const Ruling &Made = *Found.Made;
  const BucketPlace &Place = placeOf(Made.Origin.Sorted);
  bool Superseded = State.isSuperseded(Made);
  fs::path File =
      fmt::format("findings/{}/finding-{:04}-{}.txt", Place.Directory, Found.Id,
                  flatName(Made.Asked.Target));
  refreshFile(Home / File, findingText(Found, Superseded));

  std::string Entry = printable(
      fmt::format("{}  {}  {}{}\n  {}\n  evidence: {}\n{}  {}\n  {}\n\n",
                  Made.Asked.label(), escapedName(Made.Asked.Target),
                  verdictLabel(Made), Superseded ? ", superseded" : "",
                  oneLine(Made.Said.Summary), Made.Checked.summary(),
                  standingText(Found), File.string(), ValidationNotice));
  Lists[AllFindings] += Entry;
  Lists[Place.List] += Entry;
  Json Line{{"schema", "kreach.finding/1"},
            {"bucket", nameOf(Made.Origin.Sorted)},
            {"reason", Made.Origin.Reason},
            {"superseded", Superseded},
            {"finding_file", ("autopilot" / File).string()},
            {"notice", ValidationNotice}};
  Line.update(toJson(Made));
  Line.update(standingJson(State, Found));
  Lists[FindingLines] += dumpJson(Line, -1) + '\n';
}

} // namespace

void publishFindings(const Session &Directory, const ReviewState &State) {
  fs::path Home = Directory.directory() / "autopilot";
  std::map<std::string, std::string> Lists{{AllFindings, ""},
                                           {FindingLines, ""}};
  std::vector<ReviewFinding> Current = findingsOf(State);
  for (auto Next = Current.begin(); const Ruling &Made : State.History)
    if (Made.isFinding())
      describeFinding(Home, State,
                      Next != Current.end() && Next->Made == &Made
                          ? *Next++
                          : findingOf(State, Made),
                      Lists);
  for (const auto &[Name, Text] : Lists)
    refreshFile(Home / Name, Text);
}

void publishLatest(const Session &Directory, const ReviewState &State) {
  fs::path Home = Directory.directory() / "autopilot";
  std::map<std::string, std::string> Lists;
  if (const Ruling &Made = State.History.back(); Made.isFinding())
    describeFinding(Home, State, findingOf(State, Made), Lists);
  for (const auto &[Name, Text] : Lists)
    appendToFile(Home / Name, Text, Durability::Cache);
}

fs::path findingLinesOf(const Session &Directory) {
  return Directory.directory() / "autopilot" / FindingLines;
}

void keepHarnessFiles(const Session &Directory) {
  const fs::path &Root = Directory.directory();
  std::vector<fs::path> Files{Root / "review_state.json",
                              Root / "autopilot" / AllFindings,
                              Root / "autopilot" / FindingLines};
  for (const BucketPlace &Place : BucketPlaces)
    Files.push_back(Root / "autopilot" / Place.List);
  for (const fs::path &File : Files)
    if (fs::path Copy = Root / "kernel-harness" / File.filename();
        fs::exists(File) && !fs::exists(Copy))
      writeFile(Copy, readFile(File, 1024 * MiB));
}

} // namespace kreach
