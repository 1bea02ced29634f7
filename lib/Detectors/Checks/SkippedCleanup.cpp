// One error exit of a function undoes something, and a later one does not. Or a
// callback drops the reference that it was queued with, but can return first.
#include "Outcomes.h"

namespace kreach::detectors {
namespace {

/// What \p At releases or undoes: a pointer, or the place that it is given the
/// address of. None for any other node.
NodeId undoneBy(const FunctionCheck &In, const Node &At) {
  const Body &Code = In.Code;
  if (!At.is(NodeKind::Call) || !At.Name || At.has(Node::Cleanup))
    return None;
  if (Release Gone = releaseAt(In.Flow, Code, At))
    return Gone.How == Drop::Handoff ? None : Gone.Object;
  if (At.Form != Shape::Void || !In.Api.undoes(At.Name) ||
      In.Api[At.Name].Locks != Locking::No ||
      In.Api[At.Name].Arms != Arming::No ||
      !lockEffectOf(In.Flow, Code, At).empty())
    return None;
  // In `free_command(device, command)`, the first is only where it belongs.
  NodeId Found = None;
  for (NodeId Given : Code.arguments(At))
    if (Code[Given].Form == Shape::Pointer &&
        (Found == None || isFresh(In.Flow, Code, Given)))
      Found = addressed(Code, Given) == None ? bare(Code, Given)
                                             : addressed(Code, Given);
  return Found;
}

bool isGiven(const Body &Code, const Node &Call, AccessPath Object) {
  return Call.is(NodeKind::Call) &&
         llvm::any_of(Code.arguments(Call), [&](NodeId Given) {
           return pathOf(Code, Given) == Object ||
                  pathOf(Code, addressed(Code, Given)) == Object;
         });
}

/// The last node before \p End that can have made the clean-up necessary.
const Node *acquisitionOf(const FunctionCheck &In, const Node &Cleanup,
                          NodeId End) {
  const Body &Code = In.Code;
  AccessPath Object = pathOf(Code, undoneBy(In, Cleanup));
  bool IsRelease = bool(releaseAt(In.Flow, Code, Cleanup));
  for (const Node &At :
       llvm::reverse(llvm::ArrayRef(Code.Nodes).take_front(End)))
    if (At.is(NodeKind::Assign) && pathOf(Code, At.A) == Object
            ? Code[bare(Code, At.B)].is(NodeKind::Call) && !At.Macro
        : IsRelease
            ? pathOf(Code, referencedAt(In.Flow, Code, At)) == Object
            : isGiven(Code, At, Object) &&
                  isOpposite(In.Api, In.text(At.Name), In.text(Cleanup.Name)))
      return &At;
  return nullptr;
}

/// True if \p At does the work of \p Cleanup, or makes it someone else's.
bool settles(const FunctionCheck &In, const Node &At, const Node &Cleanup) {
  const Body &Code = In.Code;
  NodeId Object = undoneBy(In, Cleanup);
  uint32_t Root = rootLocal(Code, Object);
  bool IsVariable = Code[Object].is(NodeKind::Local);
  if ((At.is(NodeKind::Assign) && redefines(Code, At, Object)) ||
      (IsVariable && escapesAt(In.Flow, Code, At, Root)) ||
      passesCallback(Code, At))
    return true;
  if (!At.is(NodeKind::Call))
    return false;
  if (In.Api.undoes(At.Name) &&
      (isGiven(Code, At, pathOf(Code, Object)) ||
       pathOf(Code, undoneBy(In, At)) == pathOf(Code, Object)))
    return true;
  // A family of functions often has one clean-up for each stage.
  auto FamilyOf = [&](const Node &Call) {
    std::string_view Name = In.text(Call.Name);
    return Name.substr(0, Name.rfind('_'));
  };
  if (At.Name != Cleanup.Name && In.Api.undoes(At.Name) &&
      FamilyOf(At) == FamilyOf(Cleanup))
    return true;
  if (At.Name == Cleanup.Name)
    return pathOf(Code, undoneBy(In, At)) == pathOf(Code, Object);
  bool IsRelated = llvm::any_of(Code.arguments(At), [&](NodeId Given) {
    return rootLocal(Code, Given) == Root;
  });
  NodeId Other = undoneBy(In, At);
  // An owner's release may run a destructor, through a pointer.
  return (IsRelated &&
          (!At.Name || (IsVariable && mayRelease(In.Flow, Code, At, Root)) ||
           (Other != None &&
            (IsVariable || releaseAt(In.Flow, Code, At).How == Drop::Put)))) ||
         ((Other != None || IsRelated) && !In.Api.knows(At.Name) &&
          leadsTo(In.Flow, Code, At, Cleanup.Name));
}

void reportSkip(FunctionCheck &In, const Node &Cleanup, const Node &Exit,
                const Node &Start, uint32_t Branch, std::string_view Others) {
  NodeId Object = undoneBy(In, Cleanup);
  std::string Call =
      fmt::format("{} on {}", In.calledName(Cleanup), In.spelled(Object));
  Finding &Found = In.report("skipped-cleanup", Exit.Line,
                             "returns without {}, which {}", Call, Others);
  Found.step(Start.Line, "from here on, the clean-up is due");
  if (Branch)
    Found.step(Branch, "the last branch on the way");
  Found.step(Exit.Line, "returns without " + Call).Checked =
      !In.Code[Object].is(NodeKind::Local) && isUndoneAbove(In, Cleanup.Name);
}

/// True for the test in `if (needed) cleanup();`, which is the function's own
/// judgement of whether the clean-up is due.
bool decidesOn(const FunctionCheck &In, const Node &At, const Node &Cleanup) {
  const Body &Code = In.Code;
  const Block &Here = Code.Blocks[Code.blockOf(Code.idOf(At))];
  if (Here.How != Block::Exit::Branch || Here.Condition != Code.idOf(At))
    return false;
  const Block &Then = Code.Blocks[Code.successors(Here)[0].Block];
  return Then.Successors.Count == 1 &&
         Code.successors(Then)[0].Block == Code.successors(Here)[1].Block &&
         llvm::any_of(Code.nodes(Then), [&](const Node &One) {
           return One.is(NodeKind::Call) && One.Name == Cleanup.Name;
         });
}

void followOtherWay(FunctionCheck &In, const Block &From, uint32_t Way,
                    const Node &Cleanup, const Node &Start) {
  PathWalk Paths = pathsByWay(In.Code, In.ranges(), In.Api, From, Way);
  Paths.assumeValid(undoneBy(In, Cleanup)).NonZeroIsError = true;
  uint32_t Branch = 0;
  if (const Node *Exit = Paths.find([&](const Node &At, PathWalk::Path &On) {
        Branch = On.BranchLine;
        return In.Code.idOf(At) < From.Nodes.First ||
                       settles(In, At, Cleanup) || decidesOn(In, At, Cleanup)
                   ? Visit::End
               : Paths.returnsError(At, On) ? Visit::Found
                                            : Visit::GoOn;
      }))
    reportSkip(In, Cleanup, *Exit, Start, Branch,
               fmt::format("the earlier exit at line {} calls",
                           In.Code[From.Condition].Line));
}

/// The clean-ups between a block and a return, if there is no branch between.
llvm::SmallVector<const Node *> cleanupsFrom(const FunctionCheck &In,
                                             uint32_t Number) {
  llvm::SmallVector<const Node *> All;
  for (size_t Left = In.Code.Blocks.size(); Left--;) {
    const Block &Here = In.Code.Blocks[Number];
    for (const Node &At : In.Code.nodes(Here))
      if (At.is(NodeKind::Return))
        return All;
      else if (pathOf(In.Code, undoneBy(In, At)))
        All.push_back(&At);
    if (Here.Successors.Count != 1)
      break;
    Number = In.Code.successors(Here)[0].Block;
  }
  return {};
}

bool mayReturn(FunctionCheck &In, const Block &From, uint32_t Way,
               bool AsError) {
  PathWalk Paths = pathsByWay(In.Code, In.ranges(), In.Api, From, Way);
  Paths.NonZeroIsError = true;
  bool DoesWork = false;
  return Paths.find([&](const Node &At, PathWalk::Path &On) {
    DoesWork |= At.is(NodeKind::Call) && At.Form != Shape::Void &&
                undoneBy(In, At) == None && !In.Api.undoes(At.Name);
    return At.is(NodeKind::Return) && Paths.returnsError(At, On) == AsError &&
                   (AsError || DoesWork)
               ? Visit::Found
               : Visit::GoOn;
  });
}

void checkErrorExits(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::set<std::pair<Symbol, const Node *>> Followed;
  for (const Block &Here : Code.Blocks)
    for (uint32_t Way = 0;
         Here.How == Block::Exit::Branch && Here.Nodes.Count && Way < 2; ++Way)
      for (const Node *Cleanup :
           cleanupsFrom(In, Code.successors(Here)[Way].Block)) {
        const Node *Start = acquisitionOf(In, *Cleanup, Here.Nodes.end());
        if (!Start || Followed.contains({Cleanup->Name, Start}) ||
            (Start->is(NodeKind::Assign) &&
             In.Api[Code[bare(Code, Start->B)].Name].Owned &&
             Code[Start->A].is(NodeKind::Local)))
          continue;
        // A branch within the error handling is no exit.
        if (!mayReturn(In, Here, Way, true) ||
            !mayReturn(In, Here, 1 - Way, false))
          continue;
        Followed.emplace(Cleanup->Name, Start);
        followOtherWay(In, Here, 1 - Way, *Cleanup, *Start);
      }
}

void checkCallback(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (Code.Parameters != 1 || !In.Api.data(Code.Locals[0].Type).IsWork ||
      In.Does.Releases.empty())
    return;
  const Release &Last = In.Does.Releases.back();
  const Node &Object = Code[Last.Object], &Cleanup = Code[Last.Call];
  NodeId Made = Code.origin(Last.Object);
  if (Last.How != Drop::Put || !Object.is(NodeKind::Local) ||
      !Code[Made].is(NodeKind::Container) ||
      !llvm::is_contained(cleanupsFrom(In, Code.blockOf(Last.Call)), &Cleanup))
    return;
  uint32_t Branch = 0;
  if (const Node *Exit =
          In.pathsAfter(Made)
              .assumeValid(Last.Object)
              .find([&](const Node &At, PathWalk::Path &On) {
                Branch = On.BranchLine;
                return At.is(NodeKind::Call) &&
                               (In.Api[At.Name].Arms == Arming::Arm ||
                                referencedAt(In.Flow, Code, At) != None ||
                                escapesAt(In.Flow, Code, At, Object.A) ||
                                settles(In, At, Cleanup))
                           ? Visit::End
                       : At.is(NodeKind::Return) && At.Line < Cleanup.Line
                           ? Visit::Found
                           : Visit::GoOn;
              }))
    reportSkip(In, Cleanup, *Exit, Code[Made], Branch,
               fmt::format("its end calls, at line {}", Cleanup.Line));
}

void checkCleanups(FunctionCheck &In) {
  if (!In.Does.RunsAfterBoot)
    return;
  checkErrorExits(In);
  checkCallback(In);
}

} // namespace

const Detector SkippedCleanup{
    {{"skipped-cleanup", "lifetime",
      "an exit skips a clean-up that the function's other exits make", 4, 15}},
    checkCleanups};

} // namespace kreach::detectors
