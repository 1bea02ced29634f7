// Grows the contexts outwards from the entry points.
#include "RouteBuilder.h"
#include "CallPolicy.h"
#include "Evaluator.h"
#include "InputRange.h"
#include "Providers.h"
#include "kreach/Flow/ValueRange.h"
#include <deque>
#include <utility>

namespace kreach {
namespace {

using As = AbstractValue::As;

/// Past these, a function's further callers share a context that knows less.
constexpr unsigned MostContextsByNumber = 48, MostContexts = 700;

constexpr uint16_t CallbackCost = 4;

class RouteBuilder {
public:
  explicit RouteBuilder(RoutePool &Pool)
      : Pool(Pool), Calls(Pool.Calls), Out(Pool.Out), Tables(Pool),
        Served(Pool, Tables), Policy(Pool, Served), Inputs(Pool),
        Facts(Pool, Tables), Interpreter(Pool, Facts),
        ContextCounts(Calls.Functions.size()),
        CommandParameters(Calls.Functions.size()),
        IsSyscall(Calls.Functions.size()) {
    for (auto [Number, Rule] : llvm::enumerate(Pool.Model.Commands))
      for (FunctionId Id : Pool.functions(Rule, Rule.Functions))
        SourceOf[Id] = Rule.Kind.empty() ? None : Number;
    for (auto [Id, Where] : llvm::enumerate(Calls.Installs)) {
      if (Where.Installer != None)
        InstallsBy[Where.Installer].push_back(Id);
      if (Where.Holder != None && Pool.text(Where.Slot).ends_with("open") &&
          Policy.isHandle(Where.Slot))
        Openers[Where.Holder] = Where.Target;
    }
  }

  void run(std::vector<FunctionRoot> Roots) {
    for (FunctionRoot &Root : Roots) {
      IsSyscall[Root.Function] = IsSyscall[Root.Function] || Root.IsSyscall;
      Root.Edge.To = contextFor(Root.Function, {});
      addEdge(Root.Edge);
    }
    for (const HandlerRoot &Root : Served.roots())
      addEdge({.To = handlerContext(Calls.Installs[Root.Installed], {}),
               .Line = Root.Syscall,
               .Installed = Root.Installed,
               .Gates = Root.Use.Gates,
               .Through = Root.Use.Through,
               .Cost = Root.Cost,
               .Kind = EdgeKind::Entry,
               .Who = Root.Who},
              {providerOf(Root.Installed), Root.Who == Actor::Local});
    for (ContextId Id = 0; Id < Out.Contexts.size(); ++Id)
      expand(Id);
    applyProviders(Pool, Provisions, Requirements);
  }

private:
  /// The context being expanded.
  struct Caller {
    ContextId Id;
    FunctionId Function;
    const Body &Code;
    const Evaluation &Ran;

    GateSetId gatesAt(NodeId At) const { return Ran.Gates[Code.blockOf(At)]; }
  };

  ContextId contextFor(FunctionId Id, Bindings Arguments) {
    if (auto Source = SourceOf.find(Id);
        Source != SourceOf.end() && Source->second == None) {
      Arguments.clear();
    } else if (Source != SourceOf.end()) {
      auto Position = uint8_t(Pool.Model.Commands[Source->second].Argument);
      Arguments.resize(std::max<size_t>(Arguments.size(), Position + 1));
      if (Arguments[Position].is(As::Unknown))
        Arguments[Position] = {As::Command, Source->second};
    }
    // A constant in a command's place is a command: compat code translates.
    for (auto [Position, One] : llvm::enumerate(Arguments))
      if (uint32_t Bit = Position < 32 ? 1U << Position : 0;
          One.is(As::Command))
        CommandParameters[Id] |= Bit;
      else if (One.is(As::Number) && (CommandParameters[Id] & Bit))
        One.How = As::Chosen;
    // With no calls, it can only inspect a command.
    if (!Calls[Id].Sites.Count)
      Arguments.clear();
    Arguments = Interpreter.relevant(Id, std::move(Arguments));
    if (auto Found = ContextIds.find(hashBindings(Id, Arguments));
        Found != ContextIds.end())
      return Found->second;

    if (ContextCounts[Id] >= MostContextsByNumber) {
      Bindings Exact = Arguments;
      for (AbstractValue &One : Arguments)
        if (One.is(As::Number) || ContextCounts[Id] >= MostContexts)
          One = {};
      Arguments = Interpreter.relevant(Id, std::move(Arguments));
      if (Exact != Arguments && Merged.insert(hashBindings(Id, Exact)).second &&
          losesGate(Id, Exact, Arguments))
        Pool.Budgets.note(Id, flow::Budget::Contexts);
    }
    auto [Found, IsNew] = ContextIds.try_emplace(hashBindings(Id, Arguments),
                                                 Out.Contexts.size());
    if (IsNew) {
      ++ContextCounts[Id];
      Out.Contexts.push_back({.Function = Id,
                              .IsInit = Policy.isInit(Id),
                              .EndsInput = Inputs.endsAt(Id)});
      Pending.push_back(std::move(Arguments));
    }
    return Found->second;
  }

  void addEdge(RouteEdge Edge, Requirement Needed = {}) {
    if (GateSetId Own = Policy.gatesInto(Out.Contexts[Edge.To].Function)) {
      Edge.Flags |= Edge.Gates ? 0 : RouteEdge::SparesKernel;
      Edge.Gates = Pool.joinGates(Edge.Gates, Own);
    }
    Edge.Flags |=
        Edge.Cost >= DetourCost && Edge.From != None ? RouteEdge::Detour : 0;
    uint64_t Key =
        mixHash(mixHash(mixHash(0, uint64_t(Edge.To) << 32 | Edge.Gates),
                        uint64_t(Edge.Through) << 32 | Needed.Of),
                Edge.Cost);
    if (Edge.From != None && !EdgesMade.insert(Key >> 1).second)
      return;
    Edge.Flags |= Edge.From == None
                      ? 0
                      : Inputs.straysInto(Out.Contexts[Edge.To].Function,
                                          Needed.Of != None ||
                                              Edge.Kind == EdgeKind::Deferred);
    Out.Edges.push_back(Edge);
    Requirements.push_back(Needed);
  }

  ProviderId providerOf(InstallId Id) const {
    const Install &Where = Calls.Installs[Id];
    if (InstallId Maker = Policy.constructorOf(Where.Holder);
        Maker != None && Maker != Id)
      return Calls.Globals.size() + Maker;
    return Where.Installer == None ? Where.Holder : Calls.Globals.size() + Id;
  }

  /// What the table's `open` checks holds for all its other operations.
  GateSetId openGates(const Install &Where) {
    auto Opener =
        Where.Holder == None ? Openers.end() : Openers.find(Where.Holder);
    if (Opener == Openers.end() || Opener->second == Where.Target)
      return 0;
    GateSetId Passed =
        Interpreter.outcomeOf(Opener->second, {}).Passed[flow::Zero];
    return Passed == None || Pool.asksOf(Passed) == Needs() ? 0 : Passed;
  }

  Bindings argumentsAt(const Caller &In, const CallSite &Site) const {
    Bindings Arguments;
    if (const Node &Call = In.Code[Site.At];
        Call.is(NodeKind::Call) && Site.Kind != CallKind::Deferred)
      for (NodeId Argument : In.Code.arguments(Call))
        Arguments.push_back(In.Ran.Values[Argument]);
    return Arguments;
  }

  /// What is known of the pointer that is called, or else of the table that it
  /// is read from.
  /// True if some code asks for less once these arguments are forgotten.
  bool losesGate(FunctionId Id, const Bindings &Exact, const Bindings &Kept) {
    auto LevelOf = [&](GateSetId Set) {
      Level Most = Level::User;
      for (GateId One : Pool.gatesIn(Set))
        Most = std::max({Most, Out.Gates[One].Privilege, Out.Gates[One].Setup});
      return Most;
    };
    std::vector<GateSetId> Before = Interpreter.evaluate(Id, Exact).Gates;
    auto IsGated = [&](GateSetId Set) {
      return Set != None && LevelOf(Set) > Level::User;
    };
    return llvm::any_of(Before, IsGated) &&
           llvm::any_of(llvm::zip(Before, Interpreter.evaluate(Id, Kept).Gates),
                        [&](const auto &Sets) {
                          auto [Old, New] = Sets;
                          return IsGated(Old) && New != None &&
                                 LevelOf(New) < LevelOf(Old);
                        });
  }

  static AbstractValue calleeAt(const Caller &In, const CallSite &Site) {
    if (!In.Code[Site.At].is(NodeKind::Call))
      return {};
    NodeId Pointer = In.Code[Site.At].A;
    if (In.Ran.Values[Pointer].is(As::Function))
      return In.Ran.Values[Pointer];
    const Node &Source = In.Code[In.Code.origin(Pointer)];
    return Source.is(NodeKind::Member) ? In.Ran.Values[Source.A]
                                       : AbstractValue();
  }

  /// Adds what the handler's table says about its arguments.
  ContextId handlerContext(const Install &Where, Bindings Arguments,
                           const HandlerUse &Use = {}) {
    const Body &Code = Pool.Linked.Bodies[Where.Target];
    GlobalId Kind = Facts.Kinds.kindOf(Where.Holder);
    Arguments.resize(Code.Parameters);
    for (auto [Parameter, One] : llvm::zip(Code.Locals, Arguments))
      if (Kind != None && Facts.Kinds.carriesKind(Parameter.Type))
        One = {As::OfKind, Kind};
      else if (Use.TypeField &&
               recordOf(Pool.text(Use.TypeField)) == Pool.text(Parameter.Type))
        One = {As::Message, Use.TypeField, Use.Type};
    return contextFor(Where.Target, std::move(Arguments));
  }

  void addHandlerEdges(const CallSite &Site, const CallTarget &Target,
                       RouteEdge Edge, const Bindings &Arguments) {
    const Install &Where = Calls.Installs[Target.Installed];
    const std::vector<HandlerUse> &Uses =
        Served.usesOf(Target.Installed, Site.Through);
    Edge.To = handlerContext(Where, Arguments, Uses[0]);
    GateSetId Gates = Pool.joinGates(Edge.Gates, openGates(Where));
    uint16_t Cost = Edge.Cost;
    for (const HandlerUse &Use : Uses) {
      AbstractValue Writes = Use.WriteArgument < Arguments.size()
                                 ? Arguments[Use.WriteArgument]
                                 : AbstractValue();
      if (Use.Access != FileAccess::Any && Writes.isNumber() &&
          (Use.Access == FileAccess::Write) != (Writes.Number != 0))
        continue;
      Edge.Gates = Pool.joinGates(Gates, Use.Gates);
      Edge.Through = Use.Through;
      Edge.SyscallGroup = Use.SyscallGroup;
      Edge.Flags = Use.Flags;
      Edge.Cost = Cost + Use.Cost;
      addEdge(Edge,
              {providerOf(Target.Installed), Policy.isHandle(Site.Through)});
    }
  }

  void addIndirectEdges(const Caller &In, const CallSite &Site,
                        RouteEdge Edge) {
    AbstractValue Callee = calleeAt(In, Site);
    Bindings Arguments = argumentsAt(In, Site);
    auto Fits = [&](const CallTarget &Target) {
      GlobalId Holder = Calls.Installs[Target.Installed].Holder;
      return Callee.is(As::Function) ? Target.Callee == Callee.Id
             : Callee.is(As::Object)
                 ? Holder == Callee.Id
                 : Callee.is(As::OfKind) &&
                       Facts.Kinds.goTogether(Callee.Id,
                                              Facts.Kinds.kindOf(Holder));
    };
    bool AnyFits = llvm::any_of(Calls.targetsOf(Site), Fits);
    // A table without an initialiser may have been copied from any other.
    bool IsExact =
        Callee.is(As::Function) ||
        (Callee.is(As::Object) &&
         (Calls.Globals[Callee.Id].has(Definition::Const) ||
          (AnyFits && !Pool.Linked.Initialisers[Callee.Id].Nodes.empty())));

    for (const CallTarget &Target : Calls.targetsOf(Site)) {
      Edge.Installed = Target.Installed;
      if (IsExact && Fits(Target)) {
        Edge.Cost = Policy.costOf({}, Target.Callee);
        Edge.To = contextFor(Target.Callee, Arguments);
        addEdge(Edge);
      }
      if (IsExact || Policy.isHandedOff(Site, Target.Installed))
        continue;
      bool OfOtherKind =
          AnyFits && !Fits(Target) &&
          Facts.Kinds.kindOf(Calls.Installs[Target.Installed].Holder) != None;
      Edge.Cost =
          Policy.costOf(Site, Target.Callee) +
          (OfOtherKind || Policy.isCallback(Target.Installed) ? DetourCost : 0);
      addHandlerEdges(Site, Target, Edge, Arguments);
    }
  }

  void addCallEdges(const Caller &In) {
    for (const CallSite &Site : Calls.sitesIn(In.Function)) {
      RouteEdge Edge{
          .From = In.Id, .Line = Site.Line, .Gates = In.gatesAt(Site.At)};
      if (Edge.Gates == None)
        continue;
      Edge.Kind = Site.Kind == CallKind::Direct     ? EdgeKind::Direct
                  : Site.Kind == CallKind::Indirect ? EdgeKind::Indirect
                                                    : EdgeKind::Deferred;
      if (Site.Kind == CallKind::Indirect) {
        addIndirectEdges(In, Site, Edge);
        continue;
      }
      for (const CallTarget &Target : Calls.targetsOf(Site)) {
        // A syscall starts its own paths.
        if (IsSyscall[Target.Callee])
          continue;
        Edge.To = contextFor(Target.Callee, argumentsAt(In, Site));
        Edge.Installed = Target.Installed;
        Edge.Cost = Policy.costOf(Site, Target.Callee);
        // Queuing a static work item is all the setup that it takes.
        bool IsInstalled = Target.Installed != None &&
                           Calls.Installs[Target.Installed].Installer != None;
        addEdge(Edge, {IsInstalled ? providerOf(Target.Installed) : None});
      }
    }
  }

  void addNotifications(const Caller &In) {
    for (const Notification &One :
         std::ranges::equal_range(Pool.Linked.Notifications, In.Function, {},
                                  &Notification::Caller)) {
      if (In.gatesAt(One.At) == None)
        continue;
      // The handler gets its own block in the chain's place.
      Bindings Arguments = argumentsAt(In, *Calls.siteAt(In.Function, One.At));
      Arguments[0] = {};
      addEdge({.From = In.Id,
               .To = contextFor(Calls.Installs[One.Handler].Target, Arguments),
               .Line = In.Code[One.At].Line,
               .Installed = One.Handler,
               .Gates = Pool.joinGates(In.gatesAt(One.At),
                                       Served.usesOf(One.Handler, 0)[0].Gates),
               .Cost = 2 * CallbackCost,
               .Kind = EdgeKind::Callback},
              {providerOf(One.Handler)});
    }
  }

  void addInstalls(const Caller &In) {
    for (const Install &Where : Calls.installsOf(In.Function))
      if (InstallId Id = Calls.Installs.indexOf(Where);
          Policy.constructorOf(Where.Holder) == Id)
        Provisions.push_back(
            {In.Id, ProviderId(Calls.Globals.size() + Id), 0, true});
    for (InstallId Id : InstallsBy.lookup(In.Function)) {
      const Install &Where = Calls.Installs[Id];
      GateSetId Gates = In.gatesAt(Where.At);
      if (Gates == None)
        continue;
      Provisions.push_back(
          {In.Id, providerOf(Id), Gates, Where.Holder != None});
      if (Policy.isCallback(Id))
        addEdge({.From = In.Id,
                 .To = contextFor(Where.Target, {}),
                 .Line = Where.Line,
                 .Installed = Id,
                 .Gates = Gates,
                 .Cost = CallbackCost,
                 .Kind = EdgeKind::Callback});
    }
  }

  /// A function that is only ever named as a number, as generated code names
  /// its helpers, runs later on behalf of whoever names it.
  void addMentions(const Caller &In) {
    for (const Node &N : In.Code.Nodes)
      if (N.is(NodeKind::Function) && N.A != None &&
          !Calls[N.A].Callers.Count && !Calls[N.A].Installs.Count &&
          !IsSyscall[N.A] && In.gatesAt(In.Code.idOf(N)) != None)
        addEdge({.From = In.Id,
                 .To = contextFor(N.A, {}),
                 .Line = N.Line,
                 .Gates = In.gatesAt(In.Code.idOf(N)),
                 .Cost = 10 * CallbackCost,
                 .Kind = EdgeKind::Deferred});
  }

  /// Comparing a pointer with a table's address does not put the table to use.
  void addTableUses(const Caller &In) {
    llvm::SmallDenseMap<NodeId, const Node *> Users;
    for (const Node &N : llvm::reverse(In.Code.Nodes)) {
      NodeId At = In.Code.idOf(N);
      if (N.isComparison() || N.is(NodeKind::Assign))
        for (NodeId Operand : {N.A, N.B})
          if (const Node &Part = In.Code[Operand];
              Part.is(NodeKind::AddressOf) || Part.is(NodeKind::Global))
            Users[Part.is(NodeKind::Global) ? Operand : Part.A] = &N;
      if (!N.is(NodeKind::Global) || (!N.Type && N.Form != Shape::Array) ||
          N.has(Node::Initial))
        continue;
      const Node *User = Users.lookup(At);
      if (GateSetId Gates = In.gatesAt(At);
          Gates != None && !(User && User->isComparison()))
        Provisions.push_back(
            {In.Id, N.A, Gates,
             User && Policy.outlastsCaller(In.Code[User->A].Name)});
    }
  }

  /// Each command that a function tests gets a context of its own there, so
  /// the callees of the context that stays open need not consider it again.
  void ruleOutCommands(const Body &Code, Evaluation &Ran) {
    std::optional<int64_t> Wider;
    for (AbstractValue &Value : Ran.Values) {
      if (!Value.is(As::Command) || Ran.Commands.empty())
        continue;
      if (!Wider) {
        std::set<int64_t> All = TriedCommands[Value.Number];
        for (NodeId At : Ran.Commands)
          All.insert(Code[At].value());
        Wider = llvm::find(TriedCommands, All) - TriedCommands.begin();
        if (size_t(*Wider) == TriedCommands.size())
          TriedCommands.push_back(std::move(All));
      }
      Value.Number = *Wider;
    }
  }

  void addCommandEdges(const Caller &In, Bindings Arguments) {
    auto *Open = llvm::find_if(Arguments, [](const AbstractValue &One) {
      return One.is(As::Command);
    });
    if (Open == Arguments.end())
      return;
    const model::Command &Source = Pool.Model.Commands[Open->Id];
    const std::set<int64_t> &Tried = TriedCommands[Open->Number];
    for (NodeId At : In.Ran.Commands) {
      if (Tried.contains(In.Code[At].value()))
        continue;
      std::string Name = constantName(In.Code[At], Pool.Symbols);
      *Open = {As::Chosen, 0, In.Code[At].value()};
      EntryId Through =
          Source.Syscall.empty()
              ? Pool.addEntry(Source.Kind, Name, "", In.Function, Actor::Local,
                              CommandRank + Source.IsSubcommand)
              : Pool.addEntry(Source.Kind, Source.Syscall, Name, In.Function,
                              Actor::Local, 1);
      addEdge({.From = In.Id,
               .To = contextFor(In.Function, Arguments),
               .Through = Through,
               .Cost = 1,
               .Kind = EdgeKind::Command});
    }
  }

  Range addLines(const Caller &In) {
    std::vector<LineGates> Lines;
    for (auto [B, Gates] : llvm::zip(In.Code.Blocks, In.Ran.Gates))
      for (const Node &N : In.Code.nodes(B)) {
        // A switch's constants stand in its own block, far from its line.
        if (N.is(NodeKind::Constant))
          continue;
        if (Lines.empty() || Lines.back().Gates != Gates)
          Lines.push_back({N.Line, N.Line, Gates});
        Lines.back() = {std::min(Lines.back().Line, N.Line),
                        std::max(Lines.back().EndLine, N.Line), Gates};
      }
    return Lines.size() > 1 ? appendRows(Out.Lines, Lines) : Range();
  }

  void expand(ContextId Id) {
    Bindings Arguments = std::move(Pending.front());
    Pending.pop_front();
    FunctionId Function = Out.Contexts[Id].Function;
    Evaluation Ran = Interpreter.evaluate(Function, Arguments);
    ruleOutCommands(Pool.Linked.Bodies[Function], Ran);
    Caller In{Id, Function, Pool.Linked.Bodies[Function], Ran};
    auto First = uint32_t(Out.Edges.size());
    EdgesMade.clear();
    addCallEdges(In);
    addNotifications(In);
    addInstalls(In);
    addMentions(In);
    addTableUses(In);
    addCommandEdges(In, std::move(Arguments));
    Out.Contexts[Id].Edges = {First, uint32_t(Out.Edges.size()) - First};
    Out.Contexts[Id].Lines = addLines(In);
  }

  RoutePool &Pool;
  const Graph &Calls;
  RouteDraft &Out;
  TableReader Tables;
  Handlers Served;
  CallPolicy Policy;
  InputRange Inputs;
  CallRelevance Facts;
  Evaluator Interpreter;
  /// The arguments that have been given no context of their own.
  llvm::DenseSet<uint64_t> Merged;

  std::vector<std::set<int64_t>> TriedCommands = {{}};
  /// Into the model's Commands; None for a function that only inspects
  /// commands.
  llvm::DenseMap<FunctionId, uint32_t> SourceOf;
  llvm::DenseMap<FunctionId, std::vector<InstallId>> InstallsBy;
  llvm::DenseMap<GlobalId, FunctionId> Openers;

  std::unordered_map<uint64_t, ContextId> ContextIds;
  std::vector<unsigned> ContextCounts;
  /// By function, a bit for each parameter that has been given a command.
  std::vector<uint32_t> CommandParameters;
  std::vector<bool> IsSyscall;
  /// The arguments of the contexts still to expand.
  std::deque<Bindings> Pending;
  llvm::DenseSet<uint64_t> EdgesMade;
  std::vector<Requirement> Requirements;
  std::vector<Provision> Provisions;
};

/// Groups the numbers 0 to Count - 1 by key.
template <typename KeyOf, typename RangeOf>
void groupBy(uint32_t Count, size_t Keys, std::vector<uint32_t> &Ids, KeyOf Key,
             RangeOf Rows) {
  for (uint32_t Id = 0; Id < Count; ++Id)
    ++Rows(Key(Id)).Count;
  for (uint32_t K = 0, Next = 0; K < Keys; ++K) {
    Rows(K).First = Next;
    Next += std::exchange(Rows(K).Count, 0);
  }
  Ids.resize(Count);
  for (uint32_t Id = 0; Id < Count; ++Id) {
    Range &Group = Rows(Key(Id));
    Ids[Group.First + Group.Count++] = Id;
  }
}

/// Marks the contexts from which a group's dispatcher is a few plain calls
/// away.
void markGroups(RouteDraft &Out) {
  constexpr unsigned LongestApproach = 24;
  std::vector<std::pair<ContextId, SyscallGroupSet>> Frontier;
  auto Mark = [&](ContextId Id, SyscallGroupSet Groups) {
    if (SyscallGroupSet New = Groups & ~Out.Contexts[Id].Groups) {
      Out.Contexts[Id].Groups |= New;
      Frontier.emplace_back(Id, New);
    }
  };
  for (const RouteEdge &Edge : Out.Edges)
    if (Edge.From != None)
      Mark(Edge.From, groupBit(Edge.SyscallGroup));
  for (unsigned Step = 0; Step < LongestApproach; ++Step)
    for (auto [Id, Groups] : std::exchange(Frontier, {}))
      for (uint32_t Incoming : Table(Out.Incoming)[Out.Contexts[Id].Incoming])
        if (const RouteEdge &Edge = Out.Edges[Incoming];
            Edge.From != None && !Edge.has(RouteEdge::Detour) &&
            Edge.Kind != EdgeKind::Deferred)
          Mark(Edge.From, Groups);
}

} // namespace

void buildRoutes(RoutePool &Pool, std::vector<FunctionRoot> Roots) {
  RouteBuilder(Pool).run(std::move(Roots));
  RouteDraft &Out = Pool.Out;
  groupBy(
      Out.Edges.size(), Out.Contexts.size(), Out.Incoming,
      [&](uint32_t Id) { return Out.Edges[Id].To; },
      [&](ContextId Id) -> Range & { return Out.Contexts[Id].Incoming; });
  Out.ContextsOf.resize(Pool.Calls.Functions.size());
  groupBy(
      Out.Contexts.size(), Out.ContextsOf.size(), Out.ContextIds,
      [&](ContextId Id) { return Out.Contexts[Id].Function; },
      [&](FunctionId Id) -> Range & { return Out.ContextsOf[Id]; });
  markGroups(Out);
}

} // namespace kreach
