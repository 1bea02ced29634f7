#include "CveSamples.h"
#include "Testing.h"
#include "kreach/CveRecords/VersionStanding.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

CveRecord parsed(const Json &Record, std::optional<std::string_view> Dyad) {
  return parseCveRecord({2024, 1000}, dumpJson(Record), Dyad, "a.json").value();
}

std::string standingIn(const CveRecord &Record, const std::string &Version) {
  REQUIRE(Record.Damage == "");
  VersionStanding Found =
      standingOf(Record.Ranges, KernelVersion::parse(Version).value());
  return std::array{"not introduced", "fixed", "open",
                    "contradictory"}[Found.Is] +
         (Found.Fix ? ' ' + Found.Fix->text() : "");
}

std::string standing(std::vector<std::string> Rows,
                     const std::string &Version) {
  SampleCve Cve{.Rows = std::move(Rows)};
  return standingIn(parsed(Cve.json(), Cve.dyad()), Version);
}

Json withVersions(const std::string &Versions) {
  Json Record = SampleCve().json();
  Record["containers"]["cna"]["affected"][0]["versions"] =
      parseJson(Versions, "versions");
  return Record;
}

} // namespace

TEST_CASE(
    "a stable branch goes by its own fix, and a later series by mainline's") {
  std::vector<std::string> Rows = {"5.4:5.10.9", "5.4:6.1.100", "5.4:6.10"};
  CHECK(standing(Rows, "5.3.18") == "not introduced");
  CHECK(standing(Rows, "5.4.0") == "open 6.10");
  CHECK(standing(Rows, "5.10.10") == "fixed 5.10.9");
  CHECK(standing(Rows, "6.1.99") == "open 6.1.100");
  CHECK(standing(Rows, "6.1.100-rt7") == "fixed 6.1.100");
  CHECK(standing(Rows, "6.9.200") == "open 6.10");
  CHECK(standing(Rows, "6.10.0-rc3") == "open 6.10");
  CHECK(standing(Rows, "6.10.0") == "fixed 6.10");
  CHECK(standing(Rows, "7.0.1") == "fixed 6.10");
}

TEST_CASE("a bug that was backported is only on the branches that took it") {
  std::vector<std::string> Rows = {"6.1.50:0", "5.15.9:5.15.9", "6.5:6.6"};
  CHECK(standing(Rows, "6.1.49") == "not introduced");
  CHECK(standing(Rows, "6.1.50") == "open");
  CHECK(standing(Rows, "6.2.60") == "not introduced");
  CHECK(standing(Rows, "5.15.9") == "fixed 5.15.9");
  CHECK(standing({"0:6.6"}, "2.6.32.9") == "open 6.6");
  CHECK(standing({"2.6.12:2.6.33"}, "2.6.32.9") == "open 2.6.33");
  CHECK(standing({"2.6.12:2.6.33"}, "3.0.1") == "fixed 2.6.33");
}

TEST_CASE(
    "an earlier fix does not close a bug that came back, or half of one") {
  std::vector<std::string> Twice = {"4.12:4.18", "5.8:6.1.9", "5.8:6.4"};
  CHECK(standing(Twice, "5.4.1") == "fixed 4.18");
  CHECK(standing(Twice, "5.15.1") == "open 6.4");
  CHECK(standing(Twice, "6.1.9") == "fixed 6.1.9");
  std::vector<std::string> Parts = {"5.0:6.1.8", "5.0:6.1.9", "5.0:6.3",
                                    "5.0:6.4"};
  CHECK(standing(Parts, "6.1.8") == "open 6.1.9");
  CHECK(standing(Parts, "6.3.2") == "open 6.4");
  CHECK(standing({"5.10:5.2", "5.10:5.15.3"}, "6.1.1") == "contradictory");
  CHECK(standing({"5.10:5.2", "5.10:5.15.3"}, "5.15.3") == "fixed 5.15.3");
}

TEST_CASE("the JSON alone gives the answers of the .dyad file") {
  std::mt19937 Random(19);
  for (unsigned Round = 0; Round < 100; ++Round) {
    unsigned Came = 1 + Random() % 6, Went = Came + 1 + Random() % 4;
    SampleCve Cve{.Rows = {}};
    std::string Versions = fmt::format(
        R"([{{"version": "6.{0}", "status": "affected"}},
            {{"version": "0", "lessThan": "6.{0}", "status": "unaffected"}})",
        Came);
    for (unsigned Series = 0; Series <= Went; ++Series) {
      if (Series < Went && Random() % 2)
        continue;
      std::string Fix = Series == Went
                            ? fmt::format("6.{}", Went)
                            : fmt::format("6.{}.{}", Series, 4 + Random() % 4);
      if (Series < Came) {
        bool IsFixed = Random() % 2;
        Cve.Rows.push_back(
            fmt::format("6.{}.2:{}", Series, IsFixed ? Fix : "0"));
        Versions += fmt::format(
            R"(, {{"version": "6.{}.2", "lessThan": "{}", "status": "affected"}})",
            Series, IsFixed ? Fix : fmt::format("6.{}", Series + 1));
        continue;
      }
      Cve.Rows.push_back(fmt::format("6.{}:{}", Came, Fix));
      Versions += fmt::format(
          R"(, {{"version": "{}", "lessThanOrEqual": "{}*", "status": "unaffected"}})",
          Fix, Series == Went ? "" : fmt::format("6.{}.", Series));
    }
    CAPTURE(Versions);
    Json Record = withVersions(Versions + ']');
    CveRecord Alone = parsed(Record, std::nullopt),
              Both = parsed(Record, Cve.dyad());
    for (unsigned Release = 0; Release < 120; Release += 3) {
      std::string Version = fmt::format("6.{}.{}", Release / 10, Release % 10);
      CAPTURE(Version);
      REQUIRE(standingIn(Alone, Version) == standingIn(Both, Version));
    }
  }
}

TEST_CASE("the JSON's commits go with its releases, in order") {
  CveRecord Record = parsed(withVersions(R"([
    {"version": "111111111111", "lessThan": "aaaaaaaaaaaa", "versionType": "git", "status": "affected"},
    {"version": "111111111111", "lessThan": "BBBBBBBBBBBB", "versionType": "git", "status": "affected"},
    {"version": "5.0", "status": "affected"},
    {"version": "6.1.9", "lessThanOrEqual": "6.1.*", "status": "unaffected", "versionType": "custom"},
    {"version": "6.8-rc3", "lessThanOrEqual": "*", "status": "unaffected"}])"),
                            std::nullopt);
  REQUIRE(Record.Ranges.size() == 2);
  CHECK(Record.Ranges[1].Fixed->text() == "6.8");
  CHECK(Record.Ranges[1].FixCommit == "bbbbbbbbbbbb");
  CHECK(Record.Ranges[1].BugCommit == "111111111111");
}

TEST_CASE("damage is named, and leaves no versions to go by") {
  SampleCve Cve{.Files = {"net/a.c"}};
  auto DamageOf = [](const Json &Record, std::optional<std::string_view> Dyad) {
    CveRecord Read = parsed(Record, Dyad);
    CHECK(Read.Ranges.empty());
    return Read.Damage;
  };
  CHECK_THAT(DamageOf(Cve.json(), "#\n5.0:0:6.1:--output=x\n"),
             has("a.dyad:2"));
  CHECK_THAT(DamageOf(Cve.json(), "# nothing\n"), has("no affected version"));
  CHECK_THAT(DamageOf(Json::array(), Cve.dyad()), has("is no CVE record"));
  CHECK_THAT(DamageOf(SampleCve{.Number = 2000}.json(), Cve.dyad()),
             has("holds the record of CVE-2024-2000"));
  for (const char *File :
       {"../../etc/passwd", "/etc/passwd", "a/../../b", "a\nb"})
    CHECK_THAT(DamageOf(SampleCve{.Files = {File}}.json(), Cve.dyad()),
               has("no file of a kernel's tree"));
  CHECK_THAT(DamageOf(withVersions(R"([{"version": "soon"}])"), std::nullopt),
             has("\"soon\""));
  CHECK_THAT(
      DamageOf(withVersions(R"([{"version": "4.0.2", "lessThan": "4.0.9"}])"),
               Cve.dyad()),
      has("no line for 4.0.9"));
  CHECK_THAT(
      DamageOf(withVersions(R"([{"version": "4.0.2", "lessThan": "4.1"}])"),
               Cve.dyad()),
      has("no line for 4.0.2"));
}

TEST_CASE("a checkout gives the kernel's published records, however they were "
          "saved") {
  ScratchDirectory Records;
  SampleCve Plain{1000, "plain", {"net/a.c"}},
      Saved{1001, "saved", {"./net/b.c"}};
  Plain.writeTo(Records.path());
  writeFile(Records / "cve-2024-1001.JSON",
            "\xEF\xBB\xBF" + dumpJson(Saved.json()));
  writeFile(Records / "CVE-2024-1001.dyad",
            Regex("\n").replace(Saved.dyad(), "\r\n"));
  SampleCve{1002}.writeTo(Records / "cve/rejected");
  auto Listed = [&](unsigned Number, const Json &Head) {
    Json Record = withVersions(R"([{"version": "5.0", "status": "affected"}])");
    Record["cveMetadata"] = Head;
    writeFile(Records / fmt::format("cves/2024/1xxx/CVE-2024-{}.json", Number),
              dumpJson(Record));
  };
  Listed(1003, {{"assignerOrgId", "416baaa9-dc9f-4396-8d5f-8c081fb06d67"}});
  Listed(1004, {{"assignerOrgId", "00000000-0000-4000-8000-000000000000"}});
  Listed(1005, {{"state", "REJECTED"}});
  writeFile(Records / "CVE-2024-1006.json", "{\"cveMe");
  writeFile(Records / "CVE-2024-1007.dyad", Plain.dyad());

  std::string Seen;
  for (const CveRecord &One : readCveRecords(Records.path()))
    Seen += fmt::format("{}{} ", One.Id.Number, One.Damage.empty() ? "" : "!");
  CHECK(Seen == "1000 1001 1003 1006! 1007! ");
  std::vector<CveId> Wanted = {{2024, 1001}};
  CHECK(readCveRecords(Records.path(), Wanted).at(0).Files ==
        std::vector<std::string>{"net/b.c"});
  Wanted = {{2024, 1002}};
  CHECK_THROWS_WITH(readCveRecords(Records.path(), Wanted),
                    has("no published record of CVE-2024-1002"));

  Wanted = {{2024, 1000}};
  Plain.writeTo(Records / "copy");
  CHECK(readCveRecords(Records.path(), Wanted).at(0).Damage == "");
  Plain.Rows = {"5.10:6.0"};
  Plain.writeTo(Records / "copy");
  CHECK_THAT(readCveRecords(Records.path(), Wanted).at(0).Damage,
             has("another copy"));
}
