#include "CallRelevance.h"
#include "StoredSets.h"
#include "kreach/Graph/Scan.h"
#include <llvm/Support/Parallel.h>
#include <numeric>
#include <utility>

namespace kreach {
namespace {

/// Accessors and the stubs of options that are off.
constexpr size_t SmallFunction = 24;
/// How many helpers deep a check is followed: may_mount, ns_capable.
constexpr unsigned DeepestHelper = 5;
constexpr uint32_t FewTargets = 16;

} // namespace

CallRelevance::CallRelevance(RoutePool &Pool, const TableReader &Tables)
    : Settings(Pool, Tables), Kinds(Pool, Tables), Pool(Pool),
      Uses(Pool.Linked.Bodies.size()), ResultMatters(Uses.size()) {
  for (const model::Conventions &Rule : Pool.Model.Conventions) {
    for (const std::string &Name : Rule.Denials)
      if (std::optional<int64_t> Error = Pool.constant(Name))
        Denials.push_back(*Error);
  }
  for (const Install &Where : Pool.Calls.Installs)
    if (Where.Installer == None &&
        Pool.Calls.Globals[Where.Holder].has(Definition::Const) &&
        Pool.Linked.Initialisers[Where.Holder][0].Form == Shape::Array)
      HandlerArrays.insert(Where.Holder);
  findSelectors();
  findResultsThatMatter();
  findParameterUses();
}

template <typename Archive> void CallRelevance::listFor(const Archive &Each) {
  Each("relevance.denials", Denials);
  Each("relevance.arrays", HandlerArrays);
  Each("relevance.selectors", Selectors);
  Each("relevance.messages", Messages);
  Each("relevance.set", SetElsewhere);
  Each("relevance.capabilities", CapabilityNames);
  Each("relevance.uses", Uses);
  Each("relevance.checks", MakesCheck);
  Each("relevance.results", ResultMatters);
  Each("relevance.carriers", Kinds.Carriers);
}

CallRelevance::CallRelevance(RoutePool &Pool, const TableFile &Stored)
    : Settings(Pool, Stored), Pool(Pool) {
  listFor(SetReader{Stored});
}

void CallRelevance::save(TableWriter &Out) {
  Settings.save(Pool, Out);
  listFor(SetSaver{Out});
}

bool CallRelevance::isSmall(const Body &Code) {
  return Code.Nodes.size() <= SmallFunction;
}

Symbol CallRelevance::fieldSetAt(const Node &N) {
  return N.is(NodeKind::Member) && N.has(Node::Written) && N.has(Node::Arrow)
             ? N.Name
             : 0;
}

std::string CallRelevance::capabilityName(int64_t Number) const {
  auto Found = CapabilityNames.find(Number);
  return Found == CapabilityNames.end() ? fmt::format("capability {}", Number)
                                        : std::string(Pool.text(Found->second));
}

bool CallRelevance::isInitialNamespace(const Body &Code, NodeId Pointer) const {
  const Node &N = Code[Code.origin(Pointer)];
  return N.is(NodeKind::AddressOf) && Code[N.A].is(NodeKind::Global) &&
         Pool.Api.data(Code[N.A].Name).IsInitialNamespace;
}

std::vector<FunctionId> CallRelevance::calleesThatMatter(FunctionId In,
                                                         NodeId Call) const {
  const Body &Code = Pool.Linked.code(In);
  std::vector<FunctionId> Callees;
  if (const Node &Named = Code[Code[Call].A]; Code[Call].Name) {
    if (Named.A != None && ResultMatters[Named.A])
      Callees.push_back(Named.A);
  } else if (const CallSite *Site = Pool.Calls.siteAt(In, Call);
             Site && Site->Targets.Count <= FewTargets) {
    Callees = Pool.Calls.calleesOf(*Site);
    if (!llvm::all_of(Callees,
                      [&](FunctionId Id) { return ResultMatters[Id]; }))
      Callees.clear();
  }
  return Callees;
}

/// Those that a function switches on in what it is passed, and that only their
/// struct's owner ever sets.
void CallRelevance::findSelectors() {
  forEachNodeWhere(
      Pool.Linked, functionsOf(Pool.Linked),
      [](const Body &, const Node &N) { return fieldSetAt(N); },
      [&](const Body &, const Node &N, CodeId) {
        SetElsewhere.insert(N.Name);
      });
  for (const Body &Code : Pool.Linked.Bodies) {
    for (const Block &B : Code.Blocks)
      if (B.How == Block::Exit::Switch)
        if (const Node &Tested = Code[Code.origin(B.Condition)];
            Tested.is(NodeKind::Member) && Code.parameterOf(Tested.A) != None &&
            Code[Tested.A].Type &&
            !Pool.Api.data(Code[Tested.A].Type).Untrusted) {
          Selectors.insert(Tested.Name);
          Messages.insert(Code[Tested.A].Type);
        }
  }
  for (Symbol Field : SetElsewhere)
    Selectors.erase(Field);
  Selectors.insert(Pool.TypeFields.begin(), Pool.TypeFields.end());
}

void CallRelevance::findResultsThatMatter() {
  std::vector<FunctionId> Gated;
  auto Matters = [&](const Body &Code, const Node &N) {
    if (N.is(NodeKind::Call))
      return checkMadeBy(N.Name) != nullptr;
    if (N.is(NodeKind::AddressOf))
      return Code[N.A].is(NodeKind::Index) &&
             globalAddressed(Code, Code.idOf(N)) != None &&
             holdsHandlers(globalAddressed(Code, Code.idOf(N)));
    return (N.isComparison() && isInitialNamespace(Code, N.B)) ||
           (N.isPlace() && N.has(Node::Read) && Settings.find(N) != None);
  };
  auto Note = [&](const Body &Code, const Node &N, CodeId Id) {
    if (!ResultMatters[Id]) {
      ResultMatters[Id] = true;
      Gated.push_back(Id);
    }
    if (NodeId Named =
            N.is(NodeKind::Call)
                ? Code.argument(N, checkMadeBy(N.Name)->CapabilityArgument)
                : None;
        Named != None && Code[Named].is(NodeKind::Constant) && Code[Named].Name)
      CapabilityNames.try_emplace(Code[Named].value(), Code[Named].Name);
  };
  forEachNodeWhere(Pool.Linked, functionsOf(Pool.Linked), Matters, Note);
  MakesCheck = ResultMatters;
  for (unsigned Depth = 0; Depth < DeepestHelper; ++Depth)
    for (FunctionId Helper : std::exchange(Gated, {}))
      for (SiteId Id : Pool.Calls.callersOf(Helper))
        if (const CallSite &Site = Pool.Calls.Sites[Id];
            Site.Kind == CallKind::Direct && !ResultMatters[Site.Caller] &&
            Pool.Linked.Bodies[Site.Caller][Site.At].Form != Shape::Void) {
          ResultMatters[Site.Caller] = true;
          Gated.push_back(Site.Caller);
        }
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies))
    if (isSmall(Code))
      ResultMatters[Id] = true;
}

CallRelevance::Contribution CallRelevance::contributionOf(FunctionId Id) const {
  const Body &Code = Pool.Linked.code(Id);
  // The parameters from which each node's and each local's value can be worked
  // out.
  std::vector<uint32_t> From(Code.Nodes.size()), InLocal(Code.Locals.size());
  for (uint32_t I = 0; I < std::min(Code.Parameters, 32U); ++I)
    InLocal[I] = 1U << I;
  Contribution Found;
  ParameterUses &Use = Found.Own;

  for (auto [At, N] : llvm::enumerate(Code.Nodes)) {
    if (N.is(NodeKind::Local)) {
      From[At] = InLocal[N.A];
    } else if (N.is(NodeKind::Assign)) {
      From[At] = From[N.B];
      if (Code[N.A].is(NodeKind::Local))
        InLocal[Code[N.A].A] |= From[N.B];
    } else if (N.is(NodeKind::Member)) {
      From[At] = N.Form == Shape::FunctionPointer ||
                         Kinds.carriesKind(N.Type) || isSelector(N.Name)
                     ? From[N.A]
                     : 0;
    } else if (N.isBinary()) {
      bool CanBeKnown = (From[N.A] || Code[N.A].is(NodeKind::Constant)) &&
                        (From[N.B] || Code[N.B].is(NodeKind::Constant));
      From[At] = CanBeKnown ? From[N.A] | From[N.B] : 0;
    } else if (N.Kind >= NodeKind::AddressOf &&
               N.Kind <= NodeKind::Complement) {
      From[At] = From[N.A];
    } else if (N.is(NodeKind::Return) && N.A != None && isSmall(Code)) {
      (Code[N.A].isInteger() ? Use.AsNumber : Use.AsObject) |= From[N.A];
    } else if (const CallSite *Site =
                   N.is(NodeKind::Call) ? Pool.Calls.siteAt(Id, At) : nullptr) {
      Use.AsObject |= From[N.A];
      const model::CapabilityGate *Check = checkMadeBy(N.Name);
      for (auto [Position, Argument] : llvm::enumerate(Code.arguments(N))) {
        if (!From[Argument])
          continue;
        if (Check) {
          Use.AsNumber |=
              int(Position) == Check->CapabilityArgument ? From[Argument] : 0;
          Use.AsObject |=
              int(Position) == Check->NamespaceArgument ? From[Argument] : 0;
          continue;
        }
        From[At] |= Kinds.carriesKind(N.Type) ? From[Argument] : 0;
        for (FunctionId Callee : Pool.Calls.calleesOf(*Site))
          Found.Forwarded.push_back(
              {Callee, uint32_t(Position), From[Argument]});
      }
    }
  }
  for (const Block &B : Code.Blocks)
    Use.AsNumber |= B.Condition == None ? 0 : From[B.Condition];
  return Found;
}

void CallRelevance::findParameterUses() {
  std::vector<Contribution> Each(Uses.size());
  llvm::parallelFor(0, Each.size(),
                    [&](FunctionId Id) { Each[Id] = contributionOf(Id); });
  using Passer = std::pair<FunctionId, const Contribution::Forwarding *>;
  std::vector<std::vector<Passer>> Passers(Uses.size());
  for (auto [Id, One] : llvm::enumerate(Each)) {
    Uses[Id] = One.Own;
    for (const Contribution::Forwarding &Given : One.Forwarded)
      if (Given.Position < 32)
        Passers[Given.Callee].emplace_back(Id, &Given);
  }
  std::vector<FunctionId> Changed(Uses.size());
  std::iota(Changed.begin(), Changed.end(), 0);
  while (!Changed.empty()) {
    FunctionId Callee = Changed.back();
    Changed.pop_back();
    for (ParameterUses Known = Uses[Callee];
         auto [Id, Given] : Passers[Callee]) {
      ParameterUses &Use = Uses[Id], Before = Use;
      Use.AsNumber |=
          Known.AsNumber >> Given->Position & 1 ? Given->Parameters : 0;
      Use.AsObject |=
          Known.AsObject >> Given->Position & 1 ? Given->Parameters : 0;
      if (Use.AsNumber != Before.AsNumber || Use.AsObject != Before.AsObject)
        Changed.push_back(Id);
    }
  }
}

} // namespace kreach
