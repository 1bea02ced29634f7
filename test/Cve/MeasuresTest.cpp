// What closes many CVEs, and what closes one.
#include "Vendor.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("the measures that close the most CVEs do close them") {
  Vendor Ours({{1000, "lan_work", {"net/lan/lan.c"}},
               {1001, "no name", {"net/lan/lan.c"}},
               {1002, "lan_work", {"net/lan/lan.c", "net/socket.c"}},
               {1003, "in_namespace", {"kernel/sys.c"}},
               {1004, "fix ring()", {"kernel/sys.c"}}});
  Json Quick = Ours.answer()["measures"];
  REQUIRE(Quick.size() == 2);
  CHECK(Quick[0]["text"] == "blacklist lan\ninstall lan /bin/false\n");
  CHECK(dumpJson(Quick[0]["closes"], -1) ==
        R"(["CVE-2024-1000","CVE-2024-1001"])");
  CHECK(Quick[1]["text"] == "user.max_user_namespaces = 0\n");
  auto After = Ours.cves({"--modprobe", Ours.save("m.conf", Quick[0]["text"]),
                          "--sysctl", Ours.save("s.conf", Quick[1]["text"])});
  for (unsigned Number : {1000, 1001, 1003})
    CHECK_THAT(After[Number]["reached_by"].get<std::string>(), !has("user"));
  CHECK_THAT(dumpJson(Quick), !has("CVE-2024-1004"));
  CHECK_THAT(dumpJson(Ours.answer({"--search-measures"})["measures"]),
             has("CVE-2024-1004"));
}

TEST_CASE("one CVE is explained and mitigated, from the records last read") {
  Vendor Ours(
      {{1000, "lan_work", {"net/lan/lan.c"}},
       {1001, "lan_work and inet_work", {"net/lan/lan.c", "net/inet/inet.c"}},
       {1002, "a", {"fs/ring/wing.c"}}});
  const Machine &Kernel = Vendor::kernel();
  fs::remove(Kernel.root() / ".kreach/cve-records");
  CHECK_THAT(Kernel.run({"mitigate", "CVE-2024-1000"}).Err,
             has("run `kreach cves RECORDS`"));
  Json One = Ours.cves({"CVE-2024-1000"})[1000];
  CHECK(One["path"]["steps"].back()["function"] == "lan_work");
  CHECK(One["mitigation"]["measures"][0]["closes"] == true);
  CHECK_THAT(Kernel.run({"cves", "cve-2024-1000"}).Out,
             has("is fixed in 6.1.20") && has("lan_bind") &&
                 has("install lan /bin/false"));
  CHECK(Kernel.run({"cves", "CVE-2024-9999"}).Code == 2);

  auto Mitigation = [&](const std::string &Id) {
    return validated("mitigate", Kernel.run({"mitigate", Id, "--json"}).Out);
  };
  CHECK(Mitigation("CVE-2024-1000")["measures"][0]["kind"] == "modprobe");
  Json Partial = Mitigation("CVE-2024-1001")["measures"][0];
  CHECK(Partial["closes"] == false);
  CHECK_THAT(dumpJson(Partial["notes"]), has("may also lie in inet_work"));
  CHECK(Mitigation("CVE-2024-1002")["cve"]["status"] == "not_built");

  auto Call = [&](const Json &Arguments) {
    Json Request{{"jsonrpc", "2.0"},
                 {"id", 1},
                 {"method", "tools/call"},
                 {"params", {{"name", "cves"}, {"arguments", Arguments}}}};
    return Kernel.run({"mcp"}, {.Input = dumpJson(Request, -1)}).Out;
  };
  CHECK_THAT(Call(Json::object()), has("within reach") && has("CVE-2024-1001"));
  CHECK_THAT(Call({{"id", "CVE-2024-1000"}}), has("install lan /bin/false"));
  CHECK_THAT(Call({{"id", "../x"}}), has("an id looks like"));
}
