// By version, by config, by function and by attacker.
#include "Vendor.h"

using namespace kreach;
using namespace kreach::test;

static std::string namesOf(const Json &Cve) {
  std::string Names;
  for (const Json &One : Cve["functions"])
    Names += One["name"].get<std::string>() + ' ';
  return Names;
}

TEST_CASE("a CVE is dismissed by its version, and then only counted") {
  std::vector<std::string> Ring = {"fs/ring/ring.c"};
  Vendor Ours({{1000, "old", Ring, {"5.10:6.1.10", "5.10:6.3"}},
               {1001, "new", Ring, {"6.2:6.3"}},
               {1002, "open", Ring}});
  auto Cves = Ours.cves();
  CHECK(Cves[1000]["status"] == "fixed");
  CHECK(Cves[1001]["status"] == "not_introduced");
  CHECK(Cves[1002]["status"] == "affected");
  CHECK(Cves[1002]["fixed_in"] == "6.1.20");
  Json Brief = validated("cves", Ours.run({"--json"}).Out);
  CHECK(Brief["cves"].size() == 1);
  CHECK(Brief["counts"]["fixed"] == 1);
  CHECK(Ours.cves({"--kernel-version", "6.1.9"})[1000]["status"] == "affected");
  CHECK(Ours.cves({"--kernel-version", "6.3-rc2"})[1001]["status"] ==
        "unknown");
  CHECK(Ours.run({"--kernel-version", "latest"}).Code == 2);
  CHECK_THAT(Ours.run({"--kernel-version", "6.9"}).Err, has("out of date"));
}

TEST_CASE("only code that is in the tree and left out is not built") {
  auto [Title, Files, Status,
        Reason] = GENERATE(table<std::string, std::vector<std::string>,
                                 std::string, std::string>({
      {"a", {"fs/ring/wing.c"}, "not_built", "needs CONFIG_WING"},
      {"a",
       {"fs/ring/wing.c", "fs/ring/wing.h", "Documentation/w.rst"},
       "not_built",
       "WING"},
      {"a", {"arch/mips/trap.c"}, "not_built", "is for mips"},
      {"check ring_put()", {"fs/ring/wing.c"}, "not_built", "WING"},
      {"a",
       {"fs/ring/wing.c", "fs/ring/ring.c"},
       "affected",
       "ring.c is built"},
      {"a", {"fs/ring/ring.h"}, "affected", "includes fs/ring/ring.h"},
      {"fix ring_get()", {"fs/ring/wing.c"}, "affected", "ring_get is built"},
      {"fix ring_get()",
       {"fs/rings/core.c"},
       "affected",
       "not in this tree, but"},
      {"fix ring_dump()", {"fs/ring/ring.c"}, "affected", "is built"},
      {"a", {"fs/rings/core.c"}, "unknown", "may have been renamed"},
      {"a", {"fs/ring/wing.c", "fs/ring/new.c"}, "unknown", "renamed"},
      {"a",
       {"fs/ring/wing.c", "fs/ring/ring.h"},
       "unknown",
       "the build includes"},
      {"a", {"fs/ring/wing.h"}, "unknown", "No indexed file uses"},
      {"a", {"fs/ring/lost.c"}, "unknown", "is not indexed"},
      {"a", {"Makefile"}, "unknown", "is not C"},
      {"a", {}, "unknown", "names no file"},
  }));
  CAPTURE(Title, Files);
  Json Cve = Vendor({{1000, Title, Files}}).cves()[1000];
  CHECK(Cve["status"] == Status);
  CHECK_THAT(Cve["reason"].get<std::string>(), has(Reason));
}

TEST_CASE("an index of a part of the build dismisses nothing by config") {
  Vendor Ours(
      {{1000, "a", {"fs/ring/ring.c"}}, {1001, "b", {"fs/ring/wing.c"}}});
  std::string Part = Ours.Files / "index";
  Vendor::kernel().ask({"index", "--only", "net", "--index", Part});
  CHECK(Ours.answer({"--index", Part})["counts"]["unknown"] == 2);
}

TEST_CASE("an option that Kconfig turned off against the user's config "
          "dismisses nothing") {
  Vendor Ours({{1000, "a", {"fs/ring/wing.c"}}});
  std::string Own = Ours.Files / "index";
  Vendor::kernel().ask({"index", "--index", Own});
  Ours.save("index/kbuild/options-turned-off.txt",
            "RUST needs RUSTC\n  WING_TIP needs RUST\n");
  CHECK(Ours.cves({"--index", Own})[1000]["status"] == "not_built");
  Ours.save("index/kbuild/options-turned-off.txt",
            "RUST needs RUSTC\n  WING needs RUST\n");
  CHECK(Ours.cves({"--index", Own})[1000]["status"] == "unknown");
}

TEST_CASE("functions come from the title, the description or the files") {
  std::vector<std::string> Sys = {"kernel/sys.c"};
  auto Cves = Vendor({{1000,
                       "fix in_namespace",
                       Sys,
                       {"5.0:0"},
                       "Like ring() and lan_work()."},
                      {1001,
                       "fix",
                       Sys,
                       {"5.0:0"},
                       "sys_ring calls profile(); profile() fails."},
                      {1002, "the ring and its profile", Sys}})
                  .cves();
  CHECK(namesOf(Cves[1000]) == "in_namespace ring ");
  CHECK(Cves[1000]["located_by"] == "title");
  CHECK(Cves[1000]["needs"] == "userns");
  CHECK(namesOf(Cves[1001]) == "profile sys_ring ");
  CHECK(Cves[1001]["located_by"] == "description");
  CHECK(Cves[1001]["reached_by"] == "root");
  CHECK(namesOf(Cves[1002]) == "");
  CHECK(Cves[1002]["located_by"] == "files");
  CHECK(Cves[1002]["reached_by"] == "user");
}

TEST_CASE("paths and policies set the order, and never the status") {
  Vendor Ours({{1000, "ring_spare", {"fs/ring/ring.c"}, {"5.0:0"}, "", 9.8},
               {1001, "profile()", {"kernel/sys.c"}},
               {1002, "in_namespace", {"kernel/sys.c"}},
               {1003, "lan_work", {"net/lan/lan.c"}, {"5.0:0"}, "", 7.8},
               {1004, "toy_spin", {"drivers/toy.c"}}});
  auto Order = [&](std::vector<std::string> Options) {
    std::string Text;
    Json All = Ours.answer(std::move(Options));
    for (const Json &One : All["cves"]) {
      CHECK(One["status"] == "affected");
      Text += One["title"].get<std::string>() + ':' +
              One["reached_by"].get<std::string>() + ' ';
    }
    return Text;
  };
  CHECK(Order({}) == "lan_work:user toy_spin:user in_namespace:userns "
                     "profile():root ring_spare:no_path_found ");
  CHECK_THAT(
      Order({"--sysctl", Ours.save("s.conf", "kernel.userns_clone = 0\n"),
             "--modprobe", Ours.save("m.conf", "install lan /bin/false\n")}),
      has("in_namespace:root") && !has("lan_work:user") &&
          has("toy_spin:user"));
  CHECK_THAT(Ours.run({"--top", "1"}).Out,
             has("3  within reach") && has("CVE-2024-1003") &&
                 !has("CVE-2024-1004") && has("and 4 more"));
}

TEST_CASE("a damaged record is named and stays open, and the rest go on") {
  SampleCve Good{1000, "a", {"fs/ring/wing.c"}},
      Cut{1001, "b", {"fs/ring/wing.c"}};
  Vendor Ours({Good, Cut});
  writeFile(Cut.pathIn(Ours.Records.path(), ".json"), "{\"containers\": {");
  auto Cves = Ours.cves();
  CHECK(Cves[1000]["status"] == "not_built");
  CHECK(Cves[1001]["status"] == "unknown");
  CHECK_THAT(Ours.run().Err, has("CVE-2024-1001.json is not valid JSON"));
}

TEST_CASE("records whose paths are another tree's are refused") {
  Vendor Ours;
  CHECK_THAT(Ours.run().Err, has("holds no published kernel CVE"));
  for (unsigned Number = 1000; Number < 1012; ++Number)
    SampleCve{Number, "a", {"linux/fs/ring/ring.c"}}.writeTo(
        Ours.Records.path());
  ProcessResult Run = Ours.run();
  CHECK(Run.Code == 2);
  CHECK_THAT(Run.Err, has("do not line up"));
  for (unsigned Number = 1000; Number < 1008; ++Number)
    SampleCve{Number, "a", {"fs/ring/ring.c"}}.writeTo(Ours.Records.path());
  CHECK(Ours.run().succeeded());
}

TEST_CASE("a run says what is new, easier and closed since a saved one") {
  Vendor Ours({{1000, "in_namespace", {"kernel/sys.c"}},
               {1001, "toy_spin", {"drivers/toy.c"}},
               {1002, "toy_stop", {"drivers/toy.c"}}});
  std::string Saved = Ours.Files / "earlier.json";
  REQUIRE(Ours.run({"--out", Saved, "--sysctl",
                    Ours.save("s.conf", "kernel.userns_clone=0")})
              .succeeded());
  SampleCve{1002, "toy_stop", {"drivers/toy.c"}, {"5.0:6.1.3"}}.writeTo(
      Ours.Records.path());
  SampleCve{1003, "lan_work", {"net/lan/lan.c"}}.writeTo(Ours.Records.path());
  auto Cves = Ours.cves({"--since", Saved});
  CHECK(Cves[1000]["change"] == "easier");
  CHECK(Cves[1001]["change"].is_null());
  CHECK(Cves[1003]["change"] == "new");
  CHECK_THAT(Ours.run({"--since", Saved}).Out,
             has("1 new, 1 easier to reach, 1 closed") && !has("toy_spin"));
  CHECK_THAT(Ours.run({"--since", Ours.save("other.json", "{}")}).Err,
             has("was not saved"));
}
