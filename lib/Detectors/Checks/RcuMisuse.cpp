// An object that readers find under RCU alone is treated as if they held a
// lock: it is unlinked in a way that breaks their walk, freed with no grace
// period, or walked to with a macro that needs the list to stay as it is.
#include "Lists.h"

namespace kreach::detectors {
namespace {

/// The link in the field Key is put into a list, or followed, under RCU.
struct RcuField {
  Symbol Key;
  CodeLine Reader;
  /// The link also serves in a list that is not read so.
  uint32_t IsAlsoPlain = 0;

  void renumber(const Renumbering &To) { To(Key, Reader); }
};

void surveyRcuFields(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  struct LinkUse : RcuField {
    /// 2 for a walk under RCU, which is the best example; 1 for an insertion.
    uint32_t Proof;
  };
  auto Find = [&](FunctionId Id, std::vector<LinkUse> &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes) {
      if (Symbol Link = walkedLink(Flow.Api, At);
          Link && Flow.Api[At.Macro].UsesRcu &&
          Flow.heldAt(Id, Code.idOf(At)) == LockSet(Flow.Api.Rcu))
        To.push_back({{Link, CodeLine::of(Code, At.Line)}, 2});
      if (NodeId Added = linkedField(Flow.Api, Code, At, Linking::Publish);
          Added != None) {
        bool UsesRcu = Flow.Api[At.Name].UsesRcu;
        To.push_back({{Code[Added].Name, CodeLine::of(Code, At.Line), !UsesRcu},
                      UsesRcu});
      }
    }
  };
  std::vector<RcuField> Rows;
  for (const LinkUse &Sum :
       sumBy(Flow.gather<LinkUse>("rcu-fields", Find).Rows, &LinkUse::Key,
             [](LinkUse &Best, const LinkUse &One) {
               uint32_t IsAlsoPlain = Best.IsAlsoPlain | One.IsAlsoPlain;
               Best = One.Proof > Best.Proof ? One : Best;
               Best.IsAlsoPlain = IsAlsoPlain;
             }))
    if (Sum.Proof)
      Rows.push_back({Sum.Key, Sum.Reader, Sum.IsAlsoPlain});
  Program.Survey.add("rcu-fields", std::move(Rows));
}

bool mayAwaitReaders(const ProgramFlow &Flow, const Body &Code, const Node &At,
                     unsigned Depth = 2) {
  if (!At.is(NodeKind::Call))
    return false;
  FunctionId Callee = Depth ? Flow.calleeOf(Code, At) : None;
  return Flow.Api[At.Name].AwaitsReaders ||
         (Callee != None &&
          llvm::any_of(Flow.body(Callee).Nodes, [&](const Node &Inner) {
            return mayAwaitReaders(Flow, Flow.body(Callee), Inner, Depth - 1);
          }));
}

void checkUnlinking(FunctionCheck &In, const Node &Call, NodeId Link,
                    const RcuField &Walked) {
  const Body &Code = In.Code;
  NodeId Entry = pointerTo(Code, Link);
  const Node *Free =
      In.pathsAfter(Code.idOf(Call)).find([&](const Node &At, auto &) {
        Release Gone = releaseAt(In.Flow, Code, At);
        return redefines(Code, At, Entry) || mayAwaitReaders(In.Flow, Code, At)
                   ? Visit::End
               : Gone.How == Drop::Free && !Gone.Delayed &&
                       pathOf(Code, Gone.Object) == pathOf(Code, Entry)
                   ? Visit::Found
                   : Visit::GoOn;
      });
  bool IsSafeForWalkers = In.Api[Call.Name].UsesRcu;
  if (!Free && IsSafeForWalkers)
    return;
  Finding &Found =
      Free ? In.report("rcu-unlink", Free->Line,
                       "{} frees {} with no grace period, and readers walk its "
                       "list under RCU",
                       In.calledName(*Free), In.spelled(Entry))
           : In.report("rcu-unlink", Call.Line,
                       "{} overwrites {}, which readers follow under RCU",
                       In.calledName(Call), In.spelled(Link));
  In.stepElsewhere(Walked.Reader, "the list is one for RCU");
  Found.step(Call.Line, "the entry is unlinked");
  if (Free)
    Found.step(Free->Line, "it is freed");
  Found.Checked =
      Walked.IsAlsoPlain ||
      llvm::any_of(
          llvm::ArrayRef(Code.Nodes).take_front(Code.idOf(Call)),
          [&](const Node &At) { return mayAwaitReaders(In.Flow, Code, At); });
}

void checkPlainWalk(FunctionCheck &In, const Node &At, const RcuField &Walked) {
  Finding &Found = In.report(
      "rcu-unlink", At.Line,
      "{} walks a list under RCU alone, and is not made for entries that go",
      In.text(At.Macro));
  In.stepElsewhere(Walked.Reader, "the list is one for RCU");
  Found.step(At.Line, "no lock of the writers is held");
}

void checkRcu(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (!In.Does.RunsAfterBoot)
    return;
  auto Readers = [&](Symbol Field) {
    return In.Program.Survey.find<RcuField>("rcu-fields", Field);
  };
  for (const Node &At : Code.Nodes) {
    if (NodeId Link = linkedField(In.Api, Code, At, Linking::Unlink);
        Link != None)
      for (const RcuField &Walked : Readers(Code[Link].Name))
        checkUnlinking(In, At, Link, Walked);
    if (Symbol Link = walkedLink(In.Api, At);
        Link && !In.Api[At.Macro].UsesRcu &&
        In.Flow.heldAt(In.Id, Code.idOf(At)) == LockSet(In.Api.Rcu))
      for (const RcuField &Walked : Readers(Link))
        checkPlainWalk(In, At, Walked);
  }
}

} // namespace

const Detector RcuMisuse{
    {{"rcu-unlink", "locking",
      "a list that is walked under RCU is changed or freed as if it were not",
      4, 12}},
    checkRcu,
    surveyRcuFields};

} // namespace kreach::detectors
