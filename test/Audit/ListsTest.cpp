// modules and diff.
#include "Machine.h"
#include "Schemas.h"

using namespace kreach;
using namespace kreach::test;

namespace {

std::string loadersIn(const Machine &Kernel, std::vector<std::string> Options) {
  Options.insert(Options.begin(), {"modules", "--json"});
  std::string Text;
  for (Json Answer = validated("modules", Kernel.run(Options).Out);
       const Json &Row : Answer["modules"])
    Text += fmt::format("{}={} ", Row["name"].get<std::string>(),
                        Row["loaded_by"].get<std::string>());
  return Text;
}

std::string changesIn(const Json &Rows) {
  std::string Text;
  for (const Json &Row : Rows)
    Text += fmt::format("{} {}, ", Row["change"].get<std::string>(),
                        Row["function"].get<std::string>());
  return Text;
}

} // namespace

TEST_CASE("each module is listed with who can load it, and by what") {
  Machine Kernel({{"drivers/card.c",
                   "// module\nLEAF(card_probe)\n"
                   "const struct pci_device_id { int id; } ids[] = { 1 };"}});
  CHECK(loadersIn(Kernel, {}) ==
        "lan=user lan_base=user card=hardware spare=root ");
  CHECK(loadersIn(Kernel, {"--as", "user"}) == "lan=user lan_base=user ");
  CHECK(loadersIn(Kernel, {"--in", "drivers"}) == "card=hardware ");
  CHECK(
      loadersIn(Kernel,
                Kernel.policy(
                    "--modprobe",
                    "install lan /bin/false\nblacklist card\nalias a spare")) ==
      "spare=policy card=root lan_base=root lan=nobody ");
  Json Row = Kernel.ask({"modules", "lan"})["modules"].at(0);
  CHECK(Row["requests"].at(0)["alias"] == "net-pf-30");
  CHECK(Row["functions"] == 4);
  CHECK_THAT(Kernel.run({"modules", "lan-base"}).Out,
             has("with lan: net-pf-30, from socket"));
  CHECK(Kernel.run({"modules", "inet"}).Code == 2);
}

TEST_CASE("two builds are compared by what each opens") {
  auto Source = [](const char *Check) {
    return fmt::format("LEAF(guarded)\nlong sys_use(void) {{ return {} ? "
                       "guarded() : -EPERM; }}\n",
                       Check);
  };
  Sketch Old({{"a/use.c", Source("capable(CAP_SYS_ADMIN)")},
              {"a/old.c", "long sys_gone(void) { return 0; }\nlong "
                          "sys_moved(void) { return 0; }"}},
             "");
  Sketch New({{"a/use.c", Source("ns_capable(current_ns, CAP_SYS_ADMIN)")},
              {"b/new.c", "#include <stub.h>\nlong sys_moved(void) { return "
                          "stub(); }\nLEAF(unused)"},
              {"include/stub.h", "static inline int stub(void) { return 0; }"}},
             "");
  auto Diff = [](const Sketch &Before, const Sketch &After,
                 std::vector<std::string> Options) {
    Options.insert(Options.begin(), {"diff", Before.root(), After.root()});
    return runKreach(Options);
  };
  Json Forward = validated("diff", Diff(Old, New, {"--json"}).Out);
  CHECK(changesIn(Forward["functions"]) == "easier guarded, closed sys_gone, ");
  CHECK(changesIn(Forward["entries"]) == "closed sys_gone, ");
  CHECK(Forward["functions"][0]["before"]["needs"] == "root");
  CHECK(changesIn(
            validated("diff", Diff(New, Old, {"--json"}).Out)["functions"]) ==
        "opened sys_gone, harder guarded, ");
  CHECK_THAT(Diff(Old, New, {}).Out, has("guarded") && has("root -> userns"));

  ProcessResult Page = Diff(Old, New, {"--html", "-", "--fail-if-wider"});
  CHECK(Page.Code == 1);
  CHECK_THAT(Page.Out, has("default-src 'none'") &&
                           has(R"("function":"guarded")") &&
                           !has(Old.root().string()));
  CHECK(Diff(Old, New, {"--html", "-", "--json"}).Code == 2);

  CHECK(Diff(Old, New, {}).Code == 0);
  CHECK(Diff(Old, New, {"--fail-if-wider"}).Code == 1);
  CHECK(Diff(Old, New, {"--fail-if-wider", "--as", "user"}).Code == 0);
  CHECK(Diff(Old, New, {"--fail-if-wider", "--in", "a/old.c"}).Code == 0);
  CHECK(Diff(Old, Old, {"--fail-if-wider"}).Code == 0);
  CHECK(runKreach({"diff", Old.root(), Old.root() / "absent"}).Code == 2);
}
