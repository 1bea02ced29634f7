#include "kreach/Graph/ShelvedCode.h"
#include "Calls.h"

namespace kreach::test {

TEST_CASE("shelved code comes back as it was") {
  std::string Source = "int table[] = {1, 2};\n#define ONE 1\n";
  for (int Number = 0; Number < 600; ++Number)
    Source += fmt::format(
        "int f{0}(int n) {{ return n > {0} ? f0(n) : ONE; }}\n", Number);
  std::unique_ptr<Program> Linked = TinyKernel(Source).link();
  auto Keys = [&] {
    std::vector<uint64_t> All(Linked->codeCount());
    for (CodeId Id = 0; Id < All.size(); ++Id)
      All[Id] = keyOf(Linked->code(Id), Linked->Symbols);
    return All;
  };
  std::vector<uint64_t> Before = Keys();
  ShelvedCode Shelf(*Linked);
  CHECK(Linked->Bodies.back().Nodes.empty());
  CHECK(Linked->Initialisers[0].Nodes.empty());
  std::move(Shelf).restore();
  CHECK(Keys() == Before);
}

} // namespace kreach::test
