#include "Machine.h"
#include "Schemas.h"

using namespace kreach;
using namespace kreach::test;

namespace {

Json measuresFor(const Machine &Kernel, const std::string &Function) {
  return validated(
      "mitigate", Kernel.run({"mitigate", Function, "--json"}).Out)["measures"];
}

/// "kind: text" for each measure that closes it.
std::string closing(const Json &Measures) {
  std::string Text;
  for (const Json &One : Measures)
    if (One["closes"])
      Text += fmt::format("{}: {}", One["kind"].get<std::string>(),
                          One["text"].get<std::string>());
  return Text;
}

} // namespace

TEST_CASE("a module's function is closed by modprobe, by seccomp and at boot") {
  Machine Kernel;
  Json Measures = measuresFor(Kernel, "lan_work");
  CHECK_THAT(closing(Measures),
             has("modprobe: blacklist lan\ninstall lan /bin/false\n") &&
                 has("boot_parameter: module_blacklist=lan\n") &&
                 has(R"("valueTwo":30)") && has(R"(["socketcall"])"));
  CHECK(std::ranges::is_sorted(Measures, {}, [](const Json &One) {
    return std::pair(!One["closes"].get<bool>(),
                     One["needs_reboot"].get<bool>());
  }));
  const std::map<std::string, std::string> Options = {
      {"sysctl", "--sysctl"},
      {"modprobe", "--modprobe"},
      {"seccomp", "--seccomp"},
      {"boot_parameter", "--cmdline"}};
  for (const Json &One : Measures)
    if (One["closes"] && Options.contains(One["kind"])) {
      CAPTURE(One["title"]);
      CHECK(Kernel.needsUnder("lan_work", Options.at(One["kind"]),
                              One["text"]) != "user");
      CHECK(One["turns_off"]["functions"] >= 2);
    }
  CHECK_THAT(
      Kernel.run({"mitigate", "lan_work"}).Out,
      has("These close it, with no reboot") &&
          has("Refusing socket and socketpair with PF_LAN is not enough") &&
          !has("is built in"));
}

TEST_CASE(
    "built-in code is closed at boot or by its option, and not by modprobe") {
  Machine Kernel;
  CHECK_THAT(
      closing(measuresFor(Kernel, "inet_work")),
      has("initcall_blacklist=inet_init") &&
          has("config: # CONFIG_INET is not set\n# CONFIG_WEB is not set\n") &&
          !has("MAIL") && !has("modprobe"));
  CHECK_THAT(Kernel.run({"mitigate", "inet_work"}).Out,
             has("a modprobe rule does nothing"));
}

TEST_CASE(
    "a sysctl, a file's mode and the lack of user namespaces are measures") {
  Machine Kernel;
  CHECK_THAT(closing(measuresFor(Kernel, "ring")),
             has("sysctl: kernel.ring_disabled = 2\n"));
  CHECK_THAT(closing(measuresFor(Kernel, "toy_spin")),
             has(R"(file_mode: ENV{DEVNAME}=="/dev/toy", MODE:="0600")") &&
                 has(R"("valueTwo":7)"));
  CHECK_THAT(closing(measuresFor(Kernel, "in_namespace")),
             has("kernel.userns_clone = 0") &&
                 has("user.max_user_namespaces = 0") &&
                 has("CONFIG_EXPERT=y\n# CONFIG_USER_NS is not set\n"));
}

TEST_CASE("a measure that leaves a path does not close, and names the path") {
  Machine Kernel({{"net/input.c",
                   "int ring(void);\n"
                   "int __netif_receive_skb_core(void) { return ring(); }"}});
  Json Measures = measuresFor(Kernel, "ring");
  CHECK_THAT(closing(Measures), !has("ring_disabled"));
  auto Sysctl = std::ranges::find(Measures, "sysctl",
                                  [](const Json &One) { return One["kind"]; });
  REQUIRE(Sysctl != Measures.end());
  CHECK((*Sysctl)["stops"] == Json::array({"local"}));
  CHECK((*Sysctl)["gets_past"].at(0)["actor"] == "network");
  CHECK_THAT(
      closing(Kernel.ask({"mitigate", "ring", "--as", "user"})["measures"]),
      has("ring_disabled"));
}

TEST_CASE("a path that root could open is found away from the old one") {
  Machine Kernel({{"kernel/userns.c", R"(
    int create_user_ns(void) { return unknown(); }
    int ring(void);
    extern int forwarding;
    int relay(void) { return ring(); }
    int hop(void) { return relay(); }
    extern int ring_disabled;
    long sys_hop(void) { return ring_disabled == 2 ? -EPERM : hop(); }
    long sys_skip(void) { return forwarding ? hop() : 0; })"}});
  Json Measures = measuresFor(Kernel, "ring");
  auto Sysctl = std::ranges::find(Measures, "sysctl",
                                  [](const Json &One) { return One["kind"]; });
  REQUIRE(Sysctl != Measures.end());
  CHECK((*Sysctl)["closes"]);
  CHECK((*Sysctl)["searched_all"]);
  CHECK((*Sysctl)["gets_past"].at(0)["syscall"] == "skip");
  CHECK((*Sysctl)["gets_past"].at(0)["setup"] == "root");
}

TEST_CASE(
    "there is nothing to cut where only root gets in, or a policy has cut it") {
  Machine Kernel;
  CHECK(measuresFor(Kernel, "profile").empty());
  CHECK_THAT(Kernel.run({"mitigate", "profile"}).Out, has("none to cut"));
  std::vector<std::string> Arguments =
      Kernel.policy("--modprobe", "install lan /bin/true");
  Arguments.insert(Arguments.begin(), {"mitigate", "lan_work"});
  CHECK_THAT(Kernel.run(Arguments).Out,
             has("keeps lan from loading") && has("none to cut"));
}

TEST_CASE("a name that a shell would act on is never offered for pasting") {
  Machine Kernel({{"drivers/toy.c", R"(
    FILE_SYSCALLS LEAF(toy_spin)
    long toy_read(struct file *f) { return toy_spin(); }
    const struct file_operations toy_fops = { .read = toy_read };
    struct miscdevice toy = { "toy;reboot", &toy_fops, 0666 };
    int __init toy_init(void) { return misc_register(&toy); })"}});
  REQUIRE(Kernel.needs("toy_spin") == "user/user");
  CHECK_THAT(dumpJson(measuresFor(Kernel, "toy_spin")), !has("chmod"));
}
