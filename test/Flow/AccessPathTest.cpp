#include "kreach/Flow/AccessPath.h"
#include "TinyKernel.h"
#include <set>

namespace kreach::test {

TEST_CASE("two elements are one place only if they have the same index") {
  std::unique_ptr<Program> Linked = TinyKernel(R"(
    int first, table[8];
    void fill(int at) {
      table[at] = table[first] = table[0] = table[1] = table[2] = table[3] = 0;
      table[at] = table[2];
    })")
                                        .link();
  const Body &Code = Linked->Bodies[functionNamed(*Linked, "fill")];
  std::set<flow::AccessPath> Places;
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Index))
      Places.insert(flow::pathOf(Code, Code.idOf(At)));
  CHECK(Places.size() == 6);
}

} // namespace kreach::test
