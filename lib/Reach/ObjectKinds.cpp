#include "ObjectKinds.h"
#include "kreach/Support/Text.h"

namespace kreach {

ObjectKinds::ObjectKinds(RoutePool &Pool, const TableReader &Tables) {
  for (const model::ObjectKind &Rule : Pool.Model.ObjectKinds) {
    std::vector<Symbol> Records = Pool.symbols(Rule, Rule.Tables),
                        Objects = Pool.symbols(Rule, Rule.Objects);
    Carriers.insert(Records.begin(), Records.end());
    Carriers.insert(Objects.begin(), Objects.end());
    std::vector<GlobalId> Members;
    for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Globals))
      if (llvm::is_contained(Records, Row.Type))
        Members.push_back(Id);
    if (!Rule.ByDirectory) {
      pairTables(Tables, Members);
      continue;
    }
    // The tables at the top of a subsystem are generic, unless their file is
    // a whole kind by itself, as mm/shmem.c is.
    llvm::DenseSet<Symbol> WholeFiles;
    Symbol Mark = Pool.Symbols.find(Rule.WholeWith);
    for (const Global &Row : Pool.Calls.Globals)
      if (Mark && Row.Type == Mark)
        WholeFiles.insert(Row.File);
    std::map<std::string_view, GlobalId> FirstInPlace;
    for (GlobalId Id : Members) {
      Symbol File = Pool.Calls.Globals[Id].File;
      std::string_view Directory = directoryOf(Pool.text(File));
      bool IsNested = llvm::is_contained(Directory, '/');
      if (IsNested || (File && WholeFiles.contains(File)))
        Kinds[Id] =
            FirstInPlace.try_emplace(IsNested ? Directory : Pool.text(File), Id)
                .first->second;
    }
  }
}

/// Tables go together where one struct names both, as inet_protosw does.
void ObjectKinds::pairTables(const TableReader &Tables,
                             const std::vector<GlobalId> &Members) {
  std::map<std::pair<const Body *, NodeId>, std::vector<GlobalId>> ByStruct;
  for (GlobalId Id : Members)
    for (const Mention &Use : Tables.mentionsOf(Id))
      if (Use.In.Holder != None)
        ByStruct[{Use.In.Code, Use.In.At}].push_back(Id);
  for (const auto &[Place, Together] : ByStruct)
    for (GlobalId One : Together)
      for (GlobalId Other : Together)
        if (One != Other) {
          Kinds[One] = One;
          Pairs.insert({One, Other});
        }
}

} // namespace kreach
