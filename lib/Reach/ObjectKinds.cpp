#include "ObjectKinds.h"
#include "kreach/Support/Text.h"

namespace kreach {

ObjectKinds::ObjectKinds(Workspace &Work, const TableReader &Tables) {
  for (const ModelEntry &Rule : Work.Model.section(
           "object_kinds", {"tables!", "objects!", "by!", "whole_with"})) {
    std::vector<Symbol> Records = Work.symbols(Rule, "tables"),
                        Objects = Work.symbols(Rule, "objects");
    Carriers.insert(Records.begin(), Records.end());
    Carriers.insert(Objects.begin(), Objects.end());
    std::vector<GlobalId> Members;
    for (auto [Id, Row] : llvm::enumerate(Work.Calls.Globals))
      if (llvm::is_contained(Records, Row.Type))
        Members.push_back(Id);
    if (Rule.choice("by", {"pairing", "directory"}) == 0) {
      pairTables(Tables, Members);
      continue;
    }
    // The tables at the top of a subsystem are generic, unless their file is
    // a whole kind by itself, as mm/shmem.c is.
    llvm::DenseSet<Symbol> WholeFiles;
    Symbol Mark = Work.Symbols.find(Rule.text("whole_with"));
    for (const Global &Row : Work.Calls.Globals)
      if (Mark && Row.Type == Mark)
        WholeFiles.insert(Row.File);
    std::map<std::string_view, GlobalId> FirstInPlace;
    for (GlobalId Id : Members) {
      Symbol File = Work.Calls.Globals[Id].File;
      std::string_view Directory = directoryOf(Work.text(File));
      bool IsNested = llvm::is_contained(Directory, '/');
      if (IsNested || (File && WholeFiles.contains(File)))
        Kinds[Id] =
            FirstInPlace.try_emplace(IsNested ? Directory : Work.text(File), Id)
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
