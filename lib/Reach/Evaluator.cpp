// Constant propagation over the blocks, with one addition: each value carries,
// for each sign that it might have, the gates that must then have been passed.
// That is how `err = -EPERM; if (!capable(...)) goto out; ... out: return err;`
// tells its caller that zero means the capability was held.
#include "Evaluator.h"
#include "GateMasks.h"
#include "kreach/Support/Text.h"
#include <utility>

namespace kreach {
namespace {

using As = Known::As;
/// A bit for each Sign.
using SignSet = uint8_t;
constexpr SignSet NegativeOnly = 1, ZeroOnly = 2, PositiveOnly = 4, NotZero = 5,
                  AnySign = 7;

Sign signOf(int64_t Number) {
  return Number < 0 ? Negative : Number ? Positive : Zero;
}

struct Value : Known {
  std::array<GateMask, 3> Passed = {};

  static Value of(Known What) {
    Value Made{What};
    if (What.isNumber() || What.is(As::Function) || What.is(As::Object)) {
      Made.Passed.fill(Impossible);
      Made.Passed[What.isNumber() ? signOf(What.Number) : Positive] = 0;
    }
    return Made;
  }
  static Value number(int64_t Number) { return of({As::Number, 0, Number}); }
  bool operator==(const Value &) const = default;
};

/// For `x OP c`: the signs of x that can make it true, and those that can make
/// it false.
std::pair<SignSet, SignSet> signsFor(NodeKind Operator, int64_t C,
                                     bool IsSigned) {
  SignSet Own = 1 << signOf(C), Others = C ? AnySign : NotZero;
  if (Operator == NodeKind::Equal || Operator == NodeKind::NotEqual)
    return Operator == NodeKind::Equal ? std::pair(Own, Others)
                                       : std::pair(Others, Own);
  if (C != 0 || !IsSigned)
    return {AnySign, AnySign};
  SignSet True = Operator == NodeKind::Less        ? NegativeOnly
                 : Operator == NodeKind::Greater   ? PositiveOnly
                 : Operator == NodeKind::LessEqual ? NegativeOnly | ZeroOnly
                                                   : PositiveOnly | ZeroOnly;
  return {True, AnySign & ~True};
}

/// `op & ~FLAG` is still the command.
bool clearsFewBits(int64_t Mask) { return std::popcount(uint32_t(~Mask)) <= 8; }

} // namespace

class Evaluator::Run {
public:
  Run(Evaluator &Owner, FunctionId Id, const Bindings &Arguments)
      : Owner(Owner), Work(Owner.Work), Facts(Owner.Facts), Function(Id),
        Code(Work.Linked.Bodies[Id]), Arguments(Arguments), Masks(Work),
        Values(Code.Nodes.size()), States(Code.Blocks.size()),
        Tracked(Code.Locals.size(), None) {}

  Evaluation run() {
    constexpr unsigned MostPasses = 12;
    trackLocals();
    unsigned Pass = 0;
    do {
      Again = false;
      Returned.reset();
      Done.Commands.clear();
      for (uint32_t I = 0; I < Code.Blocks.size(); ++I) {
        // Out of budget, know nothing: all is live and no gate is claimed.
        if (Pass == MostPasses)
          States[I] = {0, llvm::SmallVector<Value, 0>(States[0].Locals.size())};
        if (States[I].Held != Impossible)
          runBlock(I);
      }
    } while (Again && Pass++ < MostPasses);

    Done.Values.assign(Values.begin(), Values.end());
    for (const State &Entered : States)
      Done.Gates.push_back(Masks.toSet(Entered.Held));
    if (Returned) {
      Done.Result = Returned->Locals[0];
      for (Sign S : {Negative, Zero, Positive})
        Done.Passed[S] =
            Masks.toSet(Returned->Locals[0].Passed[S] | Returned->Held);
    }
    return std::move(Done);
  }

private:
  struct State {
    GateMask Held = Impossible;
    llvm::SmallVector<Value, 0> Locals;
  };

  Value argument(uint32_t Position) const {
    return Position < Arguments.size() && Position < Code.Parameters
               ? Value::of(Arguments[Position])
               : Value();
  }

  /// A local whose address is taken can change unseen, so only a command, which
  /// is not updated in place, is believed to stay in it.
  Value storable(uint32_t Variable, const Value &V) const {
    return Code.Locals[Variable].AddressTaken && !V.isCommand() ? Value() : V;
  }

  /// Locals whose value depends on the way taken. The others have one
  /// Definition.
  void trackLocals() {
    std::vector<bool> IsReturned(Code.Locals.size());
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Return) && N.A != None) {
        NodeId Result =
            Code[N.A].is(NodeKind::Call) && Code.argument(Code[N.A], 0) != None
                ? Code.argument(Code[N.A], 0)
                : N.A;
        if (Code[Result].is(NodeKind::Local))
          IsReturned[Code[Result].A] = true;
      }
    States[0].Held = 0;
    bool HasCommand = llvm::any_of(Arguments, std::mem_fn(&Known::isCommand));
    for (auto [I, Variable] : llvm::enumerate(Code.Locals))
      if (Variable.Assigned && Variable.Bits &&
          (HasCommand || !Variable.AddressTaken) &&
          (Variable.Definition == None || IsReturned[I])) {
        Tracked[I] = States[0].Locals.size();
        States[0].Locals.push_back(storable(I, argument(I)));
      }
  }

  GateMask passedIf(const Value &V, SignSet Signs) const {
    GateMask Mask = Impossible;
    for (Sign S : {Negative, Zero, Positive})
      if (Signs >> S & 1)
        Mask = Masks.meet(Mask, V.Passed[S]);
    return Mask;
  }

  Value truthOf(const Value &V, std::pair<SignSet, SignSet> Signs) const {
    Value Truth{
        {}, {Impossible, passedIf(V, Signs.second), passedIf(V, Signs.first)}};
    if ((Truth.Passed[Zero] == Impossible) !=
        (Truth.Passed[Positive] == Impossible))
      static_cast<Known &>(Truth) = {As::Number, 0,
                                     Truth.Passed[Zero] == Impossible};
    return Truth;
  }

  /// Turns a tunable into the gates that its two outcomes stand for.
  Value settle(const Value &V, uint32_t Line) {
    if (!V.is(As::Tunable))
      return V;
    const Tunable &Setting = Facts.Settings[V.Id];
    auto Add = [&](std::string_view How, Level Setup) {
      return Masks.add(
          Work.addGate(Setting.Kind,
                       fmt::format("{} {} its default of {}", Setting.Name, How,
                                   Setting.Default),
                       Code.File, Line, {Level::User, Setup}));
    };
    GateMask Kept = Add("may keep", Level::User),
             Changed = Add("must be changed from", Setting.ChangedBy);
    return {{},
            {V.Number ? Kept : Changed, V.Number ? Changed : Kept,
             V.Number ? Kept : Changed}};
  }

  Value binary(const Node &N) {
    const Value &Left = Values[N.A], &Right = Values[N.B];
    bool IsSigned =
        Code[N.A].Form == Shape::Signed && Code[N.B].Form == Shape::Signed;
    bool IsEquality = N.is(NodeKind::Equal) || N.is(NodeKind::NotEqual);
    if (IsEquality)
      for (auto [Tested, Against] :
           {std::pair(N.A, N.B), std::pair(N.B, N.A)}) {
        const Node &Other = Code[Code.origin(Against)];
        if (Values[Tested].is(As::Command) &&
            Code[Against].is(NodeKind::Constant)) {
          Done.Commands.push_back(Against);
          return Value::number(N.is(NodeKind::NotEqual));
        }
        // `f == known ? known() : f()` only saves a retpoline; the table's
        // gates are on the indirect call.
        if (Other.is(NodeKind::Function) && callsBothWays(Other))
          return Value::number(N.is(NodeKind::NotEqual));
      }
    if (N.is(NodeKind::And) && Left.isCommand() &&
        (Right.isNumber() ? clearsFewBits(Right.Number)
                          : Facts.intrinsic(N.Macro) == Intrinsic::SameValue))
      return Left;
    if ((Left.isNumber() || Left.is(As::Tunable)) && Right.isNumber() &&
        N.isInteger())
      if (std::optional<int64_t> Folded =
              foldBinary(N.Kind, Left.Number, Right.Number, IsSigned))
        return Value::of(
            {Left.is(As::Tunable) ? As::Tunable : As::Number,
             Left.is(As::Tunable) ? Left.Id : 0,
             wrapInteger(*Folded, N.Bits, N.Form == Shape::Signed)});
    if (N.isComparison() && Right.isNumber())
      return truthOf(Left, signsFor(N.Kind, Right.Number, IsSigned));
    return {};
  }

  bool callsBothWays(const Node &Named) const {
    auto CallsLater = [&](CallKind Kind) {
      return llvm::any_of(
          Work.Calls.sitesIn(Function), [&](const CallSite &Site) {
            return Site.At > Code.idOf(Named) && Site.Kind == Kind &&
                   llvm::is_contained(Work.Calls.calleesOf(Site), Named.A);
          });
    };
    return CallsLater(CallKind::Direct) && CallsLater(CallKind::Indirect);
  }

  Value capability(const Node &Call, const CapabilityCheck &Check) {
    auto Argument = [&](uint32_t Position) {
      NodeId Id = Code.argument(Call, Position);
      return Id == None ? Value() : Values[Id];
    };
    Value Which = Argument(Check.CapabilityArgument),
          Namespace = Argument(Check.NamespaceArgument);
    Level Needed =
        Check.NamespaceArgument == None ? Check.Fixed
        : Namespace.is(As::Object) && Facts.isInitialNamespace(Namespace.Id)
            ? Level::Root
            : Level::UserNamespace;
    std::string Name = Which.isNumber() ? Facts.capabilityName(Which.Number)
                                        : Check.Capability;
    GateMask Held = Masks.add(
        Work.addGate("capability",
                     fmt::format("{} in {} user namespace",
                                 Name.empty() ? "a capability" : Name,
                                 Needed == Level::Root ? "the initial" : "a"),
                     Code.File, Call.Line, {Needed}));
    return {{},
            {Check.GrantsOnZero ? 0 : Held, Check.GrantsOnZero ? Held : 0,
             Check.GrantsOnZero ? 0 : Held}};
  }

  /// A gate is shown where its capability is named, not deep in a wrapper.
  GateMask import(GateSetId Set, const Node &Call) {
    if (Set == None)
      return Impossible;
    GateMask Mask = 0;
    for (GateId Id : Work.gatesIn(Set)) {
      Gate Inner = Work.Out.Gates[Id];
      if (Work.text(Inner.Kind) == "unknown")
        continue;
      bool NamedHere = llvm::any_of(Code.arguments(Call), [&](NodeId Argument) {
        return Code[Argument].is(NodeKind::Constant) && Code[Argument].Name &&
               Work.text(Inner.Detail)
                   .starts_with(Work.text(Code[Argument].Name));
      });
      if (NamedHere || Work.text(Inner.File).ends_with(".h")) {
        Inner.File = Code.File;
        Inner.Line = Call.Line;
      }
      Mask |= Masks.add(Work.addGate(Inner));
    }
    return Mask;
  }

  std::optional<std::pair<SignSet, SignSet>> errorTest(const Node &Call) const {
    Intrinsic Meaning = Facts.intrinsic(Call.Name);
    if ((Meaning != Intrinsic::IsError &&
         Meaning != Intrinsic::IsErrorOrNull) ||
        Code.arguments(Call).empty())
      return std::nullopt;
    SignSet True =
        Meaning == Intrinsic::IsError ? NegativeOnly : NegativeOnly | ZeroOnly;
    return std::pair<SignSet, SignSet>(True, AnySign & ~True);
  }

  Value call(const Node &N) {
    if (N.Form == Shape::Void)
      return {};
    if (const CapabilityCheck *Check = Facts.checkMadeBy(N.Name))
      return capability(N, *Check);
    if (auto Signs = errorTest(N))
      return truthOf(Values[Code.argument(N, 0)], *Signs);
    if (Facts.intrinsic(N.Name) == Intrinsic::SameValue &&
        !Code.arguments(N).empty())
      return Values[Code.argument(N, 0)];
    std::vector<FunctionId> Callees =
        Facts.calleesThatMatter(Function, Code.idOf(N));
    if (Callees.empty())
      return {};
    Bindings Passed;
    for (NodeId Argument : Code.arguments(N))
      Passed.push_back(Values[Argument].is(As::Command) ? Known()
                                                        : Values[Argument]);
    Value Either{{}, {Impossible, Impossible, Impossible}};
    for (FunctionId Callee : Callees) {
      Outcome Result = Owner.outcomeOf(Callee, Owner.relevant(Callee, Passed));
      for (Sign S : {Negative, Zero, Positive})
        Either.Passed[S] =
            Masks.meet(Either.Passed[S], import(Result.Passed[S], N));
      if (N.Name)
        static_cast<Known &>(Either) = Result.Result;
    }
    // A module may add a handler that returns something else.
    for (GateMask &Mask : Either.Passed)
      Mask = Mask == Impossible && !N.Name ? 0 : Mask;
    return Either;
  }

  Value read(const Node &N) const {
    if (uint32_t Setting = N.has(Node::Read) ? Facts.Settings.find(N) : None;
        Setting != None)
      return {{As::Tunable, Setting, Facts.Settings[Setting].Default}};
    if (N.is(NodeKind::Global))
      return N.Form == Shape::Record && !N.has(Node::Read)
                 ? Value::of({As::Object, N.A})
                 : Value();
    if (Values[N.A].is(As::Message) && Values[N.A].Id == N.Name)
      return Value::number(Values[N.A].Number);
    bool KeepsKind =
        Values[N.A].is(As::OfKind) && Facts.Kinds.carriesKind(N.Type);
    return KeepsKind ? Value{Values[N.A]} : Value();
  }

  Value local(const Node &N, const State &Now) const {
    const Local &Variable = Code.Locals[N.A];
    if (!Variable.Bits)
      return {};
    if (Tracked[N.A] != None)
      return Now.Locals[Tracked[N.A]];
    if (Variable.Definition < Code.idOf(N))
      return Values[Variable.Definition];

    return Variable.Assigned ? Value() : storable(N.A, argument(N.A));
  }

  Value cast(const Node &N) const {
    const Value &From = Values[N.A];
    if (From.isNumber())
      return Value::of(
          {From.How, From.Id,
           wrapInteger(From.Number, N.Bits, N.Form == Shape::Signed)});
    if (N.Bits < 32)
      return From.is(As::Command) ? From : Value();
    // An error keeps its sign between int, long and pointer.
    Value Kept = From;
    if (N.Form == Shape::Unsigned)
      Kept.Passed[Negative] = Kept.Passed[Positive] = passedIf(From, NotZero);
    return Kept;
  }

  Value compute(const Node &N, State &Now) {
    switch (N.Kind) {
    case NodeKind::Constant:
      return Value::number(N.value());
    case NodeKind::Function:
      return N.A == None ? Value() : Value::of({As::Function, N.A});
    case NodeKind::Local:
      return local(N, Now);
    case NodeKind::Global:
    case NodeKind::Member:
      return read(N);
    case NodeKind::AddressOf:
      return Code[N.A].Form == Shape::Record ? Values[N.A] : Value();
    case NodeKind::Container:
      return Values[N.A].is(As::OfKind) ? Values[N.A] : Value();
    case NodeKind::Cast:
      return cast(N);
    case NodeKind::Not:
      if (Values[N.A].is(As::Tunable))
        return {{As::Tunable, Values[N.A].Id, !Values[N.A].Number}};
      return truthOf(Values[N.A], {ZeroOnly, NotZero});
    case NodeKind::Call:
      return call(N);
    case NodeKind::Assign:
      if (const Node &Place = Code[N.A];
          Place.is(NodeKind::Local) && Tracked[Place.A] != None)
        Now.Locals[Tracked[Place.A]] = storable(Place.A, Values[N.B]);
      return Values[N.B];
    case NodeKind::Return:
      if (N.A != None)
        join(Returned ? *Returned : Returned.emplace(State()),
             {Now.Held, {settle(Values[N.A], N.Line)}});
      return {};
    default:
      return N.isBinary() ? binary(N) : Value();
    }
  }

  /// Returns whether \p Into changed.
  bool join(State &Into, const State &From) const {
    if (Into.Held == Impossible) {
      Into = From;
      return true;
    }
    bool Changed = false;
    GateMask Held = Masks.meet(Into.Held, From.Held);
    for (auto [Old, New] : llvm::zip(Into.Locals, From.Locals)) {
      Value Both{static_cast<const Known &>(Old) == New ? Known(Old) : Known()};
      for (Sign S : {Negative, Zero, Positive}) {
        GateMask Mask =
            Masks.meet(Old.Passed[S] | Into.Held, New.Passed[S] | From.Held);
        Both.Passed[S] = Mask == Impossible ? Mask : Mask & ~Held;
      }
      Changed |= std::exchange(Old, Both) != Both;
    }
    return std::exchange(Into.Held, Held) != Held || Changed;
  }

  /// Notes in \p Now that a node of this block has one of \p Signs.
  void narrow(const Block &B, NodeId Id, SignSet Signs, State &Now) const {
    const Node &N = Code[Id];
    auto Through = [&](NodeId Operand, std::pair<SignSet, SignSet> When) {
      narrow(B, Operand,
             (Signs & NotZero ? When.first : 0) |
                 (Signs & ZeroOnly ? When.second : 0),
             Now);
    };
    if (!B.Nodes.contains(Id))
      return;
    if (N.is(NodeKind::Not))
      return Through(N.A, {ZeroOnly, NotZero});
    if (N.isComparison() && Values[N.B].isNumber())
      return Through(N.A, signsFor(N.Kind, Values[N.B].Number,
                                   Code[N.A].Form == Shape::Signed &&
                                       Code[N.B].Form == Shape::Signed));
    if (auto When = N.is(NodeKind::Call) ? errorTest(N) : std::nullopt)
      return Through(Code.argument(N, 0), *When);

    const Node &Place = N.is(NodeKind::Assign) ? Code[N.A] : N;
    if (!Place.is(NodeKind::Local) || Tracked[Place.A] == None ||
        Code.Locals[Place.A].AddressTaken)
      return;
    for (NodeId Later = Id + 1; Later < B.Nodes.end(); ++Later)
      if (Code[Later].is(NodeKind::Assign) &&
          Code[Code[Later].A].is(NodeKind::Local) &&
          Code[Code[Later].A].A == Place.A)
        return;
    for (Sign S : {Negative, Zero, Positive})
      if (!(Signs >> S & 1))
        Now.Locals[Tracked[Place.A]].Passed[S] = Impossible;
  }

  /// A short block that gives up with -EPERM or -EACCES.
  bool denies(uint32_t Id) const {
    constexpr uint32_t ShortBlock = 8;
    const Block &B = Code.Blocks[Id];
    return B.How == Block::Exit::Jump && B.Nodes.Count <= ShortBlock &&
           llvm::any_of(Code.nodes(B), [&](const Node &N) {
             return N.is(NodeKind::Constant) && Facts.isDenial(N.value());
           });
  }

  void goTo(uint32_t From, uint32_t To, const State &Now) {
    if (Now.Held != Impossible && join(States[To], Now) && To <= From)
      Again = true;
  }

  void branch(uint32_t Id, const State &Now) {
    const Block &B = Code.Blocks[Id];
    Table<Successor> Ways = Code.successors(B);
    uint32_t Line = Code[B.Condition].Line;
    Value Condition = settle(Values[B.Condition], Line);
    bool Understood = passedIf(Condition, NotZero) || Condition.Passed[Zero];
    for (unsigned Way : {0, 1}) {
      State Next = Now;
      Next.Held |= passedIf(Condition, Way ? ZeroOnly : NotZero);
      if (!Understood && denies(Ways[1 - Way].Block))
        Next.Held |=
            Masks.add(Work.addGate("unknown",
                                   "a guard that is not understood: " +
                                       spell(Code, B.Condition, Work.Symbols),
                                   Code.File, Line, {}));
      narrow(B, B.Condition, Way ? ZeroOnly : NotZero, Next);
      goTo(Id, Ways[Way].Block, Next);
    }
  }

  void choose(uint32_t Id, const State &Now) {
    const Block &B = Code.Blocks[Id];
    const Value &Condition = Values[B.Condition];
    for (const Successor &Case : Code.successors(B)) {
      if (Case.Low != None && Condition.is(As::Command) &&
          Case.Low == Case.High) {
        Done.Commands.push_back(Case.Low);
      } else if (Case.Low == None || !Condition.isNumber()) {
        goTo(Id, Case.Block, Now);
      } else if (Code[Case.Low].value() <= Condition.Number &&
                 Condition.Number <= Code[Case.High].value()) {
        return goTo(Id, Case.Block, Now);
      }
    }
  }

  void runBlock(uint32_t Id) {
    const Block &B = Code.Blocks[Id];
    State Now = States[Id];
    for (NodeId At = B.Nodes.First; At < B.Nodes.end(); ++At)
      Values[At] = compute(Code[At], Now);
    if (B.How == Block::Exit::Branch)
      branch(Id, Now);
    else if (B.How == Block::Exit::Switch)
      choose(Id, Now);
    else
      for (const Successor &Next : Code.successors(B))
        goTo(Id, Next.Block, Now);
  }

  Evaluator &Owner;
  Workspace &Work;
  const Knowledge &Facts;
  FunctionId Function;
  const Body &Code;
  const Bindings &Arguments;
  GateMasks Masks;
  std::vector<Value> Values;
  /// On entry to each block.
  std::vector<State> States;
  /// By local: its place in State::Locals, or None.
  std::vector<uint32_t> Tracked;
  /// Its one local is the result.
  std::optional<State> Returned;
  Evaluation Done;
  bool Again = false;
};

uint64_t hashBindings(FunctionId Id, const Bindings &Arguments) {
  uint64_t Hash = mixHash(0, Id);
  for (const Known &One : Arguments)
    Hash = mixHash(mixHash(Hash, uint64_t(One.How) << 32 | One.Id), One.Number);
  return Hash;
}

Evaluation Evaluator::evaluate(FunctionId Id, const Bindings &Arguments) {
  return Run(*this, Id, Arguments).run();
}

Outcome Evaluator::outcomeOf(FunctionId Id, const Bindings &Arguments) {
  constexpr unsigned Deepest = 24;
  if (Depth == Deepest)
    return {};
  auto [Remembered, IsNew] = Outcomes.try_emplace(hashBindings(Id, Arguments));
  Outcome &Result = Remembered->second;
  if (IsNew) {
    ++Depth;
    Result = evaluate(Id, Arguments);
    --Depth;
  }
  return Result;
}

Bindings Evaluator::relevant(FunctionId Callee, Bindings Arguments) const {
  const ParameterUses &Uses = Facts.usesOf(Callee);
  for (auto [Position, One] : llvm::enumerate(Arguments)) {
    uint32_t Wanted =
        One.isNumber() || One.is(As::Command) || One.is(As::Message)
            ? Uses.AsNumber
            : Uses.AsObject;
    if (Position >= 32 || !(Wanted >> Position & 1) || One.is(As::Tunable))
      One = {};
  }
  while (!Arguments.empty() && Arguments.back().is(As::Unknown))
    Arguments.pop_back();
  return Arguments;
}

} // namespace kreach
