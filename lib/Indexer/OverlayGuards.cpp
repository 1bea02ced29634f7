#include "kreach/Indexer/OverlayGuards.h"
#include "SideInput.h"
#include "kreach/Model/KernelModel.h"
#include <set>

namespace kreach {

/// The linker installs only what is defined, so each function that the files
/// hand on but do not define gets an empty body.
static LinkInput withOutsideHandlers(LinkInput Input) {
  std::set<Symbol> Defined;
  for (const auto &[Key, Code] : Input.SharedBodies)
    Defined.insert(Code.Name);
  for (const LinkUnit &Unit : Input.Units)
    for (const Body &Code : Unit.Contents.Bodies)
      Defined.insert(Code.Name);
  for (LinkUnit &Unit : Input.Units) {
    std::vector<Body> Stubs;
    for (const Body &Code : Unit.Contents.Bodies) {
      std::set<NodeId> Called;
      for (const Node &N : Code.Nodes)
        if (N.is(NodeKind::Call))
          Called.insert(N.A);
      for (const Node &N : Code.Nodes)
        if (N.is(NodeKind::Function) && !Called.contains(Code.idOf(N)) &&
            Defined.insert(N.Name).second)
          Stubs.push_back(
              {Definition{.Name = N.Name, .File = Code.File, .Type = N.Type},
               {},
               {},
               {Block()}});
    }
    std::ranges::move(Stubs, std::back_inserter(Unit.Contents.Bodies));
  }
  return Input;
}

GuardedSide::GuardedSide(const Index &Kernel, const ParsedSide &Side,
                         const SymbolPool &Symbols)
    : Model(std::make_unique<KernelModel>(Kernel.origin().Scope.Models)),
      Linked(link(withOutsideHandlers(linkInputOf(Side, Symbols)), *Model)),
      Found(*Linked, *Model) {}

GuardedSide::~GuardedSide() = default;

std::vector<Selector> GuardedSide::selectorsAt(const CodeKey &Key,
                                               unsigned Line) {
  Graph Calls = Linked->graph();
  for (FunctionId Id : Calls.functionsNamed(Key.second))
    if (Calls.file(Id) == Key.first)
      return Found.selectorsAt(Id, Line);
  return {};
}

} // namespace kreach
