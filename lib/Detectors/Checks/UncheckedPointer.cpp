// A pointer from a call or a field that is followed with no test, although most
// of the code that gets a pointer from there tests it first. A test for NULL
// does not count where the others test for an error, nor the other way round.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// How the pointers from the function or field Key are treated.
struct PointerHabit {
  /// File is 0 unless it is a static function.
  Symbol Key, File;
  uint32_t ForNull = 0, ForError = 0, Tested = 0, Untested = 0;
  CodeLine Example;
  uint32_t IsFresh = 0;

  Failing failsAs() const {
    return ForError * 2 < Tested  ? AsNull
           : ForNull * 2 < Tested ? AsError
                                  : AsEither;
  }
  void renumber(const Renumbering &To) { To(Key, File, Example); }
};

/// The function or field that \p Value comes from, and its scope.
std::pair<Symbol, Symbol> pointerSource(const ProgramFlow &Flow,
                                        const Body &Code, const Node &Value) {
  if (Value.Form != Shape::Pointer)
    return {};
  if (Value.is(NodeKind::Member))
    return {Value.Name, 0};
  if (!Value.is(NodeKind::Call) || Flow.Api.cannotFail(Code, Value))
    return {};
  if (FunctionId Callee = Flow.calleeOf(Code, Value);
      Callee != None && Flow.Calls[Callee].has(Definition::Static))
    return {Value.Name, Flow.Calls[Callee].File};
  return {Value.Name ? Value.Name : Code[bare(Code, Value.A)].Name, 0};
}

/// The value that \p At puts into a place that the function spells; else null.
const Node *keptPointer(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign) || Code[At.A].Macro ||
      Code[At.A].Form != Shape::Pointer)
    return nullptr;
  bool IsLocal = Code[At.A].is(NodeKind::Local);
  // Macros such as rcu_dereference hand the value on through their own locals.
  NodeId Value = At.B;
  while (Code[Value].is(NodeKind::Local) && Code[Value].Macro &&
         Code.Locals[Code[Value].A].Definition < Value)
    Value = Code.Locals[Code[Value].A].Definition;
  Value = bare(Code, Value);
  return (IsLocal ? bool(Code.Locals[Code[At.A].A].Name)
                  : Code[Value].is(NodeKind::Call)) &&
                 !Code[At.B].is(NodeKind::Assign)
             ? &Code[Value]
             : nullptr;
}

/// What the function does first with each pointer that it keeps, in the order
/// of its text.
std::vector<PointerHabit> pointerHabitsIn(const ProgramFlow &Flow,
                                          const Body &Code) {
  constexpr NodeId Farthest = 150;
  std::vector<PointerHabit> Habits;
  std::vector<PointerTest> Tests = pointerTestsIn(Flow, Code);
  for (const Node &At : Code.Nodes) {
    // `f()->x` counts against f, which is then an accessor.
    if (NodeId Direct = dereferenced(Code, At);
        Direct != None && Code[Direct].is(NodeKind::Call))
      if (auto [Key, File] = pointerSource(Flow, Code, Code[Direct]); Key)
        Habits.push_back({.Key = Key, .File = File, .Untested = 1});
    const Node *Value = keptPointer(Code, At);
    auto [Key, File] =
        Value ? pointerSource(Flow, Code, *Value) : std::pair<Symbol, Symbol>();
    AccessPath Kept = Key ? pathOf(Code, At.A) : 0;
    if (!Kept)
      continue;
    PointerHabit One{.Key = Key,
                     .File = File,
                     .IsFresh = isFresh(Flow, Code, Code.idOf(*Value))};
    auto Test =
        std::ranges::lower_bound(Tests, Code.idOf(At), {}, &PointerTest::At);
    NodeId End = std::min<NodeId>(Code.idOf(At) + Farthest, Code.Nodes.size());
    for (NodeId Id = Code.idOf(At); Id < End && !One.Untested; ++Id) {
      for (; Test != Tests.end() && Test->At == Id; ++Test)
        if (pathOf(Code, Test->Pointer) == Kept) {
          One.ForNull |= bool(Test->For & AsNull);
          One.ForError |= bool(Test->For & AsError);
          One.Tested = 1;
          One.Example = CodeLine::of(Code, Code[Id].Line);
        }
      if (Id > Code.idOf(At) && redefines(Code, Code[Id], At.A))
        break;
      One.Untested = follows(Flow, Code, Code[Id], Kept, PointerUse::Untested);
    }
    One.Untested &= !One.Tested;
    if (One.Tested || One.Untested)
      Habits.push_back(One);
  }
  return Habits;
}

void surveyPointers(ProgramFacts &Program) {
  constexpr uint32_t LeastTested = 3;
  constexpr double LeastShare = 0.7;
  const ProgramFlow &Flow = Program.Flow;
  auto Each =
      Flow.gather<PointerHabit>("pointer-habits", [&](FunctionId Id, auto &To) {
        To = pointerHabitsIn(Flow, Flow.body(Id));
      });
  std::vector<PointerHabit> Sums = sumBy(
      std::move(Each.Rows),
      [](const PointerHabit &One) { return std::pair(One.Key, One.File); },
      [](PointerHabit &Sum, const PointerHabit &One) {
        Sum.IsFresh |= One.IsFresh;
        Sum.Example = Sum.Tested ? Sum.Example : One.Example;
        for (auto Count : {&PointerHabit::ForNull, &PointerHabit::ForError,
                           &PointerHabit::Tested, &PointerHabit::Untested})
          Sum.*Count += One.*Count;
      });
  std::vector<PointerHabit> Usual;
  // One caller that expects an error shows that an allocating function can give
  // one.
  for (const PointerHabit &Sum : Sums)
    if ((Sum.Tested >= LeastTested &&
         Sum.Tested >= LeastShare * (Sum.Tested + Sum.Untested)) ||
        (Sum.IsFresh && Sum.Tested && Sum.failsAs() == AsError))
      Usual.push_back(Sum);
  Program.Survey.add("pointer-habits", std::move(Usual));
}

/// True if the call can say in another way that it has failed, or if the
/// function also tests what it took the pointer from.
bool isTestedOtherwise(const Body &Code, const Node &Value,
                       std::span<const PointerTest> Tests) {
  if (Value.is(NodeKind::Member))
    return llvm::any_of(Tests, [&](const PointerTest &Test) {
      return Code[Test.Pointer].Name == Value.Name;
    });
  return llvm::any_of(Code.arguments(Value), [&](NodeId Given) {
    NodeId Place = addressed(Code, Given);
    return Place != None && Code[Place].is(NodeKind::Local) &&
           Code[Place].Form == Shape::Signed;
  });
}

/// An allocation can fail anywhere, and so can a lookup by an untrusted key or
/// of what another thread may remove. Whether anything else can depends on what
/// the caller knows.
bool failsAtAnyTime(const FunctionCheck &In, const Node &Value,
                    const PointerHabit &Usual) {
  constexpr uint32_t NearlyAll = 20;
  const CallRole &Is = In.Api[Value.Name];
  return Is.Allocates || Is.Owned || Is.LooksUp ||
         In.Api[Value.Macro].LooksUp ||
         isFresh(In.Flow, In.Code, In.Code.idOf(Value)) ||
         Usual.failsAs() == AsError ||
         Usual.Tested >= NearlyAll * std::max(Usual.Untested, 1U);
}

void followUntested(FunctionCheck &In, const Node &Assign, const Node &Value,
                    const PointerHabit &Usual,
                    std::span<const PointerTest> Tests) {
  const Body &Code = In.Code;
  AccessPath Kept = pathOf(Code, Assign.A);
  auto IsTest = [&](NodeId At) {
    return llvm::any_of(
        std::ranges::equal_range(Tests, At, {}, &PointerTest::At),
        [&](const PointerTest &Test) {
          return (Test.For & Usual.failsAs()) &&
                 pathOf(Code, Test.Pointer) == Kept;
        });
  };
  if (IsTest(Code.idOf(Assign)) || isTestedOtherwise(Code, Value, Tests))
    return;
  const Node *Use =
      In.pathsAfter(Code.idOf(Assign)).find([&](const Node &At, auto &) {
        // A copy may be tested in its place.
        bool IsCopied = At.is(NodeKind::Assign) &&
                        changedBy(Code, At) != None &&
                        pathOf(Code, At.B) == Kept;
        return IsTest(Code.idOf(At)) || IsCopied ||
                       redefines(Code, At, Assign.A)
                   ? Visit::End
               : follows(In.Flow, Code, At, Kept, PointerUse::Untested)
                   ? Visit::Found
                   : Visit::GoOn;
      });
  if (!Use)
    return;
  std::string Name = In.spelled(Assign.A);
  std::string_view Source = In.text(Usual.Key),
                   Bad = Usual.failsAs() == AsError ? "an error" : "NULL";
  Finding &Found = In.report(
      Value.is(NodeKind::Call) ? "unchecked-result" : "unchecked-field",
      Use->Line,
      "{} from {} is followed with no test for {}, which {} of {} users make",
      Name, Source, Bad, Usual.Tested, Usual.Tested + Usual.Untested);
  In.stepElsewhere(Usual.Example, "another user tests it");
  Found.step(Assign.Line, fmt::format("{} may give {}", Source, Bad))
      .step(Use->Line,
            Use->is(NodeKind::Call)
                ? fmt::format("{} follows {}", In.calledName(*Use), Name)
                : Name + " is followed")
      .Checked = !failsAtAnyTime(In, Value, Usual);
}

void checkPointers(FunctionCheck &In) {
  std::optional<std::vector<PointerTest>> Tests;
  for (const Node &At : In.Code.Nodes) {
    const Node *Value = keptPointer(In.Code, At);
    if (!Value || !In.Does.RunsAfterBoot || !pathOf(In.Code, At.A))
      continue;
    auto [Key, File] = pointerSource(In.Flow, In.Code, *Value);
    for (const PointerHabit &Usual :
         In.Program.Survey.find<PointerHabit>("pointer-habits", Key)) {
      if (Usual.File != File)
        continue;
      if (!Tests)
        Tests = pointerTestsIn(In.Flow, In.Code);
      followUntested(In, At, *Value, Usual, *Tests);
    }
  }
}

} // namespace

const Detector UncheckedPointer{
    {{"unchecked-result", "lifetime",
      "a call's result is followed without the test that most callers make", 6,
      10},
     {"unchecked-field", "lifetime",
      "a field's pointer is followed without the test that most readers make",
      0, 3}},
    checkPointers,
    surveyPointers};

} // namespace kreach::detectors
