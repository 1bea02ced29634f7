// --from, --via, --avoid, --as and --entries.
#include "Schemas.h"
#include "Sketch.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <random>
#include <set>

using namespace kreach;
using namespace kreach::test;

namespace {

constexpr const char *SteeredSource = R"(
  LEAF(goal) LEAF(aside) LEAF(reclaimed)
  int try_to_free_pages(void) { return reclaimed() + goal(); }
  int shared(void) { return goal(); }
  int first(void) { return shared() + aside(); }
  int second(void) { return shared(); }
  long sys_open(void) { return first(); }
  long sys_admin(void) { return capable(CAP_SYS_ADMIN) ? second() : -EPERM; }
  long sys_alloc(void) { return try_to_free_pages(); }
  int __netif_receive_skb_core(void) { return second(); })";

std::string stepsOf(const Json &Answer) {
  if (Answer["paths"].empty())
    return Answer["remark"];
  return join(mapped(Answer["paths"][0]["steps"],
                     [](const Json &Step) {
                       return Step["function"].get<std::string>();
                     }),
              " ");
}

std::set<std::string> exported(const Sketch &Kernel,
                               std::vector<std::string> Options) {
  Options.insert(Options.begin(), {"export", "functions"});
  ProcessResult Result = Kernel.run(Options);
  REQUIRE(Result.succeeded());
  std::set<std::string> Names;
  for (std::string_view Line : splitLines(Result.Out))
    Names.insert(validated("export-functions", std::string(Line))["name"]);
  return Names;
}

} // namespace

TEST_CASE("a path can be sent by way of functions, and kept out of others") {
  Sketch Kernel(SteeredSource, "net/main.c");
  auto Steps = [&](std::vector<std::string> Options) {
    return stepsOf(Kernel.reach("goal", std::move(Options)));
  };
  CHECK(Steps({"--as", "user"}) == "sys_open first shared goal");
  CHECK(Steps({"--via", "second", "--as", "root"}) ==
        "sys_admin second shared goal");
  CHECK(Steps({"--from", "second", "--as", "root"}) ==
        "sys_admin second shared goal");
  CHECK(Steps({"--as", "network"}) ==
        "__netif_receive_skb_core second shared goal");
  CHECK(Kernel.reach("goal", {"--avoid", "first"})["privilege"] == "root");
  CHECK(Steps({"--via", "first", "--via", "shared"}) ==
        "sys_open first shared goal");
  CHECK_THAT(Steps({"--via", "shared", "--via", "first"}),
             has("none within --via"));
  CHECK_THAT(Steps({"--from", "open", "--avoid", "shared"}),
             has("--from and --avoid"));
  CHECK_THAT(Steps({"--as", "guest"}), has("none within --as"));

  Json Last = Kernel.reach("goal", {"--avoid", "shared"});
  CHECK(stepsOf(Last) == "sys_alloc try_to_free_pages goal");
  CHECK(Last["confidence"] == "doubtful");
  CHECK(stepsOf(Kernel.reach("goal", {"--from", "alloc"})) == stepsOf(Last));
  for (const char *Option : {"--from", "--via", "--avoid"})
    CHECK(Kernel.run({"reach", "goal", Option, "nowhere"}).Code == 2);
}

TEST_CASE("a function's entry points are those with a credible path to it") {
  Sketch Kernel(SteeredSource, "net/main.c");
  auto Entries = [&](std::vector<std::string> Options) {
    Options.insert(Options.begin(), {"reach", "goal", "--entries", "--json"});
    std::string Text;
    for (Json Answer = validated("entries", Kernel.run(Options).Out);
         const Json &Way : Answer["entries"])
      Text += fmt::format(
          "{}={} ", Way["name"].get<std::string>(),
          Way[Way["needs"].is_null() ? "actor" : "needs"].get<std::string>());
    return Text;
  };
  CHECK(Entries({}) == "frame=network admin=root open=user ");
  CHECK(Entries({"--as", "user"}) == "open=user ");
  CHECK(Entries({"--avoid", "second"}) == "open=user ");
  CHECK(Kernel.run({"reach", "goal", "--entries", "--via", "first"}).Code == 2);
}

TEST_CASE("a forward query gives what credible paths reach") {
  Sketch Kernel(SteeredSource, "net/main.c");
  using Names = std::set<std::string>;
  CHECK(exported(Kernel, {"--from", "open"}) ==
        Names{"sys_open", "first", "shared", "aside", "goal"});
  CHECK(exported(Kernel, {"--from", "open", "--avoid", "shared"}) ==
        Names{"sys_open", "first", "aside"});
  CHECK(exported(Kernel, {"--from", "second"}) ==
        Names{"second", "shared", "goal"});
  CHECK(exported(Kernel, {"--from", "alloc"}) == Names{"sys_alloc"});
  CHECK(exported(Kernel, {"--from", "admin", "--as", "user"}) ==
        Names{"sys_admin"});
  CHECK(Kernel.run({"export", "calls", "--from", "open"}).Code == 2);

  Json Sum =
      validated("forward", Kernel.run({"forward", "admin", "--json"}).Out);
  CHECK(Sum["functions"] == 4);
  CHECK(Sum["subsystems"][0]["name"] == "net");
  CHECK(Sum["subsystems"][0]["root"] == 3);
  CHECK_THAT(Kernel.run({"forward", "admin"}).Out,
             has("admin reaches 4 of 11 functions"));
}

TEST_CASE("entry points are filtered by name, privilege, actor and place") {
  Sketch Kernel(
      {{"net/a.c", "int __netif_receive_skb_core(void) { return 0; }\n"
                   "long sys_socket(void) { return 0; }"},
       {"fs/b.c", "long sys_open(void) { return 0; }"}},
      "");
  auto Names = [&](std::vector<std::string> Options) {
    Options.insert(Options.begin(), "entries");
    Json Answer = Kernel.ask(Options);
    return join(
        mapped(Answer["entries"],
               [](const Json &Way) { return Way["name"].get<std::string>(); }),
        " ");
  };
  CHECK(Names({}) == "frame open socket");
  CHECK(Names({"--in", "net"}) == "frame socket");
  CHECK(Names({"--name", "SOCK"}) == "socket");
  CHECK(Names({"--name", "o*"}) == "open");
  CHECK(Names({"--privilege", "user"}) == "open socket");
  CHECK(Names({"--actor", "network"}) == "frame");
}

TEST_CASE("in a random gated call graph, a steered answer is that of the graph "
          "without the avoided function") {
  constexpr size_t Functions = 24, Unreached = 2;
  std::mt19937 Random(GENERATE(1, 2, 3));
  std::vector<std::array<size_t, 3>> Calls;
  std::string Declared = "\n", Defined;
  for (size_t From = 0; From < Functions; ++From) {
    Declared += fmt::format("void f{}(void);\n", From);
    Defined += fmt::format("void f{}(void) {{\n", From);
    for (int Call = 0; Call < 3; ++Call) {
      Calls.push_back({From, Random() % Functions, Random() % 3 == 0});
      Defined +=
          fmt::format("  if ({}) f{}();\n",
                      Calls.back()[2] ? "capable(CAP_SYS_ADMIN)" : "unknown()",
                      Calls.back()[1]);
    }
    Defined += "}\n";
  }
  Sketch Kernel(Declared + Defined + "void sys_a(void) { f0(); }\n");
  auto LeastFrom = [&](size_t Start, size_t Avoided) {
    std::vector<size_t> Least(Functions, Unreached);
    Least[Start] = Start == Avoided ? Unreached : 0;
    for (size_t Round = 0; Round < Functions; ++Round)
      for (auto [From, To, Guard] : Calls)
        if (To != Avoided)
          Least[To] = std::min(Least[To], std::max(Least[From], Guard));
    return Least;
  };
  const std::array<Json, 3> Levels = {"user", "root", nullptr};
  for (int Round = 0; Round < 8; ++Round) {
    size_t Goal = Random() % Functions, Via = Random() % Functions,
           Avoided = Random() % Functions;
    CAPTURE(Goal, Via, Avoided);
    auto Name = [](size_t Id) { return fmt::format("f{}", Id); };
    std::vector<size_t> Least = LeastFrom(0, Avoided);
    CHECK(Kernel.reach(Name(Goal), {"--avoid", Name(Avoided)})["privilege"] ==
          Levels.at(Least[Goal]));
    CHECK(Kernel.reach(Name(Goal), {"--avoid", Name(Avoided), "--via",
                                    Name(Via)})["privilege"] ==
          Levels.at(std::max(Least[Via], LeastFrom(Via, Avoided)[Goal])));
  }
}
