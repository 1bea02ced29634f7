#include "Testing.h"
#include "kreach/Policy/Policy.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

std::string valueIn(const Sysctls &All, const std::string &Key) {
  std::optional<Sysctls::Value> Found = All.find(Key);
  return Found ? fmt::format("{} at {}", Found->Number, Found->From.Line)
               : "unset";
}

std::string valueIn(std::string_view Text, const std::string &Key) {
  Sysctls All;
  All.read(Text, "a.conf");
  return valueIn(All, Key);
}

} // namespace

TEST_CASE("a sysctl is read as systemd and procps read it") {
  CHECK(valueIn("# a\n; b\n\nkernel.x = 1\nkernel.x=0x10\n", "kernel.x") ==
        "16 at 5");
  CHECK(valueIn("kernel/x = -1", "kernel.x") == "-1 at 1");
  CHECK(valueIn("-kernel.x = 2", "kernel.x") == "2 at 1");
  CHECK(valueIn("kernel.x = 4\t4\t1", "kernel.x") == "4 at 1");
  CHECK(valueIn("kernel.xy = 1", "kernel.x") == "unset");
  CHECK(valueIn("sysctl: permission denied on key 'a.b'\nkernel.name = a b\n"
                "kernel.x = 3",
                "kernel.x") == "3 at 3");
}

TEST_CASE("a key beats a glob, and can be exempted from one") {
  CHECK(valueIn("net.a.x = 1\nnet.*.x = 2", "net.a.x") == "1 at 1");
  CHECK(valueIn("net.a.x = 1\nnet.*.x = 2", "net.b.x") == "2 at 2");
  CHECK(valueIn("net.*.x = 2\n-net.a.x", "net.a.x") == "unset");
  CHECK(valueIn("net.* = 2", "net.a.x") == "unset");
}

TEST_CASE("a malformed sysctl line is refused with its number") {
  CHECK_THROWS_WITH(valueIn("kernel.x = 1\nkernel.y 1", "kernel.x"),
                    has("a.conf:2: this is not a sysctl setting"));
  CHECK_THROWS_WITH(valueIn("\nkernel.x = off", "kernel.x"),
                    has("a.conf:2: kernel.x takes a number"));
  CHECK_THROWS_WITH(valueIn("Kernel.X = 1", "kernel.x"), has("letter case"));
}

TEST_CASE("the files of sysctl.d are read by name, and the first directory's "
          "hides its namesakes") {
  ScratchDirectory Root;
  writeFile(Root / "etc/50-a.conf",
            "\xEF\xBB\xBFk.hidden = 1\r\nk.late = 1\r\n");
  writeFile(Root / "lib/50-a.conf", "k.hidden = 2\nk.gone = 2\n");
  writeFile(Root / "lib/60-b.conf", "k.late = 3\n");
  writeFile(Root / "lib/70-c.conf.bak", "k.late = 4\n");
  writeFile(Root / "lib/80-d.conf", "k.masked = 5\n");
  fs::create_symlink("/dev/null", Root / "etc/80-d.conf");
  writeFile(Root / "cmdline",
            "ro sysctl.k.boot=6 sysctl.k.late=6 -- sysctl.k.init=7");
  Sysctls All = Policy::read({.Sysctl = {Root / "etc", Root / "lib"},
                              .CommandLine = Root / "cmdline"})
                    .Settings;
  CHECK(valueIn(All, "k.hidden") == "1 at 1");
  CHECK(valueIn(All, "k.late") == "3 at 1");
  CHECK(valueIn(All, "k.boot") == "6 at 1");
  for (const char *Key : {"k.gone", "k.masked", "k.init"})
    CHECK(valueIn(All, Key) == "unset");
  CHECK_THROWS_WITH(Policy::read({.Sysctl = {Root / "absent"}}), has("absent"));
}

TEST_CASE(
    "however its lines are spelt, a key has the last value that it was given") {
  std::mt19937 Random(GENERATE(1, 2, 3));
  std::map<std::string, std::string> Last;
  std::string Text;
  for (unsigned Line = 1; Line <= 200; ++Line) {
    std::string Pad(Random() % 3, Random() % 2 ? ' ' : '\t');
    unsigned Key = Random() % 12, Value = Random() % 100;
    bool IsComment = Random() % 4 == 0;
    Text +=
        fmt::format("{0}{1}net{2}k{3}{0}={0}{4}\n", Pad, IsComment ? "#" : "",
                    Random() % 2 ? '.' : '/', Key, Value);
    if (!IsComment)
      Last[fmt::format("net.k{}", Key)] = fmt::format("{} at {}", Value, Line);
  }
  for (const auto &[Key, Value] : Last)
    CHECK(valueIn(Text, Key) == Value);
}
