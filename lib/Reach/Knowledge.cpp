#include "Knowledge.h"
#include <bit>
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

Knowledge::Knowledge(Workspace &Work, const TableReader &Tables)
    : Settings(Work, Tables), Kinds(Work, Tables), Work(Work),
      Uses(Work.Linked.Bodies.size()), ResultMatters(Uses.size()) {
  for (const ModelEntry &Rule : Work.Model.section(
           "capability_gates",
           {"functions!", "capability_argument", "capability",
            "namespace_argument", "privilege", "grants_on_zero"}))
    for (Symbol Name : Work.symbols(Rule, "functions"))
      Checks[Name] = {uint32_t(Rule.number("capability_argument")),
                      uint32_t(Rule.number("namespace_argument")),
                      Rule.text("capability"),
                      Workspace::level(Rule, "privilege", Level::Root),
                      Rule.flag("grants_on_zero")};
  for (const ModelEntry &Rule : Work.Model.section(
           "conventions", {"is_error", "is_error_or_null", "same_value",
                           "initial_namespace", "denials"})) {
    for (auto [Key, Meaning] :
         {std::pair("is_error", Intrinsic::IsError),
          std::pair("is_error_or_null", Intrinsic::IsErrorOrNull),
          std::pair("same_value", Intrinsic::SameValue)})
      for (Symbol Name : Work.symbols(Rule, Key))
        Intrinsics[Name] = Meaning;
    for (Symbol Name : Work.symbols(Rule, "initial_namespace"))
      InitialNamespaces.insert(Name);
    for (const std::string &Name : Rule.list("denials"))
      if (std::optional<int64_t> Error = Work.constant(Name))
        Denials.push_back(*Error);
  }
  findResultsThatMatter();
  for (FunctionId Id = 0; Id < Uses.size(); ++Id)
    findParameterUses(Id);
  propagateParameterUses();
}

std::string Knowledge::capabilityName(int64_t Number) const {
  auto Found = CapabilityNames.find(Number);
  return Found == CapabilityNames.end() ? fmt::format("capability {}", Number)
                                        : std::string(Work.text(Found->second));
}

std::vector<FunctionId> Knowledge::calleesThatMatter(FunctionId In,
                                                     NodeId Call) const {
  const Body &Code = Work.Linked.Bodies[In];
  std::vector<FunctionId> Callees;
  if (const Node &Named = Code[Code[Call].A]; Code[Call].Name) {
    if (Named.A != None && ResultMatters[Named.A])
      Callees.push_back(Named.A);
  } else if (const CallSite *Site = Work.Calls.siteAt(In, Call);
             Site && Site->Targets.Count <= FewTargets) {
    Callees = Work.Calls.calleesOf(*Site);
    if (!llvm::all_of(Callees,
                      [&](FunctionId Id) { return ResultMatters[Id]; }))
      Callees.clear();
  }
  return Callees;
}

void Knowledge::findResultsThatMatter() {
  std::vector<FunctionId> Gated;
  for (auto [Id, Code] : llvm::enumerate(Work.Linked.Bodies))
    for (const Node &N : Code.Nodes) {
      bool Checks = N.is(NodeKind::Call) && checkMadeBy(N.Name);
      if ((Checks ||
           (N.isPlace() && N.has(Node::Read) && Settings.find(N) != None)) &&
          !ResultMatters[Id]) {
        ResultMatters[Id] = true;
        Gated.push_back(Id);
      }
      if (NodeId Named =
              Checks ? Code.argument(N, checkMadeBy(N.Name)->CapabilityArgument)
                     : None;
          Named != None && Code[Named].is(NodeKind::Constant) &&
          Code[Named].Name)
        CapabilityNames.try_emplace(Code[Named].value(), Code[Named].Name);
    }
  for (unsigned Depth = 0; Depth < DeepestHelper; ++Depth)
    for (FunctionId Helper : std::exchange(Gated, {}))
      for (SiteId Id : Work.Calls.callersOf(Helper))
        if (const CallSite &Site = Work.Calls.Sites[Id];
            Site.Kind == CallKind::Direct && !ResultMatters[Site.Caller] &&
            Work.Linked.Bodies[Site.Caller][Site.At].Form != Shape::Void) {
          ResultMatters[Site.Caller] = true;
          Gated.push_back(Site.Caller);
        }
  for (auto [Id, Code] : llvm::enumerate(Work.Linked.Bodies))
    if (Code.Nodes.size() <= SmallFunction)
      ResultMatters[Id] = true;
}

void Knowledge::findParameterUses(FunctionId Id) {
  const Body &Code = Work.Linked.Bodies[Id];
  // The parameters from which each node's and each local's value can be worked
  // out.
  std::vector<uint32_t> From(Code.Nodes.size()), InLocal(Code.Locals.size());
  for (uint32_t I = 0; I < std::min(Code.Parameters, 32U); ++I)
    InLocal[I] = 1U << I;
  ParameterUses &Use = Uses[Id];

  for (auto [At, N] : llvm::enumerate(Code.Nodes)) {
    if (N.is(NodeKind::Local)) {
      From[At] = InLocal[N.A];
    } else if (N.is(NodeKind::Assign)) {
      From[At] = From[N.B];
      if (Code[N.A].is(NodeKind::Local))
        InLocal[Code[N.A].A] |= From[N.B];
    } else if (N.is(NodeKind::Member)) {
      From[At] = N.Form == Shape::FunctionPointer ||
                         Kinds.carriesKind(N.Type) ||
                         llvm::is_contained(Work.TypeFields, N.Name)
                     ? From[N.A]
                     : 0;
    } else if (N.isBinary()) {
      bool CanBeKnown = (From[N.A] || Code[N.A].is(NodeKind::Constant)) &&
                        (From[N.B] || Code[N.B].is(NodeKind::Constant));
      From[At] = CanBeKnown ? From[N.A] | From[N.B] : 0;
    } else if (N.Kind >= NodeKind::AddressOf &&
               N.Kind <= NodeKind::Complement) {
      From[At] = From[N.A];
    } else if (N.is(NodeKind::Return) && N.A != None &&
               Code.Nodes.size() <= SmallFunction) {
      (Code[N.A].isInteger() ? Use.AsNumber : Use.AsObject) |= From[N.A];
    } else if (const CallSite *Site =
                   N.is(NodeKind::Call) ? Work.Calls.siteAt(Id, At) : nullptr) {
      Use.AsObject |= From[N.A];
      const CapabilityCheck *Check = checkMadeBy(N.Name);
      for (auto [Position, Argument] : llvm::enumerate(Code.arguments(N))) {
        if (!From[Argument])
          continue;
        if (Check) {
          Use.AsNumber |=
              Position == Check->CapabilityArgument ? From[Argument] : 0;
          Use.AsObject |=
              Position == Check->NamespaceArgument ? From[Argument] : 0;
          continue;
        }
        From[At] |= Kinds.carriesKind(N.Type) ? From[Argument] : 0;
        for (FunctionId Callee : Work.Calls.calleesOf(*Site))
          Forwarded[{Callee, Position}].push_back({Id, From[Argument]});
      }
    }
  }
  for (const Block &B : Code.Blocks)
    Use.AsNumber |= B.Condition == None ? 0 : From[B.Condition];
}

void Knowledge::propagateParameterUses() {
  std::vector<FunctionId> Changed(Uses.size());
  std::iota(Changed.begin(), Changed.end(), 0);
  while (!Changed.empty()) {
    FunctionId Callee = Changed.back();
    Changed.pop_back();
    ParameterUses Known = Uses[Callee];
    for (uint32_t Rest = Known.AsNumber | Known.AsObject; Rest;
         Rest &= Rest - 1) {
      unsigned Position = std::countr_zero(Rest);
      auto Passers = Forwarded.find({Callee, Position});
      if (Passers == Forwarded.end())
        continue;
      for (const Forwarding &One : Passers->second) {
        ParameterUses &Use = Uses[One.Caller], Before = Use;
        Use.AsNumber |= Known.AsNumber >> Position & 1 ? One.Parameters : 0;
        Use.AsObject |= Known.AsObject >> Position & 1 ? One.Parameters : 0;
        if (Use.AsNumber != Before.AsNumber || Use.AsObject != Before.AsObject)
          Changed.push_back(One.Caller);
      }
    }
  }
  Forwarded.clear();
}

} // namespace kreach
