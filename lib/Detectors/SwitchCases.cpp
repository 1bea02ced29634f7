// The switches that dispatch: their cases, and the calls that only one case
// makes.
#include "FieldUses.h"
#include "QueryTables.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

struct CaseCode {
  uint32_t Block = None, Line = 0, LastLabelLine = 0;
  std::vector<std::string> Labels;
  std::vector<SiteId> Handlers;
  /// The case whose code this one runs on into, if any.
  const CaseCode *FallsInto = nullptr;
};

uint32_t firstLineOf(const Body &Code, uint32_t Number) {
  Table<Node> Nodes = Code.nodes(Code.Blocks[Number]);
  return Nodes.empty() ? 0 : Nodes[0].Line;
}

/// The cases of the switch that ends block \p Number. One that has no code of
/// its own has no Block.
std::vector<CaseCode> casesOf(const BodyText &In, uint32_t Number) {
  const Body &Code = In.Code;
  std::vector<bool> HasOtherWayIn(Code.Blocks.size());
  for (auto [From, Here] : llvm::enumerate(Code.Blocks))
    for (const Successor &Next : Code.successors(Here))
      if (From != Number && From < Next.Block)
        HasOtherWayIn[Next.Block] = true;

  std::vector<CaseCode> Cases;
  for (const Successor &Way : Code.successors(Code.Blocks[Number])) {
    bool IsDefault = Way.Low == None;
    // A switch with no default has a way to the code after it instead.
    if (IsDefault && HasOtherWayIn[Way.Block])
      continue;
    uint32_t Line =
        IsDefault ? firstLineOf(Code, Way.Block) : Code[Way.Low].Line;
    if (Cases.empty() || Cases.back().Block != Way.Block)
      Cases.push_back({Way.Block, Line});
    Cases.back().LastLabelLine = Line;
    Cases.back().Labels.push_back(IsDefault ? "default"
                                  : Way.High == Way.Low
                                      ? In.spelled(Way.Low)
                                      : In.spelled(Way.Low) + " ... " +
                                            In.spelled(Way.High));
  }
  // A bare `break` or `goto` leads to shared code further down, whereas the
  // code that another case falls into starts right below its label.
  for (CaseCode &One : Cases)
    if (One.Block <= Number ||
        (HasOtherWayIn[One.Block] &&
         firstLineOf(Code, One.Block) > One.LastLabelLine + 2))
      One.Block = None;
  return Cases;
}

/// A function that many others call is a helper, and no case's handler.
bool mayCallHandler(const ProgramFlow &Flow, const Body &Code, const Node &At) {
  constexpr size_t MostCallers = 12;
  FunctionId Callee = Flow.calleeOf(Code, At);
  return Callee != None && !At.Macro &&
         !Flow.Calls[Callee].has(Definition::Shared) &&
         !Flow.hasMoreCallers(Callee, MostCallers);
}

void findHandlers(const ProgramFlow &Flow, FunctionId Id,
                  std::vector<CaseCode> &Cases) {
  const Body &Code = Flow.body(Id);
  // For each block, the one case that leads there; null if others do too.
  std::vector<std::optional<CaseCode *>> Owners(Code.Blocks.size());
  llvm::SmallDenseMap<uint32_t, CaseCode *> Starts;
  for (CaseCode &One : Cases)
    if (One.Block != None)
      Starts.try_emplace(One.Block, &One);
  for (auto [Number, Here] : llvm::enumerate(Code.Blocks)) {
    CaseCode *Owner = Starts.contains(Number)
                          ? Starts[Number]
                          : Owners[Number].value_or(nullptr);
    for (const Successor &Next : Code.successors(Here)) {
      Owners[Next.Block] =
          Owners[Next.Block].value_or(Owner) == Owner ? Owner : nullptr;
      if (Owner && Next.Block > Number && Starts.contains(Next.Block))
        Owner->FallsInto = Starts.lookup(Next.Block);
    }
    for (const Node &At : Owner ? Code.nodes(Here) : Table<Node>())
      if (mayCallHandler(Flow, Code, At))
        if (const CallSite *Site = Flow.Calls.siteAt(Id, Code.idOf(At)))
          Owner->Handlers.push_back(Flow.Calls.Sites.indexOf(*Site));
  }
  for (CaseCode &One : llvm::reverse(Cases))
    if (One.FallsInto)
      appendRows(One.Handlers, One.FallsInto->Handlers);
}

struct FoundCase {
  SwitchCase Row;
  std::string Labels;
  std::vector<SiteId> Handlers;
};

/// Each case has a row for itself, and then one for each handler.
struct NotedCase {
  SwitchCase Row;
  SiteId Handler = None;

  void renumber(const Renumbering &To) {
    To.code(Row.In);
    To(Row.Labels);
    To.site(Handler);
  }
};

void findCases(const ProgramFlow &Flow, FunctionId Id,
               std::vector<FoundCase> &To) {
  const Body &Code = Flow.body(Id);
  for (auto [Number, Here] : llvm::enumerate(Code.Blocks)) {
    if (Here.How != Block::Exit::Switch)
      continue;
    std::vector<CaseCode> Cases = casesOf({Flow, Code}, Number);
    findHandlers(Flow, Id, Cases);
    if (Cases.size() < 2 || llvm::all_of(Cases, [](const CaseCode &One) {
          return One.Handlers.empty();
        }))
      continue;
    for (const CaseCode &One : Cases)
      To.push_back({{Id, uint32_t(Number), Code[Here.Condition].Line, One.Line},
                    join(One.Labels, ", "),
                    One.Handlers});
  }
}

} // namespace

void saveSwitchCases(const ProgramFlow &Flow, SymbolPool &Symbols) {
  auto Noted = Flow.Kept.gather<NotedCase, FoundCase>(
      "cases", {0, Flow.Calls.Functions.size()},
      [&](FunctionId Id, auto &To) { findCases(Flow, Id, To); },
      [&](FoundCase &One, std::vector<NotedCase> &To) {
        One.Row.Labels = Symbols.intern(One.Labels);
        To.push_back({One.Row});
        for (SiteId Handler : One.Handlers)
          To.push_back({{}, Handler});
      });
  std::vector<SwitchCase> Rows;
  std::vector<SiteId> Handlers;
  for (const NotedCase &One : Noted.Rows)
    if (One.Handler == None) {
      Rows.emplace_back(One.Row).Handlers.First = Handlers.size();
    } else {
      Handlers.push_back(One.Handler);
      ++Rows.back().Handlers.Count;
    }
  Flow.Kept.Out->add(CaseTable, Rows);
  Flow.Kept.Out->add(HandlerTable, Handlers);
}

} // namespace kreach::detectors
