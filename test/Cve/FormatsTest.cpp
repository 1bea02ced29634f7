// CSV, HTML, VEX, and the user's own statements.
#include "Vendor.h"

using namespace kreach;
using namespace kreach::test;

namespace {

const std::string OurProduct = "pkg:generic/linux@6.1.10";

struct EveryStatus : Vendor {
  EveryStatus()
      : Vendor({{1000, "lan_work", {"net/lan/lan.c"}, {"5.0:6.1.20"}, "", 7.8},
                {1001, "a", {"fs/ring/wing.c"}},
                {1002, "b", {"fs/gone.c"}},
                {1003, "c", {"fs/ring/ring.c"}, {"5.0:6.0"}},
                {1004, "d", {"fs/ring/ring.c"}, {"6.2:6.3"}},
                {1005, "ring_spare", {"fs/ring/ring.c"}}}) {}

  ProcessResult issue(const std::string &Format,
                      std::vector<std::string> More = {}) const {
    More.insert(More.end(), {"--format", Format, "--author", "Example",
                             "--product", OurProduct});
    return run(More);
  }
  Json vex(const std::string &Format,
           std::vector<std::string> More = {}) const {
    return parseJson(issue(Format, std::move(More)).Out, Format);
  }
};

std::string columnOf(const Json &List, const char *Pointer) {
  std::string Text;
  for (const Json &One : List)
    Text += One.value(Json::json_pointer(Pointer), "-") + ' ';
  return Text;
}

std::string openVexOf(const std::string &Statements) {
  return R"({"timestamp": "2025-01-01T00:00:00Z", "statements": [)" +
         Statements + "]}";
}

} // namespace

TEST_CASE(
    "a record's text stays text in a spreadsheet, a page and a terminal") {
  Vendor Ours({{1000,
                "=cmd(\"x\");@sum </script><b>\x1b[2J",
                {"fs/ring/ring.c"},
                {"5.0:6.10"}}});
  CHECK_THAT(Ours.run({"--format", "csv"}).Out,
             has(R"("CVE-2024-1000","'=cmd(""x"");'@sum)") &&
                 has("\"v6.10\"") && !has("\x1b"));
  REQUIRE(Ours.run({"--out", Ours.Files / "a.html"}).succeeded());
  CHECK_THAT(readFile(Ours.Files / "a.html", MiB),
             has("\\u003c/script>") && !has("<b>") &&
                 has("Content-Security-Policy"));
  CHECK_THAT(Ours.run().Out, has("=cmd") && !has("\x1b"));
}

TEST_CASE("VEX calls nothing not affected for want of a path or of knowledge") {
  EveryStatus Ours;
  Json Open = Ours.vex("openvex"), Cyclone = Ours.vex("cyclonedx");
  CHECK(Open["author"] == "Example");
  CHECK(columnOf(Open["statements"], "/status") ==
        "affected not_affected under_investigation fixed not_affected "
        "under_investigation ");
  CHECK(Open["statements"][0]["products"][0]["@id"] == OurProduct);
  CHECK_THAT(Open["statements"][0]["action_statement"].get<std::string>(),
             has("6.1.20"));
  CHECK(Open["statements"][1]["justification"] ==
        "vulnerable_code_not_present");
  CHECK(columnOf(Cyclone["vulnerabilities"], "/analysis/state") ==
        "exploitable not_affected in_triage resolved not_affected in_triage ");
  CHECK(Cyclone["vulnerabilities"][0]["affects"][0]["ref"] ==
        Cyclone["metadata"]["component"]["bom-ref"]);
  CHECK_THAT(Ours.run({"--format", "openvex"}).Err, has("--author"));
  CHECK_THAT(Ours.issue("openvex", {"--product", "my kernel"}).Err,
             has("none of those"));
}

TEST_CASE(
    "the user's latest statement on this product wins, and is kept whole") {
  EveryStatus Ours;
  std::string Mine = Ours.save("mine.json", "\xEF\xBB\xBF" + openVexOf(R"(
    {"vulnerability": {"name": "CVE-2024-1000"}, "status": "not_affected", "supplier": "Us",
     "impact_statement": "No LAN here.", "products": [{"@id": "pkg:generic/linux"}],
     "timestamp": "2025-06-01T00:00:00+02:00"},
    {"vulnerability": {"name": "CVE-2024-1000"}, "status": "under_investigation"},
    {"vulnerability": {"name": "GHSA-x", "aliases": ["cve-2024-1003"]}, "status": "Affected", "impact_statement": "Was off."},
    {"vulnerability": "CVE-2020-1234", "status": "fixed"},
    {"vulnerability": {"name": "CVE-2024-1005"}, "status": "fixed",
     "products": [{"@id": "pkg:generic/linux@6.1.1"}]})"));
  CHECK_THAT(Ours.run({"--statuses", Mine}).Err, has("several products"));
  auto Cves = Ours.cves({"--statuses", Mine, "--product", OurProduct});
  CHECK(Cves[1000]["status"] == "not_affected");
  CHECK(Cves[1000]["own_status"] == "affected");
  CHECK(Cves[1003]["status"] == "affected");
  CHECK(Cves[1003]["reached_by"] == "user");
  CHECK(Cves[1005]["status"] == "affected");

  Json Open = Ours.vex("openvex", {"--statuses", Mine})["statements"];
  CHECK(Open[0]["vulnerability"]["name"] == "CVE-2020-1234");
  CHECK(Open[0]["timestamp"] == "2025-01-01T00:00:00Z");
  CHECK(Open[4]["status_notes"] == "Was off.");
  CHECK(!Open[4].contains("impact_statement"));
  CHECK(Open[1] == readJson(Mine, MiB)["statements"][0]);
  Json Cyclone = Ours.vex("cyclonedx", {"--statuses", Mine});
  CHECK(Cyclone["vulnerabilities"][1]["analysis"]["detail"] == "No LAN here.");
  CHECK(Ours.cves({"--statuses",
                   Ours.save("c.json", dumpJson(Cyclone))})[1000]["status"] ==
        "not_affected");

  std::string Before = readFile(Mine, MiB);
  CHECK(Ours.issue("openvex", {"--statuses", Mine, "--out", Mine}).Code == 2);
  CHECK(Ours.issue("openvex", {"--out", Mine}).Code == 2);
  CHECK(readFile(Mine, MiB) == Before);
  for (const std::string &Bad :
       {openVexOf(R"({"vulnerability": "CVE-2024-1000", "status": "fine"})"),
        std::string("[]")})
    CHECK(Ours.run({"--statuses", Ours.save("bad.json", Bad)}).Code == 2);
}

TEST_CASE("of kreach's own document, only what a person has edited counts as "
          "theirs") {
  EveryStatus Ours;
  std::string Format = GENERATE("openvex", "cyclonedx"),
              File = Ours.Files / "ours.json";
  for (int Twice = 0; Twice < 2; ++Twice)
    REQUIRE(Ours.issue(Format, {"--out", File}).succeeded());
  Json Edited = readJson(File, MiB);
  if (Format == "openvex")
    Edited["statements"][2]["status"] = "fixed";
  else
    Edited["vulnerabilities"][2]["analysis"]["state"] = "resolved";
  writeFile(File, dumpJson(Edited));
  auto Cves = Ours.cves({"--statuses", File, "--kernel-version", "5.15.1"});
  CHECK(Cves[1002]["status"] == "fixed");
  CHECK(Cves[1003]["status"] == "affected");
  CHECK_THAT(Ours.issue(Format, {"--out", File}).Err, has("CVE-2024-1002"));
  writeFile(File, dumpJson(Edited) + ',');
  CHECK_THAT(Ours.issue(Format, {"--out", File}).Err,
             has("will not overwrite"));
}
