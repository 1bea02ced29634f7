// A call succeeds, the function later fails, and nothing calls the function
// whose name is the first one's opposite, although most such code does.
#include "Outcomes.h"
#include "kreach/Support/Parallel.h"

namespace kreach::detectors {
namespace {

/// Callers of the function Key that go on to fail usually call Undoer.
struct CallPair {
  Symbol Key, Undoer;
  uint32_t Undone = 0, All = 0;
  CodeLine Example;
};

struct Failures {
  /// A call that undoes it, and an error return that no such call comes before.
  const Node *Undoing = nullptr, *Exit = nullptr;
  uint32_t Branch = 0;
};

bool mayNeedUndoing(const ProgramFlow &Flow, const Body &Code, const Node &At) {
  const CallRole &Is = Flow.Api[At.Name];
  // A result that is kept in a variable is error-leak's.
  const Node *Keeper = At.Form == Shape::Pointer ? keeperOf(Code, At) : nullptr;
  return At.is(NodeKind::Call) && At.Name &&
         referencedAt(Flow, Code, At) == None && Is.Locks == Locking::No &&
         Is.Links == Linking::No &&
         (At.Form != Shape::Pointer ||
          (Keeper && Code[Keeper->A].is(NodeKind::Member)));
}

Failures failuresAfter(const ProgramFlow &Flow, const Body &Code,
                       Ranges &Values, const Node &Call, Symbol Undoer) {
  Failures Found;
  std::optional<PathWalk> Paths =
      pathsAfterSuccess(Code, Values, Flow.Api, Call);
  if (!Paths)
    return Found;
  Paths->NonZeroIsError = true;
  Paths->walk([&](const Node &At, PathWalk::Path &On) {
    if (At.is(NodeKind::Call) && On.Mark == None) {
      FunctionId Callee = Flow.calleeOf(Code, At);
      bool IsOwn = Callee != None && Flow.body(Callee).File == Code.File,
           IsCleanup = Flow.Api.undoes(At.Name) || releaseAt(Flow, Code, At);
      if (leadsTo(Flow, Code, At, Undoer, IsCleanup || IsOwn ? 3 : 0))
        On.Mark = Code.idOf(At);
      // A destructor or a managed action may do it.
      else if (&At == &Call || releaseAt(Flow, Code, At).How == Drop::Put ||
               llvm::any_of(Code.arguments(At), [&](NodeId Given) {
                 const Node &Action = Code[bare(Code, Given)];
                 return Action.is(NodeKind::Function) &&
                        Flow.Api.undoes(Action.Name);
               }))
        return false;
    }
    if (!Paths->returnsError(At, On))
      return true;
    if (On.Mark != None)
      Found.Undoing = &Code[On.Mark];
    else if (!Found.Exit)
      std::tie(Found.Exit, Found.Branch) = std::pair(&At, On.BranchLine);
    return false;
  });
  return Found;
}

/// With too few calls to tell a habit, the types must show that they pair.
bool takesResultOf(const ProgramFlow &Flow, const CallSite &Undoing,
                   const CallSite &Making) {
  const Body &Code = Flow.body(Undoing.Caller),
             &Maker = Flow.body(Making.Caller);
  const Node &Made = Maker[Making.At];
  return Made.Form == Shape::Pointer && Made.Type &&
         Flow.summaryOf(Maker, Made).Acquires &&
         llvm::any_of(Code.arguments(Code[Undoing.At]), [&](NodeId Given) {
           return Code[Given].Type == Made.Type;
         });
}

void surveyPairs(ProgramFacts &Program) {
  constexpr uint32_t LeastUndone = 3;
  constexpr double LeastShare = 0.75;
  const ProgramFlow &Flow = Program.Flow;
  std::map<Symbol, std::vector<const CallSite *>> Sites;
  for (const CallSite &Site : Flow.Calls.Sites)
    if (Site.Kind == CallKind::Direct &&
        Flow.firstVariant(Site.Caller) == Site.Caller)
      Sites[Site.Through].push_back(&Site);
  std::vector<CallPair> Pairs;
  for (const auto &[Name, Calls] : Sites)
    for (const std::string &Other : oppositesOf(Flow.Api, Flow.text(Name)))
      if (Symbol Undoer = Flow.Linked.Symbols.find(Other);
          Sites.contains(Undoer))
        Pairs.push_back({Name, Undoer});
  inParallel(Pairs.size(), [&](size_t Row) {
    // A sample is enough to tell a habit.
    constexpr size_t MostRead = 100;
    CallPair &Pair = Pairs[Row];
    const std::vector<const CallSite *> &Calls = Sites.at(Pair.Key);
    for (size_t Next = 0; Next < Calls.size();
         Next += Calls.size() / MostRead + 1) {
      const Body &Code = Flow.body(Calls[Next]->Caller);
      const Node &Call = Code[Calls[Next]->At];
      if (!mayNeedUndoing(Flow, Code, Call))
        continue;
      Ranges Values(Flow.Api, Code, Calls[Next]->Caller, Flow.Budgets);
      Failures Found = failuresAfter(Flow, Code, Values, Call, Pair.Undoer);
      Pair.All += Found.Undoing || Found.Exit;
      if (Found.Undoing && Pair.Undone++ == 0)
        Pair.Example = {Code.Name, Code.File, Found.Undoing->Line};
    }
  });
  std::erase_if(Pairs, [&](const CallPair &Pair) {
    return Sites.at(Pair.Key).size() <= LeastUndone
               ? !takesResultOf(Flow, *Sites.at(Pair.Undoer)[0],
                                *Sites.at(Pair.Key)[0])
               : Pair.Undone < LeastUndone ||
                     Pair.Undone < LeastShare * Pair.All;
  });
  Program.Survey.add("call-pairs", std::move(Pairs));
}

void checkPairs(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Node &At : Code.Nodes) {
    if (!At.is(NodeKind::Call) || !In.Does.RunsAfterBoot)
      continue;
    std::span Pairs = In.Program.Survey.find<CallPair>("call-pairs", At.Name);
    if (Pairs.empty() || !mayNeedUndoing(In.Flow, Code, At))
      continue;
    const CallPair &Pair =
        *std::ranges::max_element(Pairs, {}, &CallPair::Undone);
    Failures Found = failuresAfter(In.Flow, Code, In.ranges(), At, Pair.Undoer);
    // An exit after one that does undo it is skipped-cleanup's.
    if (!Found.Exit ||
        (Found.Undoing && Found.Exit->Line > Found.Undoing->Line))
      continue;
    Finding &Made = In.report("unpaired-call", Found.Exit->Line,
                              "an error is returned after {} without {}",
                              In.calledName(At), In.text(Pair.Undoer));
    if (Pair.Undone)
      In.stepElsewhere(
          Pair.Example,
          fmt::format("{} of {} callers that fail undo it, as here",
                      Pair.Undone, Pair.All));
    Made.step(At.Line, fmt::format("{} succeeds", In.calledName(At)));
    if (Found.Branch)
      Made.step(Found.Branch, "the last branch on the way");
    // What a caller's object keeps, that object's teardown can undo.
    const Node *Keeper = keeperOf(Code, At);
    bool IsKept = Keeper && Code[Keeper->A].is(NodeKind::Member) &&
                  rootLocal(Code, Keeper->A) < Code.Parameters;
    Made.step(Found.Exit->Line, "returns an error").Checked =
        IsKept || isUndoneAbove(In, Pair.Undoer);
  }
}

} // namespace

const Detector UnpairedCall{
    {{"unpaired-call", "lifetime",
      "an error is returned without undoing a call, which most callers do", 6,
      15}},
    checkPairs,
    surveyPairs};

} // namespace kreach::detectors
