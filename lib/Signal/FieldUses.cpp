#include "FieldUses.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace kreach::detect {
namespace {

struct LockedUse {
  FieldUse Use;
  LockSetId Set = 0;

  auto key() const { return std::tuple(Use.Field, Use.Line, Use.Kind); }
};

void addUsesIn(const Analysis &Whole, Locks &Held, const Ownership &Owners,
               FunctionId Id, std::vector<LockedUse> &All) {
  const Body &Code = Whole.body(Id);
  size_t First = All.size();
  auto Add = [&](const Node &Member, const Node &At, UseKind How) {
    if (!Member.is(NodeKind::Member) || Member.has(Node::Initial))
      return;
    LockSetId Set = Held.heldAt(Id, Code.idOf(At));
    All.push_back({{Member.Name, Id, At.Line, Held.nameOf(Set), How,
                    Member.has(Node::Marked)},
                   Set});
  };
  for (const Node &At : Code.Nodes) {
    if (At.is(NodeKind::AddressOf)) {
      Add(Code[At.A], At, UseKind::Address);
    } else if (At.has(Node::Written) || At.has(Node::Read)) {
      // An element of an array field is a use of that field.
      bool IsElement =
          At.is(NodeKind::Index) && Code[At.A].Form == Shape::Array;
      Add(IsElement ? Code[At.A] : At, At,
          At.has(Node::Written) ? UseKind::Write : UseKind::Read);
    } else if (At.is(NodeKind::Call)) {
      for (NodeId Given : Code.arguments(At))
        if (Code[Given].Form == Shape::Array)
          Add(Code[Given], At, UseKind::Address);
    }
  }
  for (const Release &Found : Owners.releasesIn(Id))
    Add(Code[Code.origin(Found.Object)], Code[Found.Call], UseKind::Free);

  std::span Own = std::span(All).subspan(First);
  std::ranges::stable_sort(Own, {}, &LockedUse::key);
  // The read that feeds a free on the same line says nothing more.
  auto Kept = Own.begin();
  for (const LockedUse &One : Own) {
    bool SameLine = Kept != Own.begin() &&
                    Kept[-1].Use.Field == One.Use.Field &&
                    Kept[-1].Use.Line == One.Use.Line;
    if (SameLine && Kept[-1].Use.Kind == UseKind::Read &&
        One.Use.Kind == UseKind::Free)
      Kept[-1] = One;
    else if (!SameLine || Kept[-1].Use.Kind != One.Use.Kind)
      *Kept++ = One;
  }
  All.resize(First + (Kept - Own.begin()));
}

/// Where \p Pointer, an argument of a copy, points: to a record, or to a member
/// of one, from which the copy may run on into the next members.
std::optional<CopiedBytes> bytesAt(const Analysis &Whole, const Body &Code,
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
         Whole.Calls.recordsNamed(recordOf(Whole.text(Place.Name))))
      for (const Field &Part : Whole.Calls.Fields[Layout.Fields])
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

void addCopiesIn(const Analysis &Whole, Locks &Held, FunctionId Id,
                 std::vector<CopiedBytes> &All) {
  const Body &Code = Whole.body(Id);
  auto Add = [&](CopiedBytes Copy, const Node &At, UseKind How) {
    Copy.Use = {Copy.Use.Field,
                Id,
                At.Line,
                Held.nameOf(Held.heldAt(Id, Code.idOf(At))),
                How,
                false,
                true};
    All.push_back(Copy);
  };
  for (const Node &At : Code.Nodes) {
    if (At.isPlace() && At.Form == Shape::Record && !At.has(Node::Initial) &&
        (At.has(Node::Read) || At.has(Node::Written)))
      Add({{At.Type}, 0, UINT32_MAX}, At,
          At.has(Node::Written) ? UseKind::Write : UseKind::Read);
    const Role &Is = Whole.Roles[At.Name];
    if (!At.is(NodeKind::Call) || Is.Copies == Transfer::No)
      continue;
    for (auto [Position, How] :
         {std::pair(Is.To, UseKind::Write), std::pair(Is.From, UseKind::Read)})
      if (NodeId Pointer = Code.argument(At, Position); Pointer != None)
        if (std::optional<CopiedBytes> Copy =
                bytesAt(Whole, Code, Pointer, Code.argument(At, Is.Length)))
          Add(*Copy, At, How);
  }
}

/// The fields behind macros such as `#define sk_state __sk_common.skc_state`,
/// by the name that people use: "sock.sk_state".
std::map<Symbol, Symbol> fieldAliases(const Analysis &Whole) {
  std::map<std::pair<Symbol, Symbol>, Symbol> ByMacro;
  for (FunctionId Id : Whole.Order)
    for (const Body &Code = Whole.body(Id); const Node &At : Code.Nodes) {
      if (!At.is(NodeKind::Member) || !At.Macro || At.has(Node::Arrow))
        continue;
      const Node &Outer = Code[At.A];
      if (Outer.is(NodeKind::Member) && Outer.Macro == At.Macro &&
          !Code[Outer.A].Macro)
        ByMacro.try_emplace({Outer.Name, At.Macro}, At.Name);
    }
  std::map<Symbol, Symbol> Aliases;
  for (auto [Spelling, Field] : ByMacro)
    Aliases.try_emplace(Whole.Linked.Symbols.intern(fmt::format(
                            "{}.{}", recordOf(Whole.text(Spelling.first)),
                            Whole.text(Spelling.second))),
                        Field);
  return Aliases;
}

} // namespace

std::vector<LockSetId> findFieldUses(const Analysis &Whole, Locks &Held,
                                     const Ownership &Owners,
                                     SignalTables<Vector> &Into) {
  std::vector<LockedUse> All;
  for (FunctionId Id = 0; Id < Into.Functions.size(); ++Id)
    if (Whole.firstVariant(Id) == Id) {
      addUsesIn(Whole, Held, Owners, Id, All);
      addCopiesIn(Whole, Held, Id, Into.Copies);
    }

  std::map<Symbol, Symbol> Aliases = fieldAliases(Whole);

  // A counting sort by field keeps the order of functions and lines.
  std::vector<uint32_t> Counts(Whole.Linked.Symbols.size()),
      RowOf(Counts.size());
  for (const LockedUse &One : All)
    if (Counts[One.Use.Field]++ == 0)
      Into.Fields.push_back({One.Use.Field, {}});
  std::erase_if(Aliases, [&](const auto &Row) {
    return Counts[Row.first] || !Counts[Row.second];
  });
  for (auto [Alias, Field] : Aliases)
    Into.Fields.push_back({Alias, {}});
  std::ranges::sort(Into.Fields, {}, [&](const FieldUses &Row) {
    return Whole.text(Row.Field);
  });
  for (uint32_t Row = 0, Next = 0; Row < Into.Fields.size(); ++Row) {
    Into.Fields[Row].Uses.First = Next;
    Next += Counts[Into.Fields[Row].Field];
    RowOf[Into.Fields[Row].Field] = Row;
  }

  Into.Uses.resize(All.size());
  std::vector<LockSetId> Sets(All.size());
  for (const LockedUse &One : All) {
    uint32_t Row = RowOf[One.Use.Field];
    Range &Uses = Into.Fields[Row].Uses;
    Into.Uses[Uses.end()] = One.Use;
    Sets[Uses.end()] = One.Set;
    ++Uses.Count;

    Range &Touched = Into.Functions[One.Use.In].Touched;
    if (Touched.Count == 0)
      Touched.First = Into.Touched.size();
    if (Touched.Count == 0 || Into.Touched.back().Field != Row) {
      Into.Touched.push_back({Row});
      ++Touched.Count;
    }
  }
  for (auto [Alias, Field] : Aliases)
    Into.Fields[RowOf[Alias]].Uses = Into.Fields[RowOf[Field]].Uses;
  return Sets;
}

} // namespace kreach::detect
