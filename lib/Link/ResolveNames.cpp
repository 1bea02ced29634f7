#include "LinkSteps.h"
#include "kreach/Support/Text.h"
#include <deque>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <map>

namespace kreach {
namespace {

bool isReference(const Node &N) {
  return N.is(NodeKind::Function) || N.is(NodeKind::Global);
}

class NameResolver {
public:
  NameResolver(LinkInput Given, Program &Out)
      : Input(std::move(Given)), Out(Out),
        NewSymbols(Input.Symbols.size(), None) {}

  void run() {
    for (uint32_t Unit = 0; Unit < Input.Units.size(); ++Unit)
      define(Unit);
    for (Entity &Defined : Entities)
      resolveExternals(Defined.Unit, Defined.Code);
    emitDefinitions();
    emitRecords();
  }

private:
  using EntityId = uint32_t;
  using Scope = llvm::DenseMap<Symbol, EntityId>;

  /// A function or a global.
  struct Entity {
    Body Code;
    uint32_t Unit;
  };

  struct Exported {
    EntityId Id;
    uint32_t Unit;
    bool IsWeak;
  };

  struct SharedItem {
    const Body *Code = nullptr;
    /// The names that it refers to, sorted.
    std::vector<Symbol> References;
    /// Its entity, when it uses nothing of the including file.
    EntityId Common = None;
  };

  SharedItem &sharedItem(uint64_t Key, const Body &Code) {
    SharedItem &Item = Shared[Key];
    if (!Item.Code) {
      Item.Code = &Code;
      for (const Node &N : Code.Nodes)
        if (isReference(N))
          Item.References.push_back(N.Name);
      llvm::sort(Item.References);
      Item.References.erase(llvm::unique(Item.References),
                            Item.References.end());
    }
    return Item;
  }

  EntityId add(Body Code, uint32_t Unit) {
    Entities.push_back({std::move(Code), Unit});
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
      Visible[Item->Code->Name] = add(*Item->Code, Unit);
    for (SharedItem *Item : Items) {
      // Expansions that use the same names are one function.
      if (Item->Common == None) {
        auto [Variant, IsNew] = Variants.try_emplace(
            {Item->Code->File, Item->Code->Name, Item->References});
        Item->Common = Variant->second =
            IsNew ? add(*Item->Code, Unit) : Variant->second;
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
    for (Body &Code : Contents.Bodies) {
      Definition Head = Code;
      Declare(Head.Name, Head.Flags,
              Own[Head.Name] = add(std::move(Code), Unit));
    }
    defineShared(Unit, Statics, Visible);
    for (const Alias &Other : Contents.Aliases)
      if (Scope &In = Own.contains(Other.Target) ? Own : Visible;
          In.contains(Other.Target))
        Declare(Other.Name, Other.Flags, In.lookup(Other.Target));
    for (const Record &Layout : Contents.Records)
      Records.try_emplace(keyOf(Layout, Input.Symbols), &Layout);

    for (EntityId Id = First; Id < Entities.size(); ++Id) {
      Body &Code = Entities[Id].Code;
      for (Node &N : Code.Nodes)
        if (auto Found = isReference(N) ? Visible.find(N.Name) : Visible.end();
            Found != Visible.end())
          // An inline that calls its own name wraps the real function.
          N.A = Found->second == Id && Code.has(Definition::Shared) &&
                        N.is(NodeKind::Function)
                    ? None
                    : Found->second;
    }
  }

  /// As the module loader would: this module, then the image, then other
  /// modules.
  EntityId findExport(Symbol Name, uint32_t Unit) const {
    auto Found = Exports.find(Name);
    if (Found == Exports.end())
      return None;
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

  void resolveExternals(uint32_t Unit, Body &Code) {
    for (Node &N : Code.Nodes) {
      if (!isReference(N) || N.A != None)
        continue;
      N.A = findExport(N.Name, Unit);
      if (std::string_view Name = Input.Symbols[N.Name];
          N.A == None && Name.starts_with("__builtin_"))
        N.A = findExport(Input.Symbols.find(Name.substr(10)), Unit);
    }
  }

  /// Numbers symbols in the order of their use, whatever order they were loaded
  /// in.
  Symbol renumber(Symbol Old) {
    if (NewSymbols[Old] == None)
      NewSymbols[Old] = Out.Symbols.intern(Input.Symbols[Old]);
    return NewSymbols[Old];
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
      for (const Node &N : Entities[Order[Next++]].Code.Nodes)
        if (isReference(N))
          Use(N.A);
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
    Row.Macros = appendRows(Tables.Macros, Code.Macros);
    Row.Options = appendRows(Tables.Options, Code.Options);
    std::vector<Symbol> Types;
    for (const Node &N : Code.Nodes)
      if (N.Type && N.Form != Shape::FunctionPointer &&
          N.Form != Shape::FunctionTable && !llvm::is_contained(Types, N.Type))
        Types.push_back(N.Type);
    Row.Types = appendRows(Tables.TypesUsed, Types);
    Tables.Functions.push_back(Row);
    Out.Bodies.push_back(std::move(Defined.Code));
  }

  void addGlobal(Body Code, const LinkUnit &Unit = {}) {
    Out.Tables.Globals.push_back(
        {Code, Out.Symbols.intern(Unit.File), Out.Symbols.intern(Unit.Module)});
    Out.Initialisers.push_back(std::move(Code));
  }

  void emitDefinitions() {
    std::vector<EntityId> Order = usedEntities();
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
      mapSymbols(Code, [&](Symbol Old) { return renumber(Old); });
      for (Node &N : Code.Nodes) {
        if (!isReference(N))
          continue;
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
    for (EntityId Id : Order) {
      if (Entities[Id].Code.has(Definition::Variable))
        addGlobal(std::move(Entities[Id].Code), Input.Units[Entities[Id].Unit]);
      else
        addFunction(Entities[Id]);
    }
    for (Body &Code : Undefined)
      addGlobal(std::move(Code));

    listFunctionsByName();
  }

  void listFunctionsByName() {
    std::vector<std::pair<std::string_view, FunctionId>> Names;
    for (auto [Id, Code] : llvm::enumerate(Out.Bodies))
      Names.emplace_back(Out.Symbols[Code.Name], Id);
    std::ranges::sort(Names);
    llvm::append_range(Out.Tables.FunctionsByName,
                       llvm::make_second_range(Names));
  }

  void emitRecords() {
    std::map<std::tuple<std::string_view, std::string_view, uint32_t>,
             const Record *>
        Sorted;
    for (const auto &[Key, Layout] : Records)
      Sorted.try_emplace({Input.Symbols[Layout->Name],
                          Input.Symbols[Layout->File], Layout->Line},
                         Layout);
    for (const auto &[Place, Stored] : Sorted) {
      Record Layout = *Stored;
      mapSymbols(Layout, [&](Symbol Old) { return renumber(Old); });
      Out.Tables.Records.push_back(
          {Layout, appendRows(Out.Tables.Fields, Layout.Fields)});
    }
  }

  LinkInput Input;
  Program &Out;
  std::deque<Entity> Entities;
  llvm::DenseMap<Symbol, std::vector<Exported>> Exports;
  std::unordered_map<uint64_t, SharedItem> Shared;
  std::map<std::tuple<Symbol, Symbol, std::vector<Symbol>>, EntityId> Variants;
  std::map<uint64_t, const Record *> Records;
  std::vector<Symbol> NewSymbols;
};

} // namespace

void resolveNames(LinkInput Input, Program &Out) {
  NameResolver(std::move(Input), Out).run();
}

} // namespace kreach
