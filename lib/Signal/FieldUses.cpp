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
    if (Whole.firstVariant(Id) == Id)
      addUsesIn(Whole, Held, Owners, Id, All);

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
