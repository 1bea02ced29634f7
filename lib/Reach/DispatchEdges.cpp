#include "DispatchEdges.h"
#include "kreach/Flow/ValueRange.h"

namespace kreach {
namespace {

using As = AbstractValue::As;

/// What is known of the pointer that is called, or else of the table that it
/// is read from.
AbstractValue calleeAt(const Caller &In, const CallSite &Site) {
  if (!In.Code[Site.At].is(NodeKind::Call))
    return {};
  NodeId Pointer = In.Code[Site.At].A;
  if (In.Ran.Values[Pointer].is(As::Function))
    return In.Ran.Values[Pointer];
  const Node &Source = In.Code[In.Code.origin(Pointer)];
  return Source.is(NodeKind::Member) ? In.Ran.Values[Source.A]
                                     : AbstractValue();
}

/// The gates of a call through a row of a constant table, once the other
/// fields that the dispatcher reads there are known. None if they rule it
/// out.
class RowGates {
public:
  RowGates(EdgeMaker &Make, const Caller &In, const CallSite &Site)
      : Make(Make), In(In), Site(Site) {
    const Body &Code = In.Code;
    if (Code[Site.At].is(NodeKind::Call))
      if (const Node &Pointer = Code[Code.origin(Code[Site.At].A)];
          Pointer.is(NodeKind::Member))
        for (const Node &N : Code.Nodes)
          if (N.is(NodeKind::Member) && N.isInteger() && N.has(Node::Read) &&
              Code[N.A].Type == Code[Pointer.A].Type &&
              !Make.Facts.mayChange(N.Name))
            Fields.insert(N.Name);
  }

  GateSetId of(const Install &Where) {
    if (Fields.empty() || Where.Installer != None ||
        Where.Slot != Site.Through ||
        !Make.Pool.Calls.Globals[Where.Holder].has(Definition::Const))
      return In.gatesAt(Site.At);
    RowFields Row;
    for (Symbol Field : Fields)
      if (std::optional<int64_t> Value = Make.Tables.number(
              Make.Tables.of(Where), memberOf(Make.Pool.text(Field))))
        Row.emplace_back(Field, *Value);
    Make.Pool.Basis.Pinned.insert(In.Function);
    auto [Found, IsNew] = ByRow.try_emplace(Row);
    if (IsNew)
      Found->second = Make.Interpreter.evaluate(In.Function, In.Arguments, Row)
                          .Gates[In.Code.blockOf(Site.At)];
    return Found->second;
  }

private:
  EdgeMaker &Make;
  const Caller &In;
  const CallSite &Site;
  std::set<Symbol> Fields;
  std::map<RowFields, GateSetId> ByRow;
};

} // namespace

DispatchEdges::DispatchEdges(EdgeMaker &Make) : Make(Make) {
  for (auto [Id, Row] : llvm::enumerate(Calls.Globals))
    Implemented.insert({Make.Parts.ofGlobal(Id), Row.Type});
  for (auto [Id, Where] : llvm::enumerate(Calls.Installs)) {
    Implemented.insert(
        {Make.Parts.ofInstall(Id), Make.Policy.recordWith(Where.Slot)});
    if (Where.Holder != None && Pool.text(Where.Slot).ends_with("open") &&
        Make.Policy.isHandle(Where.Slot))
      Openers[Where.Holder] = Where.Target;
  }
}

/// What the table's `open` checks holds for all its other operations.
GateSetId DispatchEdges::openGates(const Install &Where) {
  auto Opener =
      Where.Holder == None ? Openers.end() : Openers.find(Where.Holder);
  if (Opener == Openers.end() || Opener->second == Where.Target)
    return 0;
  GateSetId Passed =
      Make.Interpreter.outcomeOf(Opener->second, {}).Passed[flow::Zero];
  return Passed == None || Pool.asksOf(Passed) == Needs() ? 0 : Passed;
}

/// A generic reader has a context for each file that it serves.
ContextId DispatchEdges::readerContext(InstallId Id) {
  auto [Found, IsNew] = ReaderContexts.try_emplace(Id);
  if (IsNew)
    ReaderOf[Found->second = Make.Known.add(Calls.Installs[Id].Target, {})] =
        Id;
  return Found->second;
}

/// \p Through is the field that the dispatcher would call.
void DispatchEdges::addShortcut(RouteEdge Edge, Symbol Through, InstallId Id) {
  Edge.Installed = Id;
  Edge.Cost = 2 * CallbackCost;
  Edge.Flags = RouteEdge::Boundary;
  Edge.Owner = Make.Parts.ofInstall(Id);
  Edge.Kind = EdgeKind::Callback;
  addHandlerEdges({.Through = Through}, {Calls.Installs[Id].Target, Id}, Edge,
                  {});
}

void DispatchEdges::addHandlerEdges(const CallSite &Site,
                                    const CallTarget &Target, RouteEdge Edge,
                                    const Bindings &Arguments) {
  const Install &Where = Calls.Installs[Target.Installed];
  const std::vector<HandlerUse> &Uses =
      Make.Served.usesOf(Target.Installed, Site.Through);
  Edge.To = Make.Chosen.runBy(Target.Installed)
                ? readerContext(Target.Installed)
                : Make.handlerContext(Where, Arguments, Uses[0]);
  GateSetId Gates = Pool.joinGates(Edge.Gates, openGates(Where));
  RouteEdge Plain = Edge;
  for (const HandlerUse &Use : Uses) {
    AbstractValue Writes = Use.WriteArgument < Arguments.size()
                               ? Arguments[Use.WriteArgument]
                               : AbstractValue();
    if (Use.Access != FileAccess::Any && Writes.isNumber() &&
        (Use.Access == FileAccess::Write) != (Writes.Number != 0))
      continue;
    Edge.Gates = Pool.joinGates(Gates, Use.Gates);
    if (Use.SyscallGroup)
      Edge.Gates = Pool.joinGates(Edge.Gates, Make.Makers.gatesToUse(Where));
    Edge.Through = Use.Through;
    Edge.SyscallGroup = Use.SyscallGroup;
    Edge.Flags = Plain.Flags | Use.Flags;
    Edge.Cost = Plain.Cost + Use.Cost;
    Edge.Doubt = Plain.Doubt ? Plain.Doubt : Use.Doubt;
    if (Edge.Through == None)
      nameCommand(Edge, Make.Commands.ofRow(Target.Installed));
    Make.addEdge(Edge,
                 {Make.providerOf(Target.Installed),
                  Make.Policy.isHandle(Site.Through) && !Use.IsPublished});
  }
}

void DispatchEdges::addChosen(const Caller &In, const CallSite &Site,
                              const RouteEdge &Edge) {
  for (InstallId Id : Make.Chosen.chosenBy(In.Code, In.Code[Site.At]))
    addShortcut(Edge, Calls.Installs[Id].Slot, Id);
}

void DispatchEdges::addIterations(const Caller &In) {
  if (auto Reader = ReaderOf.find(In.Id); Reader != ReaderOf.end())
    for (auto [Through, Installed] : *Make.Chosen.runBy(Reader->second))
      addShortcut({.From = In.Id, .Line = In.Code.Line}, Through, Installed);
}

/// Whether the target is what is known of the callee, or is in its table.
bool DispatchEdges::fits(const AbstractValue &Callee,
                         const CallTarget &Target) const {
  GlobalId Holder = Calls.Installs[Target.Installed].Holder;
  switch (Callee.How) {
  case As::Function:
    return Target.Callee == Callee.Id;
  case As::Row:
    return Make.Interpreter.mayBeIn(Callee, Holder);
  case As::Object:
    return Holder == Callee.Id;
  case As::OfKind:
    return Make.Facts.Kinds.goTogether(Callee.Id,
                                       Make.Facts.Kinds.kindOf(Holder));
  default:
    return false;
  }
}

/// A function that is passed to this one has a context of its own.
bool DispatchEdges::isOtherCallers(const Caller &In, const CallSite &Site,
                                   InstallId Id) const {
  llvm::StringRef Slot = Pool.text(Calls.Installs[Id].Slot);
  return Make.Policy.isCallback(Id) ||
         (Slot.consume_back("()") &&
          Slot == llvm::StringRef(Calls.name(In.Function)) &&
          In.Code[Site.At].is(NodeKind::Call) &&
          In.Code.parameterOf(In.Code[Site.At].A) != None);
}

/// Adds what the search needs in order to judge the step.
void DispatchEdges::describe(const Caller &In, const CallSite &Site,
                             const CallTarget &Target, RouteEdge &Edge) const {
  const Install &Where = Calls.Installs[Target.Installed];
  const CallPolicy &Policy = Make.Policy;
  ComponentId Here = Make.Parts.ofFunction(In.Function);
  Symbol Table = Policy.recordWith(Site.Through);
  Edge.Owner = Make.Parts.ofInstall(Target.Installed);
  Edge.Cost =
      Policy.costOf(Site, Target.Callee) + (Edge.Doubt ? DetourCost : 0);
  if (!Edge.Doubt)
    Edge.Doubt = Policy.doubtOf(Site, Target.Callee);
  Edge.set(RouteEdge::Boundary, Policy.isBoundary(Site.Through));
  Edge.set(RouteEdge::ToDriver, Table &&
                                    !Pool.Out.Components[Here].IsPhysical &&
                                    !Implemented.contains({Here, Table}));
  Edge.set(RouteEdge::Query, Policy.onlyAsks(Site.Through));
  Edge.set(RouteEdge::CarriesData, Policy.carriesData(Site.Through) ||
                                       Policy.startsTransfer(Where.Slot));
  Edge.set(RouteEdge::Wakes, Policy.wakes(Where.Slot));
  Edge.set(RouteEdge::OtherObject, Policy.leavesObject(Site, Target.Callee));
  Edge.set(RouteEdge::PerObject, Where.Holder == None &&
                                     Where.Slot == Site.Through &&
                                     Policy.isPerObject(Site.Through));
}

void DispatchEdges::addIndirect(const Caller &In, const CallSite &Site,
                                RouteEdge Edge) {
  AbstractValue Callee = calleeAt(In, Site);
  Bindings Arguments = In.argumentsAt(Site);
  auto Fits = [&](const CallTarget &Target) { return fits(Callee, Target); };
  bool AnyFits = llvm::any_of(Calls.targetsOf(Site), Fits);
  // A table without an initialiser may have been copied from any other.
  if (Callee.is(As::Function) ||
      (Callee.is(As::Object) &&
       (Calls.Globals[Callee.Id].has(Definition::Const) ||
        (AnyFits && !Pool.Linked.Initialisers[Callee.Id].Nodes.empty())))) {
    for (const CallTarget &Target :
         llvm::make_filter_range(Calls.targetsOf(Site), Fits)) {
      Edge.To = Make.Known.of(Target.Callee, Arguments);
      Edge.Installed = Target.Installed;
      Edge.Cost = Make.Policy.costOf({}, Target.Callee);
      Edge.Doubt = Make.Policy.doubtOf({}, Target.Callee);
      Make.addEdge(Edge);
    }
    return;
  }

  RowGates Rows(Make, In, Site);
  for (const CallTarget &Target : Calls.targetsOf(Site)) {
    InstallId Id = Target.Installed;
    if (Make.Policy.isHandedOff(Site, Id) ||
        (Callee.is(As::Row) && !Fits(Target)))
      continue;
    const Install &Where = Calls.Installs[Id];
    GateSetId Gates = Rows.of(Where);
    RouteEdge Own = Edge;
    Own.Installed = Id;
    Own.Gates = Pool.joinGates(
        Gates == None ? Edge.Gates : Gates,
        Make.gatesOf(Make.Needed.ofCopy(Where.Slot, Site.Through)));
    if (Gates == None)
      Own.Doubt = OtherRow;
    else if (Make.Chosen.covers(Id) ||
             (AnyFits && !Fits(Target) &&
              Make.Facts.Kinds.kindOf(Where.Holder) != None))
      Own.Doubt = OtherKind;
    else if (isOtherCallers(In, Site, Id))
      Own.Doubt = OtherCaller;
    Own.set(RouteEdge::Boundary, Fits(Target));
    describe(In, Site, Target, Own);
    addHandlerEdges(Site, Target, Own, Arguments);
  }
}

} // namespace kreach
