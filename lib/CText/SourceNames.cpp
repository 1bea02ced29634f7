#include "kreach/CText/SourceNames.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {

static const char *textOf(const Json &Value) {
  return Value.get_ref<const std::string &>().c_str();
}

SourceNames::SourceNames(const Json &File)
    : Annotations(File.at("annotations").get<std::vector<std::string>>()),
      Bookkeeping(File.at("bookkeeping").get<std::vector<std::string>>()),
      LockingLine(textOf(File.at("locking_line"))),
      UnwindingLine(textOf(File.at("unwinding_line"))),
      PermissionCheck(textOf(File.at("permission_check"))),
      AssemblyDefinition(textOf(File.at("assembly_definition"))),
      AssemblyName(textOf(File.at("assembly_name"))),
      SyscallBody(textOf(File.at("syscall_body"))),
      SyscallWrapper(textOf(File.at("syscall_wrapper"))) {
  File.at("defining_macros").get_to(DefiningMacros);
  File.at("syscall_stubs").get_to(Stubs);
  for (const Json &Row : File.at("fix_patterns"))
    FixPatterns.emplace_back(textOf(Row.at(0)), textOf(Row.at(1)));
  for (const Json &Row : File.at("other_spellings"))
    OtherSpellings.emplace_back(textOf(Row.at(0)), textOf(Row.at(1)));
}

std::string SourceNames::definedBy(std::string_view Macro,
                                   std::string_view Argument) const {
  for (const auto &[Glob, Prefix] : DefiningMacros)
    if (matchesGlob(Glob, Macro))
      return std::string(Prefix).append(Argument);
  return "";
}

std::vector<std::string> SourceNames::spellingsOf(std::string_view Name) const {
  std::vector<std::string> All = {std::string(Name)};
  for (const auto &[Given, Meant] : OtherSpellings)
    if (Given.matches(Name))
      All.push_back(Given.replace(Name, Meant));
  return All;
}

std::string SourceNames::syscallStub(std::string_view Body,
                                     const std::string &Arch) const {
  auto Parts = SyscallBody.find(Body);
  if (!Parts)
    return "";
  std::string Name((*Parts)[1]);
  auto Found = Stubs.find(Arch);
  if (Found == Stubs.end())
    return Name;
  auto [Native, Compat] = Found->second;
  return ((*Parts)[2].empty() ? Native : Compat) + Name;
}

const SourceNames &sourceNames() {
  static const Json File =
      readJson(profilesDirectory() / "source-names.json", MiB);
  static const SourceNames Names(File);
  return Names;
}

} // namespace kreach
