#include "TaintMemory.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

constexpr std::array TaintFlags = {&Taint::Contents,   &Taint::HasUpper,
                                   &Taint::HasLower,   &Taint::NonZero,
                                   &Taint::OnlyMasked, &Taint::MayBeNegative,
                                   &Taint::Inherited,  &Taint::ThroughField};

/// Steps are numbered from 1, and 0 is none.
struct StoredStep {
  uint32_t Before, In, At, What, Detail;

  void renumber(const Renumbering &To) {
    To.code(In);
    To(Detail);
  }
};

struct StoredFinding {
  enum Role : uint8_t { Returned, Filled, Used, Passed, Stored };

  int64_t Low, High;
  uint32_t History, Flaw;
  /// The numbers that go with it in its role.
  std::array<uint32_t, 3> Where;
  Role Is;
  uint8_t Hops, Flags, SkipsZero;

  void renumber(const Renumbering &To) {
    if (Is == Passed)
      To.code(Where[0]);
    else if (Is == Stored)
      To(Where[0]);
  }
};

struct StoredRun {
  uint64_t Given;
  FunctionId Function;
  Range Asked, Found;
  uint32_t Unused = 0;

  void renumber(const Renumbering &To) { To.code(Function); }
};

uint8_t flagsOf(const Taint &What) {
  uint8_t Flags = 0;
  for (auto [Bit, Flag] : llvm::enumerate(TaintFlags))
    Flags |= What.*Flag << Bit;
  return Flags;
}

} // namespace

uint64_t hashTaint(const Notes &Kept, uint64_t Seed, const Taint &What) {
  if (!What)
    return mixHash(Seed, 0);
  for (const TraceStep *Step = What.History.get(); Step;
       Step = Step->Before.get()) {
    StoredStep Own{0, Step->In, Step->At, uint32_t(Step->What), Step->Detail};
    Kept.ToLasting(Own);
    Seed = mixHash(mixHash(Seed, uint64_t(Own.In) << 32 | Own.At),
                   uint64_t(Own.Detail) << 32 | Own.What << 1 |
                       (Step == What.Flaw));
  }
  return mixHash(
      mixHash(mixHash(Seed, What.Magnitude.Low), What.Magnitude.High),
      flagsOf(What) << 16 | What.Hops << 8 | What.Magnitude.SkipsZero);
}

uint64_t hashTaints(const Notes &Kept, const TaintSummary &All) {
  uint64_t Hash = hashTaint(Kept, 0, All.Returned);
  for (const Taint &What : All.Parameters)
    Hash = hashTaint(Kept, Hash, What);
  for (const auto &[Number, What] : All.Filled)
    Hash = hashTaint(Kept, mixHash(Hash, Number), What);
  for (const TaintedUse &Use : All.Uses)
    Hash = hashTaint(Kept,
                     mixHash(mixHash(Hash, uint64_t(Use.At) << 32 | Use.Value),
                             uint64_t(Use.How)),
                     Use.What);
  return Hash;
}

TaintRuns readTaintRuns(const Notes &Kept, size_t Functions) {
  std::vector<Trace> Steps(1);
  for (const StoredStep &One : Kept.earlier<StoredStep>("taint.steps"))
    Steps.push_back(std::make_shared<TraceStep>(
        TraceStep{Table(Steps)[One.Before], One.In, One.At,
                  TraceStep::Event(One.What), One.Detail}));
  auto Asked = Kept.earlier<TaintQuestion>("taint.asked");
  auto Findings = Kept.earlier<StoredFinding>("taint.found");
  TaintRuns Runs(Functions);
  for (const StoredRun &Row : Kept.earlier<StoredRun>("taint.runs")) {
    if (Row.Function == None)
      continue;
    TaintResult Found;
    for (const StoredFinding &One : Table(Findings)[Row.Found]) {
      Taint What{Table(Steps)[One.History],
                 Table(Steps)[One.Flaw].get(),
                 {One.Low, One.High, bool(One.SkipsZero)},
                 One.Hops};
      for (auto [Bit, Flag] : llvm::enumerate(TaintFlags))
        What.*Flag = One.Flags >> Bit & 1;
      auto [First, Second, Third] = One.Where;
      if (One.Is == One.Returned)
        Found.Returned = What;
      else if (One.Is == One.Filled)
        Found.Filled.emplace_back(First, What);
      else if (One.Is == One.Used)
        Found.Uses.push_back({Sink(First), Second, Third, What});
      else if (One.Is == One.Passed)
        Found.Passed.push_back({First, Second, What});
      else
        Found.Stored.emplace_back(First, What);
    }
    Runs.at(Row.Function)
        .push_back(
            {copyOf(Table(Asked)[Row.Asked]), Row.Given, std::move(Found)});
  }
  return Runs;
}

void saveTaintRuns(const TaintRuns &Runs, Notes &Kept) {
  std::vector<StoredStep> Steps;
  llvm::DenseMap<const TraceStep *, uint32_t> Numbers{{nullptr, 0}};
  auto NumberOf = [&](auto Self, const TraceStep *Step) -> uint32_t {
    if (auto Known = Numbers.find(Step); Known != Numbers.end())
      return Known->second;
    uint32_t Before = Self(Self, Step->Before.get());
    Steps.push_back(
        {Before, Step->In, Step->At, uint32_t(Step->What), Step->Detail});
    return Numbers[Step] = Steps.size();
  };
  std::vector<StoredFinding> Findings;
  auto Add = [&](StoredFinding::Role Is, const Taint &What,
                 std::array<uint32_t, 3> Where) {
    Findings.push_back({What.Magnitude.Low, What.Magnitude.High,
                        NumberOf(NumberOf, What.History.get()),
                        NumberOf(NumberOf, What.Flaw), Where, Is, What.Hops,
                        flagsOf(What), What.Magnitude.SkipsZero});
  };
  std::vector<TaintQuestion> Asked;
  std::vector<StoredRun> Rows;
  for (auto [Id, Own] : llvm::enumerate(Runs))
    for (const TaintRun &One : Own) {
      auto First = uint32_t(Findings.size());
      if (One.Found.Returned)
        Add(StoredFinding::Returned, One.Found.Returned, {});
      for (const auto &[Number, What] : One.Found.Filled)
        Add(StoredFinding::Filled, What, {Number});
      for (const TaintedUse &Use : One.Found.Uses)
        Add(StoredFinding::Used, Use.What,
            {uint32_t(Use.How), Use.At, Use.Value});
      for (const TaintResult::Argument &Given : One.Found.Passed)
        Add(StoredFinding::Passed, Given.What, {Given.Callee, Given.Position});
      for (const auto &[Field, What] : One.Found.Stored)
        Add(StoredFinding::Stored, What, {Field});
      Rows.push_back({One.Given,
                      FunctionId(Id),
                      appendRows(Asked, One.Asked),
                      {First, uint32_t(Findings.size()) - First}});
    }
  Kept.save("taint.steps", Steps);
  Kept.save("taint.asked", Asked);
  Kept.save("taint.found", Findings);
  Kept.save("taint.runs", Rows);
}

} // namespace kreach::flow
