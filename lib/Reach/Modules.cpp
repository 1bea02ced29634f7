#include "Modules.h"
#include "kreach/Support/Text.h"
#include <re2/re2.h>

namespace kreach {
namespace {

/// modprobe takes '-' and '_' for the same.
std::string asModprobeReads(std::string_view Name) {
  std::string Text(Name);
  std::ranges::replace(Text, '-', '_');
  return Text;
}

} // namespace

Modules::Modules(RoutePool &Pool, const Components &Parts,
                 Prerequisites &Needed)
    : Pool(Pool), Loading(Pool.Out.Components.size(), None) {
  for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Functions))
    if (ComponentId In = Parts.ofFunction(Id);
        Parts.isModule(In) && Loading[In] == None) {
      std::string_view Name = Pool.text(Row.Module);
      Loading[In] = Needed.add(fmt::format("to load the module {}", Name),
                               Row.File, Row.Line);
      Names.push_back({asModprobeReads(Name), In, false});
    }
  for (auto [Id, Loaded] : llvm::enumerate(Loading)) {
    if (Loaded == None)
      continue;
    if (Pool.Out.Components[Id].IsPhysical)
      Needed.Given.push_back(Loaded);
    for (ComponentId Other : Parts.usedBy(Id))
      if (Loading[Other] != None)
        Needed.Brings[Loaded].push_back(Loading[Other]);
  }
  for (const model::Modules &Rule : Pool.Model.Modules)
    readGlobals(Rule, Parts, Needed);
  for (const model::ModuleLoader &Rule : Pool.Model.ModuleLoaders)
    for (Symbol Loader : Pool.symbols(Rule, Rule.All))
      Loaders[Loader] = Rule.Argument;
}

void Modules::readGlobals(const model::Modules &Rule, const Components &Parts,
                          Prerequisites &Needed) {
  llvm::DenseMap<Symbol, bool> NamesHardware;
  for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Initialisers)) {
    ComponentId In = Parts.ofGlobal(Id);
    if (Loading[In] == None)
      continue;
    auto [Known, IsNew] = NamesHardware.try_emplace(Code.Type);
    if (IsNew)
      Known->second = matchesAny(Rule.HardwareTables, Pool.text(Code.Type));
    if (Known->second)
      Needed.Given.push_back(Loading[In]);
    if (!llvm::is_contained(Rule.Sections, Pool.text(Code.Section)))
      continue;
    for (const Node &N : Code.Nodes)
      for (const std::string &Prefix : Rule.AliasPrefixes)
        if (llvm::StringRef Alias = Pool.text(N.Name);
            N.is(NodeKind::String) && Alias.consume_front(Prefix)) {
          Names.push_back({asModprobeReads(Alias), In, true});
          if (matchesAny(Rule.HardwareAliases, Alias))
            Needed.Given.push_back(Loading[In]);
        }
  }
}

std::vector<ComponentId> Modules::matching(std::string_view Format) const {
  static const RE2 Piece("([^%]*)(?:%[0-9.*lh]*([a-zA-Z]))?");
  std::string Wanted = asModprobeReads(Format), Pattern, Literal, Conversion;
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
  std::set<ComponentId> Found;
  for (const Name &One : Names)
    if ((One.IsAlias || !Format.starts_with('%')) &&
        RE2::FullMatch(One.Text, Matcher))
      Found.insert(One.Of);
  return {Found.begin(), Found.end()};
}

std::vector<ComponentId> Modules::requestedBy(const Body &Code,
                                              const Node &Call) {
  auto Loader = Loaders.find(Call.Name);
  if (Loader == Loaders.end() || !Call.is(NodeKind::Call))
    return {};
  NodeId Format = Code.origin(Code.argument(Call, Loader->second));
  if (Format == None || !Code[Format].is(NodeKind::String))
    return {};
  auto [Known, IsNew] = ByFormat.try_emplace(Code[Format].Name);
  if (IsNew)
    Known->second = matching(Pool.text(Known->first));
  return Known->second;
}

} // namespace kreach
