#include "Tunables.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Text.h"

namespace kreach {

namespace {

/// Where the tables of one kind of setting appear, such as under "net.ipv4.".
class Directories {
public:
  Directories(RoutePool &Pool, const TableReader &Tables,
              const model::Tunable &Rule)
      : Pool(Pool), Tables(Tables), Rule(Rule) {
    llvm::DenseMap<Symbol, bool> Registers;
    for (const CallSite &Site : Pool.Calls.Sites) {
      auto [Known, IsNew] = Registers.try_emplace(Site.Through);
      if (IsNew)
        Known->second = matchesAny(Rule.RegisteredBy, Pool.text(Site.Through));
      if (Known->second && Site.Kind == CallKind::Direct)
        noteRegistration(Pool.Linked.Bodies[Site.Caller], Site.At);
    }
  }

  /// None if it is not known.
  std::optional<std::string> of(GlobalId Table, unsigned Depth = 0) const {
    constexpr unsigned Deepest = 8;
    if (Table == None || Depth > Deepest)
      return std::nullopt;
    for (const Mention &Use : Tables.mentionsOf(Table))
      if (Pool.text(Use.Slot) == Rule.Child && Use.In.Holder != None)
        if (std::optional<std::string> Above = of(Use.In.Holder, Depth + 1))
          return *Above + Tables.expand(Use.In, Rule.Name, {{"variable", ""}}) +
                 '.';
    auto Found = Registered.find(Table);
    return Found == Registered.end() ? std::nullopt
                                     : std::optional(Found->second);
  }

private:
  void noteRegistration(const Body &Code, NodeId Call) {
    std::optional<std::string> Path;
    std::vector<GlobalId> Given;
    for (NodeId Argument : Code.arguments(Code[Call]))
      if (const Node &N = Code[Code.origin(Argument)];
          N.is(NodeKind::String) && !Path)
        Path = std::string(Pool.text(N.Name)) + '/';
      else if (GlobalId Id = globalAddressed(Code, Argument); isTable(Id))
        Given.push_back(Id);
    // With nothing but a table, it goes at the top.
    if (!Path && Code.arguments(Code[Call]).size() == 1 && !Given.empty())
      Path = "";
    if (!Path)
      return;
    // A namespace gets a copy of the table that was last named before.
    for (NodeId Id = Call; Given.empty() && Id--;)
      if (Code[Id].is(NodeKind::Global) && isTable(Code[Id].A))
        Given.push_back(Code[Id].A);
    std::ranges::replace(*Path, '/', '.');
    for (GlobalId Id : Given)
      Registered.try_emplace(Id, *Path);
  }

  bool isTable(GlobalId Id) const {
    return Id != None &&
           Pool.text(Pool.Calls.Globals[Id].Type) == recordOf(Rule.Slots[0]);
  }

  RoutePool &Pool;
  const TableReader &Tables;
  const model::Tunable &Rule;
  std::map<GlobalId, std::string> Registered;
};

struct StoredTunable {
  int64_t Default;
  Symbol Place, Kind, Name, Key;
  uint64_t ChangedBy;
};

} // namespace

Tunables::Tunables(RoutePool &Pool, const TableReader &Tables) {
  for (const model::Tunable &Rule : Pool.Model.Tunables)
    addTables(Pool, Tables, Rule);
  for (Symbol Place : llvm::make_first_range(ByName))
    Pool.Basis.Watched.insert(Place);
  findDefaults(Pool);
}

Tunables::Tunables(const RoutePool &Pool, const TableFile &Stored) {
  for (const StoredTunable &Row : Stored.get<StoredTunable>("tunables")) {
    ByName[Row.Place] = All.size();
    All.push_back({std::string(Pool.text(Row.Kind)),
                   std::string(Pool.text(Row.Name)), Row.Default,
                   Level(Row.ChangedBy), Row.Key});
  }
}

void Tunables::save(RoutePool &Pool, TableWriter &Out) const {
  std::vector<StoredTunable> Rows;
  for (auto [Place, Id] :
       std::map<Symbol, uint32_t>(ByName.begin(), ByName.end()))
    Rows.push_back({All[Id].Default, Place, Pool.Symbols.intern(All[Id].Kind),
                    Pool.Symbols.intern(All[Id].Name), All[Id].Key,
                    uint64_t(All[Id].ChangedBy)});
  Out.pack("tunables", Rows);
}

void Tunables::addTables(RoutePool &Pool, const TableReader &Tables,
                         const model::Tunable &Rule) {
  Directories Places(Pool, Tables, Rule);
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
      std::optional<std::string> Directory = Places.of(Use.In.Holder);
      std::string Name =
          Directory.value_or("") +
          Tables.expand(Use.In, Rule.Name,
                        {{"variable", memberOf(Pool.text(Place.Name))}});
      All.push_back({Rule.Kind, Name, 0,
                     PerNamespace ? Level::UserNamespace : Level::Root,
                     Directory ? Pool.Symbols.intern(Name) : 0});
    }
}

void Tunables::findDefaults(const RoutePool &Pool) {
  llvm::DenseMap<Symbol, std::optional<int64_t>> Values;
  auto Note = [&](Symbol Name, std::optional<int64_t> Value) {
    if (auto [Known, IsNew] = Values.try_emplace(Name, Value);
        Known->second != Value)
      Known->second.reset();
  };
  forEachNodeWhere(
      Pool.Linked, allCode(Pool.Linked),
      [&](const Body &Code, const Node &N) {
        return N.is(NodeKind::Assign) && ByName.contains(Code[N.A].Name);
      },
      [&](const Body &Code, const Node &N, CodeId) {
        const Node &Value = Code[Code.origin(N.B)];
        Note(Code[N.A].Name, Value.is(NodeKind::Constant)
                                 ? std::optional(Value.value())
                                 : std::nullopt);
      });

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
