#include "Components.h"
#include "kreach/Support/Text.h"

namespace kreach {

Components::Components(RoutePool &Pool) : Pool(Pool) {
  llvm::DenseMap<Symbol, UnitSet> References = findReferences();
  assign(References);
  Used.resize(Pool.Out.Components.size());
  Users.resize(Used.size());
  std::set<std::pair<ComponentId, ComponentId>> Pairs;
  for (const auto &[Unit, Others] : References)
    for (Symbol Other : Others)
      Pairs.emplace(OfUnit.lookup(Unit), OfUnit.lookup(Other));
  for (auto [User, Other] : Pairs)
    if (User != Other && User != Anyone && Other != Anyone) {
      Used[User].push_back(Other);
      Users[Other].push_back(User);
    }
  classify();
  markPhysical();
  relate();
}

ComponentId Components::ofInstall(InstallId Id) const {
  const Install &Where = Pool.Calls.Installs[Id];
  ComponentId Own = Where.Installer != None ? Functions[Where.Installer]
                                            : Globals[Where.Holder];
  return Own == Anyone ? Functions[Where.Target] : Own;
}

llvm::DenseMap<Symbol, Components::UnitSet> Components::findReferences() const {
  const Graph &Calls = Pool.Calls;
  llvm::DenseMap<Symbol, UnitSet> References;
  // By inline, the last unit that was found to use it.
  std::vector<Symbol> SeenBy(Calls.Functions.size());
  auto Scan = [&](const Body &Start, Symbol Unit) {
    UnitSet &Found = References[Unit];
    for (llvm::SmallVector<const Body *> Rest = {&Start}; !Rest.empty();)
      for (const Node &N : Rest.pop_back_val()->Nodes)
        if (N.is(NodeKind::Global)) {
          // Each includer defines a header's register variable.
          if (!Pool.text(Calls.Globals[N.A].File).ends_with(".h"))
            Found.insert(Calls.Globals[N.A].Unit);
        } else if (N.is(NodeKind::Function) && N.A != None &&
                   std::exchange(SeenBy[N.A], Unit) != Unit) {
          if (Calls[N.A].has(Definition::Shared))
            Rest.push_back(&Pool.Linked.Bodies[N.A]);
          else
            Found.insert(Calls[N.A].Unit);
        }
  };
  for (auto [Row, Code] : llvm::zip(Calls.Functions, Pool.Linked.Bodies))
    if (!Row.has(Definition::Shared))
      Scan(Code, Row.Unit);
  for (auto [Row, Code] : llvm::zip(Calls.Globals, Pool.Linked.Initialisers))
    if (!Row.has(Definition::Shared) && !Code.Nodes.empty())
      Scan(Code, Row.Unit);
  return References;
}

void Components::assign(const llvm::DenseMap<Symbol, UnitSet> &References) {
  UnitSet Named;
  for (const auto &[Unit, Others] : References)
    for (Symbol Other : Others)
      if (Other != Unit)
        Named.insert(Other);
  std::vector<Component> &All = Pool.Out.Components;
  All.resize(Stranger + 1);
  std::map<std::pair<bool, std::string_view>, ComponentId> Ids;
  auto Assign = [&](const auto &Row) {
    if (Row.has(Definition::Shared) || !Row.Unit)
      return Anyone;
    auto [Known, IsNew] = OfUnit.try_emplace(Row.Unit);
    if (!IsNew)
      return Known->second;
    std::string_view File = Pool.text(Row.Unit),
                     Name = Row.Module                 ? Pool.text(Row.Module)
                            : Named.contains(Row.Unit) ? directoryOf(File)
                                                       : File;
    auto [Id, IsFirst] = Ids.try_emplace({Row.Module != 0, Name}, All.size());
    if (IsFirst)
      All.push_back({Pool.Symbols.intern(Name)});
    if (All.size() > UINT16_MAX)
      throw Failure("the build has more than 65,000 modules and directories");
    if (Row.Module)
      Modules.insert(Id->second);
    return Known->second = Id->second;
  };
  llvm::transform(Pool.Calls.Functions, std::back_inserter(Functions), Assign);
  llvm::transform(Pool.Calls.Globals, std::back_inserter(Globals), Assign);
}

void Components::classify() {
  constexpr size_t CoreShare = 10, FewestCoreUsers = 20, FewestDrivers = 8;
  RouteDraft &Out = Pool.Out;
  for (auto [Id, One] : llvm::enumerate(Out.Components)) {
    One.IsClass = Users[Id].size() >= FewestDrivers;
    One.IsLeaf = Id > Stranger && Users[Id].empty();
    // The top of a subsystem, such as net/, is there for all of it.
    One.IsCore = Users[Id].size() >= std::max(Out.Components.size() / CoreShare,
                                              FewestCoreUsers) ||
                 (!Users[Id].empty() && !isModule(Id) &&
                  !llvm::is_contained(Pool.text(One.Name), '/'));
  }
}

void Components::relate() {
  RouteDraft &Out = Pool.Out;
  Out.Uses.resize(Out.usesBit(Out.Components.size(), 0) / 64 + 1);
  auto Relate = [&](ComponentId User, ComponentId Other) {
    size_t Bit = Out.usesBit(User, Other);
    Out.Uses[Bit / 64] |= uint64_t(1) << Bit % 64;
  };
  // A codec uses ASoC, and so the PCM layer that ASoC is built on.
  for (auto [User, Direct] : llvm::enumerate(Used))
    for (ComponentId Between : Direct) {
      Relate(User, Between);
      if (isModule(Between))
        for (ComponentId Other : Used[Between])
          Relate(User, Other);
    }
  // A small module may join a chip's code to a bus's, which then call each
  // other.
  constexpr size_t MostJoined = 3;
  for (const std::vector<ComponentId> &Direct : Used) {
    std::vector<ComponentId> Joined;
    llvm::copy_if(Direct, std::back_inserter(Joined), [&](ComponentId Id) {
      return isModule(Id) && Out.Components[Id].IsPhysical &&
             !Out.Components[Id].IsClass;
    });
    if (Joined.size() <= MostJoined)
      for (ComponentId One : Joined)
        for (ComponentId Other : Joined)
          Relate(One, Other);
  }
}

void Components::markPhysical() {
  llvm::DenseSet<Symbol> Drivers, Creators;
  llvm::DenseSet<Symbol> FirmwareDrivers;
  for (const model::Bus &Rule : Pool.Model.Buses)
    for (const std::string &Name : Rule.Drivers)
      if (Symbol Record = Pool.Symbols.find(Name); Record && !Rule.IsSoftware)
        (Rule.Emulated == model::Bus::ByName ? FirmwareDrivers : Drivers)
            .insert(Record);
  for (const model::VirtualDriver &Rule : Pool.Model.VirtualDrivers)
    for (const std::string &Name : Rule.Calls)
      Creators.insert(Pool.Symbols.intern(Name));
  // A driver that makes its own device needs no hardware.
  std::vector<bool> MakesDevice(Used.size()), IsInDriverTree(Used.size());
  std::vector<std::string_view> Vendors(Used.size());
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Creators.contains(Site.Through))
      MakesDevice[Functions[Site.Caller]] = true;
  for (const auto &[Unit, Id] : OfUnit)
    for (const model::DriverTree &Tree : Pool.Model.DriverTrees)
      if (std::string_view File = Pool.text(Unit);
          File.starts_with(Tree.Directory)) {
        IsInDriverTree[Id] = true;
        if (llvm::count(File, '/') >= Tree.VendorDepth)
          Vendors[Id] = std::min(Vendors[Id].empty() ? File : Vendors[Id],
                                 directoryOf(File));
      }

  std::vector<Component> &All = Pool.Out.Components;
  auto MayBePhysical = [&](ComponentId Id) {
    return IsInDriverTree[Id] && !All[Id].IsCore;
  };
  for (auto [Row, Id] : llvm::zip(Pool.Calls.Globals, Globals))
    if (MayBePhysical(Id) &&
        (Drivers.contains(Row.Type) ||
         (FirmwareDrivers.contains(Row.Type) && !MakesDevice[Id])))
      All[Id].IsPhysical = true;
  // So is a library that only such drivers use, and a part of such a driver.
  auto IsBeside = [&](ComponentId Id, ComponentId Other) {
    return All[Other].IsPhysical && !Vendors[Id].empty() &&
           Vendors[Id] == Vendors[Other];
  };
  for (bool Again = true; std::exchange(Again, false);)
    for (auto [Id, One] : llvm::enumerate(All))
      if (!One.IsPhysical && MayBePhysical(Id) && !MakesDevice[Id] &&
          (llvm::any_of(
               Used[Id],
               [&](ComponentId Other) { return IsBeside(Id, Other); }) ||
           (!One.IsLeaf && llvm::all_of(Users[Id], [&](ComponentId User) {
             return All[User].IsPhysical;
           }))))
        Again = One.IsPhysical = true;
}

} // namespace kreach
