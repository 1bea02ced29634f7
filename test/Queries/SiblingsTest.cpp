// `siblings`: the other cases of a switch that dispatches.
#include "Asked.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("the other cases of a dispatching switch are siblings") {
  Asked Kernel(R"(
enum { OPEN, CLOSE, RESET, PING, ECHO };
static int check(void) { return step(); }
static int on_open(int n) { return n; }
static int on_close(int n) { return n; }
static int on_unknown(int n) { return -22; }
static int afterwards(int n) { return n; }
int dispatch(int command, int n) {
  switch (command) {
  case OPEN:
    n = on_open(n);
    break;
  case CLOSE:
  case RESET:
    if (check())
      n = on_close(n);
    break;
  case PING:
    n = 0;
    break;
  default:
    return on_unknown(n);
  }
  return afterwards(n);
}
)");
  Json Switches = Kernel.answer({"siblings", "on_open"})["switches"];
  REQUIRE(Switches.size() == 1);
  CHECK(Switches[0]["function"] == "dispatch");
  CHECK(Switches[0]["line"] == 9);
  CHECK(Switches[0]["case"] == "OPEN");
  std::vector<std::string> Others;
  for (const Json &Case : Switches[0]["siblings"])
    Others.push_back(
        Case["case"].get<std::string>() + ": " +
        (Case["handler"].is_null() ? "" : Case["handler"].value("name", "")));
  CHECK(Others == std::vector<std::string>{"CLOSE, RESET: on_close",
                                           "PING: ", "default: on_unknown"});
  CHECK_THAT(Kernel.run({"siblings", "on_close"}).Out,
             has("handles CLOSE, RESET in the switch of dispatch") &&
                 has("on_open"));

  CHECK(Kernel.answer({"siblings", "afterwards"})["switches"].empty());
  CHECK_THAT(Kernel.run({"siblings", "afterwards"}).Out,
             has("handles no case"));
}

TEST_CASE("a case runs on into the next, and a switch into a later one") {
  Asked Kernel(R"(
enum { PEEK, WAIT, WAIT_MASKED, WAKE };
static int on_peek(int n) { return n; }
static int on_wait(int n) { return n; }
static int on_wake(int n) { return n; }
int dispatch(int command, int n) {
  switch (command) {
  case PEEK:
    return on_peek(n);
  }
  switch (command) {
  case WAIT:
    n = -1;
  case WAIT_MASKED:
    return on_wait(n);
  case WAKE:
    return on_wake(n);
  }
  return -22;
}
)");
  Json Waits = Kernel.answer({"siblings", "on_wait"})["switches"],
       Wakes = Kernel.answer({"siblings", "on_wake"})["switches"];
  REQUIRE(Waits.size() == 1);
  CHECK(Waits[0]["case"] == "WAIT, WAIT_MASKED");
  REQUIRE(Wakes.size() == 1);
  CHECK(Wakes[0]["case"] == "WAKE");
  CHECK(Wakes[0]["siblings"][0]["handler"]["name"] == "on_wait");
}
