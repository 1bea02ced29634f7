#include "TaintFlow.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <utility>

namespace kreach::flow {

Taint TaintFlow::evaluate(const Node &At) {
  if (At.isPlace())
    return readPlace(At);
  switch (At.Kind) {
  case NodeKind::Assign:
    return assign(At);
  case NodeKind::Call:
    return call(At);
  case NodeKind::Cast:
    return cast(At);
  case NodeKind::AddressOf: {
    Taint Within = Code[At.A].Form == Shape::Pointer ? Taint() : Values[At.A];
    Within.Contents = bool(Within);
    return Within;
  }
  case NodeKind::Return:
    // What holds for some callers only would be wrong for the others.
    if (At.A != None && (Depth > 0 || !Values[At.A].Inherited) &&
        Values[At.A].danger() > Result.Returned.danger())
      Result.Returned = extend(Values[At.A], At, Event::Returned);
    return {};
  default:
    break;
  }
  if (!At.isBinary() || (!Values[At.A] && !Values[At.B]))
    return {};
  if (At.isComparison()) {
    if (!At.is(NodeKind::Equal) && !At.is(NodeKind::NotEqual))
      for (NodeId Operand : {At.A, At.B})
        use(Sink::Comparison, At, Operand);
    if ((At.is(NodeKind::Less) || At.is(NodeKind::LessEqual)) &&
        !Values[At.A] && Code[bare(Code, At.A)].is(NodeKind::Local) &&
        !At.Macro)
      use(Sink::Count, At, At.B);
    return {};
  }
  if (At.Form == Shape::Pointer) {
    use(Sink::Index, At, At.B);
    return Values[At.A].Contents ? Values[At.A] : Taint();
  }
  if (At.is(NodeKind::Divide) || At.is(NodeKind::Remainder))
    use(Sink::Divisor, At, At.B);
  if (!At.isInteger() || (!Values[At.A].isNumber() && !Values[At.B].isNumber()))
    return {};
  return At.is(NodeKind::And) || At.is(NodeKind::Remainder) ? mask(At)
                                                            : arithmetic(At);
}

void TaintFlow::use(Sink How, const Node &At, NodeId Value) {
  if (Value == None || !Values[Value].isNumber() || Depth > 0)
    return;
  if (How < Sink::Comparison || Values[Value].Flaw)
    Result.Uses.push_back({How, Code.idOf(At), Value, Values[Value]});
}

Taint TaintFlow::cast(const Node &At) {
  Taint Value = Values[At.A];
  if (Value.Contents ? At.Form != Shape::Pointer
                     : !At.isInteger() || At.Bits < 2)
    return {};
  if (Value.isNumber() && At.Bits < Value.Magnitude.bits()) {
    // A register that is taken as an int, or split into bytes, is meant to be.
    const Node &From = Code[At.A];
    bool IsMeant = At.Bits >= 32 || At.Macro || From.is(NodeKind::ShiftRight) ||
                   From.is(NodeKind::And) || From.is(NodeKind::Or) ||
                   From.is(NodeKind::Xor) ||
                   // A sum of narrow values is stored as they were.
                   At.Bits + 4U > Value.Magnitude.bits();
    if (!IsMeant && !Value.HasUpper && !Value.Flaw && Depth == 0) {
      Value = extend(Value, At, Event::Narrowed);
      Value.Flaw = Value.History.get();
    }
    Value.fitIn(At.Bits);
  }
  return Value;
}

Taint TaintFlow::mask(const Node &At) {
  bool OnLeft = Values[At.A].isNumber();
  if (!OnLeft && At.is(NodeKind::Remainder))
    return {};
  Taint Value = Values[OnLeft ? At.A : At.B];
  NodeId Other = OnLeft ? At.B : At.A;
  if (clearsLowBits(Code, Other, At.Bits) || Values[Other].danger() > 1)
    return Value;
  if (int64_t Mask = constantAt(Code, Other).value_or(-1); Mask >= 0)
    Value.Magnitude =
        ValueRange::apply(At.Kind, Value.Magnitude, ValueRange::exactly(Mask));
  if (!Value.bounded()) {
    Value = extend(Value, At, Event::Masked);
    Value.OnlyMasked = constantAt(Code, Other).has_value();
  }
  Value.HasUpper = true;
  Value.MayBeNegative = false;
  Value.Flaw = nullptr;
  return Value;
}

Taint TaintFlow::arithmetic(const Node &At) {
  auto Number = [&](NodeId Operand) {
    return Values[Operand].isNumber() ? Values[Operand] : Taint();
  };
  Taint Left = Number(At.A), Right = Number(At.B);
  if (At.is(NodeKind::ShiftLeft) || At.is(NodeKind::ShiftRight)) {
    use(Sink::Shift, At, At.B);
    Right = {};
  }
  if (!Left && (!Right || At.is(NodeKind::Divide)))
    return {};
  bool OnLeft = At.is(NodeKind::Divide) || Left.danger() >= Right.danger();
  Taint Value = OnLeft ? Left : Right, Other = OnLeft ? Right : Left;
  int64_t Constant = constantAt(Code, OnLeft ? At.B : At.A).value_or(0);
  // A trusted operand that is no constant is taken to be small.
  ValueRange Result = ValueRange::apply(
      At.Kind, Value.Magnitude,
      Other          ? Other.Magnitude
      : Constant > 0 ? ValueRange::exactly(Constant)
                     : ValueRange::ofBits(At.is(NodeKind::ShiftLeft) ? 0 : 4));

  bool IsFull = Value.Magnitude.bits() >= At.Bits;
  bool Grows = At.is(NodeKind::Multiply)
                   ? Constant != 1
                   : At.is(NodeKind::ShiftLeft) && Constant;
  bool Wraps = At.is(NodeKind::Subtract)
                   ? OnLeft && Constant > 0 && !Value.HasLower && !At.Macro
               : At.is(NodeKind::Add)
                   ? IsFull
                   : Grows && (IsFull || Result.bits() > At.Bits);
  Value.HasLower |= At.is(NodeKind::Add) && Constant > 0 && !IsFull;
  // An upper bound does not keep a difference from going below zero.
  bool Underflows = At.is(NodeKind::Subtract) && !Value.OnlyMasked &&
                    !Value.NonZero && Value.Hops == 0;
  if (Wraps && (!Value.HasUpper || Underflows) && !Value.Flaw && Depth == 0) {
    Value = extend(Value, At, Event::Wrapped);
    Value.Flaw = Value.History.get();
  }
  // What is left after a shift by a trusted amount is a hash or a bucket.
  Value.HasUpper |= At.is(NodeKind::ShiftRight) && !Constant;
  // A sum is taken to have a part that is not zero.
  Value.NonZero |= At.is(NodeKind::Add) || At.is(NodeKind::Or);
  Value.Magnitude = Result;
  Value.fitIn(At.Bits);
  return Value;
}

/// Records that a call wrote \p What where \p Pointer points.
void TaintFlow::fill(NodeId Pointer, Taint What) {
  if (Pointer == None || !What)
    return;
  NodeId Object = addressed(Code, Pointer);
  NodeId Place = Object == None ? bare(Code, Pointer) : Object;
  bool IsNumber = Object != None && Code[Object].isInteger();
  if (Object != None && !IsNumber && Code[Object].Form != Shape::Record &&
      Code[Object].Form != Shape::Array)
    return;
  if (Object == None && !What.Contents)
    return;
  if (uint32_t Position = Code.parameterOf(Pointer);
      Position != None && !What.Inherited)
    Result.Filled.emplace_back(Position, What);
  if (IsNumber && std::exchange(What.Contents, false))
    What.Magnitude = ValueRange::ofBits(Code[Object].Bits);
  if (Code[Place].is(NodeKind::Local))
    std::erase_if(
        *Now, [&](const Binding &One) { return One.Root == Code[Place].A; });
  bind(Place, What);
}

/// `nla_len(attr)` gives the same number each time, so a check of one call
/// holds for the next. 0 for any other call.
AccessPath TaintFlow::readerKey(const Node &Call) const {
  const CallRole &Is = Flow.Api[Call.Name];
  AccessPath Given =
      Is.Untrusted && !Is.GivesContents && Code.arguments(Call).size() == 1
          ? pathOf(Code, Code.argument(Call, 0))
          : 0;
  return Given ? mixHash(Given, Call.Name) : 0;
}

Taint TaintFlow::readInput(const Node &At, const CallRole &Is) {
  if (const Binding *Known = find(readerKey(At)))
    return Known->What;
  Taint Value = source(At, Is.Untrusted, Is.GivesContents);
  Value.fitIn(Is.Bits);
  NodeId Element = Value.Contents ? None : attributeGivenTo(Code, At);
  const AttributeRule *Rule =
      Element == None ? nullptr
                      : Flow.Attributes.ruleFor(attributeName(Code, Element));
  if (!Rule || !Rule->Limited)
    return Value;
  Value.HasUpper = Value.HasLower = true;
  return extend(Value, At, Event::PolicyLimits,
                Flow.Calls.Globals[Rule->Policy].Name);
}

Taint TaintFlow::modelledCall(const Node &At, const CallRole &Is) {
  auto Given = [&](Position Which) { return Code.argument(At, Which); };
  use(Sink::Size, At, Given(Is.Size));
  use(Sink::Size, At, Given(Is.Count));
  if (Is.Length != Is.Size)
    use(Sink::Length, At, Given(Is.Length));

  Taint Copied;
  if (Is.Copies == Transfer::FromUser)
    Copied = source(At, Flow.Api.UserMemory, true);
  else if (Is.Copies == Transfer::FromInput)
    Copied = source(At, Is.Untrusted, true);
  else if (Is.Copies == Transfer::Memory && Given(Is.From) != None &&
           Values[Given(Is.From)].Contents)
    Copied = extend(Values[Given(Is.From)], At, Event::Passed,
                    At.Macro ? At.Macro : At.Name);
  if (Is.To >= 0) {
    fill(Given(Is.To), Copied);
    return {};
  }
  if (Is.Untrusted)
    return readInput(At, Is);
  if (!Is.Converts || Given(0) == None)
    return Copied;
  Taint Value = Values[Given(0)];
  // size_mul and its kin take two numbers.
  if (!Value && Given(1) != None && Values[Given(1)].isNumber())
    Value = Values[Given(1)];
  // get_unaligned and its kin take a pointer.
  if (Value.Contents)
    return partOf(Value, At);
  Value.fitIn(At.Bits);
  return Value;
}

void TaintFlow::passArguments(const Node &At, FunctionId Callee) {
  constexpr unsigned MaxHops = 4, MuchUsed = 60;
  const Function &Target = Flow.Calls[Callee];
  if (Depth > 0 || Target.has(Definition::Shared) ||
      Target.Callers.Count > MuchUsed)
    return;
  for (uint32_t Number = 0; NodeId Given : Code.arguments(At)) {
    if (Taint What = Values[Given]; What && What.Hops < MaxHops) {
      What = extend(What, At, Event::Passed, Target.Name);
      What.Inherited = true;
      ++What.Hops;
      Result.Passed.push_back({Callee, Number, What});
    }
    ++Number;
  }
}

Taint TaintFlow::resultOf(const Node &At, FunctionId Callee) {
  constexpr size_t SmallBody = 60;
  constexpr unsigned MaxDepth = 2, MaxHops = 3;
  std::vector<Taint> Arguments;
  bool IsGivenTaint = false;
  for (NodeId Given : Code.arguments(At))
    IsGivenTaint |= bool(Arguments.emplace_back(Values[Given]));
  if (IsGivenTaint && Depth < MaxDepth &&
      Flow.body(Callee).Nodes.size() <= SmallBody)
    return TaintFlow(Shared, Callee, Depth + 1, Asked).run(Arguments).Returned;
  Taint Value = resultsOf(Callee).Returned;
  if (!Value || Value.Hops >= MaxHops)
    return {};
  if (!Flow.Calls[Callee].has(Definition::Shared)) {
    ++Value.Hops;
    return Value;
  }
  // An accessor in a header is as good as a source.
  Value.History = source(At, Value.History->origin(), false).History;
  Value.Flaw = nullptr;
  return Value;
}

/// For a callee that only the index of the whole kernel knows.
Taint TaintFlow::storedResultOf(const Node &At) {
  Taint Value;
  TraceStep Step{nullptr, Id, Code.idOf(At)};
  for (const auto &Row : Flow.rowsOf(Flow.OutsideTaint, At.Name))
    if (Row.Where == Row.Result)
      Value = Row.restore(Step);
    else if (Row.Where == Row.Filled)
      fill(Code.argument(At, Row.Number), Row.restore(Step));
  return Value;
}

Taint TaintFlow::call(const Node &At) {
  if (NodeId Given = Code.argument(At, Flow.Api[At.Name].String);
      Given != None && Depth == 0 && Values[Given].Contents)
    Result.Uses.push_back({Sink::String, Code.idOf(At), Given, Values[Given]});
  if (Flow.Api[At.Name].describesData())
    return modelledCall(At, Flow.Api[At.Name]);
  Table<NodeId> Arguments = Code.arguments(At);
  FunctionId Callee = Flow.calleeOf(Code, At);
  constexpr uint32_t MaxTargets = 40;
  bool IsGivenTaint = std::ranges::any_of(
      Arguments, [&](NodeId Given) { return bool(Values[Given]); });
  if (const CallSite *Site =
          IsGivenTaint ? Flow.Calls.siteAt(Id, Code.idOf(At)) : nullptr;
      Site && !Site->Guessed && Site->Targets.Count <= MaxTargets)
    for (FunctionId Target : Flow.Calls.calleesOf(*Site))
      passArguments(At, Flow.firstVariant(Target));

  if (Callee != None)
    for (auto [Number, What] : resultsOf(Callee).Filled)
      if (++What.Hops <= 2)
        fill(Code.argument(At, Number), extend(What, At, Event::Returned));
  Taint Value = Callee == None           ? storedResultOf(At)
                : At.Form == Shape::Void ? Taint()
                                         : resultOf(At, Callee);
  uint32_t Compared = At.Form == Shape::Void || hardensCopy(Flow.Api, At)
                          ? 0
                          : Flow.summaryOf(Code, At).Compares.back();
  for (uint32_t Number = 0; NodeId Given : Arguments) {
    if (Values[Given].isNumber() && !Values[Given].bounded() && Number < 32 &&
        (Compared >> Number & 1))
      limit(Given, Bound::Both, At, Event::CalleeCompares);
    ++Number;
  }
  return Value;
}

} // namespace kreach::flow
