#include "kreach/Triage/Syzkaller.h"
#include "Focus.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Text.h"
#include <llvm/Support/Regex.h>

namespace kreach {
namespace {

/// syzkaller refuses an expression that matches nothing. With one expression
/// for all the names, a name that its kernel lacks does no harm.
std::string anyOf(const std::set<std::string> &Names) {
  std::vector<std::string> Escaped;
  Escaped.reserve(Names.size());
  for (const std::string &Name : Names)
    Escaped.push_back(llvm::Regex::escape(Name));
  return '(' + join(Escaped, "|") + ')';
}

Json focusAreas(const FuzzTarget &Target) {
  Json Areas = Json::array();
  auto Add = [&](const char *Name, double Weight, const char *Key,
                 const std::string &Pattern) {
    Areas.push_back({{"name", Name},
                     {"filter", {{Key, Json::array({Pattern})}}},
                     {"weight", Weight}});
  };
  // A compiler's clone of a function has a suffix, such as ".isra.0".
  if (!Target.Symbols.empty())
    Add("functions", 10, "functions",
        '^' + anyOf(Target.Symbols) + R"((\.|$))");
  if (!Target.Files.empty())
    Add("files", 3, "files", "(^|/)" + anyOf(Target.Files) + '$');
  // Without an empty filter, syzkaller ignores the code on the way there.
  if (!Areas.empty())
    Areas.push_back({{"name", "rest"}, {"weight", 1.0}});
  return Areas;
}

/// Empty, with the reason in \p Why, if no list is sure to get there.
std::set<std::string> syscallsToEnable(const FuzzTarget &Target,
                                       std::string &Why) {
  if (Target.LacksPath || (Target.Syscalls.empty() && Target.Actors.empty())) {
    Why = "some of the code has no known path";
    return {};
  }
  Json Known = readJson(profilesDirectory() / "syzkaller.json", MiB);
  std::set<std::string> Enabled;
  auto Enable = [&](const Json &Object, const char *List) {
    for (std::string &Name : loose::texts(Object, List))
      Enabled.insert(std::move(Name));
  };
  auto EnableFamiliesOf = [&](const char *List, std::string_view Start) {
    bool Any = false;
    for (const Json &Family : loose::list(Known, "families"))
      if (std::ranges::count(loose::texts(Family, List), Start)) {
        Enable(Family, "syscalls");
        Enable(Family, "also");
        Any = true;
      }
    if (!Any)
      Why = fmt::format("kreach does not know what else {} needs", Start);
  };
  Enable(Known, "always");
  for (const std::string &Syscall : Target.Syscalls)
    EnableFamiliesOf("syscalls", Syscall);
  for (Actor Who : Target.Actors)
    EnableFamiliesOf("actors", nameOf(Who));
  return Why.empty() ? Enabled : std::set<std::string>();
}

} // namespace

void FuzzTarget::addWay(const Graph &Calls, const Path &Route) {
  std::string_view Syscall = Calls.text(Route.Syscall);
  if (Route.Who != Actor::Local)
    Actors.insert(Route.Who);
  // A compat syscall, such as "ia32:ioctl", has the native one's description.
  else if (!Syscall.empty())
    Syscalls.emplace(Syscall.substr(Syscall.find(':') + 1));
  else
    LacksPath = true;
}

/// syzkaller matches translation units, and a C file may be a part of another.
void FuzzTarget::addFile(const Graph &Calls, std::string_view File) {
  if (Range Own = Calls.functionsIn(File); File.ends_with(".c"))
    Files.emplace(Own.Count ? Calls.text(Calls[Own.First].Unit) : File);
}

FuzzTarget fuzzTargetOf(const Index &Kernel,
                        std::span<const FunctionId> Functions) {
  const Graph &Calls = Kernel.graph();
  FuzzTarget Target;
  std::vector<CodeKey> Keys;
  for (FunctionId Id : Functions) {
    Keys.emplace_back(Calls.file(Id), Calls.name(Id));
    Target.addFile(Calls, Calls.file(Id));
    PathAnswer Answer = Kernel.reach().findPaths(Calls, {.Target = Id});
    if (Answer.Summary.State != Status::Reachable || Answer.Paths.empty())
      Target.LacksPath = true;
    else
      Target.addWay(Calls, Answer.Paths[0]);
  }
  ParsedSide Unparsed;
  for (CodeKey &Key : chooseFocus(Keys, UserGraph(Kernel, Unparsed, {}),
                                  TriageRules(Kernel), SIZE_MAX))
    Target.Symbols.insert(std::move(Key.second));
  return Target;
}

Json syzkallerConfig(const FuzzTarget &Target) {
  Json Config = Json::object(), Areas = focusAreas(Target);
  if (Areas.empty()) {
    note("there is no code to focus on, so the syzkaller config is empty");
    return Config;
  }
  Config["experimental"]["focus_areas"] = std::move(Areas);
  std::string Why;
  if (std::set<std::string> Enabled = syscallsToEnable(Target, Why);
      !Enabled.empty())
    Config["enable_syscalls"] = Enabled;
  else
    note("the syzkaller config leaves every syscall on, as {}", Why);
  return Config;
}

} // namespace kreach
