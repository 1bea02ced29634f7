// A path returns with a lock that the function took, while others let it go. If
// it succeeds with the lock held, or always returns with it, that is probably
// meant, and the signal only describes the function.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// True if the call may let the lock go on some of its paths, or runs code that
/// is not known here.
bool mayUnlock(const FunctionCheck &In, const Node &Call, Symbol Lock) {
  FunctionId Callee = In.Flow.calleeOf(In.Code, Call);
  auto Drops = [&](const LockState &Now) { return Now.Dropped.contains(Lock); };
  auto IsCallback = [&](NodeId Argument) {
    return In.Code[Argument].Form == Shape::FunctionPointer;
  };
  return !Call.Name || llvm::any_of(In.Code.arguments(Call), IsCallback) ||
         (Callee != None && llvm::any_of(In.Flow[Callee].LockStates, Drops));
}

void followLock(FunctionCheck &In, const Node &Taking, Symbol Lock) {
  bool IsReleased = false, IsMeant = false, IsUnclear = false;
  const Node *Exit = nullptr;
  PathWalk Paths = In.pathsAfter(In.Code.idOf(Taking));
  Paths.NonZeroIsError = true;
  // So `if (lock) spin_unlock(lock);` lets it go on every path from here.
  if (NodeId Given = In.Code.argument(Taking, 0);
      Given != None && In.Code[Given].Form == Shape::Pointer)
    Paths.assumeValid(Given);
  Paths.walk([&](const Node &At, const PathWalk::Path &On) {
    LockSet Released = lockEffectOf(In.Flow, In.Code, At).Releases,
            Held = In.Flow.locksAt(In.Id, In.Code.idOf(At)).Taken;
    // The lock goes by another name there, or is held on only some ways there.
    IsUnclear |= !(Released - Held).empty();
    IsUnclear |= At.is(NodeKind::Call) && !Released.contains(Lock) &&
                 mayUnlock(In, At, Lock);
    IsReleased |= Released.contains(Lock);
    if (At.is(NodeKind::Return)) {
      IsMeant |= At.A != None && !Paths.returnsError(At, On);
      Exit = Exit ? Exit : &At;
    }
    return !Released.contains(Lock);
  });
  if (!Exit || IsUnclear)
    return;
  IsMeant |= llvm::all_of(In.Code.Nodes, [&](const Node &At) {
    return !At.is(NodeKind::Return) ||
           In.Flow.locksAt(In.Id, In.Code.idOf(At)).Taken.contains(Lock);
  });
  In.report(IsReleased && !IsMeant ? "lock-leak" : "returns-locked", Exit->Line,
            "returns with {} held, which line {} takes", In.text(Lock),
            Taking.Line)
      .step(Taking.Line, fmt::format("{} takes it", In.calledName(Taking)))
      .step(Exit->Line, "returns");
}

void checkLocks(FunctionCheck &In) {
  if (In.Does.LockStates.empty() || In.Api.isLockWrapper(In.Code.Name))
    return;
  for (const Node &At : In.Code.Nodes)
    // A call with a result may have failed to take its lock.
    if (At.is(NodeKind::Call) && At.Form == Shape::Void)
      for (Symbol Lock : lockEffectOf(In.Flow, In.Code, At).Acquires)
        if (!In.Flow.locksAt(In.Id, In.Code.idOf(At)).Dropped.contains(Lock))
          followLock(In, At, Lock);
}

} // namespace

const Detector LockLeak{
    {{"lock-leak", "locking", "a path keeps a lock that others let go", 8, 17},
     {"returns-locked", "api", "returns with a lock that it took"}},
    checkLocks};

} // namespace kreach::detectors
