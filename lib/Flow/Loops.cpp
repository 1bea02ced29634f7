#include "kreach/Flow/Loops.h"
#include "kreach/Flow/AccessPath.h"

namespace kreach::flow {

Table<Node> loopAround(const Body &Code, NodeId At) {
  uint32_t In = Code.blockOf(At), First = None, Last = 0;
  for (uint32_t Number = In; Number < Code.Blocks.size(); ++Number)
    for (const Successor &Next : Code.successors(Code.Blocks[Number]))
      if (Next.Block <= In && (First == None || Next.Block >= First))
        std::tie(First, Last) = std::pair(Next.Block, Number);
  if (First == None)
    return {};
  NodeId Start = Code.Blocks[First].Nodes.First;
  return Table(Code.Nodes)[Range{Start, Code.Blocks[Last].Nodes.end() - Start}];
}

bool advancesByConstant(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign))
    return false;
  const Node &Sum = Code[bare(Code, At.B)];
  return (Sum.is(NodeKind::Add) || Sum.is(NodeKind::Subtract)) &&
         pathOf(Code, Sum.A) == pathOf(Code, At.A) && constantAt(Code, Sum.B);
}

} // namespace kreach::flow
