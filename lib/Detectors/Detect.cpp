#include "kreach/Detectors/Detect.h"
#include "FieldUses.h"

namespace kreach {
namespace detectors {
namespace {

#define DETECTOR(Name) &(Name),
const Detector *const Registry[] = {
#include "Registry.inc"
};
#undef DETECTOR

/// A finding, or one of the steps that follow it.
struct NotedLine {
  static constexpr uint16_t Step = UINT16_MAX;

  uint16_t Kind, Checked;
  FunctionId In;
  uint32_t Line;
  Symbol Text;

  void renumber(const Renumbering &To) {
    To.code(In);
    To(Text);
  }
};

void markCitersOfMovedCode(Notes &Kept) {
  auto Old = Kept.gatheredEarlier<NotedLine>("findings");
  for (auto [Id, Row] : llvm::zip(Old.In, Old.Rows))
    if (Row.In == None || Kept.Moved.at(Row.In) ||
        (Kept.ReadsMoved.at(Id) && Row.Kind != Row.Step &&
         signalKinds()[Row.Kind].suspects()))
      Kept.markStale(Id);
}

std::vector<NotedLine> checkFunctions(const ProgramFacts &Program,
                                      SymbolPool &Symbols) {
  const ProgramFlow &Flow = Program.Flow;
  markCitersOfMovedCode(Flow.Kept);
  auto Check = [&](FunctionId Id, std::vector<Finding> &Found) {
    FunctionCheck In(Program, Id);
    for (const Detector *One : Registry)
      One->Check(In);
    Found = std::move(In.Found);
  };
  auto Store = [&](const Finding &One, std::vector<NotedLine> &To) {
    To.push_back(
        {One.Kind, One.Checked, One.In, One.Line, Symbols.intern(One.Summary)});
    for (const Finding::Step &Step : One.Chain)
      To.push_back(
          {NotedLine::Step, 0, Step.In, Step.Line, Symbols.intern(Step.Note)});
  };
  return Flow.Kept
      .gather<NotedLine, Finding>("findings", {0, Flow.Calls.Functions.size()},
                                  Check, Store)
      .Rows;
}

void storeFindings(const std::vector<NotedLine> &Lines,
                   SignalTables<Vector> &Into) {
  std::vector<std::span<const NotedLine>> All;
  for (const NotedLine &One : Lines)
    if (One.Kind != One.Step)
      All.emplace_back(&One, 1);
    else
      All.back() = {All.back().data(), &One + 1};
  std::ranges::stable_sort(All, {}, [](std::span<const NotedLine> One) {
    return std::tuple(One[0].In, One[0].Line, One[0].Kind, One[0].Checked);
  });
  for (std::span<const NotedLine> Rows : All) {
    const NotedLine &One = Rows[0];
    Range &Own = Into.Functions[One.In].Signals;
    if (Own.Count == 0)
      Own.First = Into.Hits.size();
    else if (Into.Hits.back().Line == One.Line &&
             Into.Hits.back().Kind == One.Kind)
      continue;
    ++Own.Count;
    Into.Hits.push_back(
        {One.In,
         One.Line,
         One.Kind,
         One.Checked,
         One.Text,
         {uint32_t(Into.Steps.size()), uint32_t(Rows.size() - 1)}});
    for (const NotedLine &Step : Rows.subspan(1))
      Into.Steps.push_back({Step.In, Step.Line, Step.Text});
  }
}

SignalTables<Vector> runDetectors(const ProgramFlow &Flow, SymbolPool &Symbols,
                                  const TableFile *Indexed) {
  SignalTables<Vector> Tables;
  Tables.Functions.resize(Flow.Calls.Functions.size());
  UseFinder Finder(Flow, Symbols);
  findFieldUses(Flow, Finder, Symbols, Tables);
  findTraits(Flow, Tables);
  ProgramFacts Program{
      Flow, {Flow.Calls, Tables}, Finder.LockSets, Surveys(Flow.Kept, Indexed)};
  for (const Detector *One : Registry)
    if (One->Survey && (!Indexed || One->SurveysPart))
      One->Survey(Program);
  if (!Indexed) {
    saveVariableUses(Flow, Finder);
    saveRecordUses(Program, Finder);
    saveSwitchCases(Flow, Symbols);
  }
  storeFindings(checkFunctions(Program, Symbols), Tables);
  return Tables;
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
      return Found.back().Chain.push_back(
          {Other, Flow.Calls[Other].Line + At.Offset, std::move(Note)});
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

void detectInKernel(const flow::ProgramFlow &Flow, SymbolPool &Symbols) {
  Flow.Kept.markMovedStale();
  Signals::save(detectors::runDetectors(Flow, Symbols, nullptr),
                *Flow.Kept.Out);
}

SignalTables<Vector> detectInPart(const flow::ProgramFlow &Flow,
                                  SymbolPool &Symbols,
                                  const TableFile &Indexed) {
  return detectors::runDetectors(Flow, Symbols, &Indexed);
}

} // namespace kreach
