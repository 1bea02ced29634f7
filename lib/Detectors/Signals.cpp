#include "kreach/Detectors/Signals.h"
#include <algorithm>

namespace kreach {

std::string_view nameOf(UseKind Kind) {
  switch (Kind) {
  case UseKind::Read:
    return "read";
  case UseKind::Write:
    return "write";
  case UseKind::Free:
    return "free";
  case UseKind::Address:
    return "address";
  }
  reportBadRow();
}

Signals::Signals(const Graph &Calls, const SignalTables<Vector> &Tables)
    : SignalTables{Tables.Hits,   Tables.Steps,   Tables.Functions, Tables.Uses,
                   Tables.Fields, Tables.Touched, Tables.Copies},
      Calls(Calls) {}

Signals::Signals(const Graph &Calls, const TableFile &File)
    : SignalTables{File.get<Signal>("signals.hits"),
                   File.get<SignalStep>("signals.steps"),
                   File.get<FunctionFacts>("signals.functions"),
                   File.get<FieldUse>("signals.uses"),
                   File.get<FieldUses>("signals.fields"),
                   File.get<TouchedField>("signals.touched"),
                   File.get<CopiedBytes>("signals.copies")},
      Calls(Calls) {}

void Signals::save(const SignalTables<Vector> &Tables, TableWriter &Out) {
  Out.add("signals.hits", Tables.Hits);
  Out.add("signals.steps", Tables.Steps);
  Out.add("signals.functions", Tables.Functions);
  Out.add("signals.uses", Tables.Uses);
  Out.add("signals.fields", Tables.Fields);
  Out.add("signals.touched", Tables.Touched);
  Out.add("signals.copies", Tables.Copies);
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
