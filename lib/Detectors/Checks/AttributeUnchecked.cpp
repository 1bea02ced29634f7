// `nla_get_u32(tb[X])` where attribute X is neither tested nor handed to a
// helper by the function, its near callers, what those call with attributes, or
// the file's validation hooks.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// A validation hook in the file Key.
struct Validator {
  Symbol Key;
  FunctionId Id;

  void renumber(const Renumbering &To) {
    To(Key);
    To.code(Id);
  }
};

void surveyValidators(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  std::vector<Validator> All;
  for (const Install &Stored : Flow.Calls.Installs)
    if (Flow.Api.data(Stored.Slot).Validates)
      All.push_back({Flow.Calls[Stored.Target].File, Stored.Target});
  Program.Survey.add("validators", std::move(All));
}

class AttributeSearch {
public:
  /// \p Element is the `tb[X]` that a function reads.
  AttributeSearch(const ProgramFlow &Flow, const Body &Code, NodeId Element)
      : Flow(Flow), Attribute(attributeName(Code, Element)),
        Record(Code[Element].Type) {}

  bool isTestedNear(const FunctionCheck &In) {
    if (mayTest(In.Id, 0))
      return true;
    for (FunctionId Near : Flow.callersWithin(In.Id, 3, Flow.AnyCall))
      if (mayTest(Near, 2))
        return true;
    return llvm::any_of(
        In.Program.Survey.find<Validator>("validators", In.Code.File),
        [&](const Validator &Hook) { return mayTest(Hook.Id, 2); });
  }

private:
  /// Every mention of the attribute but that in a plain read may be a test, and
  /// so may a test of `tb[i]`.
  bool isTestedIn(const Body &Code) const {
    for (const Block &Here : Code.Blocks)
      if (Here.How == Block::Exit::Branch)
        if (const Node &Subject = Code[Code.origin(
                assumptionsOn(Flow.Api, Code, Here, 0).back().Subject)];
            Subject.is(NodeKind::Index) && Subject.Type == Record &&
            (!constantAt(Code, Subject.B) || Code[Subject.B].Name == Attribute))
          return true;
    std::set<NodeId> Mentions;
    auto Mention = [&](NodeId Id) {
      if (Code[Code.origin(Id)].Name == Attribute)
        Mentions.insert(Id);
    };
    for (const Node &At : Code.Nodes)
      if (At.is(NodeKind::Index) || At.is(NodeKind::Assign))
        Mention(At.B);
      else if (NodeId Read = attributeReadBy(Flow.Api, Code, At); Read != None)
        Mentions.erase(Code[Read].B);
      else if (At.is(NodeKind::Call) && !Flow.Api[At.Name].WritesAttribute)
        llvm::for_each(Code.arguments(At), Mention);
    return !Mentions.empty();
  }

  bool mayTest(FunctionId Id, unsigned Depth) {
    const Body &Code = Flow.body(Id);
    if (Searched.insert(Id).second && isTestedIn(Code))
      return true;
    return Depth > 0 && llvm::any_of(Code.Nodes, [&](const Node &At) {
             FunctionId Callee = Flow.calleeOf(Code, At);
             return Callee != None &&
                    !Flow.Calls[Callee].has(Definition::Shared) &&
                    !Flow.Api[At.Name].describesData() &&
                    At.Form != Shape::Void && mayTest(Callee, Depth - 1);
           });
  }

  const ProgramFlow &Flow;
  Symbol Attribute, Record;
  std::set<FunctionId> Searched;
};

void checkPresence(FunctionCheck &In) {
  size_t First = In.Found.size();
  for (const Node &At : In.Code.Nodes)
    if (NodeId Element = attributeReadBy(In.Api, In.Code, At);
        Element != None &&
        !AttributeSearch(In.Flow, In.Code, Element).isTestedNear(In))
      In.report("attribute-unchecked", At.Line,
                "{} reads {}, and no test of its presence was found "
                "here or in the callers",
                In.calledName(At), In.spelled(Element))
          .step(In.Code.Line, "no test from here on, or within three callers")
          .step(At.Line, "reads it");
  // Code that tests so few relies on a check of the whole message.
  constexpr size_t MostSlips = 2;
  for (Finding &One : llvm::drop_begin(In.Found, First))
    One.Checked = In.Found.size() - First > MostSlips;
}

} // namespace

const Detector AttributeUnchecked{
    {{"attribute-unchecked", "untrusted",
      "a netlink attribute is read with no test of its presence", 0, 9}},
    checkPresence,
    surveyValidators,
    true};

} // namespace kreach::detectors
