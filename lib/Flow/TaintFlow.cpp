#include "TaintFlow.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>
#include <utility>

namespace kreach::flow {

TaintResult TaintFlow::run(std::span<const Taint> Parameters) {
  State Start;
  for (uint32_t Number = 0;
       Number < std::min<size_t>(Parameters.size(), Code.Parameters); ++Number)
    if (Parameters[Number])
      Start.push_back({pathOfLocal(Number), Number, Parameters[Number]});
  if (!solve(Code, *this, std::move(Start)).Converged)
    Flow.Budgets.note(Id, Budget::Passes);
  return std::move(Result);
}

void TaintFlow::transfer(const Node &At, State &Known) {
  Now = &Known;
  Values[Code.idOf(At)] = evaluate(At);
}

static bool isLessChecked(const Taint &One, const Taint &Other) {
  auto Rank = [](const Taint &What) {
    return std::tuple(What.danger(), What.OnlyMasked, What && !What.NonZero);
  };
  return Rank(One) > Rank(Other);
}

/// Keeps the less checked of two values. Returns true if anything changed.
bool TaintFlow::join(State &Into, const State &From) {
  bool Changed = false;
  for (const Binding &One : From) {
    auto Known = std::ranges::find(Into, One.Place, &Binding::Place);
    if (Known == Into.end())
      Into.push_back(One);
    else if (isLessChecked(One.What, Known->What))
      *Known = One;
    else
      continue;
    Changed = true;
  }
  return Changed;
}

TaintFlow::Binding *TaintFlow::find(AccessPath Place) {
  auto Known = std::ranges::find(*Now, Place, &Binding::Place);
  return Known == Now->end() ? nullptr : &*Known;
}

void TaintFlow::bind(AccessPath Where, uint32_t Root, const Taint &What) {
  constexpr size_t MostBindings = 256;
  if (Binding *Known = find(Where))
    Known->What = What;
  else if (Where && Now->size() < MostBindings)
    Now->push_back({Where, Root, What});
  else if (Where && What)
    Flow.Budgets.note(Id, Budget::UntrustedPlaces);
}

void TaintFlow::bind(NodeId Place, const Taint &What) {
  bind(pathOf(Code, Place), rootLocal(Code, Place), What);
}

Taint TaintFlow::extend(Taint What, const Node &At, Event How, Symbol Detail) {
  if (What && Depth == 0)
    What.History = std::make_shared<TraceStep>(
        TraceStep{What.History, Id, Code.idOf(At), How, Detail});
  return What;
}

Taint TaintFlow::source(const Node &At, Symbol Origin, bool Contents) {
  return {.History = std::make_shared<TraceStep>(
              TraceStep{nullptr, Id, Code.idOf(At), Event::Source, Origin}),
          .Magnitude = ValueRange::ofBits(At.Bits),
          .Contents = Contents};
}

/// A field or an element of untrusted contents. A pointer in them is no kernel
/// pointer, and is not followed.
Taint TaintFlow::partOf(Taint Base, const Node &At) {
  bool IsAggregate = At.Form == Shape::Record || At.Form == Shape::Array;
  if (!Base.Contents || (!At.isInteger() && !IsAggregate))
    return {};
  Base.Contents = IsAggregate;
  Base.Magnitude = ValueRange::ofBits(At.Bits);
  if (IsAggregate || !At.is(NodeKind::Member))
    return Base;
  Base.HasUpper |= Flow.Api.data(At.Name).IsValidated;
  for (const TraceStep *Past = Base.History.get(); Past;
       Past = Past->Before.get())
    if (Past->What == Event::FieldCompared && Past->Detail == At.Name) {
      Base.History = std::make_shared<TraceStep>(
          TraceStep{Base.History, Past->In, Past->At, Event::Compared});
      Base.HasUpper = true;
      break;
    }
  return Base;
}

Taint TaintFlow::readMember(const Node &At) {
  if (Symbol Origin = Flow.Api.data(At.Name).Untrusted) {
    Taint Value = source(At, Origin, !At.isInteger());
    // No more can arrive than the buffer holds.
    Value.HasUpper = Flow.Api.data(At.Name).Buffer == BufferPart::Length;
    return Value;
  }
  Taint Part = partOf(Values[At.A], At);
  // The type of a header says whose it is for every caller, unless it is one
  // that the kernel builds on its stack or inside a struct of its own. Stored
  // data is copied into those.
  Symbol Origin = Flow.Api.data(Code[At.A].Type).Untrusted;
  NodeId Whole = Origin ? pointerTo(Code, Code.idOf(At)) : None;
  if (Whole != None && (!Part || (Part.Inherited && !Part.HasUpper)) &&
      (Flow.Api.data(Code[Whole].Type).Untrusted ||
       Flow.Api.data(Origin).IsStored))
    return partOf(source(At, Origin, true), At);
  if (Part || !At.isInteger() || Depth > 0)
    return Part;
  Asked.push_back({Code.File, At.Name});
  const Taint *Stored = Shared.storedIn(Code.File, At.Name);
  if (!Stored || Stored->History->In == Id)
    return {};
  Part = extend(*Stored, At, Event::Loaded);
  Part.Inherited = Part.ThroughField = true;
  Part.Flaw = nullptr;
  ++Part.Hops;
  return Part;
}

Taint TaintFlow::readPlace(const Node &At) {
  if (At.is(NodeKind::Index) && Code[At.A].Form != Shape::UserPointer)
    use(Sink::Index, At, At.B);
  if (At.has(Node::Written) && !At.has(Node::Read))
    return {};
  if (!Now->empty())
    if (const Binding *Known = find(pathOf(Code, Code.idOf(At))))
      return Known->What;
  if (At.is(NodeKind::Member))
    return readMember(At);
  if (At.left() != None)
    return partOf(Values[At.A], At);
  // A macro's copy of its argument shares that argument's binding.
  NodeId Original = bare(Code, Code.idOf(At));
  return Original == Code.idOf(At) ? Taint() : Values[Original];
}

Taint TaintFlow::assign(const Node &At) {
  const Node &Place = Code[At.A];
  Taint Value = Values[At.B];
  // get_user(x, p) assigns to a place that the function itself spells.
  if (Flow.Api[At.Macro].Copies == Transfer::FromUser && !Place.Macro &&
      Place.isInteger()) {
    Value = source(At, Flow.Api.UserMemory, false);
    Value.Magnitude = ValueRange::ofBits(std::min(Place.Bits, Code[At.B].Bits));
  }
  if (const Node &Sum =
          Code[At.B].is(NodeKind::Cast) ? Code[Code[At.B].A] : Code[At.B];
      (Sum.is(NodeKind::Add) || Sum.is(NodeKind::Subtract)) &&
      Place.is(NodeKind::Local) && pathOf(Code, Sum.A) == pathOf(Code, At.A))
    use(Sink::Step, At, Sum.B);
  if (Place.is(NodeKind::Local)) {
    if (bare(Code, At.A) != At.A)
      return Value;
    std::erase_if(*Now,
                  [&](const Binding &One) { return One.Root == Place.A; });
    if (Value && !Place.Macro && Code.Locals[Place.A].Name)
      Value = extend(Value, At, Event::Assigned);
    if (Value)
      bind(At.A, Value);
    return Value;
  }

  use(Sink::Store, At, At.B);
  Value = extend(Value, At, Event::Assigned);
  bind(At.A, Value);
  if (!Value.isNumber() || Value.ThroughField)
    return Value;
  // A running total says little of what any one input made it.
  if (Place.is(NodeKind::Member) && !Place.has(Node::Read) &&
      !Flow.Api.data(Code[Place.A].Type).Bookkeeping)
    Result.Stored.emplace_back(Place.Name, Value);
  else if (Place.is(NodeKind::Deref) && !Value.Inherited &&
           Code.parameterOf(Place.A) != None)
    Result.Filled.emplace_back(Code.parameterOf(Place.A), Value);
  return Value;
}

/// The macro shows in the condition, or in what runs if that holds.
void TaintFlow::useInAssertion(const Block &From, const Assumption &Tested) {
  const Block &Then = Code.Blocks[Code.successors(From)[0].Block];
  const Node *Made = &Code[From.Condition];
  if (Flow.Api[Made->Macro].Asserts == Asserting::No && Then.Nodes.Count &&
      !Then.Successors.Count)
    Made = &Code[Then.Nodes.First];
  if (Flow.Api[Made->Macro].Asserts == Asserting::No)
    return;
  for (NodeId Operand :
       {Tested.Subject,
        Tested.Comparison == None ? None : Code[Tested.Comparison].B})
    if (Operand != None)
      use(Sink::Assertion, *Made,
          Code[Operand].is(NodeKind::And) ? Code[Operand].A : Operand);
}

bool TaintFlow::follow(const Block &From, uint32_t Way, State &Known) {
  Now = &Known;
  llvm::SmallVector<Assumption, 4> All =
      assumptionsOn(Flow.Api, Code, From, Way);
  if (All.empty())
    return true;
  const Assumption &Last = All.back();
  const Node &Subject = Code[Code.origin(Last.Subject)],
             &Test = Last.Comparison == None ? Subject : Code[Last.Comparison];
  if (Way == 0 && From.How == Block::Exit::Branch)
    useInAssertion(From, Last);
  auto Limit = [&](NodeId Operand, Bound Side) {
    limit(Operand, Side, Test, Event::Compared);
  };
  if (Subject.is(NodeKind::And) && Last.Is.number() == 0) {
    if (clearsLowBits(Code, Subject.B, Subject.Bits))
      Limit(Subject.A, Bound::Both);
  } else if (Last.Comparison != None && Last.Holds != NodeKind::NotEqual) {
    bool IsLess =
        Last.Holds == NodeKind::Less || Last.Holds == NodeKind::LessEqual;
    bool IsEqual = Last.Holds == NodeKind::Equal;
    Limit(Test.A, IsEqual ? Bound::Both : IsLess ? Bound::Upper : Bound::Lower);
    Limit(Test.B, IsEqual ? Bound::Both : IsLess ? Bound::Lower : Bound::Upper);
  } else if (From.How == Block::Exit::Switch ||
             (Last.Is.number() && Code[Last.Subject].isPlace())) {
    Limit(Last.Subject, Bound::Both);
  } else if (!Last.Is.allows(Zero) && Code[Last.Subject].isPlace() &&
             Code[Last.Subject].Form == Shape::Unsigned) {
    Limit(Last.Subject, Bound::Lower);
  } else if (!Last.Is.allows(Zero)) {
    Limit(Last.Subject, Bound::NotZero);
  }
  return true;
}

/// Bounds each place that \p Operand is computed from.
void TaintFlow::limit(NodeId Operand, Bound Side, const Node &Check,
                      Event How) {
  bool IsSigned = Code[Operand].Form == Shape::Signed &&
                  Values[Operand].Magnitude.bits() >= Code[Operand].Bits;
  constexpr unsigned MaxParts = 24;
  std::vector<NodeId> Parts;
  if (Values[Operand].isNumber())
    Parts.push_back(Operand);
  for (unsigned Done = 0; Done < MaxParts && !Parts.empty(); ++Done) {
    NodeId Part = Parts.back();
    Parts.pop_back();
    const Node &At = Code[Part];
    auto Follow = [&](NodeId Next) {
      if (Next != None && Values[Next].isNumber())
        Parts.push_back(Next);
    };
    if (At.isPlace() || At.is(NodeKind::Assign))
      limitPlace(Part, Side, IsSigned, Check, How);
    if (At.is(NodeKind::Local)) {
      Follow(Code.Locals[At.A].Definition);
    } else if (At.is(NodeKind::Call)) {
      if (Flow.Api[At.Name].Converts)
        llvm::for_each(Code.arguments(At), Follow);
      else if (AccessPath Reader = readerKey(At))
        bind(Reader, rootLocal(Code, Code.argument(At, 0)),
             limited(Values[Part], Side, IsSigned, Check, How));
    } else if (!At.isPlace()) {
      Follow(At.left());
      Follow(At.right());
    }
  }
}

Taint TaintFlow::limited(Taint What, Bound Side, bool IsSigned,
                         const Node &Check, Event How) {
  What.NonZero |= Side != Bound::Upper;
  What.OnlyMasked &= Side == Bound::Lower || Side == Bound::NotZero;
  if (Side == Bound::NotZero ||
      (What.bounded() && (What.HasLower || Side != Bound::Lower)))
    return What;
  if (Side != Bound::Lower) {
    What.MayBeNegative = Side == Bound::Upper && IsSigned && !What.HasLower;
    What.HasUpper = true;
    // The comparison itself is where a flaw before it is reported.
    What.Flaw = nullptr;
  }
  if (Side != Bound::Upper) {
    What.HasLower = true;
    What.MayBeNegative = false;
    // A signed difference that went below zero is caught here.
    if (What.Flaw && Check.isComparison() &&
        Code[Check.A].Form == Shape::Signed &&
        Flow.body(What.Flaw->In)[What.Flaw->At].is(NodeKind::Subtract))
      What.Flaw = nullptr;
  }
  return extend(What, Check, How);
}

void TaintFlow::limitPlace(NodeId Place, Bound Side, bool IsSigned,
                           const Node &Check, Event How) {
  auto Limited = [&](const Taint &What) {
    return limited(What, Side, IsSigned, Check, How);
  };
  AccessPath Where = pathOf(Code, Place);
  const Binding *Known = find(Where);
  Taint Old = Known ? Known->What : Values[Place];
  if (!Old.isNumber())
    return;
  // What was just computed from this value is bounded with it.
  for (Binding &Other : *Now)
    if (Known && Other.What.isNumber() && Other.Place != Where &&
        Other.What.History->What == Event::Assigned &&
        Known->What.History->What == Event::Assigned &&
        Other.What.History->Before == Old.History)
      Other.What = Limited(Other.What);
  bind(Place, Limited(Old));

  const Node &Member = Code[bare(Code, Place)];
  if (!Member.is(NodeKind::Member))
    return;
  // A field is often set first and validated afterwards.
  for (auto &[Field, Stored] : Result.Stored)
    if (Field == Member.Name)
      Stored = Limited(Stored);
  if (Side == Bound::Lower || Side == Bound::NotZero)
    return;
  // The contents remember the check, for the callees that they are passed to.
  uint32_t Root = rootLocal(Code, Place);
  if (Binding *Base = Root == None ? nullptr : find(pathOfLocal(Root));
      Base && Base->What.Contents)
    Base->What = extend(Base->What, Check, Event::FieldCompared, Member.Name);
}

} // namespace kreach::flow
