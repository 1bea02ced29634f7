// Looks through all of a program's code on all cores.
#pragma once

#include "kreach/Graph/Program.h"
#include "kreach/Support/Parallel.h"

namespace kreach {

inline Range allCode(const Program &Linked) { return {0, Linked.codeCount()}; }
inline Range functionsOf(const Program &Linked) {
  return {0, uint32_t(Linked.Bodies.size())};
}
inline Range initialisersOf(const Program &Linked) {
  return {Linked.codeOfGlobal(0), uint32_t(Linked.Initialisers.size())};
}

/// Calls \p Test(Code, Node) on any thread, and then \p Visit(Code, Node,
/// CodeId) on this one for each node that passed, in order.
template <typename Filter, typename Visitor>
void forEachNodeWhere(const Program &Linked, Range Codes, Filter Test,
                      Visitor Visit) {
  constexpr uint32_t BatchSize = 512;
  std::vector<std::vector<std::pair<CodeId, NodeId>>> Batches(
      Codes.Count / BatchSize + 1);
  inParallel(Batches.size(), [&](uint32_t Number) {
    CodeId First = Codes.First + Number * BatchSize;
    for (CodeId Id = First; Id < std::min(First + BatchSize, Codes.end()); ++Id)
      for (const Body &Code = Linked.code(Id); const Node &N : Code.Nodes)
        if (Test(Code, N))
          Batches[Number].emplace_back(Id, Code.idOf(N));
  });
  for (const auto &Batch : Batches)
    for (auto [Id, At] : Batch) {
      const Body &Code = Linked.code(Id);
      Visit(Code, Code[At], Id);
    }
}

} // namespace kreach
