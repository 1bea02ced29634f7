#include "FieldUses.h"
#include <algorithm>

namespace kreach::detectors {
namespace {

class TraitCounter {
public:
  explicit TraitCounter(FunctionFacts &Into) : Into(Into) {}

  /// Finds a trait's column when the program is compiled.
  struct Column {
    consteval Column(const char *Name)
        : Number(std::ranges::find(TraitNames, Name) - TraitNames.begin()) {}
    size_t Number;
  };

  void count(Column Trait, bool Applies = true) {
    uint8_t &Count = Into.Traits.at(Trait.Number);
    Count += Applies && Count < UINT8_MAX;
  }

private:
  FunctionFacts &Into;
};

void countNodeTraits(const Body &Code, const Node &At, TraitCounter &Traits) {
  auto IsNumber = [&](NodeId Id, auto Accept) {
    return Id != None && Code[Id].is(NodeKind::Constant) &&
           Accept(Code[Id].value());
  };
  auto IsError = [](int64_t Value) { return Value < 0 && Value > -4096; };
  switch (At.Kind) {
  case NodeKind::Call:
    Traits.count("calls");
    Traits.count("indirect-calls", !At.Name);
    break;
  case NodeKind::Return:
    Traits.count("error-exits", IsNumber(At.A, IsError));
    break;
  case NodeKind::Assign:
    Traits.count("error-exits", IsNumber(At.B, IsError));
    Traits.count("cleared-fields",
                 Code[At.A].is(NodeKind::Member) &&
                     Code[At.A].Form == Shape::Pointer &&
                     IsNumber(At.B, [](int64_t Value) { return Value == 0; }));
    break;
  case NodeKind::Index:
    Traits.count("indexing", !Code[At.B].is(NodeKind::Constant));
    break;
  case NodeKind::Add:
  case NodeKind::Subtract:
    Traits.count("pointer-sums", At.Form == Shape::Pointer);
    break;
  default:
    Traits.count("bound-tests", At.Kind >= NodeKind::Less &&
                                    At.Kind <= NodeKind::GreaterEqual);
  }
}

void countBlockTraits(const Body &Code, TraitCounter &Traits) {
  std::vector<uint8_t> Arrivals(Code.Blocks.size());
  for (uint32_t Number = 0; const Block &Here : Code.Blocks) {
    if (Here.Condition != None) {
      const Node &Tested = Code[Here.Condition];
      const Node &Subject = Tested.is(NodeKind::Not) ? Code[Tested.A] : Tested;
      Traits.count("branches", !Tested.Macro);
      Traits.count("null-tests",
                   !Tested.Macro && Subject.Form == Shape::Pointer);
    }
    for (const Successor &Next : Code.successors(Here)) {
      Traits.count("loops", Next.Block <= Number);
      // Three ways into one block is nearly always a label.
      Traits.count("shared-exits",
                   Next.Block > Number && ++Arrivals[Next.Block] == 3);
    }
    ++Number;
  }
}

} // namespace

void findTraits(const ProgramFlow &Flow, SignalTables<Vector> &Into) {
  struct Counts : FunctionFacts {
    void renumber(const Renumbering &) {}
  };
  auto Own = Flow.gather<Counts>("traits", [&](FunctionId Id, auto &To) {
    const Body &Code = Flow.body(Id);
    TraitCounter Traits(To.emplace_back());
    for (const Node &At : Code.Nodes)
      if (!At.Macro)
        countNodeTraits(Code, At, Traits);
    countBlockTraits(Code, Traits);
    for (uint32_t Number = 0; Number < Code.Parameters; ++Number)
      Traits.count("parameters");
  });
  for (auto [Id, Counted] : llvm::zip(Own.In, Own.Rows))
    Into.Functions.at(Id).Traits = Counted.Traits;
  for (const FieldUse &Use : Into.Uses) {
    TraitCounter Traits(Into.Functions[Use.In]);
    Traits.count("field-reads", Use.Kind == UseKind::Read);
    Traits.count("field-writes", Use.Kind == UseKind::Write);
    Traits.count("marked-accesses", Use.Marked);
    Traits.count("locked-accesses", Use.Locks != 0);
  }
}

} // namespace kreach::detectors
