#include "OpenIndex.h"
#include "PathOptions.h"
#include "ScopeOption.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct EntriesArguments {
  std::string Kind, Name, Privilege, Who;
  ScopeOption Scope;
  PolicyOptions Machine;
  bool Summary = false, AsJson = false;
};

/// Entries that need user, userns and root, and those that no process starts.
using SurfaceCounts = std::map<std::string, std::array<unsigned, 4>>;

Json surfaceJson(const SurfaceCounts &Counts) {
  Json Rows = Json::array();
  for (const auto &[Name, Row] : Counts)
    Rows.push_back({{"name", Name},
                    {"user", Row[0]},
                    {"userns", Row[1]},
                    {"root", Row[2]},
                    {"not_local", Row[3]}});
  return Rows;
}

void printSurface(std::string_view Heading, const SurfaceCounts &Counts) {
  printLine("{:24}{:>8}{:>8}{:>8}{:>11}", Heading, "user", "userns", "root",
            "not local");
  for (const auto &[Name, Row] : Counts)
    printLine("{:24}{:8}{:8}{:8}{:11}", Name, Row[0], Row[1], Row[2], Row[3]);
}

void printEntrySummary(const Graph &Calls, const std::vector<Entry> &Found,
                       bool AsJson) {
  SurfaceCounts ByKind, BySubsystem;
  for (const Entry &Way : Found) {
    size_t Column = Way.Who == Actor::Local ? size_t(Way.Privilege) : 3;
    ++ByKind[std::string(Calls.text(Way.Kind))].at(Column);
    ++BySubsystem[std::string(subsystemOf(Calls.file(Way.Handler)))].at(Column);
  }
  if (AsJson)
    return printJson({{"schema", "kreach.surface/1"},
                      {"kinds", surfaceJson(ByKind)},
                      {"subsystems", surfaceJson(BySubsystem)}});
  printSurface("kind", ByKind);
  writeOut("\n");
  printSurface("subsystem", BySubsystem);
}

void noteKnownKinds(const Index &Kernel, const std::string &Asked) {
  std::set<std::string> Kinds;
  for (const Entry &Way : Kernel.reach().entries())
    if (Way.Reached)
      Kinds.emplace(Kernel.graph().text(Way.Kind));
  if (!Kinds.contains(Asked))
    note("this build has no entry of the kind {}; it has: {}", Asked,
         join(std::vector(Kinds.begin(), Kinds.end()), ", "));
}

int runEntries(const EntriesArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = Arguments.Machine.open(Global);
  const Graph &Calls = Kernel->graph();
  std::vector<Entry> Found = listEntries(
      Calls, Kernel->reach().entries(),
      {Arguments.Kind, Arguments.Name, parseLevel(Arguments.Privilege),
       parseActor(Arguments.Who), Arguments.Scope.in(*Kernel)});
  if (Found.empty() && !Arguments.Kind.empty())
    noteKnownKinds(*Kernel, Arguments.Kind);
  if (Arguments.Summary)
    printEntrySummary(Calls, Found, Arguments.AsJson);
  else if (Arguments.AsJson)
    printJson(entriesJson(Calls, Found));
  else
    writeText(entriesText(Calls, Found));
  return 0;
}

const CommandRegistration EntriesRegistration(150, [](Command &Root) {
  Command Self =
      Root.subcommand("entries", "List the entry points: the attack surface",
                      "kreach entries --kind netlink");
  auto &Arguments = Self.runs(runEntries);
  Self.option("--kind", Arguments.Kind,
              "Only this kind: syscall, ioctl, netlink, packet, ...")
      .valueName("KIND");
  Self.option(
      "--name TEXT", Arguments.Name,
      "Only with this in the name, the detail or the handler; or a glob");
  Self.option("--privilege", Arguments.Privilege,
              "Only what a process with this privilege can enter")
      .oneOf({"user", "userns", "root"});
  Self.option("--actor", Arguments.Who,
              "Only those whose input this one supplies")
      .oneOf({"local", "network", "peripheral", "image", "guest", "kernel"});
  Arguments.Scope.declare(Self);
  Self.flag("--summary", Arguments.Summary,
            "Count them by kind, subsystem and privilege");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

} // namespace
} // namespace kreach
