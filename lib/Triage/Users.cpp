#include "Users.h"

namespace kreach {

UserGraph::UserGraph(const Index &Kernel, const ParsedSide &After,
                     const SymbolPool &Symbols)
    : Kernel(Kernel), After(After) {
  for (const auto &[Key, Code] : After.Bodies) {
    // EXPORT_SYMBOL's reference is dropped by the linker.
    if (Symbols[Code.Section].starts_with(".discard"))
      continue;
    std::map<NodeId, Use> Uses;
    for (const Node &N : Code.Nodes) {
      if (N.is(NodeKind::Function) || N.is(NodeKind::Global))
        Uses[Code.idOf(N)] = {Key};
      else if (N.is(NodeKind::Call) && Uses.contains(N.A))
        Uses[N.A].IsCall = true;
      else if (N.is(NodeKind::Assign) && Uses.contains(N.B) &&
               Code[N.A].is(NodeKind::Member))
        Uses[N.B].Slot = Symbols[Code[N.A].Name];
    }
    for (auto &[Id, Found] : Uses)
      if (Code[Id].Name != Code.Name)
        ByName.emplace(Symbols[Code[Id].Name], std::move(Found));
  }
}

FunctionId UserGraph::idOf(const CodeKey &Key) const {
  return Kernel.idOf(Key.first, Key.second);
}

const Definition *UserGraph::definitionOf(const CodeKey &Key) const {
  if (const Body *Code = After.find(Key))
    return Code;
  FunctionId Id = idOf(Key);
  return Id == None ? nullptr : &Kernel.graph()[Id];
}

bool UserGraph::knowsAllUses(const CodeKey &Used) const {
  const Body *Code = After.find(Used);
  return idOf(Used) != None || (Code && Code->has(Definition::Static) &&
                                !Code->has(Definition::Shared));
}

std::vector<Use> UserGraph::usesOf(const CodeKey &Used) const {
  std::vector<Use> Uses;
  auto [First, Last] = ByName.equal_range(Used.second);
  for (; First != Last; ++First) {
    // A user that has its own static of this name means that one.
    const CodeKey &User = First->second.User;
    if (User.first == Used.first || !After.find({User.first, Used.second}))
      Uses.push_back(First->second);
  }
  FunctionId Id = idOf(Used);
  if (Id == None)
    return Uses;

  const Graph &Calls = Kernel.graph();
  auto Add = [&](const Definition &User, bool IsCall, Symbol Slot) {
    CodeKey Key(Calls.text(User.File), Calls.text(User.Name));
    if (!After.find(Key) && Key != Used)
      Uses.push_back({Key, IsCall, std::string(Calls.text(Slot))});
  };
  Range Variants = Calls.variantsOf(Id);
  for (Id = Variants.First; Id < Variants.end(); ++Id) {
    for (SiteId Site : Calls.callersOf(Id))
      if (Calls.Sites[Site].Kind == CallKind::Direct)
        Add(Calls[Calls.Sites[Site].Caller], true, 0);
    for (const Install &Stored : Calls.installsOf(Id))
      if (Stored.Installer != None)
        Add(Calls[Stored.Installer], false, Stored.Slot);
      else if (Stored.Holder != None)
        Add(Calls.Globals[Stored.Holder], false, Stored.Slot);
  }
  return Uses;
}

} // namespace kreach
