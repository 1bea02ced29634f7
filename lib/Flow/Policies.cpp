#include "kreach/Flow/Policies.h"
#include "kreach/Support/Lists.h"
#include <set>

namespace kreach::flow {

static std::vector<AttributeRule> findRules(const Program &Linked,
                                            const KernelApi &Api) {
  std::map<Symbol, AttributeRule> Rules;
  std::vector<GlobalId> All;
  std::set<GlobalId> Applied;
  auto Applies = [&](const Body &Code) {
    for (const Node &At : Code.Nodes)
      if (At.is(NodeKind::Global) && At.Name != Code.Name)
        Applied.insert(At.A);
  };
  for (GlobalId Id = 0; Id < Linked.Tables.Globals.size(); ++Id)
    if (Api.data(Linked.Tables.Globals[Id].Type).IsPolicy)
      Applies(Linked.Initialisers[All.emplace_back(Id)]);
  for (const Install &Stored : Linked.Tables.Installs)
    if (Api.data(Stored.Slot).Validates)
      Applies(Linked.Bodies[Stored.Target]);

  for (GlobalId Id : All) {
    const Body &Code = Linked.Initialisers[Id];
    std::map<Symbol, bool> IsLimited;
    for (const Node &At : Code.Nodes)
      if (At.is(NodeKind::Index))
        IsLimited.try_emplace(Code[At.B].Name, false);
      else if (At.is(NodeKind::Member) && Code[At.A].is(NodeKind::Index) &&
               Api.data(At.Name).LimitsAttribute)
        IsLimited[attributeName(Code, At.A)] = true;
    for (auto [Name, Limited] : IsLimited) {
      AttributeRule &Rule =
          Rules.try_emplace(Name, AttributeRule{Name, Id}).first->second;
      Rule.AppliedEarlier |= Applied.contains(Id);
      Rule.Limited &= Limited;
    }
  }
  return mapped(Rules, [](const auto &One) { return One.second; });
}

Policies::Policies(const Program &Linked, const KernelApi &Api, Notes &Kept)
    : Rules(Kept.keep<AttributeRule>("policies",
                                     [&] { return findRules(Linked, Api); })) {}

const AttributeRule *Policies::ruleFor(Symbol Attribute) const {
  auto Known =
      std::ranges::equal_range(Rules, Attribute, {}, &AttributeRule::Attribute);
  return !Attribute || Known.empty() ? nullptr : Known.data();
}

NodeId attributeGivenTo(const Body &Code, const Node &Call) {
  for (NodeId Given : Code.arguments(Call)) {
    const Node &Element = Code[Code.origin(Given)];
    if (Element.is(NodeKind::Index) && Element.Form == Shape::Pointer &&
        Element.Type && Code[Element.B].is(NodeKind::Constant) &&
        Code[Element.B].Name)
      return Code.idOf(Element);
  }
  return None;
}

NodeId attributeReadBy(const KernelApi &Api, const Body &Code, const Node &At) {
  return At.is(NodeKind::Call) && Api[At.Name].ReadsAttribute
             ? attributeGivenTo(Code, At)
             : None;
}

} // namespace kreach::flow
