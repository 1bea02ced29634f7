#include "kreach/Flow/ProgramFlow.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

/// The object of a modelled call, which may name it by its counter.
NodeId modelledObject(const Body &Code, const Node &Call, const CallRole &Is) {
  NodeId Given = Code.argument(Call, Is.Object);
  if (Given == None)
    return None;
  // A reference to an embedded object is one to the whole.
  NodeId Part = addressed(Code, Given);
  return Is.ByCounter || (Part != None && Is.Drops != Drop::Free)
             ? pointerTo(Code, Part)
             : bare(Code, Given);
}

/// Such a function waits to get the object back, as submit_bio_wait does.
bool usesAfterHandoff(const Body &Code, const Release &Found) {
  return Found.How == Drop::Handoff &&
         llvm::any_of(llvm::drop_begin(Code.Nodes, Found.Call),
                      [&](const Node &At) {
                        return pathOf(Code, dereferenced(Code, At)) ==
                               pathOf(Code, Found.Object);
                      });
}

/// None for any other value, and past the parameters that a summary has room
/// for.
uint32_t ownParameter(const Body &Code, NodeId Object) {
  uint32_t Number = Object == None ? None : Code.parameterOf(Object);
  return Number < 32 ? Number : None;
}

/// The local that \p Value is, or into whose object it points.
uint32_t carriedBy(const Body &Code, NodeId Value) {
  if (Value == None || Code[Value].Form == Shape::Void)
    return None;
  const Node &At = Code[bare(Code, Value)];
  bool IsInterior = (!At.isPlace() || At.Form == Shape::Array) &&
                    !At.isComparison() && !At.is(NodeKind::Not);
  return At.is(NodeKind::Local) || IsInterior ? rootLocal(Code, Value) : None;
}

void forEachEscape(const ProgramFlow &Flow, const Body &Code, const Node &At,
                   llvm::function_ref<void(uint32_t)> Visit) {
  auto Escape = [&](NodeId Value) { Visit(carriedBy(Code, Value)); };
  if (At.is(NodeKind::Assign) && changedBy(Code, At) != None) {
    Escape(At.B);
  } else if (At.is(NodeKind::Return)) {
    Escape(At.A);
  } else if (At.isComparison() && constantAt(Code, At.B) != 0) {
    // `if (buffer != on_stack)` decides who frees it, in a way that is not
    // followed.
    Escape(At.A);
    Escape(At.B);
  } else if (At.is(NodeKind::Call) || At.is(NodeKind::Asm)) {
    const CallRole &Is = Flow.Api[At.Name];
    if (Is.Copies != Transfer::No || Is.Errors != ErrorPointer::No ||
        Is.Length >= 0)
      return;
    uint32_t Keeps =
        Is.Drops == Drop::No ? Flow.summaryOf(Code, At).Keeps : ~0U;
    for (auto [Number, Given] : llvm::enumerate(Code.arguments(At)))
      if (Number >= 32 || (Keeps >> Number & 1))
        Escape(Given);
  }
}

} // namespace

Release releaseAt(const ProgramFlow &Flow, const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Call))
    return {};
  const CallRole &Is = Flow.Api[At.Name];
  Release Found{Is.Drops, Is.Delayed, Code.idOf(At)};
  if (Found) {
    Found.Object = modelledObject(Code, At, Is);
  } else if (const Summary &Does = Flow.summaryOf(Code, At);
             Code.argument(At, Does.Dropped) != None) {
    Found = {Does.Drops, Does.Delayed, Found.Call,
             bare(Code, Code.argument(At, Does.Dropped))};
  }
  return Found.Object == None ? Release() : Found;
}

NodeId referencedAt(const ProgramFlow &Flow, const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Call))
    return None;
  const CallRole &Is = Flow.Api[At.Name];
  return Is.Holds ? modelledObject(Code, At, Is)
                  : Code.argument(At, Flow.summaryOf(Code, At).Held);
}

bool references(const ProgramFlow &Flow, const Body &Code, AccessPath Object) {
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    return pathOf(Code, referencedAt(Flow, Code, At)) == Object;
  });
}

bool escapesAt(const ProgramFlow &Flow, const Body &Code, const Node &At,
               uint32_t Local) {
  bool Found = false;
  forEachEscape(Flow, Code, At, [&](uint32_t One) { Found |= One == Local; });
  return Found;
}

bool mayRelease(const ProgramFlow &Flow, const Body &Code, const Node &At,
                uint32_t Local) {
  if (!At.is(NodeKind::Call))
    return false;
  uint32_t Dropped = At.Name && Flow.Api[At.Name].Drops == Drop::No
                         ? Flow.summaryOf(Code, At).MayDrop
                         : ~0U;
  return Dropped &&
         llvm::any_of(llvm::enumerate(Code.arguments(At)), [&](auto One) {
           return hasBit(Dropped, One.index()) &&
                  carriedBy(Code, One.value()) == Local;
         });
}

bool isFresh(const ProgramFlow &Flow, const Body &Code, NodeId Value) {
  if (Value == None)
    return false;
  const Node &Made = Code[Code.origin(Value)];
  return Made.is(NodeKind::Call) && (Flow.Api[Made.Name].Allocates ||
                                     Flow.summaryOf(Code, Made).ReturnsFresh);
}

bool dropsTimersReference(const ProgramFlow &Flow, const Body &Code,
                          const Release &Gone) {
  if (Gone.How != Drop::Put)
    return false;
  auto OnlyWayInto = [&](uint32_t To) {
    uint32_t From = None, Ways = 0;
    for (auto [Number, Here] : llvm::enumerate(Code.Blocks))
      for (const Successor &Next : Code.successors(Here))
        if (Next.Block == To && Ways++ == 0 && Number < To)
          From = Number;
    return Ways == 1 ? From : None;
  };
  for (uint32_t From = OnlyWayInto(Code.blockOf(Gone.Call)); From != None;
       From = OnlyWayInto(From))
    for (const Assumption &One :
         assumptionsOn(Flow.Api, Code, Code.Blocks[From], 0))
      if (const Node &Test = Code[Code.origin(One.Subject)];
          Test.is(NodeKind::Call) && Flow.Api[Test.Name].Arms != Arming::No)
        return true;
  return false;
}

void ProgramFlow::summariseOwnership(FunctionId Id) {
  const Body &Code = body(Id);
  FunctionFlow &Does = Functions[Id];
  uint32_t Keeps =
      ~llvm::maskTrailingOnes<uint32_t>(std::min(Code.Parameters, 32U));
  llvm::SmallVector<uint32_t> FreshLocals;
  for (const Node &At : Code.Nodes) {
    forEachEscape(*this, Code, At,
                  [&](uint32_t One) { Keeps |= One < 32 ? 1U << One : 0; });
    if (Release Found = releaseAt(*this, Code, At))
      Does.Releases.push_back(Found);
    for (uint32_t Number = 0;
         Number < std::min(Code.Parameters, 32U) && At.is(NodeKind::Call);
         ++Number)
      Does.MayDrop |= mayRelease(*this, Code, At, Number) << Number;
    if (uint32_t Held = ownParameter(Code, referencedAt(*this, Code, At));
        Held != None)
      Does.Held = Position(Held);
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        isFresh(*this, Code, At.B))
      FreshLocals.push_back(Code[At.A].A);
    else if (At.is(NodeKind::Return) && At.A != None &&
             Code[At.A].Form == Shape::Pointer)
      Does.ReturnsFresh |=
          isFresh(*this, Code, At.A) ||
          llvm::is_contained(FreshLocals, carriedBy(Code, At.A));
  }
  Does.Keeps = Keeps;
  Does.Acquires =
      llvm::any_of(Code.Nodes,
                   [&](const Node &At) {
                     return At.is(NodeKind::Return) && At.A != None &&
                            Code[At.A].Form == Shape::Pointer;
                   }) &&
      llvm::any_of(Code.Nodes, [&](const Node &At) {
        return At.is(NodeKind::Call) &&
               (Api[At.Name].Owned || summaryOf(Code, At).Acquires ||
                referencedAt(*this, Code, At) != None);
      });

  std::optional<Ranges> Values;
  for (const Release &Found : Does.Releases) {
    uint32_t Parameter = ownParameter(Code, Found.Object);
    if (Parameter == None)
      continue;
    // A get and a put in one function cancel out.
    if (Position(Parameter) == Does.Held) {
      Does.Held = -1;
      return;
    }
    if (!Values)
      Values.emplace(Api, Code, Id, Budgets);
    if (!usesAfterHandoff(Code, Found) &&
        !PathWalk(*Values, None)
             .assumeValid(Found.Object)
             .walk([&](const Node &At, auto &) {
               return ownParameter(Code, releaseAt(*this, Code, At).Object) !=
                      Parameter;
             })) {
      Does.Drops = Found.How;
      Does.Delayed = Found.Delayed;
      Does.Dropped = Position(Parameter);
      return;
    }
  }
}

} // namespace kreach::flow
