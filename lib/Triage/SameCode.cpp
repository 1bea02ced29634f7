#include "SameCode.h"

namespace kreach {
namespace {

bool isOwnVariable(const Body &Code, NodeId Place) {
  return Code[Place].is(NodeKind::Local) &&
         !Code.Locals[Code[Place].A].AddressTaken;
}

/// One body as a graph of its effects, in which a branch whose ways all lead to
/// the same next effect has no part.
class EffectGraph {
public:
  EffectGraph(const Body &Code, const NameSet &Logging, EffectComparer &Callees)
      : Code(Code), Logging(Logging), Callees(Callees),
        Symbols(Callees.Symbols) {}

  /// A store to a variable matters only once something that matters reads it,
  /// so this goes round until no further variable is read.
  uint64_t hash() {
    for (;;) {
      size_t Known = Live.size();
      uint64_t Hash = walk();
      if (Live.size() == Known)
        return Hash;
    }
  }

private:
  static constexpr uint32_t Exit = None, Pending = None - 1;

  bool isLogging(const Node &N) const {
    return Logging.contains(Symbols[N.Macro]) ||
           (N.is(NodeKind::Call) && Logging.contains(Symbols[N.Name]));
  }

  bool isEffect(const Node &N) {
    if (N.is(NodeKind::Assign) && isOwnVariable(Code, N.A))
      return Live.contains(Code[N.A].A);
    if (N.is(NodeKind::Return))
      return N.A != None;
    if (N.is(NodeKind::Call))
      return !isLogging(N) && !Callees.isPure(N.Name);
    return (N.is(NodeKind::Assign) || N.is(NodeKind::Asm)) && !isLogging(N);
  }

  /// The first block from \p Id on that has an effect or a choice that matters.
  uint32_t nextOf(uint32_t Id) {
    if (auto [Known, New] = Next.try_emplace(Id, Pending); !New)
      return Known->second == Pending ? Id : Known->second;
    const Block &Here = Code.Blocks[Id];
    if (std::ranges::any_of(Code.nodes(Here),
                            [&](const Node &N) { return isEffect(N); }))
      return Next[Id] = Id;
    std::vector<uint32_t> Ways = waysFrom(Here);
    return Next[Id] = Ways.size() == 1 ? Ways[0] : Id;
  }

  std::vector<uint32_t> waysFrom(const Block &Here) {
    std::vector<uint32_t> Ways;
    for (const Successor &Way : Code.successors(Here))
      Ways.push_back(nextOf(Way.Block));
    if (Ways.empty())
      return {Exit};
    if (std::ranges::count(Ways, Ways[0]) == ptrdiff_t(Ways.size()))
      Ways.resize(1);
    return Ways;
  }

  uint64_t hashValue(NodeId Id) {
    if (Id == None)
      return 0;
    if (auto Known = Values.find(Id); Known != Values.end())
      return Known->second;
    const Node &N = Code[Id];
    uint64_t Hash = uint64_t(N.Kind) << 16 | uint64_t(N.Form) << 8 | N.Bits;
    if (N.is(NodeKind::Local)) {
      Live.insert(N.A);
      uint32_t Number =
          Numbers.try_emplace(N.A, Code.Parameters + Numbers.size())
              .first->second;
      Hash = mixHash(Hash, N.A < Code.Parameters ? N.A : Number);
    } else if (N.is(NodeKind::Constant)) {
      Hash = mixHash(Hash, N.value());
    } else {
      Hash = mixHash(mixHash(Hash, N.Name), hashValue(N.left()));
      Hash = mixHash(Hash, hashValue(N.right()));
    }
    if (N.is(NodeKind::Call) || N.is(NodeKind::Asm))
      for (NodeId Argument : Code.arguments(N))
        Hash = mixHash(Hash, hashValue(Argument));
    return Values[Id] = Hash;
  }

  /// Each effect's hash covers those that follow it, so it makes no difference
  /// where blocks begin. A block that is met again counts by its first effect.
  uint64_t hashFrom(uint32_t Id) {
    if (Id == Exit)
      return 0;
    if (auto [Known, New] = Hashes.try_emplace(Id, 1); !New)
      return Known->second;
    const Block &Here = Code.Blocks[Id];
    std::vector<uint64_t> Effects;
    for (const Node &N : Code.nodes(Here))
      if (isEffect(N))
        Effects.push_back(hashValue(Code.idOf(N)));
    std::vector<uint32_t> Ways = waysFrom(Here);
    if (Ways.size() > 1) {
      Effects.push_back(hashValue(Here.Condition));
      for (const Successor &Way : Code.successors(Here))
        Effects.push_back(mixHash(hashValue(Way.Low), hashValue(Way.High)));
    }
    Hashes[Id] = Effects.empty() ? 1 : Effects[0];
    uint64_t Hash = hashFrom(Ways[0]);
    for (size_t I = 1; I < Ways.size(); ++I)
      Hash = mixHash(mixHash(Hash, I), hashFrom(Ways[I]));
    for (; !Effects.empty(); Effects.pop_back())
      Hash = mixHash(mixHash(Hash, 0), Effects.back());
    return Hashes[Id] = Hash;
  }

  uint64_t walk() {
    Next.clear();
    Values.clear();
    Hashes.clear();
    Numbers.clear();
    return Code.Blocks.empty() ? 0 : hashFrom(nextOf(0));
  }

  const Body &Code;
  const NameSet &Logging;
  EffectComparer &Callees;
  const SymbolPool &Symbols;
  std::set<uint32_t> Live;
  std::map<uint32_t, uint32_t> Next, Numbers;
  std::map<uint32_t, uint64_t> Values, Hashes;
};

} // namespace

bool compileAlike(const Body &Before, const Body &After,
                  const SymbolPool &Symbols) {
  return Before.Section == After.Section &&
         hashMeaning(Before, Symbols) == hashMeaning(After, Symbols);
}

EffectComparer::EffectComparer(const ParsedSide &Side,
                               const SymbolPool &Symbols,
                               const TriageRules &Rules)
    : Symbols(Symbols), Rules(Rules) {
  for (const auto &[Key, Code] : Side.Bodies)
    if (!Code.has(Definition::Variable))
      ByName.try_emplace(Code.Name, &Code);
}

bool EffectComparer::isPure(Symbol Function) {
  std::string_view Name = Symbols[Function];
  if (Rules.isPure(Name) || Name.starts_with("__builtin_bswap"))
    return true;
  auto Defined = ByName.find(Function);
  if (Defined == ByName.end())
    return false;
  if (auto [Known, New] = Purity.try_emplace(Function, false); !New)
    return Known->second;
  const Body &Code = *Defined->second;
  // Assembly that yields a value is taken to read; any other, to act.
  std::set<NodeId> Yielding;
  for (const Node &N : Code.Nodes)
    if (N.is(NodeKind::Assign))
      Yielding.insert(N.B);
  return Purity[Function] =
             std::ranges::none_of(Code.Nodes, [&](const Node &N) {
               return (N.is(NodeKind::Assign) &&
                       !Code[N.A].is(NodeKind::Local)) ||
                      (N.is(NodeKind::Asm) &&
                       !Yielding.contains(Code.idOf(N))) ||
                      (N.is(NodeKind::Call) && !isPure(N.Name));
             });
}

uint64_t EffectComparer::hashEffects(const Body &Code, const NameSet &Logging) {
  return EffectGraph(Code, Logging, *this).hash();
}

} // namespace kreach
