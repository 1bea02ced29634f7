#include "Fingerprints.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

class Hasher {
public:
  void add(auto... Numbers) { (Words.push_back(uint64_t(Numbers)), ...); }
  template <typename Row> void addRows(const std::vector<Row> &Rows) {
    add(hashBytes(bytesOf(Rows)));
  }
  uint64_t take() {
    uint64_t Hash = hashBytes(bytesOf(Words));
    Words.clear();
    return Hash;
  }

private:
  std::vector<uint64_t> Words;
};

class Fingerprinter {
public:
  explicit Fingerprinter(const ProgramFlow &Flow)
      : Flow(Flow), Meanings(Flow.Linked.Symbols.size()),
        Heads(Flow.Linked.codeCount()) {
    llvm::parallelFor(1, Meanings.size(),
                      [&](Symbol Name) { Meanings[Name] = roleOf(Name); });
    addLayouts();
    llvm::parallelFor(0, Heads.size(), [&](CodeId Id) {
      const Body &Code = Flow.Linked.code(Id);
      uint64_t Key =
          Flow.Kept
              .Keys[Id < Calls.Functions.size() ? Flow.firstVariant(Id) : Id];
      for (uint64_t Part :
           {Meanings[Code.Name], Meanings[Code.Type], Meanings[Code.Section],
            uint64_t(Code.Flags), uint64_t(Code.Parameters)})
        Key = mixHash(Key, Part);
      Heads[Id] = Key;
    });
  }

  Fingerprint of(CodeId Id) const {
    thread_local Hasher Sum;
    Sum.add(Heads[Id]);
    addCode(Sum, Flow.Linked.code(Id));
    if (Id >= Calls.Functions.size())
      return {Sum.take()};
    addGraph(Sum, Id);
    Fingerprint Made{Sum.take()};
    for (SiteId Site : Calls.callersOf(Id))
      Sum.add(Heads[Calls.Sites[Site].Caller], Calls.Sites[Site].Kind);
    Made.Callers = Sum.take();
    Made.CallerCount = Calls.callersOf(Id).size();
    return Made;
  }

private:
  /// A name's role as data follows from its text and from the layouts.
  uint64_t roleOf(Symbol Name) const {
    uint64_t Hash = hashBytes(Flow.text(Name));
    if (Flow.Api.knows(Name))
      Hash = mixHash(Hash, Flow.Kept.hashOf(std::vector{Flow.Api[Name]}));
    if (const AttributeRule *Rule = Flow.Attributes.ruleFor(Name))
      Hash = mixHash(mixHash(Hash, 2 * Rule->Limited + Rule->AppliedEarlier),
                     Flow.Kept.Keys[Flow.Linked.codeOfGlobal(Rule->Policy)]);
    return Hash;
  }

  /// Of all records of that name, and of those that they hold.
  uint64_t layoutOf(Symbol Name) {
    if (auto [Known, IsNew] = Layouts.try_emplace(Name); !IsNew)
      return Known->second;
    Hasher Sum;
    for (const RecordLayout &Layout : Calls.recordsNamed(Flow.text(Name))) {
      Sum.add(Meanings[Layout.File], Layout.Size, Layout.PaddingBits);
      for (const Field &Part : Calls.Fields[Layout.Fields])
        Sum.add(Meanings[Part.Name], Meanings[Part.Type], Part.BitOffset,
                Part.BitSize, Part.Form, Part.InUnion,
                Part.HoldsRecords ? layoutOf(Part.Type) : 0);
    }
    return Layouts[Name] = Sum.take();
  }

  void addLayouts() {
    for (const RecordLayout &Layout : Calls.Records)
      layoutOf(Layout.Name);
    for (const RecordLayout &Layout : Calls.Records) {
      Meanings[Layout.Name] += Layouts[Layout.Name];
      for (const Field &Part : Calls.Fields[Layout.Fields])
        Meanings[Part.Name] += Part.Name ? Layouts[Layout.Name] : 0;
    }
  }

  void addCode(Hasher &Sum, const Body &Code) const {
    auto Offset = [&](uint32_t Line) { return Line ? Line - Code.Line : None; };
    Sum.add(Offset(Code.BeginLine), Offset(Code.EndLine));
    for (const Local &One : Code.Locals)
      Sum.add(Meanings[One.Name], Meanings[One.Type], Offset(One.Line),
              One.Size, One.Definition, One.Form, One.Bits, One.AddressTaken,
              One.Assigned);
    for (const Node &At : Code.Nodes) {
      Sum.add(At.Kind, At.Form, At.Bits, At.Flags, Offset(At.Line),
              Meanings[At.Name], Meanings[At.Type], Meanings[At.Macro]);
      if (At.is(NodeKind::Function))
        Sum.add(At.A == None ? 0 : Heads[At.A], Meanings[At.B]);
      else if (At.is(NodeKind::Global))
        Sum.add(At.A == None ? 0 : Heads[Flow.Linked.codeOfGlobal(At.A)], At.B);
      else
        Sum.add(At.value());
    }
    Sum.addRows(Code.Blocks);
    Sum.addRows(Code.Successors);
    Sum.addRows(Code.Arguments);
    for (const MacroUse &Use : Code.Macros)
      Sum.add(Meanings[Use.Name]);
  }

  void addGraph(Hasher &Sum, FunctionId Id) const {
    for (const CallSite &Site : Calls.sitesIn(Id)) {
      Sum.add(Site.At, Site.Kind, Site.Guessed, Meanings[Site.Through]);
      for (const CallTarget &Target : Calls.targetsOf(Site))
        Sum.add(Heads[Target.Callee]);
    }
    for (const model::FunctionFilter *Filter : Flow.Api.filters())
      Sum.add(Flow.Api.picks(*Filter, Id));
  }

  const ProgramFlow &Flow;
  const Graph &Calls = Flow.Calls;
  /// By symbol: its text, its role and its record's layout.
  std::vector<uint64_t> Meanings;
  llvm::DenseMap<Symbol, uint64_t> Layouts;
  /// By CodeId: what is known of it where it is named.
  std::vector<uint64_t> Heads;
};

} // namespace

std::vector<Fingerprint> fingerprintsOf(const ProgramFlow &Flow,
                                        const Layers &Order) {
  Fingerprinter Printer(Flow);
  std::vector<Fingerprint> All(Flow.Linked.codeCount());
  llvm::parallelFor(0, All.size(),
                    [&](CodeId Id) { All[Id] = Printer.of(Id); });
  // A member sees only the summaries of those that come before it.
  for (const std::vector<Component> &Layer : Order)
    for (const Component &Members : Layer) {
      uint64_t Sequence = 0;
      for (FunctionId Id : Members)
        Sequence = mixHash(Sequence, Flow.Kept.Keys[Id]);
      for (FunctionId Id : Members)
        All[Id].Own += Sequence;
    }
  return All;
}

} // namespace kreach::flow
