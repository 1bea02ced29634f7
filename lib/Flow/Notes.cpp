#include "kreach/Flow/Notes.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kreach::flow {

/// Marks the subjects that are rows of a table.
constexpr Notes::Subject Surveyed = 1U << 31;

Notes::Notes(const Program &Linked, BudgetLog &Budgets)
    : Notes(Linked, Budgets, keysOf(Linked)) {}

Notes::Notes(const Program &Linked, BudgetLog &Budgets,
             std::vector<uint64_t> Known)
    : Keys(std::move(Known)), ToLasting(toLasting(Linked, Keys)),
      Moved(Keys.size()), ReadsMoved(Moved), Linked(Linked), Budgets(Budgets),
      IsAnalysed(Linked.Bodies.size()), Reads(Keys.size()) {
  for (FunctionId Id : Linked.graph().firstVariants())
    IsAnalysed[Id] = true;
  IsAnalysed.resize(Keys.size(), true);
  Stale = IsAnalysed;
}

Notes::Notes(Program &Linked, BudgetLog &Budgets, TableWriter &Out,
             const TableFile *Last)
    : Notes(Linked, Budgets) {
  this->Out = &Out;
  this->Last = Last;
  NewLink = &Linked;
}

Notes::Notes(const Program &Linked, BudgetLog &Budgets, TableWriter &Out,
             const TableFile &Index, const Edit &Made)
    : Notes(Linked, Budgets,
            copyOf(Index.get<uint64_t>(
                "notes.keys")[Range{0, Linked.codeCount()}])) {
  this->Out = &Out;
  Earlier = &Index;
  EarlierReads = copyOf(stored<uint64_t>("reads"));
  EarlierSpent = copyOf(stored<SpentBudget>("budgets"));
  Stale.assign(Stale.size(), false);
  // Their fingerprints no longer hold.
  std::vector<CodeId> Edited = copyOf(stored<CodeId>("edited"));
  for (const EditedCode &One : Made.Code)
    if (One.How == EditedCode::Moved)
      markMoved(One.Id);
    else
      markEdited(Edited.emplace_back(One.Id));
  sortDistinct(Edited);
  save("edited", Edited);
}

void Notes::takeOver(const std::vector<Fingerprint> &Now) {
  Out->add("notes.keys", Keys);
  Out->add("notes.fingerprints", Now);
  save("edited", std::vector<CodeId>());
  if (!Last)
    return;
  Earlier = Last;
  Descent.emplace(*Earlier, stored<uint64_t>("keys"), *NewLink, Keys);
  std::vector<Fingerprint> Before = copyOf(stored<Fingerprint>("fingerprints"));
  for (CodeId Old : stored<CodeId>("edited"))
    Before.at(Old).Own = 0;
  Stale.assign(Stale.size(), false);
  renumberReads();
  renumberBudgets();
  // What comes first may be cited, so a body that another has overtaken counts
  // as changed.
  for (CodeId Id = 0, Latest = 0; Id < Now.size(); ++Id) {
    CodeId Old = formerId(Id);
    if (Old == None) {
      markEdited(Id);
      continue;
    }
    const Fingerprint &Was = Table(Before)[Old];
    if (Was.Own != Now[Id].Own || Old < Latest)
      markEdited(Id);
    else if (Descent->formerLine(Id) != Linked.code(Id).Line)
      markMoved(Id);
    Latest = std::max(Latest, Old);
    if (Was.Callers != Now[Id].Callers)
      markChanged(CallersOf | Id);
    if (Was.CallerCount > ManyCallers && Now[Id].CallerCount <= ManyCallers)
      markChanged(ManyCallersOf | Id);
  }
}

/// Whoever has read of a body that is gone is stale.
void Notes::renumberReads() {
  Table<uint64_t> Old = stored<uint64_t>("reads");
  EarlierReads.reserve(Old.size());
  for (uint64_t Row : Old) {
    auto What = Subject(Row >> 32), Reader = Descent->ToNew.OfCode(CodeId(Row));
    if (Reader == None)
      continue;
    if (!(What & Surveyed)) {
      Subject Aspect = What & (CallersOf | ManyCallersOf);
      What = Descent->ToNew.OfCode(What - Aspect) | Aspect;
    }
    if (What == None)
      markStale(Reader);
    else
      EarlierReads.push_back(uint64_t(What) << 32 | Reader);
  }
  if (!std::ranges::is_sorted(EarlierReads))
    llvm::parallelSort(EarlierReads.begin(), EarlierReads.end());
}

void Notes::renumberBudgets() {
  for (SpentBudget One : stored<SpentBudget>("budgets")) {
    One.By = Descent->ToNew.OfCode(One.By);
    Descent->ToNew.code(One.Which.In);
    if (One.By != None && One.Which.In != None)
      EarlierSpent.push_back(One);
  }
  std::ranges::sort(EarlierSpent);
}

std::vector<std::pair<CodeId, Range>> Notes::groupsOf(Table<CodeId> In) const {
  std::vector<std::pair<CodeId, Range>> Groups;
  for (auto [Row, Old] : llvm::enumerate(In))
    if (CodeId Id = Descent->ToNew.OfCode(Old); Id == None)
      continue;
    else if (Groups.empty() || Groups.back().first != Id)
      Groups.emplace_back(Id, Range{uint32_t(Row), 1});
    else
      ++Groups.back().second.Count;
  if (!llvm::is_sorted(Groups, llvm::less_first()))
    llvm::sort(Groups, llvm::less_first());
  return Groups;
}

/// Two that share a number only make each other's readers stale.
Notes::Subject Notes::subjectOf(std::string_view Table, Symbol Key) const {
  return Subject(mixHash(hashBytes(Table), hashBytes(Linked.Symbols[Key]))) >>
             2 |
         Surveyed;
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

void Notes::markMovedStale() {
  for (CodeId Id = 0; Id < Moved.size(); ++Id)
    if (Moved[Id])
      markStale(Id);
}

void Notes::markEdited(CodeId Id) {
  markMoved(Id);
  markStale(Id);
  markChanged(Id);
}

void Notes::markMoved(CodeId Id) {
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
  if (!isUpdate() || !New.empty()) {
    All.reserve(EarlierReads.size() + New.size());
    std::ranges::merge(EarlierReads, New, std::back_inserter(All));
    save("reads", All);
  }
  save("budgets", std::vector(Spent.begin(), Spent.end()));
}

} // namespace kreach::flow
