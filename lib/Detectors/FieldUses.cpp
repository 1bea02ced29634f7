#include "FieldUses.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach::detectors {
namespace {

/// The field that \p Place is, or is an element of; else 0.
Symbol fieldAt(const Body &Code, NodeId Place) {
  while (Code[Place].is(NodeKind::Index) &&
         Code[Code[Place].A].Form == Shape::Array)
    Place = Code[Place].A;
  return Code[Place].is(NodeKind::Member) && !Code[Place].has(Node::Initial)
             ? Code[Place].Name
             : 0;
}

/// Where \p Pointer, an argument of a copy, points: to a record, or to a member
/// of one, from which the copy may run on into the next members.
std::optional<CopiedBytes> bytesAt(const ProgramFlow &Flow, const Body &Code,
                                   NodeId Pointer, NodeId Length) {
  const Node &Size = Code[Length == None ? Pointer : Code.origin(Length)];
  bool IsKnown =
      Size.is(NodeKind::Constant) && Size.value() == uint32_t(Size.value());
  auto Run = [&](Symbol Record, uint32_t First, uint32_t Otherwise) {
    return CopiedBytes{
        {Record}, First, IsKnown ? First + uint32_t(Size.value()) : Otherwise};
  };
  const Node &Given = Code[Pointer], &Source = Code[Code.origin(Pointer)],
             &Place = Source.is(NodeKind::AddressOf) ? Code[Source.A] : Source;
  if (Place.is(NodeKind::Member) && !Place.has(Node::Read))
    for (const RecordLayout &Layout :
         Flow.Calls.recordsNamed(recordOf(Flow.text(Place.Name))))
      for (const Field &Part : Flow.Calls.Fields[Layout.Fields])
        if (Part.Name == Place.Name && (IsKnown || !Part.HoldsRecords))
          return Run(Layout.Name, Part.BitOffset / 8,
                     (Part.BitOffset + Part.BitSize) / 8);
  // A pointer to pointers has their record's name too, but not its size.
  Symbol Record = Given.Type ? Given.Type : Source.Type;
  bool IsOfPointers = (&Place != &Source && Place.Form == Shape::Pointer) ||
                      Given.Form == Shape::FunctionTable;
  if (!Record || IsOfPointers)
    return std::nullopt;
  return Run(Record, 0, UINT32_MAX);
}

void addCopiesIn(const ProgramFlow &Flow, const UseFinder &Finder,
                 FunctionId Id, std::vector<CopiedBytes> &All) {
  const Body &Code = Flow.body(Id);
  auto Add = [&](CopiedBytes Copy, const Node &At, UseKind How) {
    Copy.Use = Finder.useAt(Copy.Use.Field, Id, At, How);
    Copy.Use.ByCopy = true;
    All.push_back(Copy);
  };
  for (const Node &At : Code.Nodes) {
    if (At.isPlace() && At.Form == Shape::Record && !At.has(Node::Initial) &&
        (At.has(Node::Read) || At.has(Node::Written)))
      Add({{At.Type}, 0, UINT32_MAX}, At,
          At.has(Node::Written) ? UseKind::Write : UseKind::Read);
    const CallRole &Is = Flow.Api[At.Name];
    if (!At.is(NodeKind::Call) || Is.Copies == Transfer::No)
      continue;
    for (auto [Position, How] :
         {std::pair(Is.To, UseKind::Write), std::pair(Is.From, UseKind::Read)})
      if (NodeId Pointer = Code.argument(At, Position); Pointer != None)
        if (std::optional<CopiedBytes> Copy =
                bytesAt(Flow, Code, Pointer, Code.argument(At, Is.Length)))
          Add(*Copy, At, How);
  }
}

/// The fields behind macros such as `#define sk_state __sk_common.skc_state`,
/// by the name that people use: "sock.sk_state".
std::map<Symbol, Symbol> fieldAliases(const ProgramFlow &Flow,
                                      SymbolPool &Symbols) {
  struct Spelling {
    Symbol Outer, Macro, Field;

    void renumber(const Renumbering &To) { To(Outer, Macro, Field); }
  };
  auto Found = Flow.gather<Spelling>("aliases", [&](FunctionId Id, auto &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes) {
      if (!At.is(NodeKind::Member) || !At.Macro || At.has(Node::Arrow))
        continue;
      const Node &Outer = Code[At.A];
      if (Outer.is(NodeKind::Member) && Outer.Macro == At.Macro &&
          !Code[Outer.A].Macro)
        To.push_back({Outer.Name, At.Macro, At.Name});
    }
  });
  std::map<std::pair<Symbol, Symbol>, Symbol> ByMacro;
  for (auto [Outer, Macro, Field] : Found.Rows)
    ByMacro.try_emplace({Outer, Macro}, Field);
  std::map<Symbol, Symbol> Aliases;
  for (auto [Spelled, Field] : ByMacro)
    Aliases.try_emplace(
        Symbols.intern(fmt::format("{}.{}", recordOf(Flow.text(Spelled.first)),
                                   Flow.text(Spelled.second))),
        Field);
  return Aliases;
}

} // namespace

void findFieldUses(const ProgramFlow &Flow, const UseFinder &Finder,
                   SymbolPool &Symbols, SignalTables<Vector> &Into) {
  std::vector<FieldUse> All =
      Flow.gather<FieldUse>(
              "uses",
              [&](FunctionId Id, auto &To) {
                const Body &Code = Flow.body(Id);
                Finder.addUses(
                    Code, Id,
                    [&](NodeId Place) { return fieldAt(Code, Place); }, To);
              })
          .Rows;
  Into.Copies = Flow.gather<CopiedBytes>("copies",
                                         [&](FunctionId Id, auto &To) {
                                           addCopiesIn(Flow, Finder, Id, To);
                                         })
                    .Rows;
  std::map<Symbol, Symbol> Aliases = fieldAliases(Flow, Symbols);

  // A counting sort by field keeps the order of functions and lines.
  std::vector<uint32_t> Counts(Flow.Linked.Symbols.size()),
      RowOf(Counts.size());
  for (const FieldUse &One : All)
    ++Counts[One.Field];
  for (Symbol Field = 0; Field < Counts.size(); ++Field)
    if (Counts[Field])
      Into.Fields.push_back({Field, {}});
  std::erase_if(Aliases, [&](const auto &Row) {
    return Counts[Row.first] || !Counts[Row.second];
  });
  for (auto [Alias, Field] : Aliases)
    Into.Fields.push_back({Alias, {}});
  sortTail(Into.Fields,
           [&](const FieldUses &Row) { return Flow.text(Row.Field); });
  for (uint32_t Row = 0, Next = 0; Row < Into.Fields.size(); ++Row) {
    Into.Fields[Row].Uses.First = Next;
    Next += Counts[Into.Fields[Row].Field];
    RowOf[Into.Fields[Row].Field] = Row;
  }

  Into.Uses.resize(All.size());
  for (const FieldUse &One : All) {
    uint32_t Row = RowOf[One.Field];
    Range &Uses = Into.Fields[Row].Uses;
    Into.Uses[Uses.end()] = One;
    ++Uses.Count;

    Range &Touched = Into.Functions[One.In].Touched;
    if (Touched.Count == 0)
      Touched.First = Into.Touched.size();
    if (Touched.Count == 0 || Into.Touched.back().Field != Row) {
      Into.Touched.push_back({Row});
      ++Touched.Count;
    }
  }
  for (auto [Alias, Field] : Aliases)
    Into.Fields[RowOf[Alias]].Uses = Into.Fields[RowOf[Field]].Uses;
}

} // namespace kreach::detectors
