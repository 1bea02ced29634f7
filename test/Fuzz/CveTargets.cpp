// CVE records and VEX.
#include "CveSamples.h"
#include "Target.h"
#include "kreach/Cve/Assessment.h"
#include "kreach/Cve/Statements.h"
#include "kreach/CveRecords/VersionStanding.h"
#include "kreach/Support/Text.h"

namespace kreach::fuzz {
namespace {

bool isSoundRecord(const std::optional<CveRecord> &Record) {
  if (!Record || !Record->Damage.empty())
    return false;
  expect(!Record->Ranges.empty(), "a sound record has versions");
  for (const std::string &File : Record->Files)
    expect(isWithin(fs::path("/tree") / File, "/tree"),
           "no file leaves the tree");
  for (const CveRange &One : Record->Ranges)
    expect(
        (One.BugCommit + One.FixCommit).find_first_not_of("0123456789abcdef") ==
            std::string::npos,
        "git is given only hashes");
  KernelVersion Own = *KernelVersion::parse("6.1.10");
  VersionStanding Found = standingOf(Record->Ranges, Own);
  expect(Found.Is != VersionStanding::Fixed || Found.Fix->precedes(Own.Release),
         "only an earlier release fixes a kernel");
  return true;
}

const Target CveJson("cve-record", [](std::string_view Bytes) {
  return isSoundRecord(
      parseCveRecord({2024, 1000}, cleanText(Bytes), std::nullopt, "a.json"));
});

const Target CveDyad("dyad", [](std::string_view Bytes) {
  static const std::string Record = dumpJson(test::SampleCve().json());
  return isSoundRecord(
      parseCveRecord({2024, 1000}, Record, cleanText(Bytes), "a.json"));
});

const Target VexDocument("vex", [](std::string_view Bytes) {
  return !parseStatements(cleanText(Bytes), "the input").empty();
});

const Target SavedRun("saved-cves", [](std::string_view Bytes) {
  CveAssessment Now;
  EarlierCves(saveInput("cves.json", Bytes)).compare(Now);
  return !Now.Caveats.empty();
});

} // namespace
} // namespace kreach::fuzz
