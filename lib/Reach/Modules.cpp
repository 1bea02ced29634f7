#include "Modules.h"
#include "kreach/Policy/ModprobeRules.h"
#include "kreach/Reach/Reachability.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace kreach {

/// A format with each constant that a call gives for a plain %d or %s written
/// in.
static std::string withConstants(const RoutePool &Pool, const Body &Code,
                                 const Node &Call, std::string_view Format,
                                 unsigned Position) {
  std::string Text;
  for (size_t At = 0; At < Format.size(); ++At) {
    NodeId Value =
        Format[At] == '%' ? Code.origin(Code.argument(Call, ++Position)) : None;
    std::string_view Conversion = Value == None ? "" : Format.substr(At + 1, 1);
    if (Conversion == "d" && Code[Value].is(NodeKind::Constant)) {
      Text += std::to_string(Code[Value].value());
      ++At;
    } else if (Conversion == "s" && Code[Value].is(NodeKind::String)) {
      Text += Pool.text(Code[Value].Name);
      ++At;
    } else {
      Text += Format[At];
    }
  }
  return Text;
}

Modules::Modules(RoutePool &Pool, const Components &Parts,
                 Prerequisites &Needed)
    : Pool(Pool), Parts(Parts), Needed(Needed),
      Loading(Pool.Out.Components.size(), None) {
  for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Functions))
    if (ComponentId In = Parts.ofFunction(Id);
        Parts.isModule(In) && Loading[In] == None) {
      std::string_view Name = Pool.text(Row.Module);
      Loading[In] = Needed.add(fmt::format("to load the module {}", Name),
                               Row.File, Row.Line);
      Names.push_back({asModprobeReads(Name), std::string(Name), In, false});
      Pool.Out.Modules.push_back({Loading[In], In});
    }
  for (auto [Id, Loaded] : llvm::enumerate(Loading)) {
    if (Loaded == None)
      continue;
    if (Pool.Out.Components[Id].IsPhysical)
      Pool.Out.Given.push_back(Loaded);
    for (ComponentId Other : Parts.usedBy(Id))
      if (Loading[Other] != None)
        Pool.Out.Brings.push_back({Loaded, Loading[Other]});
  }
  for (const model::Modules &Rule : Pool.Model.Modules)
    readGlobals(Rule);
  for (const model::ModuleLoader &Rule : Pool.Model.ModuleLoaders)
    for (Symbol Loader : Pool.symbols(Rule, Rule.All))
      Loaders[Loader] = &Rule;
}

void Modules::readGlobals(const model::Modules &Rule) {
  llvm::DenseMap<Symbol, bool> NamesHardware;
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers)) {
    ComponentId In = Parts.ofGlobal(Id);
    if (Loading[In] == None)
      continue;
    auto [Known, IsNew] = NamesHardware.try_emplace(Code.Type);
    if (IsNew)
      Known->second = matchesAny(Rule.HardwareTables, Pool.text(Code.Type));
    if (Known->second)
      Pool.Out.Given.push_back(Loading[In]);
    if (!llvm::is_contained(Rule.Sections, Pool.text(Code.Section)))
      continue;
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::String) &&
          matchesAny(Rule.SoftDependencies, Pool.text(N.Name)))
        std::ranges::find(Pool.Out.Modules, In, &LoadableModule::Component)
            ->HasSoftDependency = true;
    for (const Node &N : Code.Nodes)
      for (const std::string &Prefix : Rule.AliasPrefixes)
        if (llvm::StringRef Alias = Pool.text(N.Name);
            N.is(NodeKind::String) && Alias.consume_front(Prefix)) {
          Names.push_back({asModprobeReads(Alias), Alias.str(), In, true});
          if (matchesAny(Rule.HardwareAliases, Alias))
            Pool.Out.Given.push_back(Loading[In]);
        }
  }
}

std::vector<Modules::Match> Modules::matching(std::string_view Format) const {
  static const RE2 Piece("([^%]*)(?:%[0-9.*lh]*([a-zA-Z]))?");
  // With its start unknown, a format would fit too much if '-' and '_' were
  // one.
  bool IsOpen = Format.starts_with('%');
  std::string Wanted = IsOpen ? std::string(Format) : asModprobeReads(Format),
              Pattern, Literal, Conversion;
  bool HasLiteral = false;
  for (re2::StringPiece Rest = Wanted;
       !Rest.empty() && RE2::Consume(&Rest, Piece, &Literal, &Conversion) &&
       Literal.size() + Conversion.size();) {
    HasLiteral |= !Literal.empty();
    Pattern += RE2::QuoteMeta(Literal) + (Conversion.empty()  ? ""
                                          : Conversion != "s" ? "[0-9a-fx]+"
                                          : Rest.empty()      ? ".+"
                                                              : "[^_]+");
  }
  // A name that is all the caller's is guarded in ways that cannot be seen.
  if (!HasLiteral)
    return {};
  RE2 Matcher(Pattern);
  std::map<std::pair<ComponentId, bool>, std::set<std::string>> Found;
  for (const Name &One : Names)
    if ((One.IsAlias || !IsOpen) &&
        RE2::FullMatch(IsOpen ? One.Spelling : One.Text, Matcher))
      Found[{One.Of, One.IsAlias}].insert(One.Spelling);
  std::vector<Match> All;
  All.reserve(Found.size());
  for (const auto &[Key, Spellings] : Found)
    All.emplace_back(
        Key.first,
        Key.second ? Pool.Symbols.intern(llvm::join(Spellings, " ")) : 0);
  return All;
}

std::vector<Modules::Request> Modules::requestedBy(const Body &Code,
                                                   const Node &Call) {
  const model::ModuleLoader *Rule = Loaders.lookup(Call.Name);
  if (!Rule || !Call.is(NodeKind::Call))
    return {};
  NodeId Format = Code.origin(Code.argument(Call, Rule->Argument));
  if (Format == None || !Code[Format].is(NodeKind::String))
    return {};
  auto [Known, IsNew] = ByFormat.try_emplace(withConstants(
      Pool, Code, Call, Pool.text(Code[Format].Name), Rule->Argument));
  if (IsNew)
    Known->second = matching(Known->first);
  std::vector<Request> All;
  for (auto [Module, Alias] : Known->second) {
    std::string Name(Pool.text(Pool.Out.Components[Module].Name));
    GateList Gates = {Pool.addGate(
        {.Kind = Pool.Symbols.intern("module"),
         .Detail = Pool.Symbols.intern(
             Alias ? fmt::format("a request for {} loads {}",
                                 firstAliasOf(Pool.text(Alias)), Name)
                   : fmt::format("a request by name loads {}", Name)),
         .File = Code.File,
         .Line = Call.Line,
         .Is = Gate::Role::Request,
         .Name = Alias,
         .Subject = Module})};
    if (matchesAny(Rule->ExtendsIn, Pool.text(Code.Name)))
      for (ComponentId Base : Parts.usedBy(Module))
        if (Loading[Base] != None)
          Gates.push_back(Needed.gateOf(Loading[Base]));
    All.push_back(
        {Module, Pool.joinGates(Pool.addGates(Gates),
                                Pool.addSwitch(*Rule, Code.File, Call.Line))});
  }
  return All;
}

} // namespace kreach
