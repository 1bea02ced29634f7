#include "Tunables.h"
#include "kreach/Support/Text.h"

namespace kreach {

Tunables::Tunables(RoutePool &Pool, const TableReader &Tables) {
  for (const model::Tunable &Rule : Pool.Model.Tunables)
    addTables(Pool, Tables, Rule);
  findDefaults(Pool);
}

void Tunables::addTables(RoutePool &Pool, const TableReader &Tables,
                         const model::Tunable &Rule) {
  for (Symbol Slot : Pool.symbols(Rule, Rule.Slots))
    for (const Mention &Use : Tables.mentionsThrough(Slot)) {
      const Body &Code = *Use.In.Code;
      NodeId Address = Code.origin(Tables.find(Use.In, Rule.Path));
      if (Address == None || !Code[Address].is(NodeKind::AddressOf))
        continue;
      const Node &Place = Code[Code[Address].A];
      if (!Place.isInteger() || !Place.Name ||
          !ByName.try_emplace(Place.Name, All.size()).second)
        continue;
      // A field is per namespace; a plain global is the whole machine's.
      bool PerNamespace = Place.is(NodeKind::Member) &&
                          matchesAny(Rule.UsernsOwns, Pool.text(Code.File));
      All.push_back(
          {Rule.Kind,
           Tables.expand(Use.In, Rule.Name,
                         {{"variable", memberOf(Pool.text(Place.Name))}}),
           0, PerNamespace ? Level::UserNamespace : Level::Root});
    }
}

void Tunables::findDefaults(const RoutePool &Pool) {
  llvm::DenseMap<Symbol, std::optional<int64_t>> Values;
  auto Note = [&](Symbol Name, std::optional<int64_t> Value) {
    if (auto [Known, IsNew] = Values.try_emplace(Name, Value);
        Known->second != Value)
      Known->second.reset();
  };
  for (const std::vector<Body> *Bodies :
       {&Pool.Linked.Initialisers, &Pool.Linked.Bodies})
    for (const Body &Code : *Bodies)
      for (const Node &N : Code.Nodes)
        if (N.is(NodeKind::Assign) && ByName.contains(Code[N.A].Name)) {
          const Node &Value = Code[Code.origin(N.B)];
          Note(Code[N.A].Name, Value.is(NodeKind::Constant)
                                   ? std::optional(Value.value())
                                   : std::nullopt);
        }

  llvm::DenseSet<Symbol> Defined;
  for (const Body &Code : Pool.Linked.Initialisers) {
    if (!ByName.contains(Code.Name))
      continue;
    // Statics of one name cannot be told apart here.
    if (!Defined.insert(Code.Name).second)
      Note(Code.Name, std::nullopt);
    else if (Code.Nodes.empty())
      Note(Code.Name, 0);
  }
  for (const auto &[Name, Value] : Values) {
    if (Value)
      All[ByName[Name]].Default = *Value;
    else
      ByName.erase(Name);
  }
}

} // namespace kreach
