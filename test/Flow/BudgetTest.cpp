#include "TinyKernel.h"
#include "kreach/Support/Json.h"
#include <fmt/format.h>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a budget that runs out is shown with the answers that it bears on") {
  std::string Source = R"(
    struct mutex { int owner; };
    void mutex_lock(struct mutex *), mutex_unlock(struct mutex *);
    _Bool capable(int);
    int step(void);
    int guarded(void) { return step(); }
    int plain(void) { return step(); }
    long sys_plain(void) { return plain(); }
    long sys_gates(void) {)";
  for (int Capability = 0; Capability < 70; ++Capability)
    Source += fmt::format("if (!capable({})) return -1;\n", Capability);
  Source += "return guarded(); }\nvoid locks(void) {\n";
  for (int Lock = 0; Lock < 9; ++Lock)
    Source +=
        fmt::format("extern struct mutex m{0}; mutex_lock(&m{0});\n", Lock);
  TinyKernel Kernel(Source + "}\n");

  CHECK(Kernel.ask({"index"})["exhausted_budgets"] == 2);
  CHECK(Kernel.ask({"doctor"})["exhausted_budget"] ==
        Json{"main.c::sys_gates: gates", "main.c::locks: locks"});
  CHECK_THAT(Kernel.run({"reach", "guarded"}).Err,
             has("sys_gates: it has too many gates"));
  CHECK_THAT(Kernel.run({"show", "locks"}).Err, has("too many locks"));
  CHECK(Kernel.run({"reach", "plain"}).Err == "");
}
