#include "Uninitialised.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/BitVector.h>
#include <utility>

namespace kreach {
namespace {

/// The local that a place or an address lies in, or that holds the pointer.
uint32_t localBehind(const Body &Code, NodeId Id) {
  while (Id != None && !Code[Id].is(NodeKind::Local)) {
    const Node &N = Code[Id];
    bool Within = N.is(NodeKind::AddressOf) || N.is(NodeKind::Cast) ||
                  N.is(NodeKind::Index) || N.is(NodeKind::Add) ||
                  (N.is(NodeKind::Member) && !N.has(Node::Arrow));
    Id = Within ? N.A : None;
  }
  return Id == None ? None : Code[Id].A;
}

/// What a body does with one of its variables.
struct Handling {
  bool Cleared = false, Lent = false;
  std::set<Symbol> FieldsSet;
  /// The calls that send it out.
  std::vector<const Node *> Exposures;
};

class BodyHazards {
public:
  BodyHazards(const Body &Code, const ParsedSide &Side,
              const HazardFinder &Model)
      : Code(Code), Side(Side), Model(Model), Symbols(Model.Symbols),
        Handled(Code.Locals.size()) {
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Assign))
        noteAssignment(N);
      else if (N.is(NodeKind::Call))
        noteCall(N);
    for (uint32_t Id = Code.Parameters; Id < Code.Locals.size(); ++Id)
      findStackLeak(Id);
    findAllocations();
    findUnsetReads();
  }

  std::vector<Hazard> Found;

private:
  void noteAssignment(const Node &N) {
    uint32_t Id = localBehind(Code, N.A);
    if (Id == None)
      return;
    Handled[Id].Cleared |=
        Code[N.A].is(NodeKind::Local) && Code.Locals[Id].Form >= Shape::Record;
    for (NodeId Part = N.A; !Code[Part].is(NodeKind::Local);
         Part = Code[Part].A)
      Handled[Id].FieldsSet.insert(Code[Part].Name);
    if (Code[N.A].is(NodeKind::Local))
      Holders[Code.origin(N.B)] = Id;
  }

  void noteCall(const Node &Call) {
    HazardFinder::Role Does = Model.roleOf(Call);
    for (uint32_t I = 0; I < Code.arguments(Call).size(); ++I) {
      NodeId Argument = Code.argument(Call, I);
      uint32_t Id = localBehind(Code, Argument);
      if (Id == None || Code[Argument].isInteger())
        continue;
      bool Whole = Code[Argument].is(NodeKind::Local) ||
                   Code[Code[Argument].A].is(NodeKind::Local);
      if (I == Does.To && Whole)
        Handled[Id].Cleared = true;
      else if (I == Does.From && Does.Exposes)
        Handled[Id].Exposures.push_back(&Call);
      else if (!Whole)
        Handled[Id].FieldsSet.insert(
            Code[Code[Argument].is(NodeKind::AddressOf) ? Code[Argument].A
                                                        : Argument]
                .Name);
      else if (I != Does.From)
        Handled[Id].Lent = true;
    }
  }

  /// Which bytes of a variable nothing sets; empty if none are known to be.
  std::string unsetPartOf(const Local &Variable, const Handling &Use) const {
    auto Layout = Side.Records.find(std::string(Symbols[Variable.Type]));
    if (Layout == Side.Records.end())
      return Variable.Form == Shape::Array && !Use.Lent
                 ? "elements that may not be set"
                 : "";
    for (const Field &Member : Layout->second.Fields)
      if (!Use.Lent && !Member.InUnion && Member.BitSize &&
          !Use.FieldsSet.contains(Member.Name))
        return fmt::format("the unset field {}", fieldOf(Member.Name));
    uint32_t Padding = Layout->second.PaddingBits;
    return Padding ? fmt::format("{} bits of padding", Padding) : "";
  }

  std::string_view fieldOf(Symbol Name) const {
    return memberOf(Symbols[Name]);
  }

  void findStackLeak(uint32_t Id) {
    const Local &Variable = Code.Locals[Id];
    const Handling &Use = Handled[Id];
    if (Variable.Form < Shape::Record || Use.Cleared)
      return;
    std::string Unset = unsetPartOf(Variable, Use);
    for (const Node *Call : Use.Exposures)
      if (!Unset.empty())
        Found.push_back(
            {fmt::format("{} is copied out by {} with {}",
                         Symbols[Variable.Name], Symbols[Call->Name], Unset),
             {Variable.Line, Call->Line}});
  }

  bool asksForZeroes(const Node &Call) const {
    return std::ranges::any_of(Code.Macros,
                               [&](const MacroUse &Used) {
                                 return Symbols[Used.Name] == "__GFP_ZERO";
                               }) &&
           std::ranges::any_of(Code.Nodes, [&](const Node &N) {
             return N.Line >= Call.Line && N.Line <= Call.Line + 2 &&
                    Symbols[N.Name].find("GFP_ZERO") != std::string::npos;
           });
  }

  /// The allocator macros hand their result through variables of their own, so
  /// the holder is the last variable assigned on the line.
  bool isClearedAfter(const Node &Call) const {
    return std::ranges::any_of(Holders, [&](const auto &Holder) {
      return Code[Holder.first].Line == Call.Line &&
             Handled[Holder.second].Cleared;
    });
  }

  void findAllocations() {
    const Node *Unzeroed = nullptr;
    for (const Node &N : Code.Nodes) {
      HazardFinder::Role Does =
          N.is(NodeKind::Call) ? Model.roleOf(N) : HazardFinder::Role();
      NodeId Length =
          Does.Length == None ? None : Code.argument(N, Does.Length);
      if (Does.Allocates && !asksForZeroes(N) && !isClearedAfter(N)) {
        Unzeroed = &N;
        Found.push_back({fmt::format("{} allocates memory without zeroing it",
                                     Symbols[N.Macro ? N.Macro : N.Name]),
                         {N.Line}});
      } else if (Length != None && (Unzeroed || touchesUnclearedBuffer(N))) {
        Found.push_back(
            {fmt::format("the length {} of {} covers memory that is not zeroed",
                         spell(Code, Length, Symbols),
                         Symbols[N.Macro ? N.Macro : N.Name]),
             {N.Line}});
      }
    }
  }

  /// For a length that is not simply the buffer's own size.
  bool touchesUnclearedBuffer(const Node &Call) const {
    HazardFinder::Role Does = Model.roleOf(Call);
    const Node &Length = Code[Code.argument(Call, Does.Length)];
    uint32_t Id = localBehind(
        Code, Code.argument(Call, Does.To != None ? Does.To : Does.From));
    return Id != None && Id >= Code.Parameters &&
           Code.Locals[Id].Form >= Shape::Record &&
           !(Length.is(NodeKind::Constant) &&
             Length.value() == Code.Locals[Id].Size) &&
           (Does.To != None || !Handled[Id].Cleared) && !hasInitialiser(Id);
  }

  bool hasInitialiser(uint32_t Id) const {
    return std::ranges::any_of(Code.Nodes, [&](const Node &N) {
      return N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Local) &&
             Code[N.A].A == Id;
    });
  }

  /// Scalars that some path through the blocks reads before it sets them.
  void findUnsetReads() {
    std::vector<llvm::BitVector> UnsetAt(Code.Blocks.size(),
                                         llvm::BitVector(Code.Locals.size()));
    for (uint32_t Id = Code.Parameters; Id < Code.Locals.size(); ++Id)
      if (const Local &Variable = Code.Locals[Id];
          Variable.Name && !Variable.AddressTaken &&
          Variable.Form < Shape::Record &&
          !Symbols[Variable.Name].starts_with('_'))
        UnsetAt[0].set(Id);
    std::map<uint32_t, unsigned> FirstRead;
    for (bool Grew = true; std::exchange(Grew, false);)
      for (const Block &Here : Code.Blocks) {
        llvm::BitVector Unset = UnsetAt[&Here - Code.Blocks.data()];
        for (const Node &N : Code.nodes(Here))
          if (N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Local))
            Unset.reset(Code[N.A].A);
          else if (N.is(NodeKind::Local) && N.has(Node::Read) &&
                   Unset.test(N.A))
            FirstRead.try_emplace(N.A, N.Line);
        for (const Successor &Way : Code.successors(Here)) {
          Grew |= Unset.test(UnsetAt[Way.Block]);
          UnsetAt[Way.Block] |= Unset;
        }
      }
    // With no lines: paths that cannot be taken make these too common to report
    // unless they are new.
    for (auto [Id, Line] : FirstRead)
      Found.push_back({fmt::format("{} may be read before it is set",
                                   Symbols[Code.Locals[Id].Name]),
                       {}});
  }

  const Body &Code;
  const ParsedSide &Side;
  const HazardFinder &Model;
  const SymbolPool &Symbols;
  std::vector<Handling> Handled;
  /// The variable that each value is assigned to.
  std::map<NodeId, uint32_t> Holders;
};

} // namespace

HazardFinder::HazardFinder(const TriageRules &Rules, const SymbolPool &Symbols)
    : Symbols(Symbols) {
  const KernelModel &Model = Rules.model();
  for (const ModelEntry &Entry : Model.section(
           "allocators", {"names!", "size", "count", "zeroed", "managed"}))
    for (const std::string &Name : Entry.list("names"))
      Roles[Name].Allocates = !Entry.flag("zeroed");
  for (const ModelEntry &Entry :
       Model.section("copies", {"names!", "kind!", "to", "from", "length"}))
    for (const std::string &Name : Entry.list("names"))
      Roles[Name] = {.Exposes = Entry.text("kind") == "to_user",
                     .To = uint32_t(Entry.number("to")),
                     .From = uint32_t(Entry.number("from")),
                     .Length = uint32_t(Entry.number("length"))};
  for (const ModelEntry &Entry : Model.section("lengths", {"names!", "length"}))
    for (const std::string &Name : Entry.list("names"))
      Roles[Name].Length = Entry.number("length");
}

HazardFinder::Role HazardFinder::roleOf(const Node &Call) const {
  // kmalloc is a macro around kmalloc_noprof in newer kernels.
  std::string_view Name = Symbols[Call.Name];
  if (constexpr std::string_view Suffix = "_noprof"; Name.ends_with(Suffix))
    Name.remove_suffix(Suffix.size());
  auto Found = Roles.find(Name);
  return Found == Roles.end() ? Role() : Found->second;
}

std::vector<Hazard> HazardFinder::hazardsIn(const Body &Code,
                                            const ParsedSide &Side) const {
  return Code.Blocks.empty() ? std::vector<Hazard>()
                             : BodyHazards(Code, Side, *this).Found;
}

} // namespace kreach
