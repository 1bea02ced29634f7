#include "Tunables.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>

namespace kreach {

Tunables::Tunables(Workspace &Work, const TableReader &Tables) {
  for (const ModelEntry &Rule : Work.Model.section(
           "tunables", {"kind!", "slot!", "path!", "name!", "userns_owns"}))
    addTables(Work, Tables, Rule);
  findDefaults(Work);
}

void Tunables::addTables(Workspace &Work, const TableReader &Tables,
                         const ModelEntry &Rule) {
  for (Symbol Slot : Work.symbols(Rule, "slot"))
    for (const Mention &Use : Tables.mentionsThrough(Slot)) {
      const Body &Code = *Use.In.Code;
      NodeId Address = Code.origin(Tables.find(Use.In, Rule.text("path")));
      if (Address == None || !Code[Address].is(NodeKind::AddressOf))
        continue;
      const Node &Place = Code[Code[Address].A];
      if (!Place.isInteger() || !Place.Name ||
          !ByName.try_emplace(Place.Name, All.size()).second)
        continue;
      // A field is per namespace; a plain global is the whole machine's.
      bool PerNamespace =
          Place.is(NodeKind::Member) &&
          matchesAny(Rule.list("userns_owns"), Work.text(Code.File));
      All.push_back(
          {Rule.text("kind"),
           Tables.expand(Use.In, Rule.text("name"),
                         {{"variable", memberOf(Work.text(Place.Name))}}),
           0, PerNamespace ? Level::UserNamespace : Level::Root});
    }
}

void Tunables::findDefaults(const Workspace &Work) {
  llvm::DenseMap<Symbol, std::optional<int64_t>> Values;
  auto Note = [&](Symbol Name, std::optional<int64_t> Value) {
    if (auto [Known, IsNew] = Values.try_emplace(Name, Value);
        Known->second != Value)
      Known->second.reset();
  };
  for (const std::vector<Body> *Bodies :
       {&Work.Linked.Initialisers, &Work.Linked.Bodies})
    for (const Body &Code : *Bodies)
      for (const Node &N : Code.Nodes)
        if (N.is(NodeKind::Assign) && ByName.contains(Code[N.A].Name)) {
          const Node &Value = Code[Code.origin(N.B)];
          Note(Code[N.A].Name, Value.is(NodeKind::Constant)
                                   ? std::optional(Value.value())
                                   : std::nullopt);
        }

  llvm::DenseSet<Symbol> Defined;
  for (const Body &Code : Work.Linked.Initialisers) {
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
