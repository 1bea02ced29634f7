#include "kreach/Flow/Solver.h"
#include "TinyKernel.h"
#include <fmt/format.h>
#include <random>
#include <set>

using namespace kreach;
using namespace kreach::test;

namespace {

/// The calls that some path has made.
struct CallsMade {
  using State = std::set<NodeId>;
  const Body &Code;

  void transfer(const Node &At, State &Now) const {
    if (At.is(NodeKind::Call))
      Now.insert(Code.idOf(At));
  }
  static bool follow(const Block &, uint32_t, State &) { return true; }
  static bool join(State &Into, const State &From) {
    size_t Before = Into.size();
    Into.insert(From.begin(), From.end());
    return Into.size() != Before;
  }
};

struct NeverSettles {
  using State = int;

  static void transfer(const Node &, State &) {}
  static bool follow(const Block &, uint32_t, State &) { return true; }
  static bool join(State &, const State &) { return true; }
};

/// The blocks that lie at least one step after \p From.
std::set<uint32_t> blocksAfter(const Body &Code, uint32_t From) {
  std::set<uint32_t> Seen;
  for (std::vector<uint32_t> Open = {From}; !Open.empty();) {
    uint32_t Here = Open.back();
    Open.pop_back();
    for (const Successor &Way : Code.successors(Code.Blocks[Here]))
      if (Seen.insert(Way.Block).second)
        Open.push_back(Way.Block);
  }
  return Seen;
}

} // namespace

TEST_CASE("the solver agrees with a search, however the gotos tangle") {
  constexpr unsigned Functions = 40, Labels = 9;
  std::mt19937 Random(3);
  std::string Source = "int step(void);\n";
  for (unsigned Number = 0; Number < Functions; ++Number) {
    Source += fmt::format("void f{}(void) {{\n", Number);
    for (unsigned Label = 0; Label < Labels; ++Label) {
      const char *Test = Random() % 4 ? "if (step())" : "step();";
      Source +=
          fmt::format("l{}: {} goto l{};\n", Label, Test, Random() % Labels);
    }
    Source += "}\n";
  }
  std::unique_ptr<Program> Linked = TinyKernel(Source).link();
  REQUIRE(Linked->Bodies.size() == Functions);
  for (const Body &Code : Linked->Bodies) {
    std::set<uint32_t> Live = blocksAfter(Code, 0);
    Live.insert(0);
    std::vector<CallsMade::State> Expected(Code.Blocks.size());
    for (const Node &At : Code.Nodes)
      if (uint32_t Home = Code.blockOf(Code.idOf(At));
          At.is(NodeKind::Call) && Live.contains(Home))
        for (uint32_t Later : blocksAfter(Code, Home))
          Expected[Later].insert(Code.idOf(At));

    CallsMade Client{Code};
    auto Solved = flow::solve(Code, Client, CallsMade::State());
    REQUIRE(Solved.Converged);
    for (uint32_t Number = 0; Number < Code.Blocks.size(); ++Number) {
      REQUIRE(Solved.Entries[Number].has_value() == Live.contains(Number));
      REQUIRE(Solved.Entries[Number].value_or(CallsMade::State()) ==
              Expected[Number]);
    }
  }
}

TEST_CASE("the solver says when a loop does not settle") {
  std::unique_ptr<Program> Linked = TinyKernel(R"(
    int step(void);
    void loops(void) { while (step()) step(); }
    void branches(void) { if (step()) step(); step(); })")
                                        .link();
  auto Converges = [&](const char *Name) {
    NeverSettles Client;
    return flow::solve(Linked->Bodies[functionNamed(*Linked, Name)], Client, 0)
        .Converged;
  };
  CHECK_FALSE(Converges("loops"));
  CHECK(Converges("branches"));
}
