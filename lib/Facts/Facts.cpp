#include "kreach/Facts/Facts.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct BodyRow {
  Definition Head;
  Range Locals, Nodes, Blocks, Successors, Arguments, Macros, Options;
};

struct RecordRow {
  RecordHead Head;
  Range Fields;
};

struct SourceRow {
  uint64_t Fingerprint;
  Range Path;
};

template <typename Change> void mapAlias(Alias &Item, Change &&Map) {
  Item.Name = Map(Item.Name);
  Item.Target = Map(Item.Target);
}

/// Hashes the item's text, and returns it with no Symbols left in it.
template <typename T>
T withoutSymbols(T Item, const SymbolPool &Symbols, uint64_t &Hash) {
  mapSymbols(Item, [&](Symbol Id) {
    Hash = mixHash(Hash, Id ? hashBytes(Symbols[Id]) : 0);
    return Symbol();
  });
  return Item;
}

template <typename... T>
uint64_t hashRows(uint64_t Hash, const std::vector<T> &...Rows) {
  ((Hash = mixHash(Hash, hashBytes(bytesOf(Rows)))), ...);
  return Hash;
}

/// The analyses index a Body unchecked, so every index in it is checked here.
bool isWellFormed(const Body &Code) {
  size_t Nodes = Code.Nodes.size();
  auto IsNodeOrNone = [&](NodeId Id) { return Id == None || Id < Nodes; };
  bool Good = Code.Parameters <= Code.Locals.size();
  for (NodeId Id = 0; Good && Id < Nodes; ++Id) {
    const Node &N = Code[Id];
    bool NeedsLeft = N.Kind >= NodeKind::Member && N.Kind <= NodeKind::Call;
    bool NeedsRight =
        N.isBinary() || N.is(NodeKind::Index) || N.is(NodeKind::Assign);
    Good = N.Kind <= NodeKind::Return &&
           (N.left() < Id || (!NeedsLeft && N.left() == None)) &&
           (!NeedsRight || N.B < Id) &&
           (!N.is(NodeKind::Local) || N.A < Code.Locals.size());
    if (N.is(NodeKind::Call) || N.is(NodeKind::Asm)) {
      if (N.B >= Code.Arguments.size())
        return false;
      for (NodeId Argument : Code.arguments(N))
        Good &= Argument < Id;
    }
  }
  for (const Local &Variable : Code.Locals)
    Good &= IsNodeOrNone(Variable.Definition);
  uint32_t Next = 0;
  for (const Block &B : Code.Blocks) {
    size_t Ways = Code.successors(B).size();
    Good &= B.Nodes.First == Next && IsNodeOrNone(B.Condition) &&
            (B.How == Block::Exit::Jump ||
             (B.Condition != None &&
              (B.How == Block::Exit::Branch ? Ways == 2 : Ways > 0)));
    Next += Code.nodes(B).size();
  }
  for (const Successor &S : Code.Successors)
    Good &= S.Block < Code.Blocks.size() && IsNodeOrNone(S.Low) &&
            IsNodeOrNone(S.High);
  return Good && Next == Nodes;
}

Facts readOutline(const TableFile &File) {
  Facts Read;
  Read.Keys = copyOf(File.get<uint64_t>("keys"));
  Read.Needs = copyOf(File.get<uint64_t>("needs"));
  Read.Inputs = copyOf(File.get<uint64_t>("inputs"));
  Read.Errors = File.bytes("errors");
  Table<char> Paths = File.get<char>("paths");
  for (const SourceRow &Row : File.get<SourceRow>("sources"))
    Read.Sources.push_back(
        {{Paths[Row.Path].begin(), Row.Path.Count}, Row.Fingerprint});
  return Read;
}

} // namespace

std::string factsFormat() { return "facts/" KREACH_EXTRACTOR_HASH; }

uint64_t keyOf(const Body &Item, const SymbolPool &Symbols) {
  uint64_t Hash = 1;
  Body Bare = withoutSymbols(Item, Symbols, Hash);
  return hashRows(Hash, std::vector<Definition>{Bare}, Bare.Locals, Bare.Nodes,
                  Bare.Blocks, Bare.Successors, Bare.Arguments, Bare.Macros,
                  Bare.Options);
}

uint64_t keyOf(const Record &Item, const SymbolPool &Symbols) {
  uint64_t Hash = 2;
  Record Bare = withoutSymbols(Item, Symbols, Hash);
  return hashRows(Hash, std::vector<RecordHead>{Bare}, Bare.Fields);
}

uint64_t keyOf(const SourceFile &Item) {
  return mixHash(hashBytes(Item.Path), Item.Fingerprint);
}

void writeFacts(const fs::path &Path, const Facts &What,
                const SymbolPool &Symbols) {
  SymbolPool Used;
  auto Map = [&](Symbol Id) { return Used.intern(Symbols[Id]); };

  Body All;
  std::vector<BodyRow> Bodies;
  for (Body Item : What.Bodies) {
    mapSymbols(Item, Map);
    Bodies.push_back({Item, appendRows(All.Locals, Item.Locals),
                      appendRows(All.Nodes, Item.Nodes),
                      appendRows(All.Blocks, Item.Blocks),
                      appendRows(All.Successors, Item.Successors),
                      appendRows(All.Arguments, Item.Arguments),
                      appendRows(All.Macros, Item.Macros),
                      appendRows(All.Options, Item.Options)});
  }
  std::vector<Field> Fields;
  std::vector<RecordRow> Records;
  for (Record Item : What.Records) {
    mapSymbols(Item, Map);
    Records.push_back({Item, appendRows(Fields, Item.Fields)});
  }
  std::vector<Alias> Aliases = What.Aliases;
  for (Alias &Item : Aliases)
    mapAlias(Item, Map);
  std::vector<char> Paths;
  std::vector<SourceRow> Sources;
  Sources.reserve(What.Sources.size());
  for (const SourceFile &Item : What.Sources)
    Sources.push_back({Item.Fingerprint, appendRows(Paths, Item.Path)});

  TableWriter Out(Path, factsFormat());
  Used.save(Out, /*Packed=*/true);
  Out.pack("bodies", Bodies);
  Out.pack("locals", All.Locals);
  Out.pack("nodes", All.Nodes);
  Out.pack("blocks", All.Blocks);
  Out.pack("successors", All.Successors);
  Out.pack("arguments", All.Arguments);
  Out.pack("macros", All.Macros);
  Out.add("options", All.Options);
  Out.pack("records", Records);
  Out.pack("fields", Fields);
  Out.add("aliases", Aliases);
  Out.add("sources", Sources);
  Out.add("paths", Paths);
  Out.add("keys", What.Keys);
  Out.add("needs", What.Needs);
  Out.add("inputs", What.Inputs);
  Out.addBytes("errors", What.Errors);
  Out.commit();
}

Facts readFacts(const fs::path &Path, SymbolPool &Symbols, std::mutex *Guard) {
  TableFile File(Path, factsFormat());
  Facts Read = readOutline(File);
  SymbolTable Stored(File);
  std::vector<Symbol> Interned(Stored.size());
  {
    auto Lock =
        Guard ? std::unique_lock(*Guard) : std::unique_lock<std::mutex>();
    for (Symbol Id = 0; Id < Stored.size(); ++Id)
      Interned[Id] = Symbols.intern(Stored[Id]);
  }
  auto Map = [Known = Table(Interned)](Symbol Id) { return Known[Id]; };

  auto Locals = File.get<Local>("locals");
  auto Nodes = File.get<Node>("nodes");
  auto Blocks = File.get<Block>("blocks");
  auto Successors = File.get<Successor>("successors");
  auto Arguments = File.get<NodeId>("arguments");
  auto Macros = File.get<MacroUse>("macros");
  auto Options = File.get<OptionRange>("options");
  for (const BodyRow &Row : File.get<BodyRow>("bodies")) {
    Read.Bodies.push_back(
        {Row.Head, copyOf(Locals[Row.Locals]), copyOf(Nodes[Row.Nodes]),
         copyOf(Blocks[Row.Blocks]), copyOf(Successors[Row.Successors]),
         copyOf(Arguments[Row.Arguments]), copyOf(Macros[Row.Macros]),
         copyOf(Options[Row.Options])});
    if (!isWellFormed(Read.Bodies.back()))
      throw DamagedFile("{} holds a malformed function", Path.string());
    mapSymbols(Read.Bodies.back(), Map);
  }
  auto Fields = File.get<Field>("fields");
  for (const RecordRow &Row : File.get<RecordRow>("records")) {
    Read.Records.push_back({Row.Head, copyOf(Fields[Row.Fields])});
    mapSymbols(Read.Records.back(), Map);
  }
  Read.Aliases = copyOf(File.get<Alias>("aliases"));
  for (Alias &Item : Read.Aliases)
    mapAlias(Item, Map);
  return Read;
}

Facts readFactsOutline(const fs::path &Path) {
  return readOutline(TableFile(Path, factsFormat()));
}

} // namespace kreach
