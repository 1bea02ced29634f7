#include "BodyBuilder.h"

namespace kreach {
namespace {

/// Rewrites a draft without its dead blocks and unused nodes.
class Compactor {
public:
  explicit Compactor(Body Draft)
      : Old(std::move(Draft)), Predecessors(Old.Blocks.size()),
        Kept(Old.Nodes.size()), NewNode(Old.Nodes.size(), None),
        NewLocal(Old.Locals.size(), None) {}

  Body run() {
    markLiveBlocks();
    markUsedNodes();
    for (Successor &S : Old.Successors)
      S.Block = skipEmptyBlocks(S.Block);
    markLiveBlocks();

    static_cast<Definition &>(New) = Old;
    New.Macros = std::move(Old.Macros);
    New.Options = std::move(Old.Options);
    for (uint32_t I = 0; I < Old.Parameters; ++I)
      keepLocal(I);
    copyBlocks();
    return std::move(New);
  }

private:
  void markLiveBlocks() {
    std::ranges::fill(Predecessors, 0);
    Predecessors[0] = 1;
    for (std::vector<uint32_t> Work = {0}; !Work.empty();) {
      const Block &B = Old.Blocks[Work.back()];
      Work.pop_back();
      for (const Successor &S : Old.successors(B))
        if (Predecessors[S.Block]++ == 0)
          Work.push_back(S.Block);
    }
  }

  void use(NodeId Id) {
    if (Id != None)
      Kept[Id] = true;
  }

  void markUsedNodes() {
    for (uint32_t I = Old.Blocks.size(); I--;) {
      if (!Predecessors[I])
        continue;
      const Block &B = Old.Blocks[I];
      use(B.Condition);
      for (const Successor &S : Old.successors(B)) {
        use(S.Low);
        use(S.High);
      }
      for (NodeId Id = B.Nodes.end(); Id-- > B.Nodes.First;) {
        const Node &N = Old[Id];
        if (!Kept[Id] && N.Kind < NodeKind::Assign && !N.has(Node::Marked))
          continue;
        use(Id);
        use(N.left());
        use(N.right());
        if (N.is(NodeKind::Call) || N.is(NodeKind::Asm))
          for (NodeId Argument : Old.arguments(N))
            use(Argument);
      }
    }
  }

  bool onlyJumps(const Block &B) const {
    for (NodeId Id = B.Nodes.First; Id < B.Nodes.end(); ++Id)
      if (Kept[Id])
        return false;
    return B.How == Block::Exit::Jump && B.Successors.Count == 1;
  }

  uint32_t skipEmptyBlocks(uint32_t At) const {
    // The bound ends `for (;;);`.
    for (int Hops = 0; Hops < 64 && onlyJumps(Old.Blocks[At]); ++Hops)
      At = Old.successors(Old.Blocks[At])[0].Block;
    return At;
  }

  uint32_t keepLocal(uint32_t Id) {
    if (NewLocal[Id] == None) {
      NewLocal[Id] = New.Locals.size();
      New.Locals.push_back(Old.Locals[Id]);
    }
    return NewLocal[Id];
  }

  NodeId renumber(NodeId Id) {
    if (Id == None)
      return None;
    // A value from dead code, used after a label.
    if (NewNode[Id] == None) {
      NewNode[Id] = New.Nodes.size();
      New.Nodes.push_back({.Line = Old[Id].Line});
    }
    return NewNode[Id];
  }

  void copyNode(NodeId Id) {
    Node N = Old[Id];
    if (N.is(NodeKind::Call) || N.is(NodeKind::Asm)) {
      Table<NodeId> Arguments = Old.arguments(N);
      N.B = New.Arguments.size();
      New.Arguments.push_back(Arguments.size());
      for (NodeId Argument : Arguments)
        New.Arguments.push_back(renumber(Argument));
    }
    if (N.is(NodeKind::Local))
      N.A = keepLocal(N.A);
    if (N.left() != None)
      N.A = renumber(N.A);
    if (N.right() != None)
      N.B = renumber(N.B);
    NewNode[Id] = New.Nodes.size();
    New.Nodes.push_back(N);
  }

  void copyBlocks() {
    std::vector<uint32_t> NewBlock(Old.Blocks.size(), None);
    for (uint32_t I = 0; I < Old.Blocks.size(); ++I) {
      if (!Predecessors[I])
        continue;
      bool Continues = I && Predecessors[I] == 1 &&
                       New.Blocks.back().How == Block::Exit::Jump &&
                       New.Blocks.back().Successors.Count == 1 &&
                       New.Successors.back().Block == I;
      if (Continues)
        New.Successors.pop_back();
      else
        New.Blocks.push_back({{uint32_t(New.Nodes.size())}});
      NewBlock[I] = New.Blocks.size() - 1;

      const Block &From = Old.Blocks[I];
      for (NodeId Id = From.Nodes.First; Id < From.Nodes.end(); ++Id)
        if (Kept[Id])
          copyNode(Id);
      Block &To = New.Blocks.back();
      To.How = From.How;
      To.Condition = renumber(From.Condition);
      To.Successors = {uint32_t(New.Successors.size()), From.Successors.Count};
      for (const Successor &S : Old.successors(From))
        New.Successors.push_back({S.Block, renumber(S.Low), renumber(S.High)});
      To.Nodes.Count = New.Nodes.size() - To.Nodes.First;
    }
    for (Successor &S : New.Successors)
      S.Block = NewBlock[S.Block];
  }

  Body Old, New;
  std::vector<uint32_t> Predecessors;
  std::vector<bool> Kept;
  std::vector<uint32_t> NewNode, NewLocal;
};

/// The local whose own storage holds the place, if any.
Local *storageOf(Body &Code, NodeId Place) {
  for (;; Place = Code[Place].A) {
    const Node &N = Code[Place];
    if (N.is(NodeKind::Local))
      return &Code.Locals[N.A];
    bool Inside = (N.is(NodeKind::Member) && !N.has(Node::Arrow)) ||
                  (N.is(NodeKind::Index) && !Code[N.A].has(Node::Read));
    if (!Inside)
      return nullptr;
  }
}

void findDefinitions(Body &Code) {
  for (const Node &N : Code.Nodes) {
    if (!N.is(NodeKind::Assign) && !N.is(NodeKind::AddressOf))
      continue;
    Local *Variable = storageOf(Code, N.A);
    if (!Variable)
      continue;
    if (N.is(NodeKind::AddressOf)) {
      Variable->AddressTaken = true;
      continue;
    }
    bool IsFirst = !Variable->Assigned && Code[N.A].is(NodeKind::Local);
    Variable->Definition = IsFirst ? N.B : None;
    Variable->Assigned = true;
  }
  for (uint32_t I = 0; I < Code.Locals.size(); ++I)
    if (I < Code.Parameters || Code.Locals[I].AddressTaken)
      Code.Locals[I].Definition = None;
}

} // namespace

BodyBuilder::Label BodyBuilder::newLabel() {
  BlockByLabel.push_back(None);
  return BlockByLabel.size() - 1;
}

void BodyBuilder::start(Label Next) {
  if (Code.Blocks.empty())
    Code.Blocks.emplace_back();
  else
    jump(Next);
  BlockByLabel[Next] = Code.Blocks.size() - 1;
}

void BodyBuilder::leave(Block::Exit How, NodeId Condition,
                        const std::vector<Successor> &To) {
  Block &Current = Code.Blocks.back();
  Current.How = How;
  Current.Condition = Condition;
  Current.Successors = appendRows(Code.Successors, To);
  Code.Blocks.push_back({{uint32_t(Code.Nodes.size())}});
}

NodeId BodyBuilder::add(const Node &Next) {
  Code.Nodes.push_back(Next);
  ++Code.Blocks.back().Nodes.Count;
  return Code.Nodes.size() - 1;
}

uint32_t BodyBuilder::addArguments(const std::vector<NodeId> &Arguments) {
  Code.Arguments.push_back(Arguments.size());
  return appendRows(Code.Arguments, Arguments).First - 1;
}

Body BodyBuilder::finish() {
  // A label that was never placed, after a parse error, leads to the end.
  for (Successor &S : Code.Successors)
    S.Block = std::min<uint32_t>(BlockByLabel[S.Block], Code.Blocks.size() - 1);
  Body Done = Compactor(std::move(Code)).run();
  findDefinitions(Done);
  return Done;
}

} // namespace kreach
