#include "Outcomes.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach::detectors {

const Node *keeperOf(const Body &Code, const Node &Call) {
  const Block &Here = Code.Blocks[Code.blockOf(Code.idOf(Call))];
  for (NodeId Id = Code.idOf(Call) + 1; Id < Here.Nodes.end(); ++Id)
    if (Code[Id].is(NodeKind::Assign) && &Code[bare(Code, Code[Id].B)] == &Call)
      return &Code[Id];
  return nullptr;
}

PathWalk pathsByWay(const Body &Code, Ranges &Values, const KernelApi &Api,
                    const Block &From, uint32_t Way) {
  PathWalk Paths(Values, From.Nodes.end() - 1);
  for (const Assumption &One : assumptionsOn(Api, Code, From, Way))
    if (!One.IsOld && One.Is != ValueRange())
      Paths.assume(One.Subject, One.Is);
  return Paths.leaveBy(Way);
}

std::optional<PathWalk> pathsAfterSuccess(const Body &Code, Ranges &Values,
                                          const KernelApi &Api,
                                          const Node &Call) {
  if (Call.Form == Shape::Void)
    return PathWalk(Values, Code.idOf(Call));
  bool IsStatus = Call.Form == Shape::Signed;
  if (!IsStatus && Call.Form != Shape::Pointer && Call.Bits != 1)
    return std::nullopt;
  ValueRange Success = ValueRange::of(IsStatus ? Zero : Positive);
  if (const Node *Keeper = keeperOf(Code, Call))
    return PathWalk(Values, Code.idOf(*Keeper)).assume(Keeper->A, Success);
  const Block &Here = Code.Blocks[Code.blockOf(Code.idOf(Call))];
  for (uint32_t Way = 0; Here.How == Block::Exit::Branch && Way < 2; ++Way)
    if (Assumption Last = assumptionsOn(Api, Code, Here, Way).back();
        Last.Subject == Code.idOf(Call) && !(Last.Is & Success).empty())
      return pathsByWay(Code, Values, Api, Here, Way);
  return std::nullopt;
}

bool leadsTo(const ProgramFlow &Flow, const Body &Code, const Node &At,
             Symbol Function, unsigned Depth) {
  if (!At.is(NodeKind::Call) || At.Name == Function)
    return At.is(NodeKind::Call);
  FunctionId Callee = Depth ? Flow.calleeOf(Code, At) : None;
  return Callee != None &&
         llvm::any_of(Flow.sitesIn(Callee), [&](const CallSite &Site) {
           const Body &Inside = Flow.body(Callee);
           return Site.Kind == CallKind::Direct &&
                  leadsTo(Flow, Inside, Inside[Site.At], Function, Depth - 1);
         });
}

std::vector<std::string> oppositesOf(const KernelApi &Api,
                                     std::string_view Function) {
  std::vector<std::string> All;
  for (llvm::StringRef Word : llvm::split(Function, '_'))
    for (const model::Opposite &Rule : Api.Model.Opposites)
      if (Word == Rule.Does)
        for (const std::string &Other : Rule.UndoneBy)
          All.push_back(std::string(Function).replace(
              Word.data() - Function.data(), Word.size(), Other));
  return All;
}

bool isUndoneAbove(const FunctionCheck &In, Symbol Undoer) {
  // A framework that calls a driver often has its own way to tear it down.
  if (In.Flow.callersWithin(In.Id, 1).size() == 1)
    for (FunctionId Near : In.Flow.callersWithin(In.Id, 1, In.Flow.AnyCall))
      for (const Body &Code = In.Flow.body(Near); const Node &At : Code.Nodes)
        if (FunctionId Callee = In.Flow.calleeOf(Code, At);
            Near != In.Id && Callee != None && In.Api.undoes(At.Name) &&
            At.Form == Shape::Void && In.Flow.Calls[Callee].File == Code.File)
          return true;
  for (FunctionId Near : In.Flow.callersWithin(In.Id, 3))
    for (const Body &Code = In.Flow.body(Near); const Node &At : Code.Nodes)
      if (At.is(NodeKind::Assign)
              ? Code[At.B].is(NodeKind::Function) &&
                    In.Api.undoes(Code[At.B].Name)
              : Near != In.Id &&
                    (releaseAt(In.Flow, Code, At).How == Drop::Put ||
                     leadsTo(In.Flow, Code, At, Undoer,
                             In.Api.undoes(At.Name) ? 4 : 0)))
        return true;
  return false;
}

bool passesCallback(const Body &Code, const Node &At) {
  return At.is(NodeKind::Call) &&
         llvm::any_of(Code.arguments(At), [&](NodeId Given) {
           return Code[bare(Code, Given)].is(NodeKind::Function);
         });
}

} // namespace kreach::detectors
