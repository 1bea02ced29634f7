// What macros leave behind that would hide a value from the analyses.
#include "LinkSteps.h"
#include "kreach/Model/KernelModel.h"

namespace kreach {
namespace {

/// Null unless the global is a private constant integer.
const Node *constantIn(const Body &Global) {
  if (!Global.has(Definition::Const) || !Global.has(Definition::Static) ||
      Global.Nodes.empty() || !Global.Nodes.back().is(NodeKind::Assign))
    return nullptr;
  const Node &Value = Global[Global.Nodes.back().B];
  return Value.is(NodeKind::Constant) ? &Value : nullptr;
}

/// Such a constant says whether a scoped guard can fail, for example.
void inlineConstants(const Program &Linked, Body &Code) {
  for (Node &At : Code.Nodes)
    if (At.is(NodeKind::Global) && At.isInteger() && At.Flags == Node::Read &&
        At.Macro && At.A != None)
      if (const Node *Value =
              constantIn(Linked.code(Linked.codeOfGlobal(At.A))))
        At = {NodeKind::Constant, At.Form,  At.Bits, 0, At.Line,
              Value->A,           Value->B, 0,       0, At.Macro};
}

/// `if (profiling) result = CALL; else result = CALL;` in a macro gives its
/// variable one value, although it assigns twice.
void mergeTwinAssignments(Body &Code) {
  constexpr NodeId Mixed = None - 1;
  std::vector<NodeId> Last(Code.Locals.size(), None);
  for (const Node &At : Code.Nodes) {
    if (!At.is(NodeKind::Assign) || !Code[At.A].is(NodeKind::Local))
      continue;
    NodeId &Value = Last[Code[At.A].A];
    const Node &Call = Code[Code.origin(At.B)];
    bool IsTwin = Value != Mixed && Code[At.A].Macro &&
                  Call.is(NodeKind::Call) && Call.Name &&
                  Call.Line == Code.Locals[Code[At.A].A].Line &&
                  (Value == None || Code[Code.origin(Value)].Name == Call.Name);
    Value = IsTwin ? At.B : Mixed;
  }
  for (size_t Number = Code.Parameters; Number < Last.size(); ++Number)
    if (Local &Variable = Code.Locals[Number];
        Last[Number] < Mixed && Variable.Form == Shape::Pointer &&
        !Variable.AddressTaken)
      Variable.Definition = Last[Number];
}

/// `symbol_get(f)` looks f up by its name, so that its module is not needed.
void resolveLookups(const Program &Linked,
                    const llvm::DenseSet<Symbol> &Lookups, Body &Code) {
  for (Node &At : Code.Nodes) {
    if (!At.is(NodeKind::Call) || !Lookups.contains(At.Name))
      continue;
    NodeId Name = Code.origin(Code.argument(At, 0));
    if (Name != None && Code[Name].is(NodeKind::String))
      for (FunctionId Id :
           Linked.graph().functionsNamed(Linked.Symbols[Code[Name].Name]))
        if (const Function &Found = Linked.Tables.Functions[Id];
            !Found.has(Definition::Static))
          At = {NodeKind::Function,
                Shape::FunctionPointer,
                At.Bits,
                0,
                At.Line,
                Id,
                0,
                Found.Name,
                Found.Type,
                At.Macro};
  }
}

} // namespace

Simplifier::Simplifier(const Program &Linked, const KernelModel &Model)
    : Linked(Linked) {
  for (const model::Conventions &Rule : Model.Conventions)
    for (const std::string &Name : Rule.SymbolLookups)
      if (Symbol Known = Linked.Symbols.find(Name))
        Lookups.insert(Known);
}

void Simplifier::operator()(Body &Code) const {
  inlineConstants(Linked, Code);
  resolveLookups(Linked, Lookups, Code);
  mergeTwinAssignments(Code);
}

} // namespace kreach
