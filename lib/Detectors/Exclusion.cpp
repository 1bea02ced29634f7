#include "Exclusion.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {

static bool hasObjectToItself(const ProgramFlow &Flow, FunctionId Id,
                              Symbol Record) {
  const Body &Code = Flow.body(Id);
  for (const Release &Gone : Flow[Id].Releases)
    if (Gone.How == Drop::Free && Code[Gone.Object].Type == Record)
      return true;
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    return Flow.Api[At.Macro].Locks == Locking::Initialise ||
           (At.is(NodeKind::Assign) && Code[At.A].Type == Record &&
            isFresh(Flow, Code, At.B));
  });
}

bool mayGoUnguarded(const FunctionCheck &In, Symbol Field) {
  Symbol Record = In.Flow.Linked.Symbols.find(recordOf(In.text(Field)));
  for (const MacroUse &Macro : In.Flow.Calls.macrosOf(In.Id))
    if (In.Api[Macro.Name].Locks == Locking::Assert)
      return true;
  // A copy on the stack is nobody else's.
  for (const Local &Variable : In.Code.Locals)
    if (Variable.Type == Record && Variable.Form == Shape::Record)
      return true;
  return llvm::any_of(In.Flow.callersWithin(In.Id, 2), [&](FunctionId Near) {
    return hasObjectToItself(In.Flow, Near, Record);
  });
}

bool mayInherit(const FunctionCheck &In, Symbol Lock) {
  const ProgramFlow &Flow = In.Flow;
  for (FunctionId Near : Flow.callersWithin(In.Id, 2, Flow.AnyCall))
    for (SiteId Site : Flow.callersOf(Near))
      if (const CallSite &Call = Flow.Calls.Sites[Site];
          Call.Kind != CallKind::Deferred &&
          Flow.firstVariant(Call.Caller) == Call.Caller &&
          Flow.heldAt(Call.Caller, Call.At).contains(Lock))
        return true;
  return false;
}

} // namespace kreach::detectors
