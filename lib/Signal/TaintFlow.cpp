#include "TaintFlow.h"
#include <algorithm>
#include <utility>

namespace kreach::detect {

FlowResult TaintFlow::run(std::span<const Taint> Parameters) {
  constexpr unsigned MaxPasses = 2;
  if (Code.Blocks.empty())
    return {};
  BlockOrder Blocks(Code);
  std::vector<State> Before(Code.Blocks.size());
  for (uint32_t Number = 0;
       Number < std::min<size_t>(Parameters.size(), Code.Parameters); ++Number)
    if (Parameters[Number])
      Before[0].push_back({localKey(Number), Number, Parameters[Number]});

  bool Again = true;
  for (unsigned Pass = 0; Pass < MaxPasses && std::exchange(Again, false);
       ++Pass) {
    Result = {};
    for (uint32_t Number : Blocks.Forward) {
      const Block &Here = Code.Blocks[Number];
      Now = Before[Number];
      for (const Node &At : Code.nodes(Here))
        Values[Code.idOf(At)] = evaluate(At);
      const State AtEnd = Now;
      for (uint32_t Way = 0; const Successor &Next : Code.successors(Here)) {
        Now = AtEnd;
        leaveBlock(Here, Way++);
        Again |= merge(Before[Next.Block], Now) &&
                 Blocks.Rank[Next.Block] <= Blocks.Rank[Number];
      }
    }
  }
  return std::move(Result);
}

/// Keeps the less checked of two values. Returns true if anything changed.
bool TaintFlow::merge(State &Into, const State &From) {
  if (Into.empty()) {
    Into = From;
    return !From.empty();
  }
  bool Changed = false;
  for (const Binding &One : From) {
    auto Known = std::ranges::find(Into, One.Place, &Binding::Place);
    if (Known == Into.end())
      Into.push_back(One);
    else if (One.What.danger() > Known->What.danger())
      *Known = One;
    else
      continue;
    Changed = true;
  }
  return Changed;
}

TaintFlow::Binding *TaintFlow::find(Key Place) {
  auto Known = std::ranges::find(Now, Place, &Binding::Place);
  return Known == Now.end() ? nullptr : &*Known;
}

void TaintFlow::bind(Key Where, uint32_t Root, const Taint &What) {
  constexpr size_t MaxBindings = 96;
  if (Binding *Known = find(Where))
    Known->What = What;
  else if (Where && Now.size() < MaxBindings)
    Now.push_back({Where, Root, What});
}

void TaintFlow::bind(NodeId Place, const Taint &What) {
  bind(placeKey(Code, Place), rootLocal(Code, Place), What);
}

Taint TaintFlow::extend(Taint What, const Node &At, Event How, Symbol Detail) {
  if (What && Depth == 0)
    What.Trace = Shared.addStep({What.Trace, Id, Code.idOf(At), How, Detail});
  return What;
}

Taint TaintFlow::source(const Node &At, Symbol Origin, bool Contents) {
  return {.Trace =
              Shared.addStep({None, Id, Code.idOf(At), Event::Source, Origin}),
          .Bits = At.Bits,
          .Contents = Contents};
}

/// A field or an element of untrusted contents. A pointer in them is no kernel
/// pointer, and is not followed.
Taint TaintFlow::partOf(Taint Base, const Node &At) {
  bool IsAggregate = At.Form == Shape::Record || At.Form == Shape::Array;
  if (!Base.Contents || (!At.isInteger() && !IsAggregate))
    return {};
  Base.Contents = IsAggregate;
  Base.Bits = At.Bits;
  if (IsAggregate || !At.is(NodeKind::Member))
    return Base;
  for (TraceId Past = Base.Trace; Past != None; Past = Shared[Past].Before)
    if (TraceStep Check = Shared[Past];
        Check.What == Event::FieldCompared && Check.Detail == At.Name) {
      Base.Trace =
          Shared.addStep({Base.Trace, Check.In, Check.At, Event::Compared});
      Base.HasUpper = true;
      break;
    }
  return Base;
}

Taint TaintFlow::readMember(const Node &At) {
  if (Symbol Origin = Whole.Roles.data(At.Name).Untrusted)
    return source(At, Origin, !At.isInteger());
  Taint Part = partOf(Values[At.A], At);
  // The type of a header says whose it is for every caller, unless it is one
  // that the function builds on its stack.
  Symbol Origin = Whole.Roles.data(Code[At.A].Type).Untrusted;
  if (Origin && (!Part || (Part.Inherited && !Part.HasUpper)) &&
      pointerTo(Code, Code.idOf(At)) != None)
    return partOf(source(At, Origin, true), At);
  if (Part || !At.isInteger() || Depth > 0)
    return Part;
  const Taint *Stored = Shared.storedIn(Code.File, At.Name);
  if (!Stored || Shared[Stored->Trace].In == Id)
    return {};
  Part = extend(*Stored, At, Event::Loaded);
  Part.Inherited = Part.ThroughField = true;
  Part.Flaw = None;
  ++Part.Hops;
  return Part;
}

Taint TaintFlow::readPlace(const Node &At) {
  if (At.is(NodeKind::Index) && Code[At.A].Form != Shape::UserPointer)
    use(Sink::Index, At, At.B);
  if (At.has(Node::Written) && !At.has(Node::Read))
    return {};
  if (!Now.empty())
    if (const Binding *Known = find(placeKey(Code, Code.idOf(At))))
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
  if (Whole.Roles[At.Macro].Copies == Transfer::FromUser && !Place.Macro &&
      Place.isInteger()) {
    Value = source(At, Shared.UserMemory, false);
    Value.Bits = std::min(Place.Bits, Code[At.B].Bits);
  }
  if (Place.is(NodeKind::Local)) {
    if (bare(Code, At.A) != At.A)
      return Value;
    std::erase_if(Now, [&](const Binding &One) { return One.Root == Place.A; });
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
      !Whole.Roles.data(Code[Place.A].Type).Bookkeeping)
    Result.Stored.emplace_back(Place.Name, Value);
  else if (Place.is(NodeKind::Deref) && !Value.Inherited &&
           Code.parameterOf(Place.A) != None)
    Result.Filled.emplace_back(Code.parameterOf(Place.A), Value);
  return Value;
}

void TaintFlow::leaveBlock(const Block &From, uint32_t Way) {
  if (From.How == Block::Exit::Switch && Way + 1 < From.Successors.Count)
    limit(From.Condition, Bound::Both, Code[From.Condition], Event::Compared);
  if (From.How != Block::Exit::Branch)
    return;
  bool Holds = Way == 0;
  const Node *Test = &Code[Code.origin(From.Condition)];
  for (; Test->is(NodeKind::Not); Holds = !Holds)
    Test = &Code[Code.origin(Test->A)];

  auto Limit = [&](NodeId Operand, Bound Side) {
    limit(Operand, Side, *Test, Event::Compared);
  };
  if (Test->is(NodeKind::Equal) || Test->is(NodeKind::NotEqual)) {
    if (Holds == Test->is(NodeKind::Equal)) {
      Limit(Test->A, Bound::Both);
      Limit(Test->B, Bound::Both);
    }
  } else if (Test->isComparison()) {
    bool LeftIsLess =
        Holds == (Test->is(NodeKind::Less) || Test->is(NodeKind::LessEqual));
    Limit(Test->A, LeftIsLess ? Bound::Upper : Bound::Lower);
    Limit(Test->B, LeftIsLess ? Bound::Lower : Bound::Upper);
  } else if (Test->is(NodeKind::And) && !Holds) {
    // No bit outside a mask is set.
    const Node &Mask = Code[Code.origin(Test->B)];
    if (Mask.is(NodeKind::Complement) ||
        (Mask.is(NodeKind::Constant) &&
         wrapInteger(Mask.value(), Test->Bits, true) < 0))
      Limit(Test->A, Bound::Both);
  } else if (!Holds && Test->isPlace()) {
    Limit(Code.idOf(*Test), Bound::Both);
  } else if (Test->isPlace() && Test->Form == Shape::Unsigned) {
    Limit(Code.idOf(*Test), Bound::Lower);
  }
}

/// Bounds each place that \p Operand is computed from.
void TaintFlow::limit(NodeId Operand, Bound Side, const Node &Check,
                      Event How) {
  bool IsSigned = Code[Operand].Form == Shape::Signed &&
                  Values[Operand].Bits >= Code[Operand].Bits;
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
      if (Whole.Roles[At.Name].Converts)
        Follow(Code.argument(At, 0));
      else if (Key Reader = readerKey(At))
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
  if (What.bounded() && (What.HasLower || Side != Bound::Lower))
    return What;
  if (Side != Bound::Lower) {
    What.MayBeNegative = Side == Bound::Upper && IsSigned && !What.HasLower;
    What.HasUpper = true;
    // The comparison itself is where a flaw before it is reported.
    What.Flaw = None;
  }
  if (Side != Bound::Upper) {
    What.HasLower = true;
    What.MayBeNegative = false;
    // A signed difference that went below zero is caught here.
    if (What.Flaw != None && Check.isComparison() &&
        Code[Check.A].Form == Shape::Signed &&
        Whole.body(Shared[What.Flaw].In)[Shared[What.Flaw].At].is(
            NodeKind::Subtract))
      What.Flaw = None;
  }
  return extend(What, Check, How);
}

void TaintFlow::limitPlace(NodeId Place, Bound Side, bool IsSigned,
                           const Node &Check, Event How) {
  auto Limited = [&](const Taint &What) {
    return limited(What, Side, IsSigned, Check, How);
  };
  Key Where = placeKey(Code, Place);
  const Binding *Known = find(Where);
  Taint Old = Known ? Known->What : Values[Place];
  if (!Old.isNumber())
    return;
  // What was just computed from this value is bounded with it.
  for (Binding &Other : Now)
    if (Known && Other.What.isNumber() && Other.Place != Where &&
        Shared[Other.What.Trace].What == Event::Assigned &&
        Shared[Known->What.Trace].What == Event::Assigned &&
        Shared[Other.What.Trace].Before == Old.Trace)
      Other.What = Limited(Other.What);
  bind(Place, Limited(Old));

  const Node &Member = Code[bare(Code, Place)];
  if (!Member.is(NodeKind::Member) || Side == Bound::Lower)
    return;
  // A field is often set first and validated afterwards.
  for (auto &[Field, Stored] : Result.Stored)
    if (Field == Member.Name)
      Stored = Limited(Stored);
  // The contents remember the check, for the callees that they are passed to.
  uint32_t Root = rootLocal(Code, Place);
  if (Binding *Base = Root == None ? nullptr : find(localKey(Root));
      Base && Base->What.Contents)
    Base->What = extend(Base->What, Check, Event::FieldCompared, Member.Name);
}

} // namespace kreach::detect
