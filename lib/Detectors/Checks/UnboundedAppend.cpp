// A field says how much of an array is in use. The function writes there and
// advances the field, and neither it nor its callers compare that field.
#include "Validation.h"

namespace kreach::detectors {
namespace {

/// The integer field that \p At adds to; else 0.
Symbol advancedField(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign) || !Code[At.A].is(NodeKind::Member) ||
      !Code[At.A].isInteger())
    return 0;
  const Node &Sum = Code[bare(Code, At.B)];
  return Sum.is(NodeKind::Add) && pathOf(Code, Sum.A) == pathOf(Code, At.A)
             ? Code[At.A].Name
             : 0;
}

/// The index or the offset at which \p At writes, and the memory; else None.
std::pair<NodeId, NodeId> writtenAt(const FunctionCheck &In, const Node &At) {
  const Body &Code = In.Code;
  NodeId Place = At.is(NodeKind::Assign) ? At.A : None;
  if (At.is(NodeKind::Call))
    if (NodeId To = Code.argument(At, In.Api[At.Name].To); To != None) {
      if (const Node &Sum = Code[bare(Code, To)]; Sum.is(NodeKind::Add))
        return {Sum.B, Sum.A};
      Place = addressed(Code, To);
    }
  while (Place != None && Code[Place].is(NodeKind::Member) &&
         !Code[Place].has(Node::Arrow))
    Place = Code[Place].A;
  return Place != None && Code[Place].is(NodeKind::Index)
             ? std::pair(Code[Place].B, Code[Place].A)
             : std::pair(None, None);
}

/// True if the function compares, masks or wraps the field.
bool limitsField(const ProgramFlow &Flow, const Body &Code, Symbol Field) {
  for (const Block &Here : Code.Blocks)
    if (Here.How == Block::Exit::Switch) {
      std::set<Symbol> Fields;
      addFieldsBehind(Flow, Code, Code.origin(Here.Condition), Fields);
      if (Fields.contains(Field))
        return true;
    }
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    if (!At.isComparison() && !At.is(NodeKind::And) &&
        !At.is(NodeKind::Remainder) && !At.is(NodeKind::Subtract))
      return false;
    std::set<Symbol> Fields;
    addFieldsBehind(Flow, Code, Code.idOf(At), Fields);
    return Fields.contains(Field) && constantAt(Code, At.B) != 0;
  });
}

void checkAppending(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (!In.Does.RunsAfterBoot)
    return;
  std::set<Symbol> Done;
  for (const Node &Step : Code.Nodes) {
    Symbol Field = advancedField(Code, Step);
    if (!Field || !Done.insert(Field).second)
      continue;
    auto Write = llvm::find_if(Code.Nodes, [&](const Node &At) {
      NodeId Index = writtenAt(In, At).first;
      return Index != None &&
             Code[bare(Code, Code.origin(Index))].Name == Field;
    });
    if (Write == Code.Nodes.end() ||
        llvm::any_of(In.Flow.callersWithin(In.Id, 2), [&](FunctionId Near) {
          return limitsField(In.Flow, In.Flow.body(Near), Field);
        }))
      continue;
    NodeId Array = writtenAt(In, *Write).second;
    std::string Memory = In.spelled(Array);
    bool HasInput =
        llvm::any_of(Code.Nodes,
                     [&](const Node &At) {
                       return At.is(NodeKind::Member) &&
                              (In.Api.data(At.Name).Untrusted ||
                               In.Api.data(Code[At.A].Type).Untrusted);
                     }) ||
        llvm::any_of(In.Does.Untrusted.Parameters,
                     [](const Taint &Given) { return bool(Given); });
    In.report("unbounded-append", Write->Line,
              "{} is written at {}, which grows with each call; neither this "
              "function nor its callers compare it",
              Memory, In.text(Field))
        .step(Step.Line, fmt::format("{} grows", In.text(Field)))
        .step(Write->Line, Memory + " is written")
        .Checked = !HasInput || Code[bare(Code, Array)].Form != Shape::Array ||
                   !placeSize(In.Flow.Calls, Code, Code[bare(Code, Array)]);
  }
}

} // namespace

const Detector UnboundedAppend{
    {{"unbounded-append", "untrusted",
      "input is added to an array with no test that there is room", 4, 12}},
    checkAppending};

} // namespace kreach::detectors
