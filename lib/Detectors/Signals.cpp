#include "kreach/Detectors/Signals.h"
#include <algorithm>

namespace kreach {

/// Calls \p Visit with each table's name and that table of each argument.
template <typename Visitor, typename... Sets>
static void forEachSignalTable(Visitor Visit, Sets &...Set) {
  Visit("signals.hits", Set.Hits...);
  Visit("signals.steps", Set.Steps...);
  Visit("signals.functions", Set.Functions...);
  Visit("signals.uses", Set.Uses...);
  Visit("signals.fields", Set.Fields...);
  Visit("signals.touched", Set.Touched...);
  Visit("signals.copies", Set.Copies...);
}

std::string_view nameOf(UseKind Kind) {
  constexpr std::string_view Names[] = {"read", "write", "free", "address"};
  return Table<std::string_view>(Names)[size_t(Kind)];
}

Signals::Signals(const Graph &Calls, const SignalTables<Vector> &Tables)
    : Calls(Calls) {
  forEachSignalTable(
      [](const char *, auto &View, const auto &Rows) { View = Rows; }, *this,
      Tables);
}

Signals::Signals(const Graph &Calls, const TableFile &File) : Calls(Calls) {
  forEachSignalTable(
      [&]<typename T>(const char *Name, Table<T> &View) {
        View = File.get<T>(Name);
      },
      *this);
}

void Signals::save(const SignalTables<Vector> &Tables, TableWriter &Out) {
  forEachSignalTable(
      [&](const char *Name, const auto &Rows) { Out.add(Name, Rows); }, Tables);
}

Table<FieldUse> Signals::usesOf(std::string_view Field) const {
  const FieldUses *Row =
      std::ranges::lower_bound(Fields, Field, {}, [&](const FieldUses &One) {
        return Calls.text(One.Field);
      });
  if (Row == Fields.end() || Calls.text(Row->Field) != Field)
    return {};
  return Uses[Row->Uses];
}

std::vector<Table<FieldUse>> Signals::fieldsOf(FunctionId Id) const {
  std::vector<Table<FieldUse>> All;
  for (TouchedField One : Touched[factsOf(Id).Touched])
    All.push_back(Uses[Fields[One.Field].Uses]);
  return All;
}

} // namespace kreach
