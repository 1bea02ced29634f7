#include "StandIn.h"
#include "TinyKernel.h"
#include "kreach/Support/Installation.h"
#include <fcntl.h>
#include <unistd.h>

namespace kreach::test {
namespace {

/// What `kreach index` shows on a terminal.
std::string shownWith(const std::string &NoColor, const std::string &Term) {
  Descriptor Terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  REQUIRE(unlockpt(Terminal.get()) == 0);
  TinyKernel Kernel("int f(void) { return 0; }");
  // Progress is not drawn in the first moment.
  fs::path SlowWorker = writeScript(
      Kernel.root() / "slow",
      "sleep 0.2\nexec " + siblingProgram("kreach-extract").string());
  REQUIRE(runProcess({"sh", "-c", R"(exec "$0" index "$1" > "$2" 2>&1)",
                      siblingProgram("kreach"), Kernel.root(),
                      ptsname(Terminal.get())},
                     {.Environment = {{"KREACH_WORKER", SlowWorker},
                                      {"NO_COLOR", NoColor},
                                      {"TERM", Term}}})
              .succeeded());
  std::string Shown;
  for (char Byte = 0; read(Terminal.get(), &Byte, 1) == 1;)
    Shown += Byte;
  CHECK_THAT(Shown, has("1 parsed now"));
  return Shown;
}

TEST_CASE("NO_COLOR and a dumb terminal get no escape sequence") {
  CHECK_THAT(shownWith("", "xterm"), has("\033["));
  CHECK_THAT(shownWith("1", "xterm"), !has("\033"));
  CHECK_THAT(shownWith("", "dumb"), !has("\033"));
}

} // namespace
} // namespace kreach::test
