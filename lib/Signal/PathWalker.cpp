#include "PathWalker.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach::detect {
namespace {

unsigned signOfNumber(int64_t Value) {
  return Value < 0 ? Negative : Value == 0 ? Zero : Positive;
}

unsigned signsBelow(int64_t Limit) {
  return Negative | (Limit > 0 ? Zero : 0) | (Limit > 1 ? Positive : 0);
}

unsigned signsFrom(int64_t Least) {
  return Positive | (Least <= 0 ? Zero : 0) | (Least < 0 ? Negative : 0);
}

SignTest inverted(SignTest Test) {
  return {Test.Subject, Test.IfFalse, Test.IfTrue};
}

std::optional<SignTest> comparisonTest(const Api &Roles, const Body &Code,
                                       const Node &At) {
  const Node &Limit = Code[bare(Code, At.B)];
  if (!Limit.is(NodeKind::Constant))
    return {};
  int64_t Value = Limit.value();
  if (At.is(NodeKind::Equal) || At.is(NodeKind::NotEqual)) {
    // Only the side that is equal tells a sign, so a test for a positive number
    // is better remembered whole.
    if (Value > 0)
      return {};
    SignTest Unequal = Value == 0 ? signTestOf(Roles, Code, At.A)
                                  : SignTest{At.A, AnySign, Negative};
    return At.is(NodeKind::Equal) ? inverted(Unequal) : Unequal;
  }
  if (Code[At.A].Form != Shape::Signed || Value < -1 || Value > 1)
    return {};
  if (At.is(NodeKind::LessEqual) || At.is(NodeKind::Greater))
    ++Value;
  SignTest Below{At.A, signsBelow(Value), signsFrom(Value)};
  return At.is(NodeKind::Less) || At.is(NodeKind::LessEqual) ? Below
                                                             : inverted(Below);
}

} // namespace

SignTest signTestOf(const Api &Roles, const Body &Code, NodeId Condition) {
  NodeId Id = bare(Code, Condition);
  const Node &At = Code[Id];
  if (At.is(NodeKind::Not))
    return inverted(signTestOf(Roles, Code, At.A));
  // WARN_ON(!p) keeps its condition in a variable.
  if (const Node &Kept = Code[Code.origin(Id)];
      At.Macro && At.is(NodeKind::Local) &&
      (Kept.is(NodeKind::Not) || Kept.isComparison()))
    return signTestOf(Roles, Code, Code.idOf(Kept));
  if (At.isComparison())
    if (std::optional<SignTest> Test = comparisonTest(Roles, Code, At))
      return *Test;
  if (At.is(NodeKind::Call) && Code.argument(At, 0) != None) {
    if (Roles[At.Name].Errors == ErrorPointer::Test)
      return {Code.argument(At, 0), Negative, Zero | Positive};
    if (Roles[At.Name].Errors == ErrorPointer::TestOrNull)
      return {Code.argument(At, 0), Negative | Zero, Positive};
  }
  return {Id, Negative | Positive, Zero};
}

PathWalker::PathWalker(const Api &Roles, const Body &Code, NodeId After)
    : Roles(Roles), Code(Code) {
  if (After != None)
    replayUpTo(After);
}

/// Blocks that dominate the start are run; the rest only cast doubt.
void PathWalker::replayUpTo(NodeId After) {
  BlockOrder Blocks(Code);
  uint32_t Start = Code.blockOf(After);
  for (uint32_t Id : Blocks.Forward) {
    bool Certain = Blocks.dominates(Id, Start);
    if (uint32_t From = Blocks.OnlyPredecessor[Id]; Certain && From != None)
      take(Code.Blocks[From],
           Code.successors(Code.Blocks[From])[0].Block != Id);
    for (const Node &At : Code.nodes(Code.Blocks[Id])) {
      if (Certain)
        apply(At);
      else if (At.is(NodeKind::Assign))
        forget(At.A);
      if (Code.idOf(At) == After)
        break;
    }
    if (Id == Start)
      break;
  }
  Now.Block = Start;
  Now.From = After + 1;
  Now.BranchLine = 0;
}

void PathWalker::assume(Key Subject, uint32_t Root, unsigned Possible) {
  std::erase_if(Now.Facts,
                [&](const Fact &One) { return One.Subject == Subject; });
  if (Subject && Possible != AnySign)
    Now.Facts.push_back({Subject, Root, Possible});
}

unsigned PathWalker::signsOf(NodeId Value) const {
  const Node &At = Code[bare(Code, Value)];
  if (At.is(NodeKind::Constant))
    return signOfNumber(At.value());
  if (At.is(NodeKind::Call) && Roles[At.Name].Errors == ErrorPointer::Convert &&
      Code.argument(At, 0) != None)
    return signsOf(Code.argument(At, 0));
  if (Key Subject = valueKey(Code, Value))
    for (const Fact &Known : Now.Facts)
      if (Known.Subject == Subject)
        return Known.Possible;
  return AnySign;
}

bool PathWalker::returnsError(const Node &At) const {
  if (!At.is(NodeKind::Return) || At.A == None)
    return false;
  unsigned Possible = signsOf(At.A);
  if (Code[At.A].Form == Shape::Pointer)
    return !(Possible & Positive);
  return (Possible & Negative) && !(Possible & Zero);
}

void PathWalker::forget(NodeId Place) {
  Key Subject = placeKey(Code, Place);
  const Node &At = Code[bare(Code, Place)];
  uint32_t Root = At.is(NodeKind::Local) ? At.A : None;
  std::erase_if(Now.Facts, [&](const Fact &One) {
    return One.Subject == Subject || (Root != None && One.Root == Root);
  });
}

void PathWalker::apply(const Node &At) {
  if (At.is(NodeKind::AddressOf)) {
    forget(At.A);
  } else if (At.is(NodeKind::Assign)) {
    // A macro's copy of its argument is that argument under another name.
    const Node &Place = Code[At.A];
    if (Place.is(NodeKind::Local) && bare(Code, At.A) != At.A)
      return;
    unsigned Possible = signsOf(At.B);
    std::optional<int64_t> Number = numberOf(At.B);
    forget(At.A);
    assume(placeKey(Code, At.A), rootLocal(Code, At.A), Possible);
    if (Number)
      assumeNumber(At.A, *Number);
  }
}

std::optional<int64_t> PathWalker::numberOf(NodeId Value) const {
  if (const Node &At = Code[bare(Code, Value)]; At.is(NodeKind::Constant))
    return At.value();
  auto Known =
      std::ranges::find(Now.Facts, placeKey(Code, Value), &Fact::Subject);
  return Known == Now.Facts.end() ? std::nullopt : Known->Number;
}

/// Only for variables: a callee may change anything else.
void PathWalker::assumeNumber(NodeId Subject, int64_t Number) {
  const Node &At = Code[bare(Code, Subject)];
  if (!At.is(NodeKind::Local) || !At.isInteger() ||
      Code.Locals[At.A].AddressTaken)
    return;
  assume(localKey(At.A), At.A, signOfNumber(Number));
  Now.Facts.back().Number = Number;
}

bool PathWalker::narrow(NodeId Subject, unsigned Possible) {
  unsigned Before = signsOf(Subject);
  if (NonZeroIsError && Before == (Negative | Positive) &&
      Possible == (Zero | Positive) && Code[Subject].Form == Shape::Signed)
    return false;
  Possible &= Before;
  if (Possible && Possible != Before)
    assume(valueKey(Code, Subject), rootLocal(Code, Subject), Possible);
  return Possible != 0;
}

bool PathWalker::takeComparison(NodeId Condition, bool Holds) {
  const Node &Test = Code[bare(Code, Condition)];
  if (Test.is(NodeKind::Not))
    return takeComparison(Test.A, !Holds);
  if (!Test.isComparison())
    return true;
  std::optional<int64_t> Left = numberOf(Test.A), Right = numberOf(Test.B);
  if (Left && Right)
    return foldBinary(Test.Kind, *Left, *Right,
                      Code[Test.A].Form == Shape::Signed) != int64_t(!Holds);
  if (Right && Test.is(Holds ? NodeKind::Equal : NodeKind::NotEqual)) {
    if (!(signsOf(Test.A) & signOfNumber(*Right)))
      return false;
    assumeNumber(Test.A, *Right);
  }
  return true;
}

bool PathWalker::takeCase(const Block &From, uint32_t Way) {
  std::optional<int64_t> Number = numberOf(From.Condition);
  const Successor &Case = Code.successors(From)[Way];
  return !Number || Case.Low == None ||
         (Code[Case.Low].value() <= *Number &&
          *Number <= Code[Case.High].value());
}

bool PathWalker::take(const Block &From, uint32_t Way) {
  if (From.How != Block::Exit::Branch)
    return From.How == Block::Exit::Jump || takeCase(From, Way);
  if (!Code[From.Condition].Macro)
    Now.BranchLine = Code[From.Condition].Line;
  SignTest Test = signTestOf(Roles, Code, From.Condition);
  return narrow(Test.Subject, Way == 0 ? Test.IfTrue : Test.IfFalse) &&
         takeComparison(From.Condition, Way == 0);
}

bool PathWalker::walk(Visitor Visit) {
  constexpr size_t MaxEntries = 4;
  if (Code.Blocks.empty())
    return true;
  std::vector<std::vector<uint64_t>> Entered(Code.Blocks.size());
  auto IsNew = [&](const Path &Next) {
    uint64_t Hash = Next.Mark;
    for (const Fact &Known : Next.Facts)
      Hash += mixHash(Known.Subject + Known.Number.value_or(0), Known.Possible);
    std::vector<uint64_t> &Seen = Entered[Next.Block];
    if (Seen.size() == MaxEntries ||
        std::ranges::find(Seen, Hash) != Seen.end())
      return false;
    Seen.push_back(Hash);
    return true;
  };

  bool Left = false;
  for (std::vector<Path> Pending{Now}; !Pending.empty();) {
    Now = std::move(Pending.back());
    Pending.pop_back();
    const Block &Here = Code.Blocks[Now.Block];
    NodeId Id = std::max(Now.From, Here.Nodes.First);
    for (; Id < Here.Nodes.end() && Visit(Code[Id]); ++Id)
      apply(Code[Id]);
    if (Id < Here.Nodes.end())
      continue;
    Table<Successor> Next = Code.successors(Here);
    Left |= returns(Code, Here);
    Now.From = 0;
    const Path Before = Now;
    for (uint32_t Way = Next.size(); Way-- > 0;) {
      Now = Before;
      Now.Block = Next[Way].Block;
      if (take(Here, Way) && IsNew(Now))
        Pending.push_back(Now);
    }
  }
  return Left;
}

} // namespace kreach::detect
