// `nla_get_u32(tb[X])` where attribute X is neither tested nor handed to a
// helper by the function, its near callers, what those call with attributes, or
// the file's validation hooks.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>
#include <set>

namespace kreach::detect {

namespace {

/// Stands for every attribute, as in `for (...) if (!tb[i])`.
constexpr Symbol AnyAttribute = None;

class AttributeTests {
public:
  AttributeTests(const Analysis &Whole, Symbol Record)
      : Whole(Whole), Record(Record) {}

  bool isTestedNear(FunctionId Id, Symbol Attribute);

private:
  std::set<Symbol> testedIn(const Body &Code) const;
  bool mayTest(FunctionId Id, Symbol Attribute, unsigned Depth);
  bool isValidationHook(FunctionId Id) const;

  const Analysis &Whole;
  /// The type of an attribute.
  Symbol Record;
  std::map<FunctionId, std::set<Symbol>> Tested;
};

/// Every mention of a constant but that in a plain read may be a test.
std::set<Symbol> AttributeTests::testedIn(const Body &Code) const {
  std::vector<bool> IsRead(Code.Nodes.size());
  for (const Node &At : Code.Nodes)
    if (NodeId Element = attributeReadBy(Whole, Code, At); Element != None)
      IsRead[Code[Element].B] = true;
  std::set<Symbol> Names;
  for (const Block &Here : Code.Blocks) {
    if (Here.Condition == None)
      continue;
    const Node &Subject = Code[Code.origin(
        signTestOf(Whole.Roles, Code, Here.Condition).Subject)];
    if (Subject.is(NodeKind::Index) && Subject.Type == Record) {
      IsRead[Subject.B] = false;
      if (!isConstant(Code, Subject.B))
        Names.insert(AnyAttribute);
    }
  }
  auto Mention = [&](NodeId Id) {
    if (const Node &At = Code[Code.origin(Id)];
        At.is(NodeKind::Constant) && !IsRead[Id])
      Names.insert(At.Name);
  };
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Index) || At.is(NodeKind::Assign))
      Mention(At.B);
    else if (At.is(NodeKind::Call) &&
             !Whole.text(At.Name).starts_with("nla_put"))
      std::ranges::for_each(Code.arguments(At), Mention);
  return Names;
}

bool AttributeTests::mayTest(FunctionId Id, Symbol Attribute, unsigned Depth) {
  auto [Known, IsNew] = Tested.try_emplace(Id);
  if (IsNew)
    Known->second = testedIn(Whole.body(Id));
  if (Known->second.contains(Attribute) || Known->second.contains(AnyAttribute))
    return true;
  return Depth > 0 &&
         std::ranges::any_of(
             Whole.Calls.sitesIn(Id), [&](const CallSite &Site) {
               FunctionId Callee =
                   Whole.calleeOf(Whole.body(Id), Whole.body(Id)[Site.At]);
               return Callee != None &&
                      !Whole.Calls[Callee].has(Definition::Shared) &&
                      !Whole.Roles[Site.Through].describesData() &&
                      Whole.body(Id)[Site.At].Form != Shape::Void &&
                      mayTest(Callee, Attribute, Depth - 1);
             });
}

bool AttributeTests::isValidationHook(FunctionId Id) const {
  return std::ranges::any_of(Whole.Calls.installsOf(Id),
                             [&](const Install &Stored) {
                               return Whole.Roles.data(Stored.Slot).Validates;
                             });
}

bool AttributeTests::isTestedNear(FunctionId Id, Symbol Attribute) {
  if (mayTest(Id, Attribute, 0))
    return true;
  for (FunctionId Near : Whole.callersWithin(Id, 3, Analysis::AnyCall))
    if (mayTest(Near, Attribute, 2))
      return true;
  Range InFile = Whole.Calls.functionsIn(Whole.Calls.file(Id));
  for (FunctionId Other = InFile.First; Other < InFile.end(); ++Other)
    if (isValidationHook(Other) && mayTest(Other, Attribute, 2))
      return true;
  return false;
}

} // namespace

void findUncheckedAttributes(Analysis &Whole) {
  std::optional<AttributeTests> Tests;
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
      const Node &At = Code[Site.At];
      NodeId Element = attributeReadBy(Whole, Code, At);
      if (Element == None)
        continue;
      if (!Tests)
        Tests.emplace(Whole, Code[Element].Type);
      if (!Tests->isTestedNear(Id, attributeName(Code, Element)))
        Whole.report(
            {Kind::AttributeUnchecked,
             Id,
             At.Line,
             fmt::format("{} reads {}, and no test of its presence was found "
                         "here or in the callers",
                         Whole.calledName(At), Whole.spelled(Code, Element)),
             {{Id, Code.Line, "no test from here on, or within three callers"},
              {Id, At.Line, "reads it"}}});
    }
  }
}

} // namespace kreach::detect
