// A function works on an object that belongs to a namespace, and checks a
// capability in the caller's own namespace, which any user can make; or, marked
// checked because it only asks too much, in the initial one.
#include "Detector.h"

namespace kreach::detectors {
namespace {

bool isCallersOwn(const FunctionCheck &In, const Node &Call) {
  for (NodeId Part = In.Code.argument(Call, In.Api[Call.Name].Namespace);
       Part != None;) {
    const Node &At = In.Code[In.Code.origin(Part)];
    if (At.is(NodeKind::Member) && In.Api.data(At.Name).OfCaller)
      return true;
    Part = At.isPlace() ? At.left() : None;
  }
  return false;
}

void checkNamespaces(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::span Parameters = std::span(Code.Locals).first(Code.Parameters);
  auto Object = llvm::find_if(Parameters, [&](const Local &Given) {
    return In.Api.data(Given.Type).Namespaced != nullptr;
  });
  if (Object == Parameters.end() ||
      In.Api[Code.Name].Capability != CapabilityScope::No)
    return;
  std::vector<const Node *> Checks;
  for (const Node &At : Code.Nodes) {
    CapabilityScope Where = In.Api[At.Name].Capability;
    if (!At.is(NodeKind::Call) || Where == CapabilityScope::No)
      continue;
    // Any other check is taken to be in the object's own namespace.
    if (Where != CapabilityScope::Initial && !isCallersOwn(In, At))
      return;
    Checks.push_back(&At);
  }
  for (const Node *Call : Checks) {
    bool IsOwn = isCallersOwn(In, *Call);
    // Some capabilities mean nothing in the object's namespace.
    if (!IsOwn && llvm::none_of(Code.arguments(*Call), [&](NodeId Given) {
          return llvm::is_contained(
              In.Api.data(Object->Type).Namespaced->Capabilities,
              In.text(Code[Given].Name));
        }))
      continue;
    std::string Belongs = fmt::format(
                    "{}, a struct {}, belongs to a namespace of its own",
                    In.text(Object->Name), In.text(Object->Type)),
                Asks = fmt::format("{} asks in the {} namespace",
                                   In.calledName(*Call),
                                   IsOwn ? "caller's own" : "initial");
    In.report("namespace-mismatch", Call->Line, Asks + ", and " + Belongs)
        .step(Object->Line, Belongs)
        .step(Call->Line, Asks)
        .Checked = !IsOwn;
  }
}

} // namespace

const Detector NamespaceMismatch{
    {{"namespace-mismatch", "authority",
      "a capability is checked in another namespace than the object's"}},
    checkNamespaces};

} // namespace kreach::detectors
