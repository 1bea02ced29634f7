// `kfree(obj->field)` on a path that returns an error with the field still set
// and the caller's object still alive. It is marked checked unless a near
// caller's clean-up frees it again.
#include "Detector.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

bool freesField(const ProgramFlow &Flow, FunctionId Id, Symbol Field,
                unsigned Depth) {
  const Body &Code = Flow.body(Id);
  return llvm::any_of(Flow[Id].Releases,
                      [&](const Release &Gone) {
                        return Code[Gone.Object].Name == Field;
                      }) ||
         (Depth && llvm::any_of(Code.Nodes, [&](const Node &At) {
            FunctionId Callee = Flow.calleeOf(Code, At);
            return Callee != None && freesField(Flow, Callee, Field, Depth - 1);
          }));
}

/// Where a caller frees the field after the function has failed.
std::optional<CodeLine> secondFree(const FunctionCheck &In, Symbol Field) {
  const ProgramFlow &Flow = In.Flow;
  for (FunctionId Failing : Flow.callersWithin(In.Id, 1))
    for (SiteId Site : Flow.callersOf(Failing)) {
      const CallSite &Call = Flow.Calls.Sites[Site];
      if (Call.Kind != CallKind::Direct ||
          Flow.firstVariant(Call.Caller) != Call.Caller)
        continue;
      const Body &Code = Flow.body(Call.Caller);
      NodeId Result = Call.At + 1;
      if (Result >= Code.Nodes.size())
        continue;
      while (Result + 1 < Code.Nodes.size() && Code[Result].isPlace())
        ++Result;
      if (!Code[Result].is(NodeKind::Assign) || Code[Result].B != Call.At)
        continue;
      Ranges Values(Flow.Api, Code, Call.Caller, Flow.Budgets);
      const Node *Again =
          PathWalk(Values, Result)
              .assume(Code[Result].A, ValueRange::of(Negative))
              .find([&](const Node &At, auto &) {
                FunctionId Callee = Flow.calleeOf(Code, At);
                Release Gone = releaseAt(Flow, Code, At);
                if (Callee == Failing ||
                    (At.has(Node::Written) && At.Name == Field))
                  return Visit::End;
                return (Gone && Code[Gone.Object].Name == Field) ||
                               (Callee != None &&
                                freesField(Flow, Callee, Field, 1))
                           ? Visit::Found
                           : Visit::GoOn;
              });
      // A loop that unwinds usually stops short of the element that failed.
      if (Again && loopAround(Code, Code.idOf(*Again)).empty())
        return CodeLine::of(Code, Again->Line);
    }
  return std::nullopt;
}

void checkFreedFields(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Release &Gone : In.Does.Releases) {
    NodeId Owner = pointerTo(Code, Gone.Object);
    if (Gone.How != Drop::Free || !Code[Gone.Object].is(NodeKind::Member) ||
        !In.Does.RunsAfterBoot || Owner == None ||
        Code.parameterOf(Owner) == None)
      continue;
    PathWalk Paths = In.pathsAfter(Gone.Call);
    const Node *Exit = Paths.find([&](const Node &At, PathWalk::Path &On) {
      bool OwnerEnds = pathOf(Code, releaseAt(In.Flow, Code, At).Object) ==
                       pathOf(Code, Owner);
      bool IsWiped =
          At.is(NodeKind::Call) && In.Api[At.Name].Copies == Transfer::Fill;
      return OwnerEnds || IsWiped || redefines(Code, At, Gone.Object)
                 ? Visit::End
             : Paths.returnsError(At, On) ? Visit::Found
                                          : Visit::GoOn;
    });
    if (!Exit)
      continue;
    uint32_t Line = Code[Gone.Call].Line;
    std::optional<CodeLine> Again = secondFree(In, Code[Gone.Object].Name);
    In.report("dangling-field", Line,
              In.describe(Gone) +
                  ", and an error is returned with the field still set")
        .step(Line, In.describe(Gone))
        .step(Exit->Line, "returns an error")
        .Checked = !Again;
    if (Again)
      In.stepElsewhere(*Again, "the caller's clean-up frees the field again");
  }
}

} // namespace

const Detector DanglingField{
    {{"dangling-field", "lifetime",
      "an error path frees what a field points to and leaves the field set", 3,
      10}},
    checkFreedFields};

} // namespace kreach::detectors
