#include "kreach/Flow/AccessPath.h"
#include "kreach/Support/Text.h"

namespace kreach::flow {
namespace {

/// Mixed in two steps, or `a[2]` could be taken for `a[i]`.
AccessPath pathOfRoot(NodeKind Kind, uint64_t Number) {
  return mixHash(mixHash(0, uint64_t(Kind)), Number);
}

/// The definition of a local that a macro declared to hold its argument.
NodeId macroArgument(const Body &Code, const Node &Use) {
  if (!Use.is(NodeKind::Local) || !Use.Macro)
    return None;
  const Local &Variable = Code.Locals[Use.A];
  if (Variable.Definition >= Code.idOf(Use) || !Variable.Name)
    return None;
  return Variable.Definition;
}

AccessPath pathOfExpression(const Body &Code, NodeId Id, bool Arithmetic) {
  const Node &At = Code[bare(Code, Id)];
  auto With = [&](NodeId Operand, uint64_t Extra) -> AccessPath {
    AccessPath Base = pathOfExpression(Code, Operand, Arithmetic);
    return Base && Extra ? mixHash(mixHash(Base, uint64_t(At.Kind)), Extra) : 0;
  };
  switch (At.Kind) {
  case NodeKind::Local:
    return pathOfLocal(At.A);
  case NodeKind::Global:
    return pathOfRoot(At.Kind, At.Name);
  case NodeKind::Member:
    return With(At.A, At.Name);
  case NodeKind::Deref:
    return With(At.A, 1);
  case NodeKind::Index:
    return With(At.A, pathOfExpression(Code, At.B, true));
  case NodeKind::Constant:
    return Arithmetic ? pathOfRoot(At.Kind, At.value()) : 0;
  default:
    return Arithmetic && At.isBinary()
               ? With(At.A, pathOfExpression(Code, At.B, true))
               : 0;
  }
}

} // namespace

NodeId bare(const Body &Code, NodeId Id) {
  for (;;) {
    const Node &At = Code[Id];
    if (At.is(NodeKind::Cast) || At.is(NodeKind::Assign)) {
      Id = At.A;
    } else if (At.is(NodeKind::Deref)) {
      NodeId Place = addressed(Code, At.A);
      if (Place == None)
        return Id;
      Id = Place;
    } else if (NodeId Value = macroArgument(Code, At); Value != None) {
      Value = bare(Code, Value);
      bool IsCopy =
          Code[Value].isPlace() || Code[Value].is(NodeKind::AddressOf);
      return IsCopy ? Value : Id;
    } else {
      return Id;
    }
  }
}

AccessPath pathOfLocal(uint32_t Local) {
  return pathOfRoot(NodeKind::Local, Local);
}

AccessPath pathOf(const Body &Code, NodeId Id) {
  return Id == None ? 0 : pathOfExpression(Code, Id, false);
}

AccessPath pathOfValue(const Body &Code, NodeId Id) {
  return Id == None ? 0 : pathOfExpression(Code, Id, true);
}

uint32_t rootLocal(const Body &Code, NodeId Id) {
  while (Id != None) {
    const Node &At = Code[bare(Code, Id)];
    if (At.is(NodeKind::Local))
      return At.A;
    Id = At.is(NodeKind::Call) ? None : At.left();
  }
  return None;
}

NodeId addressed(const Body &Code, NodeId Id) {
  if (Id == None)
    return None;
  const Node &At = Code[bare(Code, Id)];
  return At.is(NodeKind::AddressOf) ? bare(Code, At.A) : None;
}

NodeId pointerTo(const Body &Code, NodeId Place) {
  while (Place != None) {
    const Node &At = Code[bare(Code, Place)];
    if (At.is(NodeKind::Deref) ||
        (At.is(NodeKind::Member) && At.has(Node::Arrow)) ||
        (At.is(NodeKind::Index) && Code[At.A].Form != Shape::Array))
      return bare(Code, At.A);
    Place = At.is(NodeKind::Member) || At.is(NodeKind::Index) ? At.A : None;
  }
  return None;
}

NodeId dereferenced(const Body &Code, const Node &At) {
  bool Accessed = At.has(Node::Read) || At.has(Node::Written);
  if (!Accessed || At.Kind < NodeKind::Member || !At.isPlace())
    return None;
  return pointerTo(Code, Code.idOf(At));
}

bool dependsOn(const Body &Code, NodeId Expression, AccessPath Part) {
  if (!Part || Expression == None)
    return false;
  const Node &At = Code[bare(Code, Expression)];
  return pathOf(Code, Expression) == Part ||
         (!At.is(NodeKind::Call) && (dependsOn(Code, At.left(), Part) ||
                                     dependsOn(Code, At.right(), Part)));
}

NodeId changedBy(const Body &Code, const Node &At) {
  if (!At.is(NodeKind::Assign) && !At.is(NodeKind::AddressOf))
    return None;
  // A macro's copy of its argument is that argument under another name.
  return Code[At.A].is(NodeKind::Local) && bare(Code, At.A) != At.A ? None
                                                                    : At.A;
}

} // namespace kreach::flow
