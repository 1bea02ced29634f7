// By the code: --fixes.
#include "Vendor.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

const std::vector<std::string> RingFile = {"fs/ring/ring.c"};
const std::string
    RingDiff = "--- a/fs/ring/ring.c\n+++ b/fs/ring/ring.c\n",
    HeldFix = RingDiff +
              "@@ -4,2 +4,4 @@ int ring_put(int n)\n \tint slot = n;\n"
              "+\tif (slot > 8)\n+\t\treturn -1;\n \treturn slot + 1;\n",
    LackedFix = RingDiff +
                "@@ -42,3 +42,3 @@ int ring_get(int n)\n \tint slot = n;\n"
                "-\tslot *= 2;\n+\tslot *= 1;\n \treturn ring_mask(slot);\n",
    OtherFix = RingDiff +
               "@@ -12,2 +12,2 @@ int ring_get(int n)\n \tlong slot = n;\n"
               "-\tslot *= 4;\n+\tslot *= 1;\n",
    DebugFix = RingDiff +
               "@@ -20,3 +20,3 @@\n \tint shown = n;\n-\tshown += 3;\n"
               "+\tshown += 2;\n \treturn shown;\n";

std::string patchMail(const std::string &Subject, const std::string &Message,
                      const std::string &Diff) {
  return "From " + std::string(40, '7') +
         " Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\n"
         "Subject: [PATCH 6.1 03/90] " +
         Subject + "\n\n" + Message + "\n---\n" + Diff;
}

Json judgedWith(const SampleCve &Cve,
                const std::map<std::string, std::string> &Patches) {
  Vendor Ours({Cve});
  for (const auto &[Name, Text] : Patches)
    Ours.save(Name, Text);
  return Ours.cves({"--fixes", Ours.Files.path()})[Cve.Number];
}

} // namespace

TEST_CASE("a backported fix is fixed, if its patch says which it is") {
  SampleCve Cve{1000, "ring: check the slot", RingFile};
  std::string Upstream = Cve.commit(1);
  auto [Name, Text,
        Status] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"cve-2024-1000.patch", HeldFix, "fixed"},
      {Upstream.substr(0, 12) + ".diff",
       "\xEF\xBB\xBF" + Regex("\n").replace(HeldFix, "\r\n"), "fixed"},
      {"a", patchMail("x", "commit " + Upstream + " upstream.", HeldFix),
       "fixed"},
      {"a", patchMail("x", "[ Upstream commit " + Upstream + " ]", HeldFix),
       "fixed"},
      {"a",
       patchMail("x", "(cherry picked from commit " + Upstream + ')', HeldFix),
       "fixed"},
      {"a",
       patchMail("x", "Origin: https://example.org/linus/" + Upstream, HeldFix),
       "fixed"},
      {"a", patchMail("x", "CVE: CVE-2024-1000", HeldFix), "fixed"},
      {"a", "commit " + Upstream + "\nAuthor: A\n\n    x\n\n" + HeldFix,
       "fixed"},
      {"a",
       patchMail("x", "", OtherFix) +
           patchMail("Ring: check the slot", "", HeldFix),
       "fixed"},
      {"a",
       patchMail("x", "Fixes: " + Upstream + " (\"y\")\nLike CVE-2024-1000.",
                 HeldFix),
       "affected"},
      {"a",
       patchMail("x", "This follows\ncommit " + Upstream + "\nin all.",
                 HeldFix),
       "affected"},
      {"a",
       patchMail(Cve.Title, "commit " + std::string(40, '9') + " upstream.",
                 HeldFix),
       "affected"},
      {"CVE-2024-1000",
       patchMail("Revert \"ring: check the slot\"", "", HeldFix), "affected"},
      {"CVE-2024-10001.patch", HeldFix, "affected"},
  }));
  CAPTURE(Name, Text);
  CHECK(judgedWith(Cve, {{Name, Text},
                         {"README", "Our patches.\n"}})["status"] == Status);
}

TEST_CASE("a part of a fix is not the fix") {
  SampleCve Cve{1000, "a", RingFile};
  std::string First = "CVE-2024-1000-1.patch", Second = "CVE-2024-1000-2.patch";
  for (const std::string &Rest :
       {LackedFix, OtherFix, RingDiff + "@@ -1,9 +1,9 @@\n cut"})
    CHECK(judgedWith(Cve, {{First, HeldFix}, {Second, Rest}})["status"] ==
          "affected");
  Cve.Rows = {"5.10:6.1.20", "5.10:6.1.21", "5.10:6.3"};
  Json Half = judgedWith(
      Cve,
      {{Cve.commit(0),
        patchMail("a", "commit " + Cve.commit(2) + " upstream.", HeldFix)}});
  CHECK(Half["status"] == "affected");
  CHECK_THAT(Half["reason"].get<std::string>(), has("lacks a part"));

  Vendor Twins(
      {{1000, "fix a leak", RingFile}, {1001, "fix a leak", RingFile}});
  Twins.save("a.patch", patchMail("fix a leak", "", HeldFix));
  CHECK(Twins.cves({"CVE-2024-1000", "--fixes",
                    Twins.Files.path()})[1000]["status"] == "affected");
}

TEST_CASE("a fix that applies names its functions, and overrules the version") {
  auto With = [](const std::string &Row, const std::string &Diff,
                 const std::vector<std::string> &Files = RingFile) {
    return judgedWith({1000, "fix ring_put()", Files, {Row}},
                      {{"CVE-2024-1000.patch", Diff}});
  };
  for (const char *Row : {"5.10:6.1.20", "5.10:6.1.5", "6.2:6.3"}) {
    Json Cve = With(Row, LackedFix);
    CHECK(Cve["status"] == "affected");
    CHECK(Cve["patch_state"] == "missing");
    CHECK(Cve["located_by"] == "diff");
    CHECK(dumpJson(Cve["functions"], -1) ==
          R"([{"name":"ring_get","file":"fs/ring/ring.c","line":11}])");
  }
  Json Differs = With("5.10:6.3", OtherFix);
  CHECK(Differs["patch_state"] == "differs");
  CHECK(Differs["functions"][0]["name"] == "ring_get");
  CHECK(With("5.10:6.1.5", OtherFix)["status"] == "fixed");
  CHECK(With("6.2:6.3", OtherFix)["status"] == "not_introduced");
  CHECK(With("5.10:6.3", LackedFix, {"mm/renamed.c"})["status"] == "affected");

  auto Debug = [](const std::string &Diff) {
    return judgedWith({1000, "a", RingFile}, {{"CVE-2024-1000.patch", Diff}});
  };
  CHECK(Debug(DebugFix)["status"] == "not_built");
  CHECK_THAT(Debug(DebugFix)["reason"].get<std::string>(),
             has("CONFIG_RING_DEBUG"));
  CHECK(Debug(LackedFix + DebugFix)["status"] == "affected");
}

TEST_CASE(
    "a git repository gives the fixes, and the commits that brought the bugs") {
  Vendor Ours;
  auto Git = [&](std::vector<std::string> Arguments) {
    Arguments.insert(Arguments.begin(),
                     {"-c", "user.name=A", "-c", "user.email=a@example.org"});
    ProcessResult Run = runGit(Ours.Files.path(), Arguments);
    INFO(Run.Err);
    REQUIRE(Run.succeeded());
    return std::string(trim(Run.Out));
  };
  auto Commit = [&](const std::string &Text) {
    Ours.save(RingFile[0], Text);
    Git({"add", "."});
    Git({"commit", "--no-gpg-sign", "-m", "change"});
    return Git({"rev-parse", "HEAD"});
  };
  std::string Ring = readFile(Vendor::kernel().root() / RingFile[0], MiB);
  Git({"init"});
  Commit(Regex("slot > 8").replace(Ring, "slot > 9"));
  std::string Held = Commit(Ring);
  Ring = Regex("slot \\*= 2").replace(Ring, "slot *= 1");
  std::string Lacked = Commit(Ring),
              AlsoLacked = Commit(Regex("slot > 8").replace(Ring, "slot > 7"));
  auto Add = [&](unsigned Number, const std::string &Row) {
    SampleCve{Number, "a", RingFile, {Row}}.writeTo(Ours.Records.path());
  };
  Add(1004, "5.10:6.3");
  CHECK_THAT(Ours.run({"--fixes", Ours.Files.path()}).Err,
             has("no commit that the records name"));
  Add(1000, "5.10:0:6.3:" + Held.substr(0, 12));
  Add(1001, "5.10:0:6.1.20:" + Lacked);
  Add(1002, fmt::format("6.2:{}:6.3:{}", Held, std::string(40, '5')));
  Add(1003, fmt::format("6.2:{}:6.3:{}", Lacked, AlsoLacked));
  auto Cves = Ours.cves({"--fixes", Ours.Files.path()});
  CHECK(Cves[1000]["status"] == "fixed");
  CHECK(Cves[1000]["decided_by"] == "code");
  CHECK(Cves[1001]["functions"][0]["name"] == "ring_get");
  CHECK(Cves[1002]["status"] == "affected");
  CHECK(Cves[1003]["status"] == "not_introduced");
  CHECK(Cves[1003]["patch_state"] == "missing");
  CHECK(Cves[1004]["patch_state"].is_null());
  CHECK(Ours.run({"--fixes", Ours.Files / "nowhere"}).Code == 2);
}
