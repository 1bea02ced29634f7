// `nla_get_u32(tb[X])` where nothing in the file, and no near caller, tests
// attribute X or hands X to a helper that might.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>
#include <set>

namespace kreach::detect {

NodeId attributeReadBy(const Analysis &Whole, const Body &Code,
                       const Node &At) {
  if (!At.is(NodeKind::Call) || !Whole.Roles[At.Name].ReadsAttribute)
    return None;
  for (NodeId Given : Code.arguments(At)) {
    const Node &Element = Code[Code.origin(Given)];
    if (Element.is(NodeKind::Index) && Element.Form == Shape::Pointer &&
        Element.Type && Code[Element.B].is(NodeKind::Constant) &&
        Code[Element.B].Name)
      return Code.idOf(Element);
  }
  return None;
}

namespace {

class AttributeTests {
public:
  explicit AttributeTests(const Analysis &Whole) : Whole(Whole) {}

  bool mayTest(FunctionId Id, Symbol Attribute) {
    auto [Known, IsNew] = Tested.try_emplace(Id);
    if (IsNew)
      Known->second = testedIn(Whole.body(Id));
    return Known->second.contains(Attribute);
  }

private:
  /// Every mention of a constant but that in a plain read may be a test.
  std::set<Symbol> testedIn(const Body &Code) const {
    std::vector<bool> IsRead(Code.Nodes.size());
    for (const Node &At : Code.Nodes)
      if (NodeId Element = attributeReadBy(Whole, Code, At); Element != None)
        IsRead[Code[Element].B] = true;
    std::set<Symbol> Names;
    for (const Block &Here : Code.Blocks)
      if (Here.Condition != None) {
        const Node &Subject = Code[Code.origin(
            signTestOf(Whole.Roles, Code, Here.Condition).Subject)];
        if (Subject.is(NodeKind::Index))
          IsRead[Subject.B] = false;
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
               Whole.Roles[At.Name].Copies == Transfer::No && !isWriter(At))
        std::ranges::for_each(Code.arguments(At), Mention);
    return Names;
  }

  bool isWriter(const Node &Call) const {
    return Whole.text(Call.Name).starts_with("nla_put");
  }

  const Analysis &Whole;
  std::map<FunctionId, std::set<Symbol>> Tested;
};

bool isTestedNear(const Analysis &Whole, AttributeTests &Tests, FunctionId Id,
                  Symbol Attribute) {
  Range InFile = Whole.Calls.functionsIn(Whole.Calls.file(Id));
  for (FunctionId Other = InFile.First; Other < InFile.end(); ++Other)
    if (Tests.mayTest(Other, Attribute))
      return true;
  for (FunctionId Caller : Whole.callersWithin(Id, 2))
    for (SiteId Site : Whole.Calls.callersOf(Caller))
      if (Tests.mayTest(Whole.Calls.Sites[Site].Caller, Attribute))
        return true;
  return false;
}

} // namespace

void findUncheckedAttributes(Analysis &Whole) {
  AttributeTests Tests(Whole);
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
      const Node &At = Code[Site.At];
      NodeId Element = attributeReadBy(Whole, Code, At);
      if (Element == None ||
          isTestedNear(Whole, Tests, Id, Code[Code[Element].B].Name))
        continue;
      Whole.report(
          {Kind::AttributeUnchecked, Id, At.Line,
           fmt::format("{} reads {}, and nothing in this file or its callers "
                       "tests that attribute by name",
                       Whole.calledName(At), Whole.spelled(Code, Element))});
    }
  }
}

} // namespace kreach::detect
