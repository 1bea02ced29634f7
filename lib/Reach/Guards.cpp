#include "kreach/Reach/Guards.h"
#include "EdgeMaker.h"
#include "kreach/Flow/AccessPath.h"
#include "kreach/Flow/ValueRange.h"

namespace kreach {

class PartGuards::Reader {
public:
  Reader(Program &Part, KernelModel &Model)
      : Api(Part, Model), Pool(Part, Model, Api, Budgets) {}

  void addHandlers(std::vector<Guard> &To) {
    for (auto [Id, Where] : llvm::enumerate(Calls.Installs))
      for (const HandlerUse &Use : Make.Served.usesOf(Id, Where.Slot)) {
        // The file may well be made outside the part.
        if (llvm::any_of(Pool.gatesIn(Use.Gates), [&](GateId One) {
              return Pool.Out.Gates[One].Is == Gate::Role::Guess;
            }))
          continue;
        Guard Made = guardOf(Guard::Kind::Handler, Where.Target,
                             Pool.text(Where.Slot), Where.Line, Use.Gates);
        Made.File = Pool.text(Where.File);
        if (Use.Through != None) {
          const Entry &Way = Pool.Out.Entries[Use.Through];
          Made.What =
              fmt::format("{} {}", Pool.text(Way.Kind), Pool.text(Way.Name));
          Made.Detail = Pool.text(Way.Detail);
        }
        To.push_back(std::move(Made));
      }
  }

  void addSteps(FunctionId Id, std::vector<Guard> &To) {
    const Body &Code = Pool.Linked.Bodies[Id];
    Evaluation Ran = Make.Interpreter.evaluate(Id, {});
    auto Add = [&](Guard::Kind Is, std::string_view What, uint32_t Line,
                   GateSetId Set) {
      if (Set != None && !What.empty())
        To.push_back(guardOf(Is, Id, What, Line, Set));
    };
    for (auto [B, Set] : llvm::zip(Code.Blocks, Ran.Gates))
      for (const Node &N : Code.nodes(B)) {
        if (N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Member))
          Add(Guard::Kind::Store, Pool.text(Code[N.A].Name), N.Line, Set);
        if (!N.is(NodeKind::Call) || Set == None)
          continue;
        if (const model::CapabilityGate *Check = Make.Facts.checkMadeBy(N.Name))
          To.push_back(checkOf(Id, N, *Check));
        else if (const CallSite *Site = Calls.siteAt(Id, Code.idOf(N)))
          Add(Guard::Kind::Call, Pool.text(Site->Through), N.Line, Set);
      }
    Add(Guard::Kind::Result, "zero", Code.Line, Ran.Passed[flow::Zero]);
    Add(Guard::Kind::Result, "a positive value", Code.Line,
        Ran.Passed[flow::Positive]);
  }

  std::vector<Selector> selectorsAt(FunctionId In, uint32_t Line) {
    const Body &Code = Pool.Linked.Bodies[In];
    if (!runs(Code, Make.Interpreter.evaluate(In, {}), Line))
      return {};
    TestedFields Tested;
    std::set<FunctionId> Helpers;
    findTests(In, 0, Tested, Helpers);
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Member) && N.has(Node::Written))
        Tested.erase(N.Name);
    std::vector<Selector> Found;
    for (const auto &[Field, Constants] : Tested) {
      auto RunsWith = [&](int64_t Value) {
        return runs(Code,
                    Make.Interpreter.assuming(In, {{{Field, Value}}, &Helpers}),
                    Line);
      };
      int64_t Other = 0;
      while (Constants.contains(Other))
        ++Other;
      // A bound, as in `if (p->kind > LAST) return`, picks out no constant.
      if (RunsWith(Other) ||
          RunsWith(Constants.rbegin()->first % INT32_MAX + 1))
        continue;
      Selector One{std::string(Pool.text(Field))};
      for (const auto &[Value, Name] : Constants)
        if (RunsWith(Value))
          One.Constants.push_back(Name);
      if (!One.Constants.empty())
        Found.push_back(std::move(One));
    }
    return Found;
  }

  flow::KernelApi Api;
  flow::BudgetLog Budgets;
  RoutePool Pool;
  const Graph &Calls = Pool.Calls;

private:
  /// By field, the named constants that it is compared with.
  using TestedFields = std::map<Symbol, std::map<int64_t, std::string>>;

  Guard guardOf(Guard::Kind Is, FunctionId In, std::string_view What,
                uint32_t Line, GateSetId Set) const {
    Guard Made{.Is = Is,
               .File = std::string(Calls.file(In)),
               .Function = std::string(Calls.name(In)),
               .What = std::string(What),
               .Line = Line,
               .Asks = Pool.asksOf(Set).highest()};
    for (GateId Id : Pool.gatesIn(Set))
      if (const Gate &One = Pool.Out.Gates[Id];
          Made.Gate.empty() && One.Asks.highest() == Made.Asks &&
          (Made.Asks > Level::User || Pool.text(One.Kind) == "file_mode"))
        Made.Gate = Pool.text(One.Detail);
    return Made;
  }

  Guard checkOf(FunctionId In, const Node &Call,
                const model::CapabilityGate &Check) const {
    const Body &Code = Pool.Linked.Bodies[In];
    Guard Made =
        guardOf(Guard::Kind::Check, In,
                spell(Code, Code.idOf(Call), Pool.Symbols), Call.Line, 0);
    NodeId Namespace = Code.argument(Call, Check.NamespaceArgument);
    Made.Asks = Namespace == None ? Check.Privilege
                : Make.Facts.isInitialNamespace(Code, Namespace)
                    ? Level::Root
                    : Level::UserNamespace;
    return Made;
  }

  static bool runs(const Body &Code, const Evaluation &Ran, uint32_t Line) {
    for (auto [B, Set] : llvm::zip(Code.Blocks, Ran.Gates))
      for (const Node &N : Code.nodes(B))
        if (Set != None && N.Line == Line && !N.is(NodeKind::Constant))
          return true;
    return false;
  }

  /// Returns whether the function or one of its helpers makes such a test.
  bool findTests(FunctionId Id, unsigned Depth, TestedFields &Tested,
                 std::set<FunctionId> &Helpers) const {
    constexpr unsigned DeepestPredicate = 2;
    const Body &Code = Pool.Linked.Bodies[Id];
    bool Any = false;
    auto Note = [&](NodeId Value, NodeId Against) {
      const Node &Field = Code[Code.origin(Value)];
      if (Against == None || !Field.is(NodeKind::Member) ||
          !Code[Against].is(NodeKind::Constant) || !Code[Against].Name ||
          Code[Against].has(Node::SizeOf) || !Field.isInteger())
        return;
      Tested[Field.Name].try_emplace(Code[Against].value(),
                                     constantName(Code[Against], Pool.Symbols));
      Any = true;
    };
    for (const Block &B : Code.Blocks)
      if (B.How == Block::Exit::Switch)
        for (const Successor &Case : Code.successors(B))
          Note(B.Condition, Case.Low);
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Equal) || N.is(NodeKind::NotEqual)) {
        Note(N.A, N.B);
        Note(N.B, N.A);
      } else if (N.is(NodeKind::Call) && N.Name && N.isInteger() &&
                 Code[N.A].A != None && Depth < DeepestPredicate &&
                 findTests(Code[N.A].A, Depth + 1, Tested, Helpers)) {
        Helpers.insert(Code[N.A].A);
        Any = true;
      }
    return Any;
  }

  TableReader Tables{Pool};
  Prerequisites Needed{Pool};
  EdgeMaker Make{Pool, Tables, Needed};
};

PartGuards::PartGuards(Program &Part, KernelModel &Model)
    : Self(std::make_unique<Reader>(Part, Model)) {}

PartGuards::~PartGuards() = default;

std::vector<Guard> PartGuards::all() {
  std::vector<Guard> Found;
  Self->addHandlers(Found);
  for (FunctionId Id : Self->Calls.firstVariants())
    Self->addSteps(Id, Found);
  return Found;
}

std::vector<Selector> PartGuards::selectorsAt(FunctionId In, uint32_t Line) {
  return Self->selectorsAt(In, Line);
}

} // namespace kreach
