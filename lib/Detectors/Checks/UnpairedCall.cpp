// A call succeeds, the function later fails, and nothing calls the function
// whose name is the first one's opposite, although most such code does.
#include "Outcomes.h"
#include <llvm/ADT/MapVector.h>

namespace kreach::detectors {
namespace {

/// Callers of the function Key that go on to fail usually call Undoer.
struct CallPair {
  Symbol Key, Undoer;
  uint32_t Undone = 0, All = 0;
  CodeLine Example;

  void renumber(const Renumbering &To) { To(Key, Undoer, Example); }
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
      bool IsOwn = Callee != None && Flow.Calls[Callee].File == Code.File,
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

/// A call that is read to learn whether Undoer undoes it.
struct PairSample {
  SiteId Site;
  Symbol Undoer;
  /// If there are too few calls to tell a habit, the first call of Undoer.
  SiteId Undoing = None;

  auto operator<=>(const PairSample &) const = default;
  void renumber(const Renumbering &To) {
    To.site(Site);
    To(Undoer);
    To.site(Undoing);
  }
};

constexpr uint32_t LeastUndone = 3;

/// Sorted by site.
std::vector<PairSample> choosePairSamples(const ProgramFlow &Flow) {
  // A sample is enough to tell a habit.
  constexpr size_t MostRead = 100;
  llvm::MapVector<Symbol, std::vector<SiteId>> Sites;
  for (auto [Id, Site] : llvm::enumerate(Flow.Calls.Sites))
    if (Site.Kind == CallKind::Direct &&
        Flow.firstVariant(Site.Caller) == Site.Caller)
      Sites[Site.Through].push_back(Id);
  std::vector<PairSample> Samples;
  for (const auto &[Name, Calls] : Sites)
    for (const std::string &Other : oppositesOf(Flow.Api, Flow.text(Name)))
      if (auto Undoer = Sites.find(Flow.Linked.Symbols.find(Other));
          Undoer != Sites.end())
        for (size_t Next = 0; Next < Calls.size();
             Next += Calls.size() / MostRead + 1)
          Samples.push_back({Calls[Next], Undoer->first,
                             !Next && Calls.size() <= LeastUndone
                                 ? Undoer->second[0]
                                 : None});
  std::ranges::stable_sort(Samples, {}, &PairSample::Site);
  return Samples;
}

struct PairEvidence : CallPair {
  enum : uint32_t { ByCounts, TypesFit, TypesDiffer } Decided = ByCounts;
};

PairEvidence evidenceOf(const ProgramFlow &Flow, const PairSample &Sample) {
  const CallSite &Site = Flow.Calls.Sites[Sample.Site];
  const Body &Code = Flow.body(Site.Caller);
  PairEvidence Seen{{Site.Through, Sample.Undoer}};
  if (Sample.Undoing != None)
    Seen.Decided = takesResultOf(Flow, Flow.Calls.Sites[Sample.Undoing], Site)
                       ? Seen.TypesFit
                       : Seen.TypesDiffer;
  if (!mayNeedUndoing(Flow, Code, Code[Site.At]))
    return Seen;
  Ranges Values(Flow.Api, Code, Site.Caller, Flow.Budgets);
  Failures Found =
      failuresAfter(Flow, Code, Values, Code[Site.At], Sample.Undoer);
  Seen.All = Found.Undoing || Found.Exit;
  if (Found.Undoing) {
    Seen.Undone = 1;
    Seen.Example = CodeLine::of(Code, Found.Undoing->Line);
  }
  return Seen;
}

/// A new call elsewhere may change which of a function's calls are read.
void markResampled(const ProgramFlow &Flow, std::vector<PairSample> Samples) {
  std::vector<PairSample> Old = Flow.Kept.earlier<PairSample>("pair-samples"),
                          Changed;
  std::ranges::sort(Old);
  std::ranges::sort(Samples);
  std::ranges::set_symmetric_difference(Old, Samples,
                                        std::back_inserter(Changed));
  for (const PairSample &One : Changed)
    if (One.Site != None)
      Flow.Kept.markStale(Flow.Calls.Sites[One.Site].Caller);
}

void surveyPairs(ProgramFacts &Program) {
  constexpr double LeastShare = 0.75;
  const ProgramFlow &Flow = Program.Flow;
  std::vector<PairSample> Samples = Flow.Kept.keep<PairSample>(
      "pair-samples", [&] { return choosePairSamples(Flow); });
  if (Flow.Kept.Earlier && !Flow.Kept.isUpdate())
    markResampled(Flow, Samples);
  auto Find = [&](FunctionId Id, std::vector<PairEvidence> &To) {
    Range Own = Flow.Calls[Id].Sites;
    for (auto Next = std::ranges::lower_bound(Samples, Own.First, {},
                                              &PairSample::Site);
         Next != Samples.end() && Own.contains(Next->Site); ++Next)
      To.push_back(evidenceOf(Flow, *Next));
  };
  std::vector<CallPair> Pairs;
  for (const PairEvidence &Sum : sumBy(
           Flow.gather<PairEvidence>("call-pairs", Find).Rows,
           [](const CallPair &One) { return std::pair(One.Key, One.Undoer); },
           [](PairEvidence &Sum, const PairEvidence &One) {
             Sum.Example = Sum.Undone ? Sum.Example : One.Example;
             Sum.Undone += One.Undone;
             Sum.All += One.All;
           }))
    if (Sum.Decided == Sum.ByCounts
            ? Sum.Undone >= LeastUndone && Sum.Undone >= LeastShare * Sum.All
            : Sum.Decided == Sum.TypesFit)
      Pairs.push_back({Sum.Key, Sum.Undoer, Sum.Undone, Sum.All, Sum.Example});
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
