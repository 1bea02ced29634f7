#include "TinyKernel.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

constexpr const char *Unwrapped = R"(
#define DEFINE(name) long name(int) __attribute__((alias("__se_" #name))); \
  static long __do_##name(int); \
  long __se_##name(int a) { return __do_##name(a); } \
  static long __do_##name(int a)
DEFINE(sys_newfstat) { return a; }
DEFINE(sys_unwired) { return a; }
DEFINE(sys_clone) { return a; }
DEFINE(compat_sys_ioctl) { return a; }
long sys_getpid(void) { return 1; }
long sys_ni_syscall(void) { return -38; }
void sys_fillrect(void) {}
static int sys_helper(void) { return 0; }
)";

/// "name=handler" for each syscall that the architecture has.
std::string syscallsOf(const std::string &Arch, const std::string &Table,
                       const std::string &Abi) {
  TinyKernel Kernel(Unwrapped);
  Json Entry = {
      {"directory", "."},
      {"file", "main.c"},
      {"command", "cc -Iarch/" + Arch + "/include/generated -c main.c"}};
  Kernel.write("compile_commands.json", dumpJson(Json::array({Entry})));
  Kernel.write(Table, "1 " + Abi + " fstat sys_newfstat\n2 " + Abi +
                          " getpid sys_getpid\n3 " + Abi +
                          " break sys_ni_syscall\n");
  Kernel.index();
  std::vector<std::string> Found;
  std::string Lines = Kernel.run({"export", "entries"}).Out;
  for (std::string_view Line : splitLines(Lines))
    if (Json Way = parseJson(Line, "an entry"); Way["kind"] == "syscall")
      Found.push_back(Way["name"].get<std::string>() + '=' +
                      Way["function"].get<std::string>());
  std::ranges::sort(Found);
  return join(Found, " ");
}

TEST_CASE("syscalls without wrappers are found, under their table's names") {
  std::string Listed = "fstat=__do_sys_newfstat getpid=sys_getpid";
  CHECK(syscallsOf("arm", "arch/arm/tools/syscall.tbl", "common") == Listed);
  CHECK(syscallsOf("um", "arch/x86/entry/syscalls/syscall_64.tbl", "64") ==
        Listed);
  // Assembly wraps clone here, so the table does not name it.
  CHECK(
      syscallsOf("mips", "arch/mips/kernel/syscalls/syscall_o32.tbl", "o32") ==
      "clone=__do_sys_clone compat:ioctl=__do_compat_sys_ioctl " + Listed);
}

TEST_CASE("without a table, each syscall that is defined counts") {
  for (const char *Arch : {"m68k", "loongarch"})
    CHECK(syscallsOf(Arch, "other.tbl", "common") ==
          "clone=__do_sys_clone getpid=sys_getpid newfstat=__do_sys_newfstat "
          "unwired=__do_sys_unwired");
}

} // namespace
} // namespace kreach::test
