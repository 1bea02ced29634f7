#include "Testing.h"
#include "kreach/Policy/SeccompFilter.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

const SeccompHost AmdHost{"x86", "6.1.170"};

constexpr const char *AllowList = R"({
  "defaultAction": "SCMP_ACT_ERRNO",
  "archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": ["SCMP_ARCH_X86"]}],
  "syscalls": [
    {"names": ["read", "socketcall"], "action": "SCMP_ACT_ALLOW"},
    {"names": ["socket"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, "value": 38, "op": "SCMP_CMP_LT"}]},
    {"names": ["clone"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, "value": 2114060288, "op": "SCMP_CMP_MASKED_EQ"}]},
    {"names": ["unshare"], "action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_SYS_ADMIN"]}},
    {"names": ["chroot"], "action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_SYS_CHROOT"]}},
    {"name": "ptrace", "action": "SCMP_ACT_NOTIFY", "includes": {"minKernel": "4.8"}},
    {"name": "later", "action": "SCMP_ACT_ALLOW", "includes": {"minKernel": "6.10"}},
    {"name": "other", "action": "SCMP_ACT_ALLOW", "excludes": {"arches": ["amd64"]}}
  ]})";

} // namespace

TEST_CASE("Docker's rules apply as they do in a default container") {
  SeccompFilter Filter(AllowList, "a.json");
  for (const char *Name :
       {"read", "ia32:socketcall", "socket", "clone", "chroot", "ptrace"})
    CHECK_FALSE(Filter.refuses(AmdHost, Name));
  for (const char *Name : {"write", "unshare", "later", "other"})
    CHECK(Filter.refuses(AmdHost, Name));
}

TEST_CASE("a rule on an argument refuses only what it is known to match") {
  SeccompFilter Filter(AllowList, "a.json");
  CHECK(Filter.refuses(AmdHost, "socket", {{0, 38}}));
  CHECK_FALSE(Filter.refuses(AmdHost, "socket", {{0, 30}}));
  CHECK_FALSE(Filter.refuses(AmdHost, "socket", {{1, 38}}));
  CHECK(Filter.refuses(AmdHost, "clone", {{0, 0x10000000, 0x10000000}}));
  CHECK_FALSE(Filter.refuses(AmdHost, "clone", {{0, 0x100, 0x100}}));
}

TEST_CASE("a container's config holds its profile, which kills other ABIs") {
  SeccompFilter Filter(R"({"ociVersion": "1.0", "linux": {"seccomp": {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["bpf"], "action": "SCMP_ACT_KILL"}]}}})",
                       "config.json");
  CHECK(Filter.refuses(AmdHost, "bpf").value_or(PolicyLine()).Line == 3);
  CHECK(Filter.refuses(AmdHost, "ia32:read"));
  CHECK_FALSE(Filter.refuses(AmdHost, "read"));
  CHECK_FALSE(SeccompFilter(R"({"ociVersion": "1.0"})", "a")
                  .refuses(AmdHost, "ia32:bpf"));
}

TEST_CASE("a malformed profile is refused with its line") {
  auto Read = [](const std::string &Rule) {
    SeccompFilter("{\"defaultAction\": \"SCMP_ACT_ALLOW\", \"syscalls\": [\n" +
                      Rule + "]}",
                  "a.json");
  };
  CHECK_THROWS_WITH(Read(R"({"names": ["a"], "action": "DENY"})"),
                    has("a.json:2: action is"));
  CHECK_THROWS_WITH(
      Read(R"({"names": ["a"], "action": "SCMP_ACT_KILL", "arg": []})"),
      has("a.json:2") && has("\"arg\" is not a key"));
  CHECK_THROWS_WITH(Read(R"({"action": "SCMP_ACT_KILL"})"),
                    has("a.json:2: a rule needs"));
  CHECK_THROWS_WITH(Read(R"({"name": "bpf ", "action": "SCMP_ACT_KILL"})"),
                    has("a.json:2: a runtime ignores"));
  CHECK_THROWS_WITH(Read("{,"), has("a.json") && has("line 2"));
}

TEST_CASE("a rule that refuses is the opposite of the same rule that allows") {
  std::mt19937 Random(GENERATE(1, 2, 3));
  const std::array Operators = {"EQ", "NE", "LT",       "LE",
                                "GT", "GE", "MASKED_EQ"};
  for (unsigned Round = 0; Round < 50; ++Round) {
    std::string Test = fmt::format(
        R"({{"index": 1, "op": "SCMP_CMP_{}", "value": {}, "valueTwo": {}}})",
        Operators.at(Random() % Operators.size()), Random() % 8, Random() % 8);
    SyscallArgument Given{1, Random() % 8};
    auto Refuses = [&](const char *Default, const char *Action) {
      return SeccompFilter(
                 fmt::format(R"({{"defaultAction": "SCMP_ACT_{}", "syscalls": [
                             {{"name": "a", "action": "SCMP_ACT_{}", "args": [{}]}}]}})",
                             Default, Action, Test),
                 "a.json")
          .refuses(AmdHost, "a", Given)
          .has_value();
    };
    CHECK(Refuses("ALLOW", "ERRNO") != Refuses("ERRNO", "ALLOW"));
  }
}
