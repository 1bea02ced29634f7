#include "kreach/Link/StoredProgram.h"
#include "LinkSteps.h"
#include "Outline.h"
#include "kreach/Model/KernelModel.h"
#include <atomic>
#include <llvm/ADT/STLExtras.h>

namespace kreach {

class StoredProgram::Loader {
public:
  Loader(Program &Linked, const TableFile &Index, const KernelModel &Model,
         FactsPlaces Places)
      : Linked(Linked), Model(Model), Places(std::move(Places)),
        Sources(Index.get<CodeSource>("link.sources")),
        References(Index.get<uint32_t>("link.references")),
        Simplify(Linked, Model), IsLoaded(Linked.codeCount()) {}

  void load(CodeId Id) {
    if (IsLoaded[Id].load(std::memory_order_acquire))
      return;
    std::lock_guard Lock(Guard);
    if (IsLoaded[Id])
      return;
    const CodeSource &From = Sources[Id];
    if (From.Key) {
      const FactsFile &Pack = packWith(From.Key);
      Linked.slotOf(Id) = linked(
          Id, Table(Pack.Contents.Bodies)[placeIn(Pack, From.Key)], Pack);
    } else if (From.Unit != None) {
      const FactsFile &Unit =
          Units.try_emplace(From.Unit, Places.OfUnit(From.Unit)).first->second;
      Linked.slotOf(Id) =
          linked(Id, Table(Unit.Contents.Bodies)[From.Number], Unit);
    } else {
      Linked.slotOf(Id) = {
          Table(Linked.Tables.Globals)[Id - Linked.Bodies.size()]};
    }
    IsLoaded[Id].store(true, std::memory_order_release);
  }

  Edit compare(std::map<uint32_t, FactsFile> Before,
               llvm::function_ref<bool(Symbol)> IsWatched) {
    Units = std::move(Before);
    Edit Made;
    std::map<uint32_t, FactsFile> After;
    for (const auto &[Unit, Old] : Units) {
      const FactsFile &New =
          After.try_emplace(Unit, Places.OfUnit(Unit)).first->second;
      compareNames(Old, New);
      compareNeeds(Old.Contents.Needs, New.Contents.Needs, Made.Lines);
    }
    for (auto [Id, From] : llvm::enumerate(Sources)) {
      auto New = After.find(From.Unit);
      if (New == After.end())
        continue;
      EditedCode Edited{CodeId(Id)};
      Edited.New = linked(Id, Table(New->second.Contents.Bodies)[From.Number],
                          New->second);
      if (compareBodies(Linked, Edited, IsWatched, Made.Lines))
        Made.Code.push_back(std::move(Edited));
    }
    return Made;
  }

private:
  const FactsFile &packWith(uint64_t Key) {
    fs::path Path = Places.OfShared(Key);
    return Packs.try_emplace(Path, Path).first->second;
  }

  static size_t placeIn(const FactsFile &Pack, uint64_t Key) {
    return llvm::find(Pack.Contents.Keys, Key) - Pack.Contents.Keys.begin();
  }

  Body linked(CodeId Id, Body Code, const FactsFile &From) const {
    std::vector<Symbol> Known(From.Symbols.size());
    mapSymbols(Code, [&](Symbol Old) {
      if (Old && !Known[Old])
        Known[Old] = Linked.Symbols.find(From.Symbols[Old]);
      return Known[Old];
    });
    Table<uint32_t> Targets = References[Sources[Id].References];
    uint32_t Next = 0;
    for (Node &N : Code.Nodes)
      if (isReference(N))
        N.A = Targets[Next++];
    if (!Code.has(Definition::Variable))
      Simplify(Code);
    return Code;
  }

  /// What a unit defines, and what each definition refers to, in order.
  static std::vector<std::string_view> namesIn(const FactsFile &Unit,
                                               const Body &Code) {
    std::vector<std::string_view> Names{Unit.Symbols[Code.Name]};
    for (const Node &N : Code.Nodes)
      if (isReference(N))
        Names.push_back(Unit.Symbols[N.Name]);
    return Names;
  }

  /// Also interns the new unit's symbols.
  void compareNames(const FactsFile &Old, const FactsFile &New) {
    auto IsSameAlias = [&](const Alias &Was, const Alias &Is) {
      return Old.Symbols[Was.Name] == New.Symbols[Is.Name] &&
             Old.Symbols[Was.Target] == New.Symbols[Is.Target] &&
             Was.Flags == Is.Flags;
    };
    if (Old.Contents.Bodies.size() != New.Contents.Bodies.size() ||
        !std::ranges::equal(Old.Contents.Aliases, New.Contents.Aliases,
                            IsSameAlias))
      throw NeedsLink("a function or a variable was added or removed");
    for (auto [Was, Is] : llvm::zip(Old.Contents.Bodies, New.Contents.Bodies))
      if (namesIn(Old, Was) != namesIn(New, Is))
        throw NeedsLink("{} names other functions or variables",
                        Old.Symbols[Was.Name]);
    // The model's entries apply only to names that the kernel has.
    for (Symbol Id = 1; Id < Old.Symbols.size(); ++Id)
      if (std::string_view Name = Old.Symbols[Id];
          !New.Symbols.find(Name) && Model.Words.contains(Name))
        throw NeedsLink("{} may no longer be used", Name);
    for (Symbol Id = 1; Id < New.Symbols.size(); ++Id) {
      std::string_view Name = New.Symbols[Id];
      if (Model.Words.contains(Name) && !Linked.Symbols.find(Name))
        throw NeedsLink("{} is used for the first time", Name);
      Linked.Symbols.intern(Name);
    }
  }

  /// The records that only \p Needs has, by their keys once their lines are
  /// taken out.
  std::multimap<uint64_t, Record>
  recordsOnlyIn(const std::vector<uint64_t> &Needs,
                const std::vector<uint64_t> &Others) {
    std::vector<uint64_t> Keys;
    std::ranges::set_difference(Needs, Others, std::back_inserter(Keys));
    std::multimap<uint64_t, Record> Found;
    for (uint64_t Key : Keys) {
      const FactsFile &Pack = packWith(Key);
      size_t Place = placeIn(Pack, Key);
      if (Place < Pack.Contents.Bodies.size())
        throw NeedsLink("{} in a header has changed, or is used anew",
                        Pack.Symbols[Pack.Contents.Bodies[Place].Name]);
      if (Places.IsNeededElsewhere(Key))
        continue;
      Record Layout =
          Table(Pack.Contents.Records)[Place - Pack.Contents.Bodies.size()];
      Record Bare = Layout;
      Bare.Line = Bare.EndLine = 0;
      for (Field &Member : Bare.Fields)
        Member.Line = 0;
      Layout.File = Linked.Symbols.find(Pack.Symbols[Layout.File]);
      Found.emplace(keyOf(Bare, Pack.Symbols), std::move(Layout));
    }
    return Found;
  }

  void compareNeeds(const std::vector<uint64_t> &Old,
                    const std::vector<uint64_t> &New, LineMap &Lines) {
    std::multimap<uint64_t, Record> Before = recordsOnlyIn(Old, New),
                                    After = recordsOnlyIn(New, Old);
    if (!std::ranges::equal(Before, After, [](const auto &Was, const auto &Is) {
          return Was.first == Is.first;
        }))
      throw NeedsLink("a struct has changed, or is used anew");
    for (auto [Was, Is] : llvm::zip(llvm::make_second_range(Before),
                                    llvm::make_second_range(After))) {
      Lines.add(Was.File, Was.Line, Is.Line);
      Lines.add(Was.File, Was.EndLine, Is.EndLine);
      for (auto [From, To] : llvm::zip(Was.Fields, Is.Fields))
        Lines.add(Was.File, From.Line, To.Line);
    }
  }

  Program &Linked;
  const KernelModel &Model;
  FactsPlaces Places;
  Table<CodeSource> Sources;
  Table<uint32_t> References;
  Simplifier Simplify;
  std::vector<std::atomic<bool>> IsLoaded;
  /// Simplifying a function loads the constants that it names.
  std::recursive_mutex Guard;
  std::map<uint32_t, FactsFile> Units;
  std::map<fs::path, FactsFile> Packs;
};

StoredProgram::StoredProgram(const TableFile &Index, const KernelModel &Model,
                             FactsPlaces Places)
    : Linked{SymbolPool(Index), Graph(Index).copyTables()} {
  Linked.Bodies.resize(Linked.Tables.Functions.size());
  Linked.Initialisers.resize(Linked.Tables.Globals.size());
  Self = std::make_unique<Loader>(Linked, Index, Model, std::move(Places));
  Linked.Load = [this](CodeId Id) { Self->load(Id); };
}

StoredProgram::~StoredProgram() = default;

Edit StoredProgram::compare(std::map<uint32_t, FactsFile> Before,
                            llvm::function_ref<bool(Symbol)> IsWatched) {
  Edit Made = Self->compare(std::move(Before), IsWatched);
  // A record whose key is the same has not moved.
  for (const RecordLayout &Layout : Linked.Tables.Records)
    if (Made.Lines.isEdited(Layout.File) &&
        !Made.Lines.knows(Layout.File, Layout.Line))
      Made.Lines.add(Layout.File, Layout.Line, Layout.Line);
  return Made;
}

void StoredProgram::apply(Edit &Made) {
  GraphTables<Vector> &Tables = Linked.Tables;
  const LineMap &Lines = Made.Lines;
  for (RecordLayout &Layout : Tables.Records)
    if (Lines.isEdited(Layout.File) &&
        Lines.knows(Layout.File, Layout.EndLine)) {
      Lines.move(Layout.File, Layout.Line);
      Lines.move(Layout.File, Layout.EndLine);
      for (Field &Member :
           std::span(Tables.Fields)
               .subspan(Layout.Fields.First, Layout.Fields.Count))
        if (Lines.knows(Layout.File, Member.Line))
          Lines.move(Layout.File, Member.Line);
    }
  for (Install &Where : Tables.Installs)
    Lines.move(Where.File, Where.Line);
  // A static local has no definition of its own, unless it is initialised.
  for (Global &Row : Tables.Globals)
    if (!Row.Unit)
      Lines.move(Row.File, Row.Line);

  for (EditedCode &Edited : Made.Code) {
    const Body &Code = Linked.slotOf(Edited.Id) = std::move(Edited.New);
    if (Code.has(Definition::Variable)) {
      static_cast<Definition &>(
          Tables.Globals[Edited.Id - Tables.Functions.size()]) = Code;
      continue;
    }
    Function &Row = Tables.Functions[Edited.Id];
    static_cast<Definition &>(Row) = Code;
    addDetails(Code, Row, Tables);
    auto Renumber = [&](NodeId &At) {
      if (Edited.How == EditedCode::Reshaped)
        At = Table(Edited.NewOutline)[llvm::lower_bound(Edited.OldOutline, At) -
                                      Edited.OldOutline.begin()];
    };
    for (CallSite &Site :
         std::span(Tables.Sites).subspan(Row.Sites.First, Row.Sites.Count)) {
      Lines.move(Row.File, Site.Line);
      Renumber(Site.At);
    }
    if (Edited.How == EditedCode::Reshaped)
      for (Install &Where : Tables.Installs)
        if (Where.Installer == Edited.Id)
          Renumber(Where.At);
  }
}

} // namespace kreach
