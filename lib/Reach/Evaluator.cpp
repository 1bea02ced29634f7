// Constant propagation over the blocks, with one addition: each value carries,
// for each sign that it might have, the gates that must then have been passed.
// That is how `err = -EPERM; if (!capable(...)) goto out; ... out: return err;`
// tells its caller that zero means the capability was held.
#include "Evaluator.h"
#include "GateMasks.h"
#include "kreach/Flow/Conditions.h"
#include "kreach/Flow/Solver.h"
#include "kreach/Support/Text.h"
#include <utility>

namespace kreach {
namespace {

using As = AbstractValue::As;
using flow::AllSigns, flow::Assumption, flow::Budget, flow::ErrorPointer,
    flow::Sign, flow::Solution, flow::ValueRange;
using enum Sign;

Sign signOf(int64_t Number) {
  return Number < 0 ? Negative : Number ? Positive : Zero;
}

struct Value : AbstractValue {
  std::array<GateMask, 3> Passed = {};

  static Value of(AbstractValue What) {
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

/// `op & ~FLAG` is still the command.
bool clearsFewBits(int64_t Mask) { return std::popcount(uint32_t(~Mask)) <= 8; }

} // namespace

class Evaluator::Run {
public:
  Run(Evaluator &Owner, FunctionId Id, const Bindings &Arguments,
      const RowFields &Row)
      : Owner(Owner), Pool(Owner.Pool), Facts(Owner.Facts), Function(Id),
        Code(Pool.Linked.code(Id)), Arguments(Arguments), Row(Row), Masks(Pool),
        Values(Code.Nodes.size()), Tracked(Code.Locals.size(), None) {}

  /// A local and a mask.
  using FlagTest = std::pair<uint32_t, int64_t>;

  struct State {
    GateMask Held = Impossible;
    llvm::SmallVector<Value, 0> Locals;
  };

  Evaluation run() {
    State Start = trackLocals();
    Solution<State> Solved = flow::solve(Code, *this, Start);
    if (!Solved.Converged) {
      // Know nothing: all is live and no gate is claimed.
      Owner.noteExhausted(Budget::GatePasses);
      return {.Values = std::vector<AbstractValue>(Code.Nodes.size()),
              .Gates = std::vector<GateSetId>(Code.Blocks.size())};
    }
    if (Masks.Overflowed)
      Owner.noteExhausted(Budget::Gates);
    Done.Values.reserve(Values.size());
    for (const Value &One : Values)
      Done.Values.push_back(asArgument(One));
    for (auto [Entered, Used] : llvm::zip(Solved.Entries, ObjectsUsed))
      Done.Gates.push_back(Entered ? Masks.toSet(Entered->Held | Used) : None);
    if (Returned) {
      Done.Result = Returned->Locals[0];
      for (Sign S : AllSigns)
        Done.Passed[S] =
            Masks.toSet(Returned->Locals[0].Passed[S] | Returned->Held);
    }
    return std::move(Done);
  }

  void beginPass() {
    Returned.reset();
    Done.Commands.clear();
  }

  void enter(uint32_t Block, State &) { Running = Block; }

  void transfer(const Node &N, State &Now) {
    Values[Code.idOf(N)] = compute(N, Now);
  }

  bool follow(const Block &B, uint32_t Way, State &Now) {
    if (B.How == Block::Exit::Branch)
      branch(B, Way, Now);
    return Now.Held != Impossible &&
           (B.How != Block::Exit::Switch || choose(B, Code.successors(B)[Way]));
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
      Value Both{Owner.either(Old, New)};
      for (Sign S : AllSigns) {
        GateMask Mask =
            Masks.meet(Old.Passed[S] | Into.Held, New.Passed[S] | From.Held);
        Both.Passed[S] = Mask == Impossible ? Mask : Mask & ~Held;
      }
      Changed |= std::exchange(Old, Both) != Both;
    }
    return std::exchange(Into.Held, Held) != Held || Changed;
  }

private:
  Value argument(uint32_t Position) {
    if (Position >= Arguments.size() || Position >= Code.Parameters)
      return {};
    const AbstractValue &Given = Arguments[Position];
    if (!Given.is(As::Flags) || Given.Number != -1)
      return Value::of(Given);
    GateMask IfSet = import(Given.Id, {});
    return {{}, {IfSet, 0, IfSet}};
  }

  /// A callee may test the result of a check that its caller made.
  AbstractValue asArgument(const Value &V) {
    GateMask IfSet = V.is(As::Unknown) && V.Passed[Positive]
                         ? passedIf(V, ValueRange::truth(true))
                         : 0;
    return IfSet != Impossible && Masks.strength(IfSet)
               ? AbstractValue{As::Flags,
                               Masks.toSet(Masks.withoutPrerequisites(IfSet)),
                               -1}
               : AbstractValue(V);
  }

  /// A local whose address is taken can change unseen, so only a command, which
  /// is not updated in place, is believed to stay in it.
  Value storable(uint32_t Variable, const Value &V) const {
    return Code.Locals[Variable].AddressTaken && !V.isCommand() ? Value() : V;
  }

  /// Locals whose value depends on the way taken. The others have one
  /// Definition.
  State trackLocals() {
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
    State Start{0};
    bool HasCommand =
        llvm::any_of(Arguments, std::mem_fn(&AbstractValue::isCommand));
    for (auto [I, Variable] : llvm::enumerate(Code.Locals))
      if (Variable.Assigned && Variable.Bits &&
          (HasCommand || !Variable.AddressTaken) &&
          (Variable.Definition == None || IsReturned[I])) {
        Tracked[I] = Start.Locals.size();
        Start.Locals.push_back(storable(I, argument(I)));
      }
    constexpr size_t MostFlagTests = 24;
    if (Facts.makesCheck(Function))
      for (const Node &N : Code.Nodes)
        if (std::optional<FlagTest> Test = flagTest(N);
            Test && FlagTests.size() < MostFlagTests &&
            FlagTests.try_emplace(*Test, Start.Locals.size()).second)
          Start.Locals.emplace_back();
    return Start;
  }

  /// `variable & MASK`, which is tracked as if it were a variable itself.
  std::optional<FlagTest> flagTest(const Node &N) const {
    if (!N.is(NodeKind::And) || !Code[N.A].is(NodeKind::Local) ||
        Code[N.A].has(Node::Written) || !Code[N.B].is(NodeKind::Constant) ||
        Code.Locals[Code[N.A].A].AddressTaken)
      return std::nullopt;
    return FlagTest(Code[N.A].A, Code[N.B].value());
  }

  /// A flag that is set has the gates of every test that it is part of.
  Value testFlags(const Node &N, const State &Now) {
    const Value &Flags = Values[N.A];
    int64_t Mask = Values[N.B].Number;
    GateMask IfSet = Flags.is(As::Flags) && !(Mask & ~Flags.Number)
                         ? import(Flags.Id, N)
                         : 0;
    Value Result;
    if (std::optional<FlagTest> Own = flagTest(N))
      for (auto [Test, Place] : FlagTests) {
        if (Test == Own)
          Result = Now.Locals[Place];
        else if (Test.first == Own->first && !(Mask & ~Test.second))
          IfSet |= passedIf(Now.Locals[Place], ValueRange::truth(true));
      }
    Result.Passed[Negative] |= IfSet;
    Result.Passed[Positive] |= IfSet;
    return Result;
  }

  /// For a callee that tests the flags again.
  Value asFlags(uint32_t Variable, const State &Now) {
    for (auto [Test, Place] : FlagTests)
      if (GateMask IfSet =
              Test.first == Variable
                  ? passedIf(Now.Locals[Place], ValueRange::truth(true))
                  : 0;
          IfSet != Impossible && Masks.withoutPrerequisites(IfSet))
        return {{As::Flags, Masks.toSet(IfSet), Test.second}};
    return {};
  }

  void assignLocal(const Node &Assign, State &Now) const {
    uint32_t Variable = Code[Assign.A].A;
    if (Tracked[Variable] != None)
      Now.Locals[Tracked[Variable]] = storable(Variable, Values[Assign.B]);
    const Node &New = Code[Assign.B];
    int64_t Changed =
        New.is(NodeKind::Or) && New.A == Assign.A && Values[New.B].isNumber()
            ? Values[New.B].Number
            : -1;
    for (auto [Test, Place] : FlagTests)
      if (Test.first == Variable && (Test.second & Changed))
        Now.Locals[Place] = {};
  }

  GateMask passedIf(const Value &V, ValueRange Is) const {
    GateMask Mask = Impossible;
    for (Sign S : AllSigns)
      if (Is.allows(S))
        Mask = Masks.meet(Mask, V.Passed[S]);
    return Mask;
  }

  Value truthOf(const Value &V, ValueRange IfTrue, ValueRange IfFalse) const {
    Value Truth{{}, {Impossible, passedIf(V, IfFalse), passedIf(V, IfTrue)}};
    if ((Truth.Passed[Zero] == Impossible) !=
        (Truth.Passed[Positive] == Impossible))
      static_cast<AbstractValue &>(Truth) = {As::Number, 0,
                                             Truth.Passed[Zero] == Impossible};
    return Truth;
  }

  /// Turns a tunable or a pointer into the gates that its two outcomes stand
  /// for.
  Value settle(const Value &V, uint32_t Line) {
    if (V.is(As::Optional)) {
      GateMask Made = Masks.add(Owner.Needed.gateOf(V.Id));
      return {{}, {Made, 0, Made}};
    }
    if (!V.is(As::Tunable))
      return V;
    const Reading &Read = Owner.Readings[V.Id];
    const Tunable &Setting = Facts.Settings[Read.Of];
    auto Add = [&](bool IsKept) {
      Gate Made{
          .Kind = Pool.Symbols.intern(Setting.Kind),
          .Detail = Pool.Symbols.intern(fmt::format(
              "{} {} its default of {}", Setting.Name,
              IsKept ? "may keep" : "must be changed from", Setting.Default)),
          .File = Code.File,
          .Line = Line,
          .Asks = {Level::User, IsKept ? Level::User : Setting.ChangedBy},
          .Is = IsKept ? Gate::Role::KeptSetting : Gate::Role::ChangedSetting,
          .IsExact = Read.IsExact,
          .ChangedBy = Setting.ChangedBy,
          .Name = Setting.Key};
      for (auto [Bit, Result] : llvm::enumerate(Read.Values))
        Made.Passes |= ((!Result == !V.Number) == IsKept) << Bit;
      return Masks.add(Pool.addGate(Made));
    };
    GateMask Kept = Add(true), Changed = Add(false);
    return {{},
            {V.Number ? Kept : Changed, V.Number ? Changed : Kept,
             V.Number ? Kept : Changed}};
  }

  Value binary(const Node &N, const State &Now) {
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
        if (Facts.isInitialNamespace(Code, Against)) {
          GateMask Equal = Masks.add(
              Pool.addGate("namespace", "the namespace is the initial one",
                           Code.File, N.Line, {}));
          bool IsEqual = N.is(NodeKind::Equal);
          return {{}, {Impossible, IsEqual ? 0 : Equal, IsEqual ? Equal : 0}};
        }
        // A file that has a device's operations was opened as that device.
        if (GateSetId Opened = Values[Against].is(As::Object) &&
                                       Code[Tested].is(NodeKind::Member)
                                   ? Owner.GatesToOpen(Values[Against].Id)
                                   : 0) {
          GateMask Equal = import(Opened, N);
          bool IsEqual = N.is(NodeKind::Equal);
          return {{}, {Impossible, IsEqual ? 0 : Equal, IsEqual ? Equal : 0}};
        }
        // `f == known ? known() : f()` only saves a retpoline; the table's
        // gates are on the indirect call.
        if (Other.is(NodeKind::Function) && callsBothWays(Other))
          return Value::number(N.is(NodeKind::NotEqual));
      }
    if (N.is(NodeKind::And) && Left.isCommand() &&
        (Right.isNumber()
             ? clearsFewBits(Right.Number)
             : Pool.Api[N.Macro].Errors == ErrorPointer::SameValue))
      return Left;
    auto Fold = [&](int64_t Number) {
      std::optional<int64_t> Folded =
          foldBinary(N.Kind, Number, Right.Number, IsSigned);
      return Folded ? std::optional(
                          wrapInteger(*Folded, N.Bits, N.Form == Shape::Signed))
                    : Folded;
    };
    if ((Left.isNumber() || Left.is(As::Tunable)) && Right.isNumber() &&
        N.isInteger())
      if (std::optional<int64_t> Folded = Fold(Left.Number)) {
        if (Left.isNumber())
          return Value::number(*Folded);
        Reading Read = Owner.Readings[Left.Id];
        for (int64_t &One : Read.Values)
          One = Fold(One).value_or(0);
        Read.IsExact &= N.isComparison() &&
                        Right.Number >= SettingSamples.front() &&
                        Right.Number <= SettingSamples.end()[-2];
        return {Owner.valueOf(Read, *Folded)};
      }
    if (N.is(NodeKind::And) && Right.isNumber())
      return testFlags(N, Now);
    if (N.isComparison() && Right.isNumber())
      return truthOf(Left.is(As::Optional) ? settle(Left, N.Line) : Left,
                     ValueRange::satisfying(N.Kind, Right.Number, IsSigned),
                     ValueRange::satisfying(flow::negated(N.Kind), Right.Number,
                                            IsSigned));
    return {};
  }

  bool callsBothWays(const Node &Named) const {
    auto CallsLater = [&](CallKind Kind) {
      return llvm::any_of(
          Pool.Calls.sitesIn(Function), [&](const CallSite &Site) {
            return Site.At > Code.idOf(Named) && Site.Kind == Kind &&
                   llvm::is_contained(Pool.Calls.calleesOf(Site), Named.A);
          });
    };
    return CallsLater(CallKind::Direct) && CallsLater(CallKind::Indirect);
  }

  Value capability(const Node &Call, const model::CapabilityGate &Check) {
    auto Argument = [&](uint32_t Position) {
      NodeId Id = Code.argument(Call, Position);
      return Id == None ? Value() : Values[Id];
    };
    Value Which = Argument(Check.CapabilityArgument),
          Namespace = Argument(Check.NamespaceArgument);
    Level Needed = Check.NamespaceArgument < 0 ? Check.Privilege
                   : Namespace.is(As::Object) &&
                           Pool.Api.data(Pool.Calls.Globals[Namespace.Id].Name)
                               .IsInitialNamespace
                       ? Level::Root
                       : Level::UserNamespace;
    std::string Name = Which.isNumber() ? Facts.capabilityName(Which.Number)
                                        : Check.Capability;
    GateMask Held = Masks.add(
        Pool.addGate("capability",
                     fmt::format("{} in {} user namespace",
                                 Name.empty() ? "a capability" : Name,
                                 Needed == Level::Root ? "the initial" : "a"),
                     Code.File, Call.Line, {Needed}));
    return {{},
            {Check.GrantsOnZero ? 0 : Held, Check.GrantsOnZero ? Held : 0,
             Check.GrantsOnZero ? 0 : Held}};
  }

  Value staticKey(const Node &Call, const model::StaticKey &Test) {
    PrerequisiteId Key = Owner.Needed.ofKeyTested(Code, Call);
    if (Key == None)
      return {};
    Value On = settle({{As::Optional, Key}}, Call.Line);
    NodeId Inverted = Code.argument(Call, Test.Inverted);
    return Inverted != None && Values[Inverted].Number
               ? truthOf(On, ValueRange::truth(false), ValueRange::truth(true))
               : On;
  }

  /// A gate is shown where its capability is named, not deep in a wrapper.
  GateMask import(GateSetId Set, const Node &Call) {
    if (Set == None)
      return Impossible;
    GateMask Mask = 0;
    for (GateId Id : Pool.gatesIn(Set)) {
      Gate Inner = Pool.Out.Gates[Id];
      if (Inner.Is == Gate::Role::Guess)
        continue;
      if (Inner.standsForPrerequisite() || !Call.is(NodeKind::Call)) {
        Mask |= Masks.add(Id);
        continue;
      }
      bool NamedHere = llvm::any_of(Code.arguments(Call), [&](NodeId Argument) {
        return Code[Argument].is(NodeKind::Constant) && Code[Argument].Name &&
               Pool.text(Inner.Detail)
                   .starts_with(Pool.text(Code[Argument].Name));
      });
      if (NamedHere || Pool.text(Inner.File).ends_with(".h")) {
        Inner.File = Code.File;
        Inner.Line = Call.Line;
      }
      Mask |= Masks.add(Pool.addGate(Inner));
    }
    return Mask;
  }

  Value call(const Node &N) {
    if (N.Form == Shape::Void)
      return {};
    if (const model::CapabilityGate *Check = Facts.checkMadeBy(N.Name))
      return capability(N, *Check);
    if (const model::StaticKey *Test = Owner.Needed.keyTestMadeBy(N.Name))
      return staticKey(N, *Test);
    if (std::optional<ValueRange> IfTrue = errorTest(Pool.Api, Code, N, true))
      return truthOf(Values[Code.argument(N, 0)], *IfTrue,
                     *errorTest(Pool.Api, Code, N, false));
    if (Pool.Api[N.Name].Errors == ErrorPointer::SameValue &&
        !Code.arguments(N).empty())
      return Values[Code.argument(N, 0)];
    std::vector<FunctionId> Callees =
        Facts.calleesThatMatter(Function, Code.idOf(N));
    if (N.Name && Owner.Assumed.Helpers &&
        Owner.Assumed.Helpers->contains(Code[N.A].A))
      Callees = {Code[N.A].A};
    if (Callees.empty())
      return {};
    Bindings Passed;
    for (NodeId Argument : Code.arguments(N))
      Passed.push_back(Values[Argument].is(As::Command) ? AbstractValue()
                                                        : Values[Argument]);
    Value Either{{}, {Impossible, Impossible, Impossible}};
    for (FunctionId Callee : Callees) {
      Outcome Result = Owner.outcomeOf(Callee, Owner.relevant(Callee, Passed));
      for (Sign S : AllSigns)
        Either.Passed[S] =
            Masks.meet(Either.Passed[S], import(Result.Passed[S], N));
      if (N.Name)
        static_cast<AbstractValue &>(Either) = Result.Result;
    }
    // A module may add a handler that returns something else.
    for (GateMask &Mask : Either.Passed)
      Mask = Mask == Impossible && !N.Name ? 0 : Mask;
    return Either;
  }

  Value read(const Node &N) const {
    if (uint32_t Setting = N.has(Node::Read) ? Facts.Settings.find(N) : None;
        Setting != None)
      return {Owner.valueOf({Setting}, Facts.Settings[Setting].Default)};
    if (N.is(NodeKind::Global) && N.Form == Shape::Record && !N.has(Node::Read))
      return Value::of({As::Object, N.A});
    if (N.is(NodeKind::Member)) {
      for (auto [Field, Number] : Row.empty() ? Owner.Assumed.Fields : Row)
        if (Field == N.Name)
          return Value::number(Number);
      if (Values[N.A].is(As::Message) && Values[N.A].Id == N.Name)
        return Value::number(Values[N.A].Number);
      if (Values[N.A].is(As::OfKind) && Facts.Kinds.carriesKind(N.Type))
        return Value{Values[N.A]};
    }
    PrerequisiteId Set = N.Form == Shape::Pointer && N.has(Node::Read)
                             ? Owner.Needed.ofPointer(N.Name)
                             : None;
    return Set == None ? Value() : Value{{As::Optional, Set}};
  }

  Value local(const Node &N, const State &Now) {
    const Local &Variable = Code.Locals[N.A];
    if (!Variable.Bits)
      return {};
    Value Held = Tracked[N.A] != None ? Now.Locals[Tracked[N.A]]
                 : Variable.Definition < Code.idOf(N)
                     ? Values[Variable.Definition]
                 : Variable.Assigned ? Value()
                                     : storable(N.A, argument(N.A));
    return Held == Value() ? asFlags(N.A, Now) : Held;
  }

  /// A struct on the stack, in which one constant says what is asked for.
  Value messageIn(uint32_t Variable) const {
    Value Found;
    if (!Facts.hasSelector(Code.Locals[Variable].Type))
      return Found;
    for (const Node &N : Code.Nodes) {
      if (!N.is(NodeKind::Assign) || !Code[N.A].is(NodeKind::Member) ||
          !Facts.isSelector(Code[N.A].Name))
        continue;
      if (const Node &Whole = Code[Code[N.A].A];
          !Whole.is(NodeKind::Local) || Whole.A != Variable)
        continue;
      if (!Found.is(As::Unknown) || !Code[N.B].is(NodeKind::Constant))
        return {};
      Found = {{As::Message, Code[N.A].Name, Code[N.B].value()}};
    }
    return Found;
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
      Kept.Passed[Negative] = Kept.Passed[Positive] =
          passedIf(From, ValueRange::truth(true));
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
      // Whoever reads an object's field has the object.
      if (PrerequisiteId Made = N.has(Node::Arrow) && N.has(Node::Read) &&
                                        Code.parameterOf(N.A) == None
                                    ? Owner.Needed.ofRecord(Code[N.A].Type)
                                    : None;
          Made != None)
        Now.Held |= ObjectsUsed[Running] |=
            Masks.add(Owner.Needed.gateOf(Made));
      return read(N);
    case NodeKind::AddressOf:
      if (GlobalId Table = Code[N.A].is(NodeKind::Index)
                               ? globalAddressed(Code, Code.idOf(N))
                               : None;
          Table != None && Facts.holdsHandlers(Table))
        return {Owner.rowOf({Table})};
      if (Code[N.A].is(NodeKind::Local) && Code[N.A].Form == Shape::Record)
        return messageIn(Code[N.A].A);
      return Code[N.A].Form == Shape::Record ? Values[N.A] : Value();
    case NodeKind::Container:
      return Values[N.A].is(As::OfKind) ? Values[N.A] : Value();
    case NodeKind::Cast:
      return cast(N);
    case NodeKind::Not:
      if (Values[N.A].is(As::Tunable)) {
        Reading Read = Owner.Readings[Values[N.A].Id];
        for (int64_t &One : Read.Values)
          One = !One;
        return {Owner.valueOf(Read, !Values[N.A].Number)};
      }
      return truthOf(settle(Values[N.A], N.Line), ValueRange::truth(false),
                     ValueRange::truth(true));
    case NodeKind::Call:
      return call(N);
    case NodeKind::Assign:
      if (Code[N.A].is(NodeKind::Local))
        assignLocal(N, Now);
      return Values[N.B];
    case NodeKind::Return:
      if (N.A != None)
        join(Returned ? *Returned : Returned.emplace(State()),
             {Now.Held, {settle(Values[N.A], N.Line)}});
      return {};
    default:
      return N.isBinary() ? binary(N, Now) : Value();
    }
  }

  /// Notes in \p Now what a way out of a block says of a variable.
  void narrow(const Block &B, const Assumption &Said, State &Now) const {
    const Node &N = Code[Said.Subject],
               &Place = N.is(NodeKind::Assign) ? Code[N.A] : N;
    std::optional<FlagTest> Test = flagTest(N);
    uint32_t Variable = Test ? Test->first : Place.A;
    uint32_t Slot =
        Test ? (FlagTests.contains(*Test) ? FlagTests.at(*Test) : None)
        : Place.is(NodeKind::Local) ? Tracked[Variable]
                                    : None;
    if (!B.Nodes.contains(Said.Subject) || Slot == None ||
        Code.Locals[Variable].AddressTaken)
      return;
    for (NodeId Later = Said.Subject + 1; Later < B.Nodes.end(); ++Later)
      if (Code[Later].is(NodeKind::Assign) &&
          Code[Code[Later].A].is(NodeKind::Local) &&
          Code[Code[Later].A].A == Variable)
        return;
    // A large unsigned number may have been taken for either sign.
    ValueRange Is =
        Place.Form == Shape::Unsigned && Said.Is.number() != 0
            ? Said.Is | ValueRange::of(Negative) | ValueRange::of(Positive)
            : Said.Is;
    for (Sign S : AllSigns)
      if (!Is.allows(S))
        Now.Locals[Slot].Passed[S] = Impossible;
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

  void branch(const Block &B, uint32_t Way, State &Now) {
    uint32_t Line = Code[B.Condition].Line;
    Value Condition = settle(Values[B.Condition], Line);
    bool Understood = Masks.withoutPrerequisites(
        passedIf(Condition, ValueRange::truth(true)) | Condition.Passed[Zero]);
    Now.Held |= passedIf(Condition, ValueRange::truth(Way == 0));
    Now.Held |= Masks.overInitialNamespace(Now.Held);
    if (!Understood && denies(Code.successors(B)[1 - Way].Block))
      Now.Held |=
          Masks.add(Pool.addGate("unknown",
                                 "a guard that is not understood: " +
                                     spell(Code, B.Condition, Pool.Symbols),
                                 Code.File, Line, {}));
    if (GateMask Passed = passedIf(Condition, ValueRange::truth(Way == 0));
        Passed != Impossible && Masks.withoutPrerequisites(Passed) &&
        denies(Code.successors(B)[1 - Way].Block))
      for (GateId Id : Pool.gatesIn(Masks.toSet(Passed)))
        if (Pool.text(Pool.Out.Gates[Id].Kind) == "sysctl")
          Pool.markRefusing(Id);
    if (Now.Locals.empty())
      return;
    for (const Assumption &Said :
         assumptionsOn(Pool.Api, Code, B, Way, [&](NodeId Id) {
           return Values[Id].isNumber() ? std::optional(Values[Id].Number)
                                        : std::nullopt;
         }))
      narrow(B, Said, Now);
  }

  /// Whether a switch can take this way.
  bool choose(const Block &B, const Successor &Case) {
    const Value &Condition = Values[B.Condition];
    if (Case.Low != None && Condition.is(As::Command) &&
        Case.Low == Case.High) {
      Done.Commands.push_back(Case.Low);
      return false;
    }
    return !Condition.isNumber() ||
           &Case ==
               llvm::find_if(Code.successors(B), [&](const Successor &One) {
                 return One.Low == None ||
                        (Code[One.Low].value() <= Condition.Number &&
                         Condition.Number <= Code[One.High].value());
               });
  }

  Evaluator &Owner;
  RoutePool &Pool;
  const CallRelevance &Facts;
  FunctionId Function;
  const Body &Code;
  const Bindings &Arguments;
  const RowFields &Row;
  GateMasks Masks;
  std::vector<Value> Values;
  /// By local: its place in State::Locals, or None.
  std::vector<uint32_t> Tracked;
  /// The same for each test of flags.
  std::map<FlagTest, uint32_t> FlagTests;
  /// By block: the objects that it reads, which hold for all of it.
  std::vector<GateMask> ObjectsUsed = std::vector<GateMask>(Code.Blocks.size());
  uint32_t Running = 0;
  /// Its one local is the result.
  std::optional<State> Returned;
  Evaluation Done;
};

uint64_t hashBindings(FunctionId Id, const Bindings &Arguments) {
  uint64_t Hash = mixHash(0, Id);
  for (const AbstractValue &One : Arguments)
    Hash = mixHash(mixHash(Hash, uint64_t(One.How) << 32 | One.Id), One.Number);
  // A DenseMap keeps the two highest keys for itself.
  return Hash >> 1;
}

Evaluation Evaluator::evaluate(FunctionId Id, const Bindings &Arguments,
                               const RowFields &Row) {
  Stack.push_back(Id);
  Evaluation Done = Run(*this, Id, Arguments, Row).run();
  Stack.pop_back();
  return Done;
}

Evaluation Evaluator::assuming(FunctionId Id, Premise Given) {
  // What was remembered with no premise does not hold under it, nor the
  // reverse.
  auto Remembered = std::exchange(Outcomes, decltype(Outcomes)());
  Assumed = std::move(Given);
  Evaluation Done = evaluate(Id, {});
  Assumed = {};
  Outcomes = std::move(Remembered);
  return Done;
}

AbstractValue Evaluator::valueOf(const Reading &Read, int64_t ByDefault) {
  auto [Known, IsNew] = ReadingIds.try_emplace(Read, Readings.size());
  if (IsNew)
    Readings.push_back(Read);
  return {As::Tunable, Known->second, ByDefault};
}

AbstractValue Evaluator::rowOf(const std::set<GlobalId> &Tables) {
  auto [Known, IsNew] = TableSetIds.try_emplace(Tables, TableSets.size());
  if (IsNew)
    TableSets.push_back(Tables);
  return {As::Row, Known->second};
}

AbstractValue Evaluator::either(const AbstractValue &First,
                                const AbstractValue &Second) {
  if (First == Second)
    return First;
  if (!First.is(As::Row) && !Second.is(As::Row))
    return {};
  std::set<GlobalId> Tables;
  for (const AbstractValue &One : {First, Second})
    if (One.is(As::Row))
      Tables.insert(TableSets[One.Id].begin(), TableSets[One.Id].end());
    else if (One.is(As::Object) &&
             Pool.Calls.Globals[One.Id].has(Definition::Const))
      Tables.insert(One.Id);
    else if (!One.isNumber())
      return {};
  return rowOf(Tables);
}

void Evaluator::noteExhausted(flow::Budget Which) {
  for (FunctionId Id : Stack)
    Pool.Budgets.note(Id, Which);
}

Outcome Evaluator::outcomeOf(FunctionId Id, const Bindings &Arguments) {
  constexpr unsigned Deepest = 64;
  uint64_t Key = hashBindings(Id, Arguments);
  if (Recalled)
    return savedOutcome(Key);
  // In these two cases the caller sees another outcome than is saved.
  if (Stack.size() == Deepest) {
    Pool.Basis.Pinned.insert(Stack.back());
    noteExhausted(flow::Budget::HelperDepth);
    return {};
  }
  if (auto [Remembered, IsNew] = Outcomes.try_emplace(Key); !IsNew) {
    if (llvm::is_contained(Stack, Id))
      Pool.Basis.Pinned.insert(Stack.back());
    return Remembered->second;
  }
  Pool.Basis.noteRun(Pool.Calls, Id, None, Arguments);
  Outcome Result = evaluate(Id, Arguments);
  return Outcomes[Key] = Result;
}

Bindings Evaluator::relevant(FunctionId Callee, Bindings Arguments) const {
  const ParameterUses &Uses = Facts.usesOf(Callee);
  for (auto [Position, One] : llvm::enumerate(Arguments)) {
    uint32_t Wanted = One.isNumber() || One.is(As::Command) ||
                              One.is(As::Message) || One.is(As::Flags)
                          ? Uses.AsNumber
                          : Uses.AsObject;
    if (Position >= 32 || !(Wanted >> Position & 1) || One.is(As::Tunable) ||
        One.is(As::Optional) || One.is(As::Row))
      One = {};
  }
  while (!Arguments.empty() && Arguments.back().is(As::Unknown))
    Arguments.pop_back();
  return Arguments;
}

} // namespace kreach
