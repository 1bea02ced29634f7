#include "Validation.h"
#include "kreach/Flow/Loops.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>

namespace kreach::detectors {
namespace {

/// A line that tests the field Key.
struct FieldTest {
  Symbol Key;
  uint32_t Is;
  CodeLine At;

  void renumber(const Renumbering &To) { To(Key, At); }
};

/// What a block branches on, or the comparison that it returns; else None.
NodeId testEnding(const KernelApi &Api, const Body &Code, const Block &Here) {
  if (Here.How == Block::Exit::Branch && !Code[Here.Condition].Macro) {
    Assumption Last = assumptionsOn(Api, Code, Here, 0).back();
    return Last.Comparison == None ? Last.Subject : Last.Comparison;
  }
  if (!Here.Nodes.Count || !Code[Here.Nodes.end() - 1].is(NodeKind::Return))
    return None;
  NodeId Value = Code.origin(Code[Here.Nodes.end() - 1].A);
  return Value != None && Code[Value].isComparison() ? Value : None;
}

/// True for the test of `for (i = 0; i < n; i++)`, which does not limit n.
bool testsCounter(const Body &Code, const Node &Test) {
  const Node &Counter = Code[bare(Code, Test.A)];
  return Counter.is(NodeKind::Local) &&
         llvm::any_of(Code.Nodes, [&](const Node &At) {
           return advancesByConstant(Code, At) &&
                  pathOf(Code, At.A) == pathOfLocal(Counter.A);
         });
}

const TraceStep *sourceOf(const Taint &What) {
  const TraceStep *Step = What.History.get();
  while (Step->Before)
    Step = Step->Before.get();
  return Step;
}

/// A message is validated on its way to the handler. Stored data is validated
/// when it is loaded, which may be long before.
bool mayRunFirst(const FunctionCheck &In, const TaintedUse &Use,
                 const CodeLine &Test) {
  constexpr unsigned NearCalls = 3;
  const Graph &Calls = In.Flow.Calls;
  if (Test.Function == In.Code.Name)
    return Test.Offset <= CodeLine::of(In.Code, In.Code[Use.At].Line).Offset;
  if (directoryOf(In.text(Test.File)) == directoryOf(In.text(In.Code.File)) &&
      In.Api.data(Use.What.History->origin()).IsStored)
    return true;
  auto CallsTest = [&](FunctionId Id) {
    return llvm::any_of(In.Flow.sitesIn(Id), [&](const CallSite &Site) {
      return Site.Through == Test.Function;
    });
  };
  for (FunctionId Near :
       In.Flow.callersWithin(In.Id, NearCalls, In.Flow.AnyCall)) {
    if (Calls[Near].Name == Test.Function || CallsTest(Near))
      return true;
    for (const CallSite &Site : In.Flow.sitesIn(Near))
      if (Site.Kind == CallKind::Direct &&
          llvm::any_of(Calls.calleesOf(Site), CallsTest))
        return true;
  }
  return false;
}

} // namespace

bool hasOwnRoom(const FunctionCheck &In, const TaintedUse &Use) {
  return (Use.How <= Sink::Index || Use.How == Sink::Count) &&
         llvm::any_of(In.Does.Untrusted.Uses, [&](const TaintedUse &Other) {
           return Other.How == Sink::Size && Other.At < Use.At &&
                  (sourceOf(Other.What) == sourceOf(Use.What) ||
                   dependsOn(In.Code, Other.Value, pathOf(In.Code, Use.Value)));
         });
}

static const FieldTest *earlierTest(const FunctionCheck &In,
                                    const TaintedUse &Use,
                                    const std::set<Symbol> &Fields,
                                    Limit Needed) {
  for (Symbol Field : Fields)
    for (const FieldTest &Test :
         In.Program.Survey.find<FieldTest>("field-tests", Field))
      if (Test.Is == uint32_t(Needed) && mayRunFirst(In, Use, Test.At))
        return &Test;
  return nullptr;
}

bool isTestedFirst(const FunctionCheck &In, const TaintedUse &Use,
                   const std::set<Symbol> &Fields, Limit Needed) {
  return earlierTest(In, Use, Fields, Needed);
}

static bool isEverTested(const FunctionCheck &In, Symbol Field, Limit Needed) {
  return std::ranges::count(
      In.Program.Survey.find<FieldTest>("field-tests", Field), uint32_t(Needed),
      &FieldTest::Is);
}

void addFieldsBehind(const ProgramFlow &Flow, const Body &Code, NodeId Value,
                     std::set<Symbol> &Into, unsigned Depth) {
  if (Value == None || Depth == 0 ||
      (!Code[Value].isInteger() && !Code[Value].isBinary()))
    return;
  const Node &At = Code[Value];
  if (At.is(NodeKind::Member)) {
    Into.insert(At.Name);
  } else if (At.is(NodeKind::Local)) {
    addFieldsBehind(Flow, Code, Code.Locals[At.A].Definition, Into, Depth - 1);
  } else if (At.is(NodeKind::Call)) {
    addFieldsBehind(Flow, Code, Code.argument(At, 0), Into, Depth - 1);
    // An accessor stands for the field that it returns.
    FunctionId Callee = Flow.calleeOf(Code, At);
    if (Callee == None || Flow.Api[At.Name].describesData() ||
        !Flow.Calls[Callee].has(Definition::Shared))
      return;
    const Body &Inside = Flow.body(Callee);
    if (Flow[Callee].Untrusted.Returned)
      Into.insert(At.Name);
    if (Inside.Blocks.size() == 1 && !Inside.Nodes.empty() &&
        Inside.Nodes.back().is(NodeKind::Return))
      addFieldsBehind(Flow, Inside, Inside.Nodes.back().A, Into, Depth - 1);
  } else if (!At.isPlace()) {
    addFieldsBehind(Flow, Code, At.left(), Into, Depth - 1);
    addFieldsBehind(Flow, Code, At.right(), Into, Depth - 1);
  }
}

std::set<Symbol> fieldsBehind(const ProgramFlow &Flow, const Body &Code,
                              NodeId Value, const TraceStep *History) {
  std::set<Symbol> Fields;
  addFieldsBehind(Flow, Code, Value, Fields);
  for (const TraceStep *Past = History; Past; Past = Past->Before.get()) {
    if (Past->What == TraceStep::Event::Parameter)
      continue;
    const Body &Then = Flow.body(Past->In);
    if (const Node &At = Then[Past->At]; At.is(NodeKind::Assign))
      addFieldsBehind(Flow, Then, At.B, Fields);
    else if (Past->What == TraceStep::Event::Source || At.is(NodeKind::Member))
      addFieldsBehind(Flow, Then, Past->At, Fields);
  }
  return Fields;
}

NodeId fixedBufferOf(const ProgramFlow &Flow, const Body &Code,
                     const Node &At) {
  if (!At.is(NodeKind::Call))
    return None;
  for (Position Which : {Flow.Api[At.Name].To, Flow.Api[At.Name].From}) {
    NodeId Given = Code.argument(At, Which), Place = addressed(Code, Given);
    if (Given != None && Code[bare(Code, Given)].Form == Shape::Array)
      Place = bare(Code, Given);
    if (Place != None && placeSize(Flow.Calls, Code, Code[Place]))
      return Place;
  }
  return None;
}

static void findFieldTests(const ProgramFlow &Flow, const Body &Code,
                           std::vector<FieldTest> &Tests) {
  llvm::SmallDenseSet<std::pair<Symbol, uint32_t>, 16> Seen;
  for (const Block &Here : Code.Blocks) {
    NodeId Test = testEnding(Flow.Api, Code, Here);
    if (Test == None)
      continue;
    std::set<Symbol> Fields;
    addFieldsBehind(Flow, Code, Test, Fields);
    bool IsBound = Code[Test].isComparison() && !Fields.empty() &&
                   constantAt(Code, Code[Test].B) != 0;
    if (IsBound && testsCounter(Code, Code[Test]))
      continue;
    auto Note = [&](Limit Is) {
      for (Symbol Field : Fields)
        if (Seen.insert({Field, uint32_t(Is)}).second)
          Tests.push_back(
              {Field, uint32_t(Is), CodeLine::of(Code, Code[Test].Line)});
    };
    Note(Limit::NotZero);
    if (IsBound)
      Note(Limit::Upper);
    const Node &Subject =
        Code[Code.origin(Code[Test].isComparison() ? Code[Test].A : Test)];
    bool IsAsked = Subject.is(NodeKind::Call) &&
                   !Flow.Api[Subject.Name].Converts &&
                   Code.arguments(Subject).size() > 1;
    if (IsAsked)
      for (NodeId Given : Code.arguments(Subject))
        addFieldsBehind(Flow, Code, Given, Fields);
    if (IsAsked || (IsBound && !constantAt(Code, Code[Test].B)))
      Note(Limit::Relative);
  }
}

void surveyValidation(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  std::vector<FieldTest> Tests =
      Flow.gather<FieldTest>("field-tests",
                             [&](FunctionId Id, auto &To) {
                               findFieldTests(Flow, Flow.body(Id), To);
                             })
          .Rows;
  // A patch may have removed a test that the index has.
  llvm::DenseSet<Symbol> Files;
  for (const Function &Row : Flow.Calls.Functions)
    Files.insert(Row.File);
  for (const FieldTest &Old : Program.Survey.stored<FieldTest>("field-tests"))
    if (!Files.contains(Old.At.File) || !Old.At.isIn(Flow.Calls))
      Tests.push_back(Old);
  Program.Survey.add("field-tests", std::move(Tests));
}

void noteValidation(FunctionCheck &In, const TaintedUse &Use, Limit Needed,
                    Finding &Found) {
  // A field or a long chain of calls may pair one object's value with another
  // object's use. A copy to or from a small, fixed buffer is wrong for any.
  constexpr unsigned MostHops = 1;
  bool HasComeFar =
      Use.What.ThroughField || (Use.What.Inherited && Use.What.Hops > MostHops);
  std::set<Symbol> Fields =
      fieldsBehind(In.Flow, In.Code, Use.Value, Use.What.History.get());
  // Any object's zero is as bad as another's.
  bool IsNeverTested = Needed == Limit::NotZero && !Fields.empty() &&
                       llvm::none_of(Fields, [&](Symbol Field) {
                         return isEverTested(In, Field, Needed);
                       });
  if (hasOwnRoom(In, Use) ||
      (HasComeFar && !IsNeverTested &&
       fixedBufferOf(In.Flow, In.Code, In.Code[Use.At]) == None)) {
    Found.Checked = true;
    return;
  }
  if (const FieldTest *Test = earlierTest(In, Use, Fields, Needed)) {
    Found.Checked = true;
    In.stepElsewhere(
        Test->At, fmt::format("check: {} is tested here", In.text(Test->Key)));
  }
}

} // namespace kreach::detectors
