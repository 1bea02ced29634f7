#include "EdgeMaker.h"
#include "LifeCycle.h"

namespace kreach {

Bindings Caller::argumentsAt(const CallSite &Site) const {
  Bindings Passed;
  if (const Node &Call = Code[Site.At];
      Call.is(NodeKind::Call) && Site.Kind != CallKind::Deferred)
    for (NodeId Argument : Code.arguments(Call))
      Passed.push_back(Ran.Values[Argument]);
  return Passed;
}

std::vector<LineGates> Caller::lines() const {
  std::vector<LineGates> Lines;
  for (auto [B, AtEntry] : llvm::zip(Code.Blocks, Ran.Gates))
    for (const Node &N : Code.nodes(B)) {
      // A switch's constants stand in its own block, far from its line.
      if (N.is(NodeKind::Constant))
        continue;
      GateSetId Gates = Starts.empty() ? AtEntry : gatesAt(Code.idOf(N));
      if (Lines.empty() || Lines.back().Gates != Gates)
        Lines.push_back({N.Line, N.Line, Gates});
      Lines.back() = {std::min(Lines.back().Line, N.Line),
                      std::max(Lines.back().EndLine, N.Line), Gates};
    }
  return Lines.size() > 1 ? Lines : std::vector<LineGates>();
}

EdgeMaker::EdgeMaker(RoutePool &Pool, const TableReader &Tables,
                     Prerequisites &Needed)
    : Pool(Pool), Tables(Tables), Needed(Needed),
      LifeCycle(findLifeCycleCode(Pool, Parts)),
      OwnGates(Pool.Calls.Functions.size(), None) {
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Deferred && Policy.completes(Site.Through))
      for (const CallTarget &Target : Pool.Calls.targetsOf(Site))
        Completions[Parts.ofInstall(Target.Installed)].insert(Target.Installed);
}

void EdgeMaker::addEdge(RouteEdge Edge, Requirement Table) {
  RouteDraft &Out = Pool.Out;
  FunctionId Callee = Out.Contexts[Edge.To].Function;
  if (OwnGates[Callee] == None)
    OwnGates[Callee] =
        Pool.joinGates(Policy.gatesInto(Callee),
                       Needed.gatesOfParameters(Pool.Linked.Bodies[Callee]));
  if (Pool.asksOf(Policy.gatesInto(Callee)).Privilege > Level::User &&
      Pool.asksOf(Edge.Gates) == Needs())
    Edge.Flags |= RouteEdge::SparesKernel;
  Edge.Gates = Pool.joinGates(Edge.Gates, OwnGates[Callee]);
  if (Edge.From != None) {
    if (std::exchange(LastFrom, Edge.From) != Edge.From)
      EdgesMade.clear();
    uint64_t Key =
        mixHash(mixHash(mixHash(0, uint64_t(Edge.To) << 32 | Edge.Gates),
                        uint64_t(Edge.Through) << 32 | Table.Of),
                uint64_t(Edge.Owner) << 32 | Edge.Doubt << 16 | Edge.Cost);
    if (!EdgesMade.insert(Key >> 1).second)
      return;
    Edge.DoingOf = LifeCycle[Callee];
    Edge.Flags |=
        (Edge.Cost >= DetourCost ? RouteEdge::Detour : 0) |
        Inputs.straysInto(
            Callee, (Table.Of != None || Edge.Kind == EdgeKind::Deferred) &&
                        Edge.Owner != Out.Contexts[Edge.From].Component);
  }
  Edge.Requires = Table.Of;
  Edge.set(RouteEdge::NeedsHandle, Table.IsHandle);
  Out.Edges.push_back(Edge);
  Makers.describeLastEdge();
}

PrerequisiteId EdgeMaker::providerOf(InstallId Id) const {
  const Install &Where = Pool.Calls.Installs[Id];
  if (InstallId Maker = Policy.constructorOf(Where.Holder);
      Maker != None && Maker != Id)
    return Needed.ofInstall(Maker);
  return Where.Installer == None ? Where.Holder : Needed.ofInstall(Id);
}

ContextId EdgeMaker::handlerContext(const Install &Where, Bindings Arguments,
                                    const HandlerUse &Use) {
  const Body &Code = Pool.Linked.Bodies[Where.Target];
  GlobalId Kind = Facts.Kinds.kindOf(Where.Holder);
  Arguments.resize(Code.Parameters);
  for (auto [Parameter, One] : llvm::zip(Code.Locals, Arguments))
    if (Kind != None && Facts.Kinds.carriesKind(Parameter.Type))
      One = {AbstractValue::As::OfKind, Kind};
    else if (Use.TypeField &&
             recordOf(Pool.text(Use.TypeField)) == Pool.text(Parameter.Type))
      One = {AbstractValue::As::Message, Use.TypeField, Use.Type};
  return Known.of(Where.Target, std::move(Arguments));
}

} // namespace kreach
