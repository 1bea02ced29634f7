// An attribute that is read from a table which was parsed with no policy, or
// with one that has no entry for it; or one that no policy has an entry for,
// though its neighbours' does. Nothing has then checked its length, unless the
// function asks for that itself. A parse with no policy is marked checked,
// since it often repeats one that had a policy.
#include "Detectors.h"
#include <algorithm>

namespace kreach::detect {
namespace {

struct ParsedTable {
  FunctionId In = None;
  uint32_t Line = 0;
  /// Null if there is no policy.
  const Body *Policy = nullptr;
};

bool describes(const Body &Policy, int64_t Attribute) {
  return std::ranges::any_of(Policy.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Index) && Policy[At.B].is(NodeKind::Constant) &&
           Policy[At.B].value() == Attribute;
  });
}

/// True if the attribute is given to anything but a plain reader: nla_len, say.
bool isMeasured(const Analysis &Whole, const Body &Code, NodeId Element) {
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Call) && !Whole.Roles[At.Name].ReadsAttribute &&
           std::ranges::any_of(Code.arguments(At), [&](NodeId Given) {
             const Node &Other = Code[Code.origin(Given)];
             return Other.is(NodeKind::Index) &&
                    placeKey(Code, Other.A) ==
                        placeKey(Code, Code[Element].A) &&
                    (!isConstant(Code, Other.B) ||
                     placeKey(Code, Code.idOf(Other)) ==
                         placeKey(Code, Element));
           });
  });
}

void checkReads(Analysis &Whole, const Policies &Rules, FunctionId Id,
                Key Attributes, const ParsedTable &Parsed, unsigned Depth) {
  const Body &Code = Whole.body(Id);
  for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
    const Node &At = Code[Site.At];
    if (Site.Kind != CallKind::Direct)
      continue;
    FunctionId Callee =
        Depth && !Whole.Roles.knows(At.Name) ? Whole.calleeOf(Code, At) : None;
    for (uint32_t Number = 0;
         Callee != None && Number < Code.arguments(At).size(); ++Number)
      if (placeKey(Code, Code.argument(At, Number)) == Attributes)
        checkReads(Whole, Rules, Callee, localKey(Number), Parsed, Depth - 1);

    NodeId Element = attributeReadBy(Whole, Code, At);
    if (Element == None || placeKey(Code, Code[Element].A) != Attributes ||
        (Parsed.Policy &&
         describes(*Parsed.Policy, Code[Code[Element].B].value())) ||
        isMeasured(Whole, Code, Element))
      continue;
    if (const AttributeRule *Rule = Rules.ruleFor(attributeName(Code, Element));
        Rule && Rule->AppliedEarlier)
      continue;
    std::string Read = fmt::format("{} reads {}", Whole.calledName(At),
                                   Whole.spelled(Code, Element));
    std::string Lack = Parsed.Policy
                           ? fmt::format("{} has no entry for it",
                                         Whole.text(Parsed.Policy->Name))
                           : "it was parsed with no policy";
    Whole.report({Kind::AttributeNoPolicy,
                  Id,
                  At.Line,
                  Read + ", and " + Lack,
                  {{Parsed.In, Parsed.Line, Lack}, {Id, At.Line, Read}},
                  !Parsed.Policy});
  }
}

/// For tables that a dispatcher parsed, such as generic netlink's.
void checkAgainstNeighbours(Analysis &Whole, const Policies &Rules,
                            FunctionId Id) {
  const Body &Code = Whole.body(Id);
  std::map<Key, std::pair<NodeId, GlobalId>> Described;
  std::vector<std::pair<const Node *, NodeId>> Unlisted;
  for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
    NodeId Element = attributeReadBy(Whole, Code, Code[Site.At]);
    if (Element == None)
      continue;
    if (const AttributeRule *Rule = Rules.ruleFor(attributeName(Code, Element)))
      Described.try_emplace(placeKey(Code, Code[Element].A), Element,
                            Rule->Policy);
    else
      Unlisted.emplace_back(&Code[Site.At], Element);
  }
  for (auto [Call, Element] : Unlisted) {
    auto Known = Described.find(placeKey(Code, Code[Element].A));
    if (Known == Described.end())
      continue;
    auto [Neighbour, Table] = Known->second;
    const Body &Policy = Whole.Linked.Initialisers[Table];
    // One number can have two names.
    if (describes(Policy, Code[Code[Element].B].value()) ||
        isMeasured(Whole, Code, Element))
      continue;
    std::string Read = fmt::format("{} reads {}", Whole.calledName(*Call),
                                   Whole.spelled(Code, Element));
    Whole.report({Kind::AttributeNoPolicy,
                  Id,
                  Call->Line,
                  fmt::format("{}, and {} has no entry for it", Read,
                              Whole.text(Policy.Name)),
                  {{Id, Code[Neighbour].Line,
                    fmt::format("{} describes {}", Whole.text(Policy.Name),
                                Whole.spelled(Code, Neighbour))},
                   {Id, Call->Line, Read}}});
  }
}

} // namespace

void findAttributesWithoutPolicy(Analysis &Whole, const Policies &Rules) {
  constexpr unsigned Depth = 2;
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    std::vector<std::pair<Key, NodeId>> Parses;
    for (const CallSite &Site : Whole.Calls.sitesIn(Id))
      if (const Node &At = Code[Site.At]; Site.Kind == CallKind::Direct)
        if (Key Attributes = placeKey(
                Code, argumentAt(Code, At, Whole.Roles[At.Name].Attributes)))
          Parses.emplace_back(Attributes, Site.At);

    for (auto [Attributes, Call] : Parses) {
      NodeId Given =
          argumentAt(Code, Code[Call], Whole.Roles[Code[Call].Name].Policy);
      // With two parses into one table, a read may belong to either.
      if (Given == None ||
          std::ranges::count(Parses, Attributes,
                             &std::pair<Key, NodeId>::first) > 1)
        continue;
      const Node &Policy = Code[Code.origin(Given)];
      ParsedTable Parsed{Id, Code[Call].Line};
      if (Policy.is(NodeKind::Global) && Policy.A != None &&
          Policy.Form == Shape::Array)
        Parsed.Policy = &Whole.Linked.Initialisers[Policy.A];
      if (Parsed.Policy ? !Parsed.Policy->Nodes.empty() &&
                              !Whole.Roles[Code[Call].Name].Strict
                        : Policy.is(NodeKind::Constant))
        checkReads(Whole, Rules, Id, Attributes, Parsed, Depth);
    }
    checkAgainstNeighbours(Whole, Rules, Id);
  }
}

} // namespace kreach::detect
