// Marks the lines that use a risky kind of API. These signals describe code and
// suspect nothing.
#include "Detector.h"

namespace kreach::detectors {
namespace {

void markRole(FunctionCheck &In, const Node &At, const CallRole &Is) {
  auto Mark = [&](bool Applies, std::string_view Kind) {
    if (Applies)
      In.report(Kind, At.Line, std::string(In.calledName(At)));
  };
  Mark(Is.Copies == Transfer::FromUser || Is.Copies == Transfer::ToUser,
       "user-copy");
  Mark(Is.Copies == Transfer::Memory || Is.Copies == Transfer::Fill, "memcpy");
  Mark(Is.Allocates, "allocation");
  Mark(Is.Drops == Drop::Free, "free");
  Mark(Is.Drops == Drop::Put || Is.Holds, "refcount");
  Mark(Is.Locks == Locking::Acquire && !Is.UsesRcu, "lock");
  Mark(Is.UsesRcu, "rcu");
  Mark(Is.Capability != CapabilityScope::No, "capability-check");
  Mark(Is.Arms != Arming::No, "deferred-work");
}

void markSizeArithmetic(FunctionCheck &In, const Node &Call,
                        const CallRole &Is) {
  for (Position Which : {Is.Size, Is.Count, Is.Length}) {
    NodeId Given = In.Code.origin(In.Code.argument(Call, Which));
    if (Given != None &&
        llvm::is_contained({NodeKind::Add, NodeKind::Subtract,
                            NodeKind::Multiply, NodeKind::ShiftLeft},
                           In.Code[Given].Kind))
      In.report("size-arithmetic", In.Code[Given].Line,
                std::string(In.calledName(Call)));
  }
}

void markApiUses(FunctionCheck &In) {
  std::pair<Symbol, uint32_t> LastMacro;
  for (const Node &At : In.Code.Nodes)
    if (At.is(NodeKind::Call) && In.Api.knows(At.Name)) {
      markRole(In, At, In.Api[At.Name]);
      markSizeArithmetic(In, At, In.Api[At.Name]);
    } else if (In.Api.knows(At.Macro) &&
               LastMacro != std::pair(At.Macro, At.Line)) {
      markRole(In, At, In.Api[At.Macro]);
      LastMacro = {At.Macro, At.Line};
    }
  for (const Local &Variable : In.Code.Locals)
    if (Variable.Form == Shape::UserPointer && Variable.Name &&
        !In.text(Variable.Name).starts_with("__"))
      In.report("user-pointer", Variable.Line,
                std::string(In.text(Variable.Name)));
}

} // namespace

const Detector ApiUse{
    {{"user-copy", "api", "copies to or from userspace"},
     {"user-pointer", "api", "handles a __user pointer"},
     {"allocation", "api", "allocates memory"},
     {"free", "api", "frees memory"},
     {"refcount", "api", "takes or drops a reference"},
     {"size-arithmetic", "api", "computes a length or size"},
     {"memcpy", "api", "copies or fills a run of bytes"},
     {"lock", "api", "takes a lock"},
     {"rcu", "api", "reads, publishes or frees under RCU"},
     {"capability-check", "api", "checks a capability"},
     {"deferred-work", "api", "arms or cancels a timer or work"}},
    markApiUses};

} // namespace kreach::detectors
