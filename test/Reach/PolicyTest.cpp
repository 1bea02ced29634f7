// Answers for a machine that is not the default one.
#include "Machine.h"
#include "Schemas.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

std::string refusing(const std::string &Rules) {
  return R"({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [)" + Rules + "]}";
}

std::string rule(const std::string &Name, const std::string &Argument = "") {
  return fmt::format(
      R"({{"name": "{}", "action": "SCMP_ACT_ERRNO", "args": [{}]}})", Name,
      Argument);
}

} // namespace

TEST_CASE("a sysctl closes and opens the paths that test it") {
  Machine Kernel;
  auto Needs = [&](const char *Function, const char *Text) {
    return Kernel.needsUnder(Function, "--sysctl", Text);
  };
  CHECK(Needs("ring", "kernel.ring_disabled = 1") == "user");
  CHECK(Needs("ring", "kernel.ring_disabled = 2") == "root");
  CHECK(Needs("ring", "vm.ring_disabled = 2") == "user");
  CHECK(Needs("profile", "kernel.paranoid = 30") == "root");
  CHECK(Needs("profile", "kernel.paranoid = -1") == "user");
  CHECK(Needs("forward_packets", "") == "root");
  CHECK(Needs("forward_packets", "route.forwarding = 1") == "user");
}

TEST_CASE("without user namespaces, their capabilities are root's") {
  Machine Kernel;
  CHECK_THAT(Kernel.gates("in_namespace"),
             has("kernel.userns_clone may keep its default"));
  CHECK(Kernel.needsUnder("in_namespace", "--sysctl",
                          "user.max_user_namespaces = 100") == "userns");
  CHECK(Kernel.needsUnder("in_namespace", "--sysctl",
                          "user.max_user_namespaces = 0") == "root");
  Json Answer = Kernel.reach(
      "in_namespace", Kernel.policy("--sysctl", "\nkernel.userns_clone=0"));
  CHECK(violationOf("reach", Answer) == "");
  CHECK(Answer["needs"] == "root");
  CHECK_THAT(dumpJson(Answer["policy"]),
             has("policy:2 sets kernel.userns_clone to 0"));
  CHECK_THAT(dumpJson(Answer["paths"][0]["gates"]),
             has("to make a user namespace"));

  Machine Without(
      {{"kernel/userns.c", ""},
       {"kernel/sys.c", R"(
          #include <stub.h>
          LEAF(in_namespace)
          long sys_unshare(void) { return create_user_ns(); }
          long sys_configure(void) { return ns_capable(current_ns, CAP_NET_ADMIN) ? in_namespace() : -EPERM; })"},
       {"include/stub.h",
        "static inline int create_user_ns(void) { return -EINVAL; }"}});
  CHECK(Without.needs("in_namespace") == "root/user");
  CHECK(Without.reach("in_namespace")["floor"] == "root");
}

TEST_CASE("modprobe's rules stop a module as far as they really do") {
  Machine Kernel;
  auto Needs = [&](const char *Function, const char *Text) {
    return Kernel.needsUnder(Function, "--modprobe", Text);
  };
  CHECK(Needs("lan_work", "blacklist spare") == "user");
  CHECK(Needs("lan_work", "blacklist lan") == "root");
  CHECK(Needs("lan_work", "alias net-pf-30 off") == "root");
  CHECK(Needs("lan_work", "install lan /bin/false") == "none");
  CHECK(Needs("lan_work", "blacklist lan-base") == "user");
  CHECK(Needs("lan_work", "install lan-base /bin/false") == "none");
  CHECK(Needs("inet_work", "install inet /bin/false") == "user");
  CHECK(Kernel.needsUnder("lan_work", "--sysctl",
                          "kernel.modules_disabled=1") == "root");
  CHECK(Kernel.needsUnder("inet_work", "--cmdline",
                          "ro initcall_blacklist=inet_init") != "user");

  std::vector<std::string> Arguments = Kernel.policy(
      "--modprobe", "install lan touch " + (Kernel.root() / "ran").string());
  Arguments.insert(Arguments.begin(), {"reach", "lan_work"});
  ProcessResult Unclear = Kernel.run(Arguments);
  CHECK_THAT(Unclear.Err, has("policy:1: kreach runs no command"));
  CHECK_THAT(Unclear.Out, has("Any user"));
  CHECK_FALSE(fs::exists(Kernel.root() / "ran"));
  Kernel.policy("--modprobe", "\nblock lan");
  CHECK(Kernel.run(Arguments).Code == 2);
}

TEST_CASE("a seccomp profile refuses syscalls and arguments, and is passed by "
          "the calls that it cannot read") {
  Machine Kernel;
  auto Needs = [&](const char *Function, const std::string &Rules) {
    return Kernel.needsUnder(Function, "--seccomp", refusing(Rules));
  };
  std::string Family =
      rule("socket", R"({"index": 0, "op": "SCMP_CMP_EQ", "value": 30})");
  CHECK(Needs("ring", rule("ring")) == "none");
  CHECK(Needs("lan_work", Family) == "user");
  CHECK(Needs("lan_work", Family + ',' + rule("socketcall")) == "root");
  CHECK(Needs("inet_work", Family + ',' + rule("socketcall")) == "user");
  CHECK(Needs("inet_work", rule("socket") + ',' + rule("socketcall")) ==
        "user");
  CHECK(Needs("lan_work", rule("socket") + ',' + rule("socketcall")) == "root");
  std::string Command =
      rule("ioctl", R"({"index": 1, "op": "SCMP_CMP_EQ", "value": 7})");
  CHECK(Needs("toy_spin", Command) == "none");
  CHECK(Needs("toy_stop", Command) == "user");
  CHECK(
      Needs(
          "in_namespace",
          rule(
              "unshare",
              R"({"index": 0, "op": "SCMP_CMP_MASKED_EQ", "value": 268435456, "valueTwo": 268435456})")) ==
      "root");

  std::vector<std::string> Arguments =
      Kernel.policy("--seccomp", refusing(rule("ring") + ',' + Command));
  Arguments.insert(Arguments.begin(), "entries");
  CHECK_THAT(Kernel.run(Arguments).Out, has("TOY_STOP") && has("sys_route") &&
                                            !has("TOY_SPIN") &&
                                            !has("sys_ring"));
}

TEST_CASE(
    "in a random kernel, a policy gives the answers of the kernel that has "
    "its values as defaults") {
  constexpr unsigned Functions = 30, Settings = 4, Hooks = 6;
  unsigned Seed = GENERATE(1, 2, 3, 4);
  auto SourceWith = [&](unsigned Values) {
    std::mt19937 Random(Seed);
    std::string Declared = "\n", Rows, Defined;
    for (unsigned Id = 0; Id < Settings; ++Id) {
      Declared += fmt::format("int s{} = {};\n", Id, Values >> Id & 1);
      Rows += fmt::format("{{ \"s{0}\", &s{0} }},", Id);
    }
    for (unsigned Id = 0; Id < Functions; ++Id)
      Declared += fmt::format("void f{}(void);\n", Id);
    for (unsigned Id = 0; Id < Hooks; ++Id)
      Declared += fmt::format("void (*hook{})(void);\n", Id);
    for (unsigned Id = 0; Id < Functions; ++Id) {
      Defined += fmt::format("void f{}(void) {{\n", Id);
      for (int Line = 0; Line < 3; ++Line) {
        unsigned Guard = Random() % 8, Kind = Random() % 6,
                 To = Random() % Functions, Hook = Random() % Hooks;
        Defined += fmt::format(
            "  if ({}) {};\n",
            Guard < Settings
                ? fmt::format("{}s{}", Random() % 2 ? "!" : "", Guard)
                : "unknown()",
            Kind == 0   ? fmt::format("hook{} = f{}", Hook, To)
            : Kind == 1 ? fmt::format("hook{}()", Hook)
                        : fmt::format("f{}()", To));
      }
      Defined += "}\n";
    }
    return Declared + Defined +
           "struct ctl_table { const char *procname; void *data; } table[] = "
           "{" +
           Rows +
           "};\nvoid register_sysctl(const char *, struct ctl_table *);\n"
           "void __init setup(void) { register_sysctl(\"k\", table); }\n"
           "void sys_a(void) { f0(); f1(); f2(); }\n";
  };
  auto OpenToUsers = [](const Sketch &Kernel,
                        std::vector<std::string> Options) {
    Options.insert(Options.begin(), {"export", "functions", "--as", "user"});
    std::string Names, Lines = Kernel.run(Options).Out;
    for (std::string_view Line : splitLines(Lines))
      Names += parseJson(Line, "export")["name"].get<std::string>() + ' ';
    return Names;
  };
  Sketch Default(SourceWith(0));
  for (unsigned Values : {3U, 12U, 15U}) {
    std::string Text;
    for (unsigned Id = 0; Id < Settings; ++Id)
      Text += fmt::format("k.s{} = {}\n", Id, Values >> Id & 1);
    Default.write("policy", Text);
    CHECK(OpenToUsers(Default, {"--sysctl", Default.root() / "policy"}) ==
          OpenToUsers(Sketch(SourceWith(Values)), {}));
  }
}
