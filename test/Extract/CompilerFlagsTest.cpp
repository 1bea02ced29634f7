#include "TinyKernel.h"
#include "kreach/Support/Json.h"

namespace kreach::test {
namespace {

/// The errors of \p Source under a command of the build's compiler.
std::string errorsUnder(const std::string &Command, const std::string &Source) {
  TinyKernel Kernel(Source + "\nint f(void) { return 0; }\n");
  Json Entry = {{"directory", "."},
                {"file", "main.c"},
                {"command", Command + " -c main.c"}};
  Kernel.write("compile_commands.json", dumpJson(Json::array({Entry})));
  return dumpJson(Kernel.ask({"index"})["problems"]);
}

TEST_CASE("a flag that Clang refuses goes, and its neighbours stay") {
  std::string Command =
      GENERATE("mipsel-linux-gnu-gcc -march=loongson2f -mabi=64",
               "riscv64-linux-gnu-gcc -mabi=lp64 -march=rv64imacv0p7_xtheadc",
               "powerpc-linux-gnu-gcc -m64 -fsanitize=kernel-hwaddress",
               "s390x-linux-gnu-gcc -march=arch99", "gcc -m64 -std=gnu77");
  CAPTURE(Command);
  CHECK(errorsUnder(
            Command + " -fshort-wchar",
            "_Static_assert(sizeof(long) == 8 && sizeof(L'a') == 2, \"\");") ==
        "[]");
}

TEST_CASE("what later Clangs offer Linux 7 is understood") {
  std::string Source = "struct a { int x; }; struct b { struct a; };\n"
                       "int g(struct b *p) { return p->x + "
                       "__builtin_infer_alloc_token(sizeof(*p), 0); }";
  CHECK(errorsUnder("clang -fms-anonymous-structs -falloc-token-max=16",
                    Source) == "[]");
  CHECK_THAT(errorsUnder("clang", Source), has("no member named 'x'"));
}

} // namespace
} // namespace kreach::test
