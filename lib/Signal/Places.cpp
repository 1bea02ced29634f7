#include "Places.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach::detect {
namespace {

/// The definition of a local that a macro declared to hold its argument.
NodeId macroArgument(const Body &Code, const Node &Use) {
  if (!Use.is(NodeKind::Local) || !Use.Macro)
    return None;
  const Local &Variable = Code.Locals[Use.A];
  if (Variable.Definition >= Code.idOf(Use) || !Variable.Name)
    return None;
  return Variable.Definition;
}

Key keyOfExpression(const Body &Code, NodeId Id, bool Arithmetic) {
  const Node &At = Code[bare(Code, Id)];
  auto With = [&](NodeId Operand, uint64_t Extra) -> Key {
    Key Base = keyOfExpression(Code, Operand, Arithmetic);
    return Base && Extra ? mixHash(mixHash(Base, uint64_t(At.Kind)), Extra) : 0;
  };
  switch (At.Kind) {
  case NodeKind::Local:
    return localKey(At.A);
  case NodeKind::Global:
    return mixHash(2, At.Name);
  case NodeKind::Member:
    return With(At.A, At.Name);
  case NodeKind::Deref:
    return With(At.A, 1);
  case NodeKind::Index:
    return With(At.A, keyOfExpression(Code, At.B, true));
  case NodeKind::Constant:
    return Arithmetic ? mixHash(3, At.value()) : 0;
  default:
    return Arithmetic && At.isBinary()
               ? With(At.A, keyOfExpression(Code, At.B, true))
               : 0;
  }
}

} // namespace

NodeId bare(const Body &Code, NodeId Id) {
  for (;;) {
    const Node &At = Code[Id];
    if (At.is(NodeKind::Cast) || At.is(NodeKind::Assign)) {
      Id = At.A;
    } else if (At.is(NodeKind::Deref)) {
      NodeId Place = addressed(Code, At.A);
      if (Place == None)
        return Id;
      Id = Place;
    } else if (NodeId Value = macroArgument(Code, At); Value != None) {
      Value = bare(Code, Value);
      bool IsCopy =
          Code[Value].isPlace() || Code[Value].is(NodeKind::AddressOf);
      return IsCopy ? Value : Id;
    } else {
      return Id;
    }
  }
}

Key localKey(uint32_t Local) { return mixHash(1, uint64_t(Local) << 8); }

Key placeKey(const Body &Code, NodeId Id) {
  return Id == None ? 0 : keyOfExpression(Code, Id, false);
}

Key valueKey(const Body &Code, NodeId Id) {
  return Id == None ? 0 : keyOfExpression(Code, Id, true);
}

uint32_t rootLocal(const Body &Code, NodeId Id) {
  while (Id != None) {
    const Node &At = Code[bare(Code, Id)];
    if (At.is(NodeKind::Local))
      return At.A;
    Id = At.is(NodeKind::Call) ? None : At.left();
  }
  return None;
}

NodeId addressed(const Body &Code, NodeId Id) {
  if (Id == None)
    return None;
  const Node &At = Code[bare(Code, Id)];
  return At.is(NodeKind::AddressOf) ? bare(Code, At.A) : None;
}

NodeId pointerTo(const Body &Code, NodeId Place) {
  while (Place != None) {
    const Node &At = Code[bare(Code, Place)];
    if (At.is(NodeKind::Deref) ||
        (At.is(NodeKind::Member) && At.has(Node::Arrow)) ||
        (At.is(NodeKind::Index) && Code[At.A].Form != Shape::Array))
      return bare(Code, At.A);
    Place = At.is(NodeKind::Member) || At.is(NodeKind::Index) ? At.A : None;
  }
  return None;
}

NodeId dereferenced(const Body &Code, const Node &At) {
  bool Accessed = At.has(Node::Read) || At.has(Node::Written);
  if (!Accessed || At.Kind < NodeKind::Member || !At.isPlace())
    return None;
  return pointerTo(Code, Code.idOf(At));
}

BlockOrder::BlockOrder(const Body &Code)
    : Rank(Code.Blocks.size(), None), Dominator(Rank), OnlyPredecessor(Rank) {
  if (Code.Blocks.empty())
    return;
  // Depth first, taking the last successor first so that the order follows the
  // source where it can.
  std::vector<std::pair<uint32_t, uint32_t>> Stack{{0, 0}};
  std::vector<uint32_t> Arrivals(Code.Blocks.size());
  Arrivals[0] = 1;
  while (!Stack.empty()) {
    auto [From, Taken] = Stack.back();
    Table<Successor> Next = Code.successors(Code.Blocks[From]);
    if (Taken == Next.size()) {
      Forward.push_back(From);
      Stack.pop_back();
      continue;
    }
    ++Stack.back().second;
    uint32_t To = Next[Next.size() - 1 - Taken].Block;
    OnlyPredecessor[To] = Arrivals[To] ? None : From;
    if (Arrivals[To]++ == 0)
      Stack.emplace_back(To, 0);
  }
  std::ranges::reverse(Forward);
  for (uint32_t Place = 0; Place < Forward.size(); ++Place)
    Rank[Forward[Place]] = Place;
  findDominators(Code);
}

/// One pass over the forward edges, which is exact unless a goto enters a loop.
void BlockOrder::findDominators(const Body &Code) {
  Dominator[0] = 0;
  for (uint32_t From : Forward)
    for (const Successor &Next : Code.successors(Code.Blocks[From])) {
      if (Rank[Next.Block] <= Rank[From])
        continue;
      uint32_t &Known = Dominator[Next.Block], Other = From;
      if (Known == None)
        Known = From;
      while (Known != Other) {
        uint32_t &Later = Rank[Known] > Rank[Other] ? Known : Other;
        Later = Dominator[Later];
      }
    }
}

bool BlockOrder::dominates(uint32_t Earlier, uint32_t Later) const {
  if (Rank[Later] == None)
    return false;
  while (Rank[Later] > Rank[Earlier])
    Later = Dominator[Later];
  return Later == Earlier;
}

} // namespace kreach::detect
