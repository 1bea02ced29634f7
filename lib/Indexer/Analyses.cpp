#include "Analyses.h"
#include "kreach/Detectors/Detect.h"
#include "kreach/Flow/ProgramFlow.h"
#include "kreach/Graph/ShelvedCode.h"
#include "kreach/Reach/ReachAnalysis.h"
#include "kreach/Reach/RouteUpdate.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

/// \p Accesses is called once, as late as can be.
size_t findSignals(Program &Linked, const flow::KernelApi &Api,
                   llvm::function_ref<Table<Access>()> Accesses,
                   flow::BudgetLog &Budgets, flow::Notes &Kept) {
  flow::ProgramFlow Flow(Linked, Api, Budgets, Kept, [&] {
    std::vector<bool> IsBootOnly;
    // A module's init function runs once, as boot code does.
    for (const Access &Who : Accesses())
      IsBootOnly.push_back(Who.State == Status::BootOnly || Who.IsLoading);
    return IsBootOnly;
  });
  detectInKernel(Flow, Linked.Symbols);
  Kept.finish();
  Kept.Out->add("budgets", Budgets.rows());
  return Flow.Summarised;
}

void saveFiles(const IndexedFiles &Files, SymbolPool &Symbols,
               TableWriter &Out) {
  Out.add("units", mapped(Files.Units, [&](const std::string &File) {
            return Symbols.intern(File);
          }));
  Out.add("problems", mapped(Files.Problems, [&](const auto &One) {
            return ParseProblem{Symbols.intern(One.first),
                                Symbols.intern(One.second)};
          }));
}

void saveUnmatched(const KernelModel &Model, SymbolPool &Symbols,
                   TableWriter &Out) {
  std::vector<Symbol> All, Users;
  for (const auto &[Name, IsUsers] : Model.Unmatched) {
    All.push_back(Symbols.intern(Name));
    if (IsUsers)
      Users.push_back(All.back());
  }
  Out.add("model.unmatched", All);
  Out.add("model.unmatched-user", Users);
}

/// The search runs beside the summaries. But in the largest builds, it and the
/// code together would take over 7 GiB.
void startSearch(ReachAnalysis &Paths, Program &Linked) {
  constexpr uint32_t MostBodies = 800'000;
  if (Linked.codeCount() <= MostBodies)
    return Paths.start();
  ShelvedCode Shelf(Linked);
  Paths.start();
  Paths.finish();
  std::move(Shelf).restore();
}

/// A set of locks is in the order of their symbols. The model's own names for
/// locks come after all others, unless the code uses them too.
uint64_t lockOrderOf(const KernelModel &Model, const SymbolPool &Symbols) {
  uint64_t Hash = Symbols.find("rcu") != 0;
  for (const auto &Rule : Model.LockOperations)
    Hash = mixHash(Hash, Symbols.find(Rule.Lock) != 0);
  for (const model::LockName &Rule : Model.LockNames)
    Hash = mixHash(Hash, Symbols.find(Rule.Lock) != 0);
  return Hash;
}

} // namespace

size_t writeIndex(const IndexLayout &Layout, LinkInput Input,
                  KernelModel &Model, const KernelBuild &Build,
                  const IndexedFiles &Files, uint64_t Maker,
                  const TableFile *Last) {
  std::unique_ptr<Program> Linked = link(std::move(Input), Model);
  TableWriter Out(Layout.index(), IndexFormat);
  saveProgram(*Linked, Out);
  std::vector Terms{Maker, lockOrderOf(Model, Linked->Symbols)};
  Out.add("notes.terms", Terms);
  if (Last && !std::ranges::equal(Last->get<uint64_t>("notes.terms"), Terms))
    Last = nullptr;
  flow::KernelApi Api(*Linked, Model);
  Api.save(Out);
  flow::BudgetLog Budgets;
  ReachAnalysis Paths(*Linked, Model, Api, Budgets, Build.SourceRoot,
                      Build.Arch, Out);
  startSearch(Paths, *Linked);
  flow::Notes Kept(*Linked, Budgets, Out, Last);
  size_t Summarised =
      findSignals(*Linked, Api, [&] { return Paths.finish(); }, Budgets, Kept);
  saveFiles(Files, Linked->Symbols, Out);
  saveUnmatched(Model, Linked->Symbols, Out);
  Linked->Symbols.saveSearchable(Out);
  Out.commit();
  return Summarised;
}

size_t updateIndex(const IndexLayout &Layout,
                   std::map<uint32_t, FactsFile> Before, FactsPlaces Places,
                   KernelModel &Model) {
  TableFile Earlier(Layout.index(), IndexFormat);
  StoredProgram Stored(Earlier, Model, std::move(Places));
  Program &Linked = Stored.Linked;
  RouteUpdate Paths(Earlier, Linked, Model);
  Edit Made = Stored.compare(std::move(Before),
                             [&](Symbol Name) { return Paths.watches(Name); });
  if (Made.Code.empty() && Made.Lines.empty())
    return 0;
  flow::KernelApi Api(Earlier, Linked, Model);
  Paths.readOldCode(Api, Made);
  Stored.apply(Made);
  TableWriter Out(Layout.index(), IndexFormat);
  Paths.save(Api, Made, Out);
  Graph::save(Linked.Tables, Out);

  flow::BudgetLog Budgets;
  for (auto [In, Which] : Earlier.get<flow::ExhaustedBudget>("budgets"))
    if (flow::bearsOnGates(Which))
      Budgets.note(In, Which);
  flow::Notes Kept(Linked, Budgets, Out, Earlier, Made);
  Table<Access> Accesses = Earlier.get<Access>("access");
  size_t Summarised =
      findSignals(Linked, Api, [&] { return Accesses; }, Budgets, Kept);
  Linked.Symbols.saveSearchable(Out);
  Out.addRestOf(Earlier);
  Out.commit();
  return Summarised;
}

} // namespace kreach
