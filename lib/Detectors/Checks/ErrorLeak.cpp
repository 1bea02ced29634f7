// A path to a return from an allocation, from a lookup that takes a reference,
// or from taking a reference that another path drops. On that path the pointer
// is not released, stored or returned. A call that may keep it ends the path,
// unless the function itself still releases it further on.
//
// A function whose callers mostly release its result counts as such a lookup.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// The callers of the function Key release its result.
struct OwnedResult {
  Symbol Key;
  uint32_t Released = 0, All = 0;
  CodeLine Example;

  void renumber(const Renumbering &To) { To(Key, Example); }
};

bool isPlainVariable(const Body &Code, NodeId Id) {
  return Id != None && Code[Id].is(NodeKind::Local) && !Code[Id].Macro &&
         Code.Locals[Code[Id].A].Name && !Code.Locals[Code[Id].A].AddressTaken;
}

/// The direct call whose result \p At puts into a variable; else null.
const Node *keptResult(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign) || !isPlainVariable(Code, At.A) ||
      Code[At.A].Form != Shape::Pointer || Code[At.B].is(NodeKind::Assign) ||
      (Code[bare(Code, At.B)].is(NodeKind::Local) &&
       !Code[bare(Code, At.B)].Macro))
    return nullptr;
  const Node &Value = Code[Code.origin(At.B)];
  return Value.is(NodeKind::Call) && Value.Name ? &Value : nullptr;
}

/// The last release of \p Pointer, if it comes after the node \p After.
const Release *laterRelease(const FunctionFlow &Does, const Body &Code,
                            NodeId Pointer, NodeId After) {
  for (const Release &Gone : llvm::reverse(Does.Releases))
    if (Gone.Call > After && pathOf(Code, Gone.Object) == pathOf(Code, Pointer))
      return &Gone;
  return nullptr;
}

void surveyOwnedResults(ProgramFacts &Program) {
  constexpr uint32_t LeastReleased = 2;
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<OwnedResult> &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes)
      if (const Node *Call = keptResult(Code, At);
          Call && Flow.summaryOf(Code, *Call).Acquires) {
        const Release *Gone = laterRelease(Flow[Id], Code, At.A, At.A);
        if (Gone && !references(Flow, Code, pathOf(Code, At.A)))
          To.push_back(
              {Call->Name, 1, 1, CodeLine::of(Code, Code[Gone->Call].Line)});
        else
          To.push_back({Call->Name, 0, 1});
      }
  };
  std::vector<OwnedResult> Owned =
      sumBy(Flow.gather<OwnedResult>("owned-results", Find).Rows,
            &OwnedResult::Key, [](OwnedResult &Sum, const OwnedResult &One) {
              Sum.Example = Sum.Released ? Sum.Example : One.Example;
              Sum.Released += One.Released;
              ++Sum.All;
            });
  std::erase_if(Owned, [](const OwnedResult &Sum) {
    return Sum.Released < LeastReleased || Sum.Released * 3 < Sum.All * 2;
  });
  Program.Survey.add("owned-results", std::move(Owned));
}

/// True for `error = status_of(p)`, which decides the later branches in a way
/// that is not followed.
bool isTurnedIntoStatus(const FunctionCheck &In, const Node &At,
                        NodeId Pointer) {
  const PointerSummary &Does = In.Flow.summaryOf(In.Code, At).Pointers;
  return At.is(NodeKind::Call) && At.Form == Shape::Signed && Does.Tests &&
         !Does.Follows &&
         pathOf(In.Code, In.Code.argument(At, 0)) == pathOf(In.Code, Pointer);
}

/// Follows \p Pointer, which \p Call gave or took a reference to, from \p
/// Start.
void followAcquired(FunctionCheck &In, NodeId Start, NodeId Pointer,
                    const Node &Call, const OwnedResult *Usual = nullptr) {
  const Body &Code = In.Code;
  uint32_t Variable = Code[Pointer].A;
  const Release *Last = laterRelease(In.Does, Code, Pointer, Start);
  bool IsHeld = In.Api[Call.Name].Holds && !In.Api[Call.Name].Owned;
  bool Escapes = llvm::any_of(Code.Nodes, [&](const Node &At) {
    return escapesAt(In.Flow, Code, At, Variable) ||
           (At.is(NodeKind::Return) && At.A != None &&
            Code[At.A].Form == Shape::Pointer);
  });
  PathWalk Paths = In.pathsAfter(Start).assumeValid(Pointer);
  Paths.NonZeroIsError = true;
  uint32_t Branch = 0;
  bool IsError = false;
  const Node *Exit = Paths.find([&](const Node &At, PathWalk::Path &On) {
    if (redefines(Code, At, Pointer) || isTurnedIntoStatus(In, At, Pointer) ||
        mayRelease(In.Flow, Code, At, Variable) ||
        (At.is(NodeKind::Call) && In.Api.undoes(At.Name) &&
         rootLocal(Code, Code.argument(At, 0)) == Variable))
      return Visit::End;
    if (escapesAt(In.Flow, Code, At, Variable)) {
      if (!At.is(NodeKind::Call) || !Last || Last->Call < Code.idOf(At))
        return Visit::End;
      On.Mark = 1;
    }
    if (!At.is(NodeKind::Return))
      return Visit::GoOn;
    Branch = On.BranchLine;
    IsError = Paths.returnsError(At, On);
    // The function goes on to release it, had it not left early.
    bool SkipsRelease = Last && Branch < Code[Last->Call].Line &&
                        At.Line < Code[Last->Call].Line;
    bool Leaks =
        On.Mark != None
            ? IsError && SkipsRelease
            : IsError || (!IsHeld && (SkipsRelease || (!Escapes && !Usual)));
    return Leaks ? Visit::Found : Visit::End;
  });
  if (!Exit)
    return;
  std::string Name = In.spelled(Pointer);
  Finding &Found = In.report(
      "error-leak", Exit->Line, "{}, and {} from {} at line {} is not released",
      IsError ? "an error is returned" : "the function returns", Name,
      In.calledName(Call), Call.Line);
  if (Usual)
    In.stepElsewhere(Usual->Example,
                     fmt::format("{} of {} callers release the result, as here",
                                 Usual->Released, Usual->All));
  Found.step(Call.Line, fmt::format("{} gives {}", In.calledName(Call), Name));
  if (Branch)
    Found.step(Branch, "the last branch on the way");
  // A reference is often taken for some other object, which then drops it.
  Found.step(Exit->Line, IsError ? "returns an error" : "returns").Checked =
      IsHeld;
}

/// Nearly all callers release such a result, so callees that keep it take a
/// reference of their own.
void checkNeverReleased(FunctionCheck &In, const Node &Assign, const Node &Call,
                        const OwnedResult &Usual) {
  constexpr uint32_t LeastReleased = 6;
  constexpr double LeastShare = 0.85;
  const Body &Code = In.Code;
  uint32_t Variable = Code[Assign.A].A;
  if (Usual.Released < LeastReleased ||
      Usual.Released < LeastShare * Usual.All ||
      llvm::any_of(
          Code.Nodes,
          [&](const Node &At) {
            return At.is(NodeKind::Call)
                       ? pathOf(Code, releaseAt(In.Flow, Code, At).Object) ==
                                 pathOfLocal(Variable) ||
                             In.Api.undoes(At.Name)
                       : !At.isComparison() &&
                             escapesAt(In.Flow, Code, At, Variable);
          }))
    return;
  Finding &Found = In.report(
      "error-leak", Code.EndLine, "{} from {} at line {} is never released",
      In.spelled(Assign.A), In.calledName(Call), Call.Line);
  In.stepElsewhere(Usual.Example,
                   fmt::format("{} of {} callers release the result, as here",
                               Usual.Released, Usual.All));
  Found.step(Call.Line, fmt::format("{} gives it", In.calledName(Call)));
}

void checkAcquisitions(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (!In.Does.RunsAfterBoot)
    return;
  for (const Node &At : Code.Nodes) {
    // A call with a result may have failed to take its reference.
    if (NodeId Held = referencedAt(In.Flow, Code, At);
        isPlainVariable(Code, Held) && At.Form == Shape::Void &&
        In.Api[At.Name].Holds && laterRelease(In.Does, Code, Held, Held))
      followAcquired(In, Code.idOf(At), Held, At);
    const Node *Call = keptResult(Code, At);
    if (!Call)
      continue;
    if (In.Api[Call->Name].Owned)
      followAcquired(In, Code.idOf(At), At.A, *Call);
    else if (!In.Api[Call->Name].Allocates)
      for (const OwnedResult &Usual :
           In.Program.Survey.find<OwnedResult>("owned-results", Call->Name)) {
        size_t Before = In.Found.size();
        followAcquired(In, Code.idOf(At), At.A, *Call, &Usual);
        if (In.Found.size() == Before)
          checkNeverReleased(In, At, *Call, Usual);
      }
  }
}

} // namespace

const Detector ErrorLeak{
    {{"error-leak", "lifetime",
      "a path neither releases nor hands on what the function acquired", 7,
      15}},
    checkAcquisitions,
    surveyOwnedResults};

} // namespace kreach::detectors
