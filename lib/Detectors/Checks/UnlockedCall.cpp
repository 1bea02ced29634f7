// A call without the lock that most calls of the same function hold. The lock
// must belong to something that the callee is given. Left out: callers that
// build or tear down such an object, and those that some caller of their own
// runs under the lock.
#include "Exclusion.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The function Key is usually called under a lock.
struct CallGuard {
  Symbol Key, File, Lock;
  uint32_t Guarded = 0, All = 0;
  CodeLine Example;

  void renumber(const Renumbering &To) { To(Key, File, Lock, Example); }
};

bool belongsToArgument(const ProgramFlow &Flow, const Body &Callee,
                       Symbol Lock) {
  std::string_view Record = recordOf(Flow.text(Lock));
  return llvm::any_of(
      llvm::ArrayRef(Callee.Locals).take_front(Callee.Parameters),
      [&](const Local &Given) { return Flow.text(Given.Type) == Record; });
}

/// True if the function reads or writes memory, and does not only pass its
/// arguments on or work out an address.
bool walksOrWrites(const Body &Code) {
  return llvm::any_of(Code.Nodes,
                      [&](const Node &At) {
                        return At.has(Node::Written) &&
                               dereferenced(Code, At) != None;
                      }) ||
         llvm::any_of(llvm::enumerate(Code.Blocks), [&](const auto &One) {
           return llvm::any_of(Code.successors(One.value()),
                               [&](const Successor &Next) {
                                 return Next.Block <= One.index();
                               });
         });
}

void findCallGuards(const ProgramFlow &Flow, FunctionId Id,
                    std::vector<CallGuard> &Guards) {
  constexpr uint32_t LeastGuarded = 4;
  constexpr double LeastShare = 0.7;
  const Body &Callee = Flow.body(Id);
  if (Flow.callersOf(Id).size() <= LeastGuarded ||
      !Flow[Id].Locks.Releases.empty() || !walksOrWrites(Callee))
    return;
  std::map<Symbol, CallGuard> ByLock;
  std::map<Symbol, uint32_t> TakenByCaller;
  uint32_t All = 0;
  for (SiteId Site : Flow.callersOf(Id)) {
    const CallSite &Call = Flow.Calls.Sites[Site];
    if (Call.Kind != CallKind::Direct ||
        Flow.firstVariant(Call.Caller) != Call.Caller ||
        !Flow[Call.Caller].RunsAfterBoot)
      continue;
    ++All;
    const Function &Caller = Flow.Calls[Call.Caller];
    for (Symbol Lock : Flow.locksAt(Call.Caller, Call.At).Taken)
      ++TakenByCaller[Lock];
    for (Symbol Lock : Flow.heldAt(Call.Caller, Call.At))
      if (CallGuard &Guard = ByLock[Lock]; Guard.Guarded++ == 0)
        Guard = {Callee.Name, Callee.File, Lock,
                 1,           0,           CodeLine::of(Caller, Call.Line)};
  }
  // A lock that few callers take themselves is held for something else.
  for (auto &[Lock, Guard] : ByLock)
    if (Guard.All = All; Guard.Guarded >= LeastGuarded &&
                         Guard.Guarded >= LeastShare * All &&
                         TakenByCaller[Lock] * 2 >= Guard.Guarded &&
                         belongsToArgument(Flow, Callee, Lock))
      Guards.push_back(Guard);
}

void surveyCallGuards(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, auto &To) { findCallGuards(Flow, Id, To); };
  Program.Survey.add("call-guards",
                     Flow.gather<CallGuard>("call-guards", Find).Rows);
}

void checkCallGuards(FunctionCheck &In) {
  for (const Node &At : In.Code.Nodes) {
    if (!At.is(NodeKind::Call) || !In.Does.RunsAfterBoot)
      continue;
    FunctionId Callee = In.Flow.calleeOf(In.Code, At);
    for (const CallGuard &Guard :
         In.Program.Survey.find<CallGuard>("call-guards", At.Name)) {
      LockSet Held = In.Flow.heldAt(In.Id, In.Code.idOf(At));
      if ((Callee != None && In.Flow.Calls[Callee].File != Guard.File) ||
          llvm::any_of(Held,
                       [&](Symbol Lock) {
                         return recordOf(In.text(Lock)) ==
                                recordOf(In.text(Guard.Lock));
                       }) ||
          mayGoUnguarded(In, Guard.Lock) || mayInherit(In, Guard.Lock))
        continue;
      Finding &Found = In.report(
          "unlocked-call", At.Line,
          "{} is called without {}, which {} of its {} calls hold",
          In.text(At.Name), In.text(Guard.Lock), Guard.Guarded, Guard.All);
      In.stepElsewhere(Guard.Example,
                       fmt::format("called under {}", In.text(Guard.Lock)));
      Found.step(At.Line,
                 "called under " + (Held.empty()
                                        ? "no lock that all callers hold"
                                        : Held.spell(In.Flow.Linked.Symbols)));
    }
  }
}

} // namespace

const Detector UnlockedCall{
    {{"unlocked-call", "locking",
      "a function is called without the lock that most of its calls hold", 6,
      12}},
    checkCallGuards,
    surveyCallGuards};

} // namespace kreach::detectors
