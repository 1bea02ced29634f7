// A function stops some of an object's timers or work and waits for them, and
// the object has another that is armed and that nothing ever waits for.
#include "Detector.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The record Key has work that is armed, and never cancelled with a wait.
struct LooseWork {
  Symbol Key, Field;
  CodeLine Armed;
  /// The function that cancels the record's other work. One that stops this
  /// work without waiting comes first, and then one in the file that arms it.
  Symbol Teardown, TeardownFile;

  void renumber(const Renumbering &To) {
    To(Key, Field, Armed, Teardown, TeardownFile);
  }
};

/// The field that a call arms, stops or cancels; else 0.
Symbol workFieldAt(const KernelApi &Api, const Body &Code, const Node &Call) {
  if (!Call.is(NodeKind::Call) || Api[Call.Name].Arms == Arming::No)
    return 0;
  NodeId Place =
      addressed(Code, Code.origin(Code.argument(Call, Api[Call.Name].Work)));
  // The work inside a delayed work stands for the whole.
  while (Place != None && Code[Place].is(NodeKind::Member) &&
         !Code[Place].has(Node::Arrow) &&
         Code[Code[Place].A].is(NodeKind::Member) &&
         Api.data(Code[Code[Place].A].Type).IsWork)
    Place = Code[Place].A;
  return Place != None && Code[Place].is(NodeKind::Member) ? Code[Place].Name
                                                           : 0;
}

Symbol recordHolding(const ProgramFlow &Flow, Symbol Field) {
  return Flow.Linked.Symbols.find(recordOf(Flow.text(Field)));
}

void surveyLooseWork(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  std::map<Symbol, CodeLine> Armed;
  std::set<Symbol> Awaited;
  std::set<std::pair<Symbol, FunctionId>> Stops;
  std::set<std::string_view> Drained;
  std::map<Symbol, std::map<FunctionId, unsigned>> Cancellers;
  struct WorkUse {
    Symbol Field;
    uint32_t Does;
    CodeLine At;

    void renumber(const Renumbering &To) { To(Field, At); }
  };
  auto Uses = Flow.gather<WorkUse>("work.uses", [&](FunctionId Id, auto &To) {
    for (const Body &Code = Flow.body(Id); const Node &Call : Code.Nodes)
      if (Call.is(NodeKind::Call) && Flow.Api[Call.Name].Arms != Arming::No)
        To.push_back({workFieldAt(Flow.Api, Code, Call),
                      uint32_t(Flow.Api[Call.Name].Arms),
                      CodeLine::of(Code, Call.Line)});
  });
  for (auto [Id, Use] : llvm::zip(Uses.In, Uses.Rows)) {
    auto Does = Arming(Use.Does);
    if (Does == Arming::Drain)
      Drained.insert(directoryOf(Flow.text(Use.At.File)));
    if (Use.Field && Does == Arming::Arm)
      Armed.try_emplace(Use.Field, Use.At);
    if (Use.Field && Does == Arming::Stop)
      Stops.emplace(Use.Field, Id);
    if (Use.Field && Does == Arming::Cancel) {
      Awaited.insert(Use.Field);
      ++Cancellers[recordHolding(Flow, Use.Field)][Id];
    }
  }
  std::vector<LooseWork> Loose;
  for (const auto &Each : Armed) {
    Symbol Field = Each.first;
    const CodeLine &Where = Each.second;
    auto Others = Cancellers.find(recordHolding(Flow, Field));
    const kreach::Field *Part = fieldNamed(Flow.Calls, Field);
    if (Awaited.contains(Field) || Others == Cancellers.end() || !Part ||
        (Flow.Api.data(Part->Type).IsQueued &&
         Drained.contains(directoryOf(Flow.text(Where.File)))))
      continue;
    auto [Teardown, Count] =
        *std::ranges::max_element(Others->second, {}, [&](const auto &One) {
          return std::tuple(Stops.contains({Field, One.first}),
                            Flow.Calls[One.first].File == Where.File,
                            One.second);
        });
    Loose.push_back({Others->first, Field, Where, Flow.Calls[Teardown].Name,
                     Flow.Calls[Teardown].File});
  }
  Program.Survey.add("work.loose", std::move(Loose));
}

void checkTeardown(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::set<Symbol> Done;
  for (const Node &At : Code.Nodes)
    if (In.Api[At.Name].Arms == Arming::Cancel)
      Done.insert(workFieldAt(In.Api, Code, At));
  for (const Node &At : Code.Nodes) {
    Symbol Field = In.Api[At.Name].Arms == Arming::Cancel
                       ? workFieldAt(In.Api, Code, At)
                       : 0;
    if (!Field)
      continue;
    for (const LooseWork &Other : In.Program.Survey.find<LooseWork>(
             "work.loose", recordHolding(In.Flow, Field))) {
      if (Other.Teardown != Code.Name || Other.TeardownFile != Code.File ||
          !Done.insert(Other.Field).second)
        continue;
      Finding &Found =
          In.report("uncancelled-work", At.Line,
                    "{} waits for {}, but nothing ever waits for {}",
                    In.calledName(At), In.text(Field), In.text(Other.Field));
      In.stepElsewhere(Other.Armed,
                       fmt::format("arms {}", In.text(Other.Field)));
      Found.step(At.Line, fmt::format("waits for {}", In.text(Field)));
    }
  }
}

} // namespace

const Detector UncancelledWork{
    {{"uncancelled-work", "lifetime",
      "a teardown waits for some of an object's work, and nothing waits for "
      "the rest",
      7, 10}},
    checkTeardown,
    surveyLooseWork};

} // namespace kreach::detectors
