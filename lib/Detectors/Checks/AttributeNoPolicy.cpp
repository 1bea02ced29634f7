// An attribute that is read from a table which was parsed with no policy, or
// with one that has no entry for it; or one that no policy has an entry for,
// though its neighbours' does. Nothing has then checked its length, unless the
// function asks for that itself. A parse with no policy is marked checked,
// since it often repeats one that had a policy.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// True if a read of \p Element needs no report: \p Policy has its number, or
/// it is given to something other than a plain reader, such as nla_len.
bool isMeasured(const KernelApi &Api, const Body &Code, NodeId Element,
                const Body *Policy) {
  const Node &Read = Code[Element];
  auto HasEntry = [&](const Node &At) {
    return At.is(NodeKind::Index) &&
           constantAt(*Policy, At.B) == Code[Read.B].value();
  };
  auto IsIt = [&](NodeId Given) {
    const Node &Other = Code[Code.origin(Given)];
    return Other.is(NodeKind::Index) &&
           pathOf(Code, Other.A) == pathOf(Code, Read.A) &&
           (!constantAt(Code, Other.B) ||
            pathOf(Code, Code.idOf(Other)) == pathOf(Code, Element));
  };
  return (Policy && llvm::any_of(Policy->Nodes, HasEntry)) ||
         llvm::any_of(Code.Nodes, [&](const Node &At) {
           return At.is(NodeKind::Call) && !Api[At.Name].ReadsAttribute &&
                  llvm::any_of(Code.arguments(At), IsIt);
         });
}

/// \p Line and \p Note, in the checked function, say why a policy was expected.
void reportRead(FunctionCheck &In, FunctionId Reader, const Node &Call,
                const Body *Policy, uint32_t Line,
                const std::string &Note = {}) {
  BodyText There{In.Flow, In.Flow.body(Reader)};
  std::string Read = fmt::format(
                  "{} reads {}", There.calledName(Call),
                  There.spelled(attributeGivenTo(There.Code, Call))),
              Lack = Policy ? fmt::format("{} has no entry for it",
                                          In.text(Policy->Name))
                            : "it was parsed with no policy";
  Finding &Found =
      In.report("attribute-no-policy", Call.Line, Read + ", and " + Lack)
          .step(Line, Note.empty() ? Lack : Note);
  Found.In = Reader;
  Found.step(Call.Line, Read).Checked = !Policy;
}

/// Follows a table that \p Parse filled, here and \p Depth calls down.
void followTable(FunctionCheck &In, const Node &Parse, const Body *Policy,
                 FunctionId Id, AccessPath Attributes, unsigned Depth) {
  const Body &Code = In.Flow.body(Id);
  for (const Node &At : Code.Nodes) {
    if (FunctionId Callee = In.Flow.calleeOf(Code, At);
        Callee != None && Depth && !In.Api[At.Name].describesData())
      for (auto [Number, Given] : llvm::enumerate(Code.arguments(At)))
        if (pathOf(Code, Given) == Attributes)
          followTable(In, Parse, Policy, Callee, pathOfLocal(Number),
                      Depth - 1);
    NodeId Element = attributeReadBy(In.Api, Code, At);
    if (Element == None || pathOf(Code, Code[Element].A) != Attributes ||
        isMeasured(In.Api, Code, Element, Policy))
      continue;
    if (const AttributeRule *Rule =
            In.Flow.Attributes.ruleFor(attributeName(Code, Element));
        !Rule || !Rule->AppliedEarlier)
      reportRead(In, Id, At, Policy, Parse.Line);
  }
}

/// For tables that a dispatcher parsed, such as generic netlink's.
void compareWithNeighbours(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::map<AccessPath, std::pair<NodeId, GlobalId>> Described;
  std::vector<std::pair<const Node *, NodeId>> Unlisted;
  for (const Node &At : Code.Nodes) {
    NodeId Element = attributeReadBy(In.Api, Code, At);
    if (Element == None)
      continue;
    if (const AttributeRule *Rule =
            In.Flow.Attributes.ruleFor(attributeName(Code, Element)))
      Described.try_emplace(pathOf(Code, Code[Element].A), Element,
                            Rule->Policy);
    else
      Unlisted.emplace_back(&At, Element);
  }
  for (auto [Call, Element] : Unlisted) {
    auto Known = Described.find(pathOf(Code, Code[Element].A));
    if (Known == Described.end())
      continue;
    auto [Neighbour, Table] = Known->second;
    const Body &Policy = In.Flow.initialiser(Table);
    if (!isMeasured(In.Api, Code, Element, &Policy))
      reportRead(In, In.Id, *Call, &Policy, Code[Neighbour].Line,
                 fmt::format("{} describes {}", In.text(Policy.Name),
                             In.spelled(Neighbour)));
  }
}

void checkPolicies(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::multimap<AccessPath, const Node *> Parses;
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Call))
      if (AccessPath Filled =
              pathOf(Code, Code.argument(At, In.Api[At.Name].Attributes)))
        Parses.emplace(Filled, &At);
  for (auto [Attributes, Parse] : Parses) {
    const CallRole &Is = In.Api[Parse->Name];
    // With two parses into one table, a read may belong to either.
    if (Code.argument(*Parse, Is.Policy) == None ||
        Parses.count(Attributes) > 1)
      continue;
    const Node &Given = Code[Code.origin(Code.argument(*Parse, Is.Policy))];
    const Body *Policy = Given.is(NodeKind::Global) && Given.A != None &&
                                 Given.Form == Shape::Array
                             ? &In.Flow.initialiser(Given.A)
                             : nullptr;
    if (Policy ? !Policy->Nodes.empty() && !Is.Strict
               : Given.is(NodeKind::Constant))
      followTable(In, *Parse, Policy, In.Id, Attributes, /*Depth=*/2);
  }
  compareWithNeighbours(In);
}

} // namespace

const Detector AttributeNoPolicy{
    {{"attribute-no-policy", "untrusted",
      "a netlink attribute is read that its policy does not describe", 1, 10}},
    checkPolicies};

} // namespace kreach::detectors
