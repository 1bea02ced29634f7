#include "kreach/Detectors/Detect.h"
#include "FieldUses.h"
#include <llvm/Support/Parallel.h>

namespace kreach {
namespace detectors {
namespace {

#define DETECTOR(Name) &(Name),
const Detector *const Registry[] = {
#include "Registry.inc"
};
#undef DETECTOR

void storeFindings(const std::vector<std::vector<Finding>> &ByChecked,
                   SymbolPool &Symbols, SignalTables<Vector> &Into) {
  std::vector<const Finding *> All;
  for (const std::vector<Finding> &Some : ByChecked)
    llvm::append_range(All, llvm::make_pointer_range(Some));
  std::ranges::stable_sort(All, {}, [](const Finding *One) {
    return std::tuple(One->In, One->Line, One->Kind, One->Checked);
  });
  for (const Finding *One : All) {
    Range &Own = Into.Functions[One->In].Signals;
    if (Own.Count == 0)
      Own.First = Into.Hits.size();
    else if (Into.Hits.back().Line == One->Line &&
             Into.Hits.back().Kind == One->Kind)
      continue;
    ++Own.Count;
    Into.Hits.push_back(
        {One->In,
         One->Line,
         One->Kind,
         One->Checked,
         Symbols.intern(One->Summary),
         {uint32_t(Into.Steps.size()), uint32_t(One->Chain.size())}});
    for (const Finding::Step &Step : One->Chain)
      Into.Steps.push_back({Step.In, Step.Line, Symbols.intern(Step.Note)});
  }
}

Surveys runDetectors(const ProgramFlow &Flow, SymbolPool &Symbols,
                     const TableFile *Indexed, SignalTables<Vector> &Tables) {
  Tables.Functions.resize(Flow.Calls.Functions.size());
  llvm::DenseMap<Symbol, LockSet> LockSets =
      findFieldUses(Flow, Symbols, Tables);
  findTraits(Flow, Tables);
  ProgramFacts Program{Flow, {Flow.Calls, Tables}, LockSets, Surveys(Indexed)};
  for (const Detector *One : Registry)
    if (One->Survey && (!Indexed || One->SurveysPart))
      One->Survey(Program);

  std::vector<std::vector<Finding>> Found(Flow.Order.size());
  llvm::parallelFor(0, Found.size(), [&](size_t Number) {
    FunctionCheck In(Program, Flow.Order[Number]);
    for (const Detector *One : Registry)
      One->Check(In);
    Found[Number] = std::move(In.Found);
  });
  storeFindings(Found, Symbols, Tables);
  return std::move(Program.Survey);
}

} // namespace

Ranges &FunctionCheck::ranges() {
  if (!Values)
    Values.emplace(Api, Code, Id, Flow.Budgets);
  return *Values;
}

Finding &FunctionCheck::report(std::string_view Kind, uint32_t Line,
                               std::string Summary) {
  Table<SignalKind> Kinds = signalKinds();
  // Indexing refuses the end, where a kind that is not declared leads.
  const SignalKind &Known =
      Kinds[std::ranges::find(Kinds, Kind, &SignalKind::Name) - Kinds.begin()];
  Found.push_back(
      {uint16_t(Kinds.indexOf(Known)), Id, Line, std::move(Summary)});
  return Found.back();
}

void FunctionCheck::stepElsewhere(const CodeLine &At, std::string Note) {
  for (FunctionId Other : Flow.Calls.functionsNamed(text(At.Function)))
    if (Flow.Calls[Other].File == At.File)
      return Found.back().Chain.push_back({Other, At.Line, std::move(Note)});
}

} // namespace detectors

Table<SignalKind> signalKinds() {
  static const std::vector<SignalKind> Kinds = [] {
    std::vector<SignalKind> All;
    for (const detectors::Detector *One : detectors::Registry)
      appendRows(All, One->Kinds);
    return All;
  }();
  return Kinds;
}

void detectInKernel(const flow::ProgramFlow &Flow, SymbolPool &Symbols,
                    TableWriter &Out) {
  SignalTables<Vector> Tables;
  detectors::Surveys Learnt =
      detectors::runDetectors(Flow, Symbols, nullptr, Tables);
  for (const auto &[Name, Bytes] : Learnt.Made)
    Out.addBytes(Name, Bytes);
  Signals::save(Tables, Out);
  detectors::saveVariableUses(Flow, Symbols, Out);
  detectors::saveRecordUses(Flow, Symbols, Out);
  detectors::saveSwitchCases(Flow, Symbols, Out);
}

SignalTables<Vector> detectInPart(const flow::ProgramFlow &Flow,
                                  SymbolPool &Symbols,
                                  const TableFile &Indexed) {
  SignalTables<Vector> Tables;
  detectors::runDetectors(Flow, Symbols, &Indexed, Tables);
  return Tables;
}

} // namespace kreach
