#include "LinkSteps.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <atomic>
#include <deque>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <map>

namespace kreach {
namespace {

class NameResolver {
public:
  NameResolver(LinkInput Given, Program &Out)
      : Input(std::move(Given)), Out(Out) {}

  void run() {
    for (uint32_t Unit = 0; Unit < Input.Units.size(); ++Unit)
      define(Unit);
    llvm::parallelFor(0, Entities.size(),
                      [&](EntityId Id) { resolveExternals(Entities[Id]); });
    std::vector<EntityId> Used = usedEntities();
    std::vector<Record> Layouts = distinctRecords();
    numberSymbols(Used, Layouts);
    emitDefinitions(Used);
    for (const Record &Layout : Layouts)
      Out.Tables.Records.push_back(
          {Layout, appendRows(Out.Tables.Fields, Layout.Fields)});
  }

private:
  using EntityId = uint32_t;
  using Scope = llvm::DenseMap<Symbol, EntityId>;

  /// A function or a global.
  struct Entity {
    Body Code;
    uint32_t Unit;
    CodeSource From;
    std::vector<Node *> References = std::vector<Node *>();
  };

  struct Exported {
    EntityId Id;
    uint32_t Unit;
    bool IsWeak;
  };

  struct SharedItem {
    const Body *Code = nullptr;
    uint64_t Key = 0;
    /// The names that it refers to, sorted.
    std::vector<Symbol> References;
    /// Its entity, when it uses nothing of the including file.
    EntityId Common = None;
  };

  SharedItem &sharedItem(uint64_t Key, const Body &Code) {
    SharedItem &Item = Shared[Key];
    if (!Item.Code) {
      Item.Code = &Code;
      Item.Key = Key;
      for (const Node &N : Code.Nodes)
        if (isReference(N))
          Item.References.push_back(N.Name);
      llvm::sort(Item.References);
      Item.References.erase(llvm::unique(Item.References),
                            Item.References.end());
    }
    return Item;
  }

  EntityId add(Body Code, uint32_t Unit, CodeSource From) {
    Entity &Added = Entities.emplace_back(Entity{std::move(Code), Unit, From});
    for (Node &N : Added.Code.Nodes)
      if (isReference(N))
        Added.References.push_back(&N);
    return Entities.size() - 1;
  }

  /// A template header's inlines call statics of the file that includes them,
  /// so they are that file's own.
  static void separateBound(std::vector<SharedItem *> &Items,
                            llvm::DenseSet<Symbol> Statics,
                            std::vector<SharedItem *> &Bound) {
    for (size_t Before = None; Before != Bound.size();) {
      Before = Bound.size();
      std::erase_if(Items, [&](SharedItem *Item) {
        if (llvm::none_of(Item->References,
                          [&](Symbol Name) { return Statics.contains(Name); }))
          return false;
        Statics.insert(Item->Code->Name);
        Bound.push_back(Item);
        return true;
      });
    }
  }

  void defineShared(uint32_t Unit, const llvm::DenseSet<Symbol> &Statics,
                    Scope &Visible) {
    std::vector<SharedItem *> Items, Bound;
    for (uint64_t Key : Input.Units[Unit].Contents.Needs) {
      if (auto Found = Input.SharedBodies.find(Key);
          Found != Input.SharedBodies.end())
        Items.push_back(&sharedItem(Key, Found->second));
      else if (auto Layout = Input.SharedRecords.find(Key);
               Layout != Input.SharedRecords.end())
        Records.try_emplace(Key, &Layout->second);
    }
    separateBound(Items, Statics, Bound);
    for (SharedItem *Item : Bound)
      Visible[Item->Code->Name] = add(*Item->Code, Unit, {Item->Key});
    for (SharedItem *Item : Items) {
      // Expansions that use the same names are one function.
      if (Item->Common == None) {
        auto [Variant, IsNew] = Variants.try_emplace(
            {Item->Code->File, Item->Code->Name, Item->References});
        Item->Common = Variant->second =
            IsNew ? add(*Item->Code, Unit, {Item->Key}) : Variant->second;
      }
      Visible[Item->Code->Name] = Item->Common;
    }
  }

  void define(uint32_t Unit) {
    Facts &Contents = Input.Units[Unit].Contents;
    EntityId First = Entities.size();
    Scope Visible;
    llvm::DenseSet<Symbol> Statics;
    auto Declare = [&](Symbol Name, uint32_t Flags, EntityId Id) {
      if (Flags & Definition::Static)
        Statics.insert(Name);
      else
        Exports[Name].push_back({Id, Unit, bool(Flags & Definition::Weak)});
      if (!(Flags & Definition::Weak))
        Visible[Name] = Id;
    };
    Scope Own;
    for (auto [Number, Code] : llvm::enumerate(Contents.Bodies)) {
      Definition Head = Code;
      Declare(Head.Name, Head.Flags,
              Own[Head.Name] =
                  add(std::move(Code), Unit, {0, Unit, uint32_t(Number)}));
    }
    defineShared(Unit, Statics, Visible);
    for (const Alias &Other : Contents.Aliases)
      if (Scope &In = Own.contains(Other.Target) ? Own : Visible;
          In.contains(Other.Target))
        Declare(Other.Name, Other.Flags, In.lookup(Other.Target));
    for (const Record &Layout : Contents.Records)
      Records.try_emplace(keyOf(Layout, Input.Symbols), &Layout);

    for (EntityId Id = First; Id < Entities.size(); ++Id)
      for (Node *N : Entities[Id].References)
        if (auto Found = Visible.find(N->Name); Found != Visible.end())
          // An inline that calls its own name wraps the real function.
          N->A = Found->second == Id &&
                         Entities[Id].Code.has(Definition::Shared) &&
                         N->is(NodeKind::Function)
                     ? None
                     : Found->second;
    Contents.Bodies = std::vector<Body>();
    Contents.Needs = std::vector<uint64_t>();
  }

  /// As the module loader would: this module, then the image, then other
  /// modules.
  EntityId findExport(Symbol Name, uint32_t Unit) const {
    auto Found = Exports.find(Name);
    if (Found == Exports.end())
      return None;
    if (Found->second.size() == 1)
      return Found->second[0].Id;
    return std::ranges::min(
               Found->second, {},
               [&](const Exported &One) {
                 const std::string &Module = Input.Units[One.Unit].Module;
                 // A part that is linked by itself, as arm64's hypervisor is,
                 // keeps its own versions of the kernel's names to itself.
                 const std::string &File = Input.Units[One.Unit].File;
                 return std::tuple(
                     One.IsWeak, Module != Input.Units[Unit].Module,
                     !Module.empty(),
                     directoryOf(File) != directoryOf(Input.Units[Unit].File),
                     std::ranges::count(File, '/'));
               })
        .Id;
  }

  void resolveExternals(const Entity &Defined) const {
    for (Node *N : Defined.References) {
      if (N->A != None)
        continue;
      N->A = findExport(N->Name, Defined.Unit);
      if (std::string_view Name = Input.Symbols[N->Name];
          N->A == None && Name.starts_with("__builtin_"))
        N->A = findExport(Input.Symbols.find(Name.substr(10)), Defined.Unit);
    }
  }

  /// In the order of their text. So whatever an analysis sorts by Symbol comes
  /// in one order, whichever other names the kernel has.
  void numberSymbols(const std::vector<EntityId> &Used,
                     std::vector<Record> &Layouts) {
    auto MapAll = [&](auto Map) {
      llvm::parallelForEach(
          Used, [&](EntityId Id) { mapSymbols(Entities[Id].Code, Map); });
      for (Record &Layout : Layouts)
        mapSymbols(Layout, Map);
    };
    std::vector<std::atomic<bool>> IsUsed(Input.Symbols.size());
    MapAll([&](Symbol Id) {
      if (!IsUsed[Id].load(std::memory_order_relaxed))
        IsUsed[Id].store(true, std::memory_order_relaxed);
      return Id;
    });
    std::vector<std::pair<std::string_view, Symbol>> Sorted;
    for (Symbol Id = 0; Id < IsUsed.size(); ++Id)
      if (IsUsed[Id])
        Sorted.emplace_back(Input.Symbols[Id], Id);
    llvm::parallelSort(Sorted.begin(), Sorted.end());
    std::vector<Symbol> NewIds(IsUsed.size());
    for (auto [Text, Id] : Sorted)
      NewIds[Id] = Out.Symbols.intern(Text);
    MapAll([&](Symbol Id) { return NewIds[Id]; });
  }

  /// In source order, without the inlines that only dead code names.
  std::vector<EntityId> usedEntities() const {
    std::vector<bool> Used(Entities.size());
    std::vector<EntityId> Order;
    auto Use = [&](EntityId Id) {
      if (Id != None && !Used[Id]) {
        Used[Id] = true;
        Order.push_back(Id);
      }
    };
    for (EntityId Id = 0; Id < Entities.size(); ++Id)
      if (!Entities[Id].Code.has(Definition::Shared))
        Use(Id);
    for (size_t Next = 0; Next < Order.size();)
      for (const Node *N : Entities[Order[Next++]].References)
        Use(N->A);
    return inSourceOrder(Order);
  }

  /// File by file, since comparing long paths for each entity is slow.
  std::vector<EntityId> inSourceOrder(const std::vector<EntityId> &Ids) const {
    using Place = std::tuple<uint32_t, std::string_view, EntityId>;
    llvm::MapVector<Symbol, std::vector<Place>> ByFile;
    for (EntityId Id : Ids) {
      const Body &Code = Entities[Id].Code;
      ByFile[Code.File].emplace_back(Code.Line, Input.Symbols[Code.Name], Id);
    }
    auto Files = ByFile.takeVector();
    std::ranges::sort(
        Files, {}, [&](const auto &File) { return Input.Symbols[File.first]; });
    std::vector<EntityId> Order;
    for (auto &[File, Places] : Files) {
      std::ranges::sort(Places);
      for (const auto &[Line, Name, Id] : Places)
        Order.push_back(Id);
    }
    return Order;
  }

  void addFunction(Entity &Defined) {
    GraphTables<Vector> &Tables = Out.Tables;
    const LinkUnit &Unit = Input.Units[Defined.Unit];
    const Body &Code = Defined.Code;
    Function Row{
        Code, Out.Symbols.intern(Unit.File),
        Code.has(Definition::Shared) ? 0 : Out.Symbols.intern(Unit.Module)};
    addDetails(Code, Row, Tables);
    Tables.Functions.push_back(Row);
    Out.Bodies.push_back(std::move(Defined.Code));
  }

  void addGlobal(Body Code, const LinkUnit &Unit = {}) {
    Out.Tables.Globals.push_back(
        {Code, Out.Symbols.intern(Unit.File), Out.Symbols.intern(Unit.Module)});
    Out.Initialisers.push_back(std::move(Code));
  }

  void emitDefinitions(const std::vector<EntityId> &Order) {
    std::vector<uint32_t> Row(Entities.size());
    uint32_t Functions = 0, Globals = 0;
    for (EntityId Id : Order)
      Row[Id] =
          Entities[Id].Code.has(Definition::Variable) ? Globals++ : Functions++;

    // Static locals, and what assembly or the linker script defines.
    std::vector<Body> Undefined;
    llvm::DenseMap<std::pair<Symbol, Symbol>, GlobalId> UndefinedByName;
    for (EntityId Id : Order) {
      Body &Code = Entities[Id].Code;
      for (Node &N : llvm::make_pointee_range(Entities[Id].References)) {
        bool Fits =
            N.A != None && Entities[N.A].Code.has(Definition::Variable) ==
                               N.is(NodeKind::Global);
        N.A = Fits ? Row[N.A] : None;
        if (Fits || N.is(NodeKind::Function))
          continue;
        bool IsStatic = Out.Symbols[N.Name].find('.') != std::string_view::npos;
        Symbol File = IsStatic ? Code.File : 0;
        auto [Known, IsNew] = UndefinedByName.try_emplace(
            {N.Name, File}, Globals + Undefined.size());
        if (IsNew)
          Undefined.push_back({{.Name = N.Name,
                                .File = File,
                                .Line = IsStatic ? N.Line : 0,
                                .Flags = Definition::Variable |
                                         (IsStatic ? Definition::Static : 0),
                                .Type = N.Type}});
        N.A = Known->second;
      }
    }
    Out.Bodies.reserve(Functions);
    Out.Initialisers.reserve(Globals + Undefined.size());
    Out.Sources.resize(Functions + Globals + Undefined.size());
    for (EntityId Id : Order) {
      Entity &Defined = Entities[Id];
      bool IsGlobal = Defined.Code.has(Definition::Variable);
      Defined.From.References = appendRows(
          Out.References, llvm::map_range(Defined.References,
                                          [](const Node *N) { return N->A; }));
      Out.Sources[Row[Id] + (IsGlobal ? Functions : 0)] = Defined.From;
      if (IsGlobal)
        addGlobal(std::move(Defined.Code), Input.Units[Defined.Unit]);
      else
        addFunction(Defined);
    }
    for (Body &Code : Undefined)
      addGlobal(std::move(Code));

    listFunctionsByName();
  }

  void listFunctionsByName() {
    std::vector<std::pair<std::string_view, FunctionId>> Names;
    for (auto [Id, Code] : llvm::enumerate(Out.Bodies))
      Names.emplace_back(Out.Symbols[Code.Name], Id);
    llvm::parallelSort(Names.begin(), Names.end());
    llvm::append_range(Out.Tables.FunctionsByName,
                       llvm::make_second_range(Names));
  }

  std::vector<Record> distinctRecords() const {
    std::map<std::tuple<std::string_view, std::string_view, uint32_t>,
             const Record *>
        Sorted;
    for (const auto &[Key, Layout] : Records)
      Sorted.try_emplace({Input.Symbols[Layout->Name],
                          Input.Symbols[Layout->File], Layout->Line},
                         Layout);
    return mapped(Sorted, [](const auto &One) { return *One.second; });
  }

  LinkInput Input;
  Program &Out;
  std::deque<Entity> Entities;
  llvm::DenseMap<Symbol, std::vector<Exported>> Exports;
  std::unordered_map<uint64_t, SharedItem> Shared;
  std::map<std::tuple<Symbol, Symbol, std::vector<Symbol>>, EntityId> Variants;
  std::map<uint64_t, const Record *> Records;
};

} // namespace

void addDetails(const Body &Code, Function &Row, GraphTables<Vector> &Tables) {
  Row.Macros = appendRows(Tables.Macros, Code.Macros);
  Row.Options = appendRows(Tables.Options, Code.Options);
  llvm::SmallVector<Symbol, 32> Types;
  for (const Node &N : Code.Nodes)
    if (N.Type && N.Form != Shape::FunctionPointer &&
        N.Form != Shape::FunctionTable && !llvm::is_contained(Types, N.Type))
      Types.push_back(N.Type);
  Row.Types = appendRows(Tables.TypesUsed, Types);
}

void resolveNames(LinkInput Input, Program &Out) {
  NameResolver(std::move(Input), Out).run();
}

} // namespace kreach
