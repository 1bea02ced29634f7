#include "Sketch.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("in a random gated call graph, the privilege is the least over the "
          "credible paths and the floor the least over all") {
  constexpr size_t Functions = 40, Unreached = 3;
  const std::array<std::string, 3> Guards = {
      "unknown()", "ns_capable(current_ns, CAP_NET_ADMIN)",
      "capable(CAP_SYS_ADMIN)"};
  const std::array<Json, 4> Levels = {"user", "userns", "root", nullptr};
  std::mt19937 Random(GENERATE(1, 2, 3, 4, 5));
  auto IsDoubted = [](size_t Id) { return Id % 10 == 9; };
  std::vector<std::array<size_t, 3>> Calls;
  std::string Declared = "\n", Defined;
  for (size_t From = 0; From < Functions; ++From) {
    Declared += fmt::format("void f{}(void);\n", From);
    Defined += fmt::format("void f{}(void) {{\n", From);
    for (int Call = 0; Call < 2; ++Call) {
      size_t To = Random() % Functions, Guard = Random() % 6;
      Calls.push_back({From, To, Guard < Guards.size() ? Guard : 0});
      Defined +=
          fmt::format("  if ({}) f{}();\n", Guards.at(Calls.back()[2]), To);
    }
    Defined += "}\n";
  }
  auto LeastOver = [&](bool DoubtedToo) {
    std::vector<size_t> Least(Functions, Unreached);
    Least[0] = Least[1] = 0;
    for (size_t Round = 0; Round < Functions; ++Round)
      for (auto [From, To, Guard] : Calls)
        if (DoubtedToo || !IsDoubted(To))
          Least[To] = std::min(Least[To], std::max(Least[From], Guard));
    return Least;
  };
  std::vector<size_t> Credible = LeastOver(false), Floor = LeastOver(true);

  Sketch Kernel(Declared + Defined +
                    "void sys_a(void) { f0(); }\nvoid sys_b(void) { f1(); }\n",
                "main.c",
                R"({"detours": [{"functions": "f*9", "doubt": "a test"}]})");
  std::map<std::string, Json> Claimed;
  std::string Lines = Kernel.run({"export", "functions"}).Out;
  for (std::string_view Line : splitLines(Lines)) {
    Json Row = parseJson(Line, "export");
    Claimed[Row["name"]] = Row;
  }
  for (size_t Id = 0; Id < Functions; ++Id) {
    const Json &Row = Claimed.at(fmt::format("f{}", Id));
    CHECK(Row["floor"] == Levels.at(Floor[Id]));
    CHECK((Row["confidence"] == "credible") == (Credible[Id] != Unreached));
    if (Credible[Id] != Unreached)
      CHECK(Row["privilege"] == Levels.at(Credible[Id]));
  }
}
