#include "TaintFlow.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <bit>
#include <utility>

namespace kreach::detect {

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
    return {};
  }
  if (At.Form == Shape::Pointer) {
    use(Sink::Index, At, At.B);
    return Values[At.A].Contents ? Values[At.A] : Taint();
  }
  if (!At.isInteger() || (!Values[At.A].isNumber() && !Values[At.B].isNumber()))
    return {};
  return At.is(NodeKind::And) || At.is(NodeKind::Remainder) ? mask(At)
                                                            : arithmetic(At);
}

void TaintFlow::use(Sink How, const Node &At, NodeId Value) {
  if (Value == None || !Values[Value].isNumber() || Depth > 0)
    return;
  if (How < Sink::Comparison || Values[Value].Flaw != None)
    Result.Uses.push_back({How, Code.idOf(At), Value, Values[Value]});
}

Taint TaintFlow::cast(const Node &At) {
  Taint Value = Values[At.A];
  if (Value.Contents ? At.Form != Shape::Pointer
                     : !At.isInteger() || At.Bits < 2)
    return {};
  if (Value.isNumber() && At.Bits < Value.Bits) {
    // A register that is taken as an int, or split into bytes, is meant to be.
    const Node &From = Code[At.A];
    bool IsMeant = At.Bits >= 32 || At.Macro || From.is(NodeKind::ShiftRight) ||
                   From.is(NodeKind::And) || From.is(NodeKind::Or) ||
                   From.is(NodeKind::Xor);
    if (!IsMeant && !Value.HasUpper && Value.Flaw == None && Depth == 0) {
      Value = extend(Value, At, Event::Narrowed);
      Value.Flaw = Value.Trace;
    }
    Value.Bits = At.Bits;
  }
  return Value;
}

Taint TaintFlow::mask(const Node &At) {
  bool OnLeft = Values[At.A].isNumber();
  if (!OnLeft && At.is(NodeKind::Remainder))
    return {};
  Taint Value = Values[OnLeft ? At.A : At.B];
  NodeId Other = OnLeft ? At.B : At.A;
  const Node &Mask = Code[Code.origin(Other)];
  bool Aligns = Mask.is(NodeKind::Complement) ||
                (Mask.is(NodeKind::Constant) &&
                 wrapInteger(Mask.value(), At.Bits, true) < 0);
  if (Aligns || Values[Other].danger() > 1)
    return Value;
  if (Mask.is(NodeKind::Constant))
    Value.Bits =
        std::min<uint8_t>(Value.Bits, std::bit_width(uint64_t(Mask.value())));
  if (!Value.bounded())
    Value = extend(Value, At, Event::Masked);
  Value.HasUpper = true;
  Value.MayBeNegative = false;
  Value.Flaw = None;
  return Value;
}

Taint TaintFlow::arithmetic(const Node &At) {
  auto Number = [&](NodeId Operand) {
    return Values[Operand].isNumber() ? Values[Operand] : Taint();
  };
  Taint Left = Number(At.A), Right = Number(At.B);
  bool OnLeft = Left.danger() >= Right.danger();
  Taint Value = OnLeft ? Left : Right;
  const Node &Other = Code[Code.origin(OnLeft ? At.B : At.A)];
  int64_t Constant = Other.is(NodeKind::Constant) ? Other.value() : 0;
  // A trusted factor that is no constant is taken to be small.
  unsigned OtherBits = (OnLeft ? Right : Left) ? (OnLeft ? Right : Left).Bits
                       : Constant ? std::bit_width(uint64_t(Constant) - 1)
                                  : 4;

  unsigned Bits = Value.Bits;
  bool Underflows = false;
  switch (At.Kind) {
  case NodeKind::Add:
    // A carry counts only at the top, or a sum of bytes would soon be wide.
    Bits += Bits >= At.Bits;
    Value.HasLower |= Constant > 0 && Bits < At.Bits;
    break;
  case NodeKind::Subtract:
    Underflows = OnLeft && Constant > 0 && !Value.HasLower && !At.Macro;
    break;
  case NodeKind::Multiply:
    Bits += OtherBits;
    break;
  case NodeKind::ShiftLeft:
  case NodeKind::ShiftRight:
    use(Sink::Shift, At, At.B);
    if (!Left)
      return {};
    Value = Left;
    Bits = std::clamp<int64_t>(Left.Bits + (!OnLeft ? 0
                                            : At.is(NodeKind::ShiftLeft)
                                                ? Constant
                                                : -Constant),
                               0, 128);
    break;
  case NodeKind::Divide:
    if (!Left)
      return {};
    Value = Left;
    Bits = Left.Bits -
           std::min<unsigned>(Left.Bits, OnLeft && Constant ? OtherBits : 0);
    break;
  default:
    Bits = std::max(Left ? Left.Bits : 0, Right ? Right.Bits : 0);
  }
  if ((Underflows || Bits > At.Bits) && !Value.HasUpper && Value.Flaw == None &&
      Depth == 0) {
    Value = extend(Value, At, Event::Wrapped);
    Value.Flaw = Value.Trace;
  }
  Value.Bits = std::min<unsigned>(Bits, At.Bits);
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
    What.Bits = Code[Object].Bits;
  if (Code[Place].is(NodeKind::Local))
    std::erase_if(
        Now, [&](const Binding &One) { return One.Root == Code[Place].A; });
  bind(Place, What);
}

/// `nla_len(attr)` gives the same number each time, so a check of one call
/// holds for the next. 0 for any other call.
Key TaintFlow::readerKey(const Node &Call) const {
  const Role &Is = Whole.Roles[Call.Name];
  Key Given =
      Is.Untrusted && !Is.GivesContents && Code.arguments(Call).size() == 1
          ? placeKey(Code, Code.argument(Call, 0))
          : 0;
  return Given ? mixHash(Given, Call.Name) : 0;
}

Taint TaintFlow::readInput(const Node &At, const Role &Is) {
  if (const Binding *Known = find(readerKey(At)))
    return Known->What;
  Taint Value = source(At, Is.Untrusted, Is.GivesContents);
  Value.Bits = std::min(Value.Bits, Is.Bits);
  NodeId Element = Value.Contents ? None : attributeGivenTo(Code, At);
  const AttributeRule *Rule =
      Element == None ? nullptr
                      : Shared.Rules.ruleFor(attributeName(Code, Element));
  if (!Rule || !Rule->Limited)
    return Value;
  Value.HasUpper = Value.HasLower = true;
  return extend(Value, At, Event::PolicyLimits,
                Whole.Calls.Globals[Rule->Policy].Name);
}

Taint TaintFlow::modelledCall(const Node &At, const Role &Is) {
  auto Given = [&](Position Which) { return argumentAt(Code, At, Which); };
  use(Sink::Size, At, Given(Is.Size));
  use(Sink::Size, At, Given(Is.Count));
  if (Is.Length != Is.Size)
    use(Sink::Length, At, Given(Is.Length));

  Taint Copied;
  if (Is.Copies == Transfer::FromUser)
    Copied = source(At, Shared.UserMemory, true);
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
  // get_unaligned and its kin take a pointer.
  if (Value.Contents)
    return partOf(Value, At);
  Value.Bits = std::min(Value.Bits, At.Bits);
  return Value;
}

void TaintFlow::passArguments(const Node &At, FunctionId Callee) {
  constexpr unsigned MaxHops = 4, MuchUsed = 60;
  const Function &Target = Whole.Calls[Callee];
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
      Whole.body(Callee).Nodes.size() <= SmallBody)
    return TaintFlow(Shared, Callee, Depth + 1).run(Arguments).Returned;
  Taint Value = Shared.Functions[Callee].Returned;
  if (!Value || Value.Hops >= MaxHops)
    return {};
  if (!Whole.Calls[Callee].has(Definition::Shared)) {
    ++Value.Hops;
    return Value;
  }
  // An accessor in a header is as good as a source.
  TraceId First = Value.Trace;
  while (Shared[First].Before != None)
    First = Shared[First].Before;
  Value.Trace = source(At, Shared[First].Detail, false).Trace;
  Value.Flaw = None;
  return Value;
}

Taint TaintFlow::call(const Node &At) {
  if (Whole.Roles[At.Name].describesData())
    return modelledCall(At, Whole.Roles[At.Name]);
  Table<NodeId> Arguments = Code.arguments(At);
  FunctionId Callee = Whole.calleeOf(Code, At);
  if (Callee == None) {
    constexpr uint32_t MaxTargets = 40;
    bool IsGivenTaint = std::ranges::any_of(
        Arguments, [&](NodeId Given) { return bool(Values[Given]); });
    const CallSite *Site =
        IsGivenTaint ? Whole.Calls.siteAt(Id, Code.idOf(At)) : nullptr;
    if (Site && !Site->Guessed && Site->Targets.Count <= MaxTargets)
      for (FunctionId Target : Whole.Calls.calleesOf(*Site))
        passArguments(At, Whole.firstVariant(Target));
    return {};
  }

  passArguments(At, Callee);
  for (auto [Number, What] : Shared.Functions[Callee].Filled)
    if (++What.Hops <= 2)
      fill(Code.argument(At, Number), extend(What, At, Event::Returned));
  if (At.Form == Shape::Void)
    return {};
  Taint Value = resultOf(At, Callee);
  for (uint32_t Number = 0; NodeId Given : Arguments) {
    if (Values[Given].isNumber() && !Values[Given].bounded() &&
        Shared.comparesParameter(Callee, Number, 2))
      limit(Given, Bound::Both, At, Event::CalleeCompares);
    ++Number;
  }
  return Value;
}

} // namespace kreach::detect
