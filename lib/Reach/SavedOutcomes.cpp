// The evaluator's outcomes in the index, for RouteUpdate.
#include "Evaluator.h"
#include "StoredSets.h"
#include "kreach/Graph/Edit.h"

namespace kreach {

void Evaluator::saveOutcomes(TableWriter &Out) const {
  std::vector<SavedOutcome> Rows;
  Rows.reserve(Outcomes.size());
  for (const auto &[Key, One] : Outcomes)
    Rows.push_back(
        {Key,
         {One.Result.Number, One.Result.Id, uint32_t(One.Result.How)},
         One.Passed});
  std::ranges::sort(Rows, {}, &SavedOutcome::Key);
  Out.pack("basis.outcomes", Rows);
  std::vector<NumberPair> Members;
  for (auto [Id, Tables] : llvm::enumerate(TableSets))
    for (GlobalId Table : Tables)
      Members.push_back({int64_t(Id), Table});
  Out.pack("basis.table-sets", Members);
}

void Evaluator::recallOutcomes(const TableFile &Saved) {
  Recalled = Saved.get<SavedOutcome>("basis.outcomes");
  for (auto [Id, Table] : Saved.get<NumberPair>("basis.table-sets")) {
    TableSets.resize(Id + 1);
    TableSets.back().insert(Table);
  }
  for (auto [Id, Tables] : llvm::enumerate(TableSets))
    TableSetIds[Tables] = Id;
}

Outcome Evaluator::savedOutcome(uint64_t Key) {
  auto Found = std::ranges::equal_range(*Recalled, Key, {}, &SavedOutcome::Key);
  if (Found.empty())
    throw NeedsLink("{} passes a helper other values",
                    Pool.Calls.name(Stack.back()));
  // Where helpers call each other, their outcomes depend on which came first.
  Pool.Journal->insert({Key >> 32, Key});
  const auto &[Number, Id, How] = Found[0].Result;
  return {{AbstractValue::As(How), Id, Number}, Found[0].Passed};
}

} // namespace kreach
