// What each step of the data flow and of the detectors has found in each body,
// and what else it read to find that. The index keeps these notes, so that the
// next one repeats a step only for the bodies that are *stale*: those that have
// changed, and those that have read something which has changed since.
#pragma once

#include "kreach/Flow/Budget.h"
#include "kreach/Flow/Lineage.h"
#include "kreach/Graph/Edit.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLFunctionalExtras.h>
#include <utility>

namespace kreach::flow {

/// The rows of one step, in the order of the bodies that they were found in.
template <typename Row> struct Gathered {
  std::vector<Row> Rows;
  std::vector<CodeId> In;

  std::span<const Row> of(CodeId Id) const {
    auto Own = std::ranges::equal_range(In, Id);
    return std::span(Rows).subspan(Own.begin() - In.begin(), Own.size());
  }
};

/// See Fingerprints.h.
struct Fingerprint {
  uint64_t Own = 0;
  uint32_t Callers = 0, CallerCount = 0;
};

class Notes {
public:
  /// A CodeId, for a body and all that is known of it; or one of those below.
  using Subject = uint32_t;
  /// Added to a FunctionId: who calls it; and that more than ManyCallers do.
  static constexpr Subject CallersOf = 1U << 30, ManyCallersOf = 1U << 29;
  static constexpr uint32_t ManyCallers = 64;

  /// For a part of a kernel. Every body is stale, and nothing is kept.
  Notes(const Program &Linked, BudgetLog &Budgets);
  /// For a new link. Every body is stale, unless takeOver() finds it unchanged
  /// since \p Last.
  Notes(Program &Linked, BudgetLog &Budgets, TableWriter &Out,
        const TableFile *Last);
  /// For the program of \p Index itself, after \p Made.
  Notes(const Program &Linked, BudgetLog &Budgets, TableWriter &Out,
        const TableFile &Index, const Edit &Made);

  TableWriter *Out = nullptr;
  /// The index whose notes are taken over, if any.
  const TableFile *Earlier = nullptr;
  const std::vector<uint64_t> Keys;
  const Renumbering ToLasting;

  /// Whether the graph is that of Earlier.
  bool isUpdate() const { return Earlier && !Descent; }
  /// In a new link, call this before the first step.
  void takeOver(const std::vector<Fingerprint> &Now);
  /// Its number in Earlier, or None.
  CodeId formerId(CodeId Id) const {
    return Descent ? Descent->formerId(Id) : Earlier ? Id : None;
  }

  /// The rows with one key in a table of the whole kernel.
  Subject subjectOf(std::string_view Table, Symbol Key) const;
  /// These two are charged to the step that this thread is in, if any.
  static void noteRead(Subject What) {
    if (Task *In = Running; In && What != In->Id && What != In->Last)
      In->Reads.push_back(In->Last = What);
  }
  static void noteExhausted(ExhaustedBudget Which);

  bool isStale(CodeId Id) const { return Stale[Id]; }
  void markStale(CodeId Id) { Stale[Id] = IsAnalysed[Id]; }
  /// Makes its readers stale.
  void markChanged(Subject What);
  /// Call it before the first step whose rows have lines.
  void markMovedStale();
  /// Of those who read a body that has only moved, just those who cite its
  /// lines are stale. The detectors find them from these.
  std::vector<bool> Moved, ReadsMoved;

  /// Runs \p Work, which names the step that it has been. Threads may call it
  /// for different bodies.
  void run(CodeId Id, llvm::function_ref<uint64_t()> Work);
  /// The step's earlier result stands.
  void reuse(CodeId Id, uint64_t Step);
  static uint64_t stepNamed(std::string_view Name);

  /// Calls \p Find, on any thread, for each stale body among \p Codes, and then
  /// \p Store for what it has found, in order.
  template <typename Row, typename Draft, typename Finder, typename Storer>
  Gathered<Row> gather(const std::string &Name, Range Codes, Finder Find,
                       Storer Store) {
    std::vector<CodeId> Due = staleAmong(Codes, stepNamed(Name));
    std::vector<Gathered<Draft>> Batches(Due.size() / BatchSize + 1);
    inParallel(Batches.size(), [&](size_t Number) {
      Gathered<Draft> &Batch = Batches[Number];
      std::vector<Draft> Found;
      size_t End = std::min(Due.size(), (Number + 1) * BatchSize);
      for (size_t Next = Number * BatchSize; Next < End; ++Next) {
        run(Due[Next], [&, Step = stepNamed(Name)] {
          Find(Due[Next], Found);
          return Step;
        });
        std::ranges::move(Found, std::back_inserter(Batch.Rows));
        Batch.In.resize(Batch.Rows.size(), Due[Next]);
        Found.clear();
      }
    });
    Gathered<Row> Fresh;
    for (Gathered<Draft> &Batch : Batches) {
      for (size_t Next = 0; Next < Batch.Rows.size(); ++Next) {
        Store(Batch.Rows[Next], Fresh.Rows);
        Fresh.In.resize(Fresh.Rows.size(), Batch.In[Next]);
      }
      Batch = {};
    }
    return merge(Name, Due, std::move(Fresh));
  }

  /// For rows that rest on the graph alone, which an update leaves as it is.
  template <typename Row, typename Maker>
  std::vector<Row> keep(const std::string &Name, Maker Make) {
    if (isUpdate())
      return copyOf(stored<Row>(Name));
    std::vector<Row> Rows = Make();
    save(Name, Rows);
    return Rows;
  }

  /// As they are in Earlier.
  template <typename Row> Table<Row> stored(const std::string &Name) const {
    return Earlier ? Earlier->get<Row>("notes." + Name) : Table<Row>();
  }
  /// Rows of Earlier, with this link's numbers. Only one thread may call it.
  template <typename Row> std::vector<Row> renumbered(Table<Row> Old) const {
    std::vector<Row> Rows = copyOf(Old);
    if (Descent)
      for (Row &One : Rows)
        Descent->ToNew(One);
    return Rows;
  }
  template <typename Row>
  std::vector<Row> earlier(const std::string &Name) const {
    return renumbered(stored<Row>(Name));
  }
  /// What gather() returned for Earlier, less the bodies that are gone.
  template <typename Row>
  Gathered<Row> gatheredEarlier(const std::string &Name) const {
    Table<CodeId> In = stored<CodeId>(Name + ".in");
    if (!Descent)
      return {earlier<Row>(Name), copyOf(In)};
    Table<Row> Old = stored<Row>(Name);
    Gathered<Row> All;
    All.Rows.reserve(Old.size());
    for (auto [Id, Own] : groupsOf(In))
      All.In.resize(appendRows(All.Rows, Old[Own]).end(), Id);
    for (Row &One : All.Rows)
      Descent->ToNew(One);
    return All;
  }
  /// The same in every link.
  template <typename Row> uint64_t hashOf(std::vector<Row> Rows) const {
    for (Row &One : Rows)
      ToLasting(One);
    return hashBytes(bytesOf(Rows));
  }
  template <typename Row>
  void save(const std::string &Name, const std::vector<Row> &Rows) {
    if (Out)
      Out->pack("notes." + Name, Rows);
  }
  /// Saves what was read. Call it last.
  void finish();

private:
  static constexpr size_t BatchSize = 128;

  struct Task {
    CodeId Id;
    Subject Last = None;
    std::vector<Subject> &Reads;
    std::vector<ExhaustedBudget> Exhausted = std::vector<ExhaustedBudget>();
  };
  static inline thread_local constinit Task *Running = nullptr;

  struct SpentBudget {
    uint64_t Step, By;
    ExhaustedBudget Which;

    auto operator<=>(const SpentBudget &) const = default;
  };

  Notes(const Program &Linked, BudgetLog &Budgets, std::vector<uint64_t> Known);

  std::vector<CodeId> staleAmong(Range Codes, uint64_t Step);
  /// The earlier rows, with those of \p Due replaced.
  template <typename Row>
  Gathered<Row> merge(const std::string &Name, const std::vector<CodeId> &Due,
                      Gathered<Row> Fresh) {
    Gathered<Row> All = gatheredEarlier<Row>(Name);
    if (isUpdate() && std::ranges::all_of(Due, [&](CodeId Id) {
          return std::ranges::equal(std::as_bytes(All.of(Id)),
                                    std::as_bytes(Fresh.of(Id)));
        }))
      return All;
    if (Earlier) {
      Gathered<Row> Old = std::exchange(All, {});
      All.Rows.reserve(Old.Rows.size() + Fresh.Rows.size());
      All.In.reserve(All.Rows.capacity());
      size_t Next = 0;
      auto KeepBefore = [&](CodeId End) {
        for (; Next < Old.In.size() && Old.In[Next] < End; ++Next) {
          All.Rows.push_back(Old.Rows.at(Next));
          All.In.push_back(Old.In[Next]);
        }
      };
      for (CodeId Id : Due) {
        KeepBefore(Id);
        Next += Old.of(Id).size();
        All.In.resize(appendRows(All.Rows, Fresh.of(Id)).end(), Id);
      }
      KeepBefore(None);
    } else {
      All = std::move(Fresh);
    }
    save(Name, All.Rows);
    save(Name + ".in", All.In);
    return All;
  }
  /// The rows of each body in \p In, in the order of this link.
  std::vector<std::pair<CodeId, Range>> groupsOf(Table<CodeId> In) const;
  std::span<const uint64_t> readersOf(Subject What) const;
  void markMoved(CodeId Id);
  void markEdited(CodeId Id);
  void renumberReads();
  void renumberBudgets();

  const Program &Linked;
  BudgetLog &Budgets;
  /// For takeOver().
  Program *NewLink = nullptr;
  const TableFile *Last = nullptr;
  std::optional<Lineage> Descent;
  /// Of a function's variants, only the first is.
  std::vector<bool> IsAnalysed, Stale;
  /// By body.
  std::vector<std::vector<Subject>> Reads;
  /// Sorted; a Subject in the high half and its reader in the low one.
  std::vector<uint64_t> EarlierReads;
  std::vector<SpentBudget> EarlierSpent;
  std::mutex Guard;
  std::set<SpentBudget> Spent;
};

/// For a step that goes through the functions one by one, because it hands
/// something from each to the next.
template <typename Row> class Notebook {
public:
  Notebook(Notes &Kept, std::string Name)
      : Kept(Kept), Name(std::move(Name)),
        OldPages(Kept.stored<Page>(this->Name + ".pages")),
        OldRows(Kept.stored<Row>(this->Name)) {}

  /// \p Given is the Notes::hashOf what the function is handed.
  std::vector<Row> of(FunctionId Id, uint64_t Given,
                      llvm::function_ref<std::vector<Row>()> Find) {
    std::vector<Row> Found;
    FunctionId Was = Kept.formerId(Id);
    auto Old = std::ranges::lower_bound(OldPages, Was, {}, &Page::Id);
    if (!Kept.isStale(Id) && Old != OldPages.end() && Old->Id == Was &&
        Old->Given == Given) {
      Kept.reuse(Id, Notes::stepNamed(Name));
      Found = Kept.renumbered(OldRows[Old->Rows]);
    } else {
      Kept.run(Id, [&] {
        Found = Find();
        return Notes::stepNamed(Name);
      });
    }
    Pages.push_back({Id, Given, appendRows(Rows, Found)});
    return Found;
  }
  void save() {
    std::ranges::sort(Pages, {}, &Page::Id);
    Kept.save(Name + ".pages", Pages);
    Kept.save(Name, Rows);
  }

private:
  struct Page {
    uint64_t Id, Given;
    Range Rows;
  };

  Notes &Kept;
  std::string Name;
  Table<Page> OldPages;
  Table<Row> OldRows;
  std::vector<Page> Pages;
  std::vector<Row> Rows;
};

} // namespace kreach::flow
