#include "kreach/Flow/Notes.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kreach::flow {

Notes::Notes(const Program &Linked, BudgetLog &Budgets, TableWriter *Out,
             const TableFile *Earlier)
    : Out(Out), Earlier(Earlier), Moved(Linked.codeCount()), ReadsMoved(Moved),
      Budgets(Budgets), IsAnalysed(Linked.Bodies.size()), Reads(Moved.size()),
      EarlierReads(earlier<uint64_t>("reads")),
      EarlierSpent(earlier<SpentBudget>("budgets")) {
  for (FunctionId Id : Linked.graph().firstVariants())
    IsAnalysed[Id] = true;
  IsAnalysed.resize(Moved.size(), true);
  Stale = Earlier ? Moved : IsAnalysed;
}

/// Two that share a number only make each other's readers stale.
Notes::Subject Notes::subjectOf(std::string_view Table, Symbol Key) {
  return Subject(mixHash(hashBytes(Table), Key)) >> 2 | 1U << 31;
}

uint64_t Notes::stepNamed(std::string_view Name) { return hashBytes(Name); }

void Notes::noteExhausted(ExhaustedBudget Which) {
  if (Running)
    Running->Exhausted.push_back(Which);
}

std::span<const uint64_t> Notes::readersOf(Subject What) const {
  return std::ranges::equal_range(EarlierReads, What, {},
                                  [](uint64_t Row) { return Row >> 32; });
}

void Notes::markChanged(Subject What) {
  for (uint64_t Row : readersOf(What))
    Stale.at(CodeId(Row)) = true;
}

void Notes::markMoved(CodeId Id) {
  markStale(Id);
  Moved[Id] = true;
  for (uint64_t Row : readersOf(Id))
    ReadsMoved.at(CodeId(Row)) = true;
}

void Notes::run(CodeId Id, llvm::function_ref<uint64_t()> Work) {
  thread_local std::vector<Subject> Read;
  Read.clear();
  Task Own{.Id = Id, .Reads = Read};
  llvm::SaveAndRestore<Task *> Charged(Running, Out ? &Own : nullptr);
  uint64_t Step = Work();
  if (!Read.empty()) {
    appendRows(Read, Reads[Id]);
    sortDistinct(Read);
    Reads[Id] = Read;
  }
  for (ExhaustedBudget Which : Own.Exhausted) {
    std::lock_guard Lock(Guard);
    Spent.insert({Step, Id, Which});
  }
}

void Notes::reuse(CodeId Id, uint64_t Step) {
  for (const SpentBudget &One : std::ranges::equal_range(
           EarlierSpent, std::pair<uint64_t, uint64_t>(Step, Id), {},
           [](const SpentBudget &Row) {
             return std::pair(Row.Step, Row.By);
           })) {
    Budgets.note(One.Which.In, One.Which.Which);
    std::lock_guard Lock(Guard);
    Spent.insert(One);
  }
}

std::vector<CodeId> Notes::staleAmong(Range Codes, uint64_t Step) {
  for (const SpentBudget &One : EarlierSpent)
    if (One.Step == Step && !Stale.at(One.By))
      reuse(One.By, Step);
  std::vector<CodeId> Due;
  for (CodeId Id = Codes.First; Id < Codes.end(); ++Id)
    if (Stale[Id])
      Due.push_back(Id);
  return Due;
}

/// What a body no longer reads stays on record, which at worst repeats a step.
void Notes::finish() {
  std::vector<uint64_t> New, All;
  for (auto [Id, Own] : llvm::enumerate(Reads))
    for (Subject What : Own)
      if (uint64_t Row = uint64_t(What) << 32 | Id;
          !std::ranges::binary_search(EarlierReads, Row))
        New.push_back(Row);
  Reads = {};
  llvm::parallelSort(New.begin(), New.end());
  if (!Earlier || !New.empty()) {
    All.reserve(EarlierReads.size() + New.size());
    std::ranges::merge(EarlierReads, New, std::back_inserter(All));
    save("reads", All);
  }
  save("budgets", std::vector(Spent.begin(), Spent.end()));
}

} // namespace kreach::flow
