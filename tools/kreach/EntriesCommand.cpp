#include "OpenIndex.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct EntriesArguments {
  std::string Kind;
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

void printEntrySummary(const Index &Kernel, const std::vector<EntryId> &Found,
                       bool AsJson) {
  SurfaceCounts ByKind, BySubsystem;
  for (EntryId Id : Found) {
    const Entry &Way = Kernel.reach().entries()[Id];
    size_t Column = Way.Who == Actor::Local ? size_t(Way.Privilege) : 3;
    std::string_view File = Kernel.graph().file(Way.Handler),
                     Directory = File.substr(0, File.rfind('/'));
    ++ByKind[std::string(Kernel.graph().text(Way.Kind))].at(Column);
    ++BySubsystem[std::string(Directory.substr(
                      0, Directory.find('/', Directory.find('/') + 1)))]
          .at(Column);
  }
  if (AsJson)
    return printJson({{"schema", "kreach.surface/1"},
                      {"kinds", surfaceJson(ByKind)},
                      {"subsystems", surfaceJson(BySubsystem)}});
  printSurface("kind", ByKind);
  writeOut("\n");
  printSurface("subsystem", BySubsystem);
}

void printEntryList(const Index &Kernel, const std::vector<EntryId> &Found,
                    bool AsJson) {
  const Graph &Calls = Kernel.graph();
  Json List = Json::array();
  for (EntryId Id : Found) {
    const Entry &Way = Kernel.reach().entries()[Id];
    if (AsJson)
      List.push_back(entryJson(Kernel, Id));
    else
      printLine(
          "{:10} {:36} {:10} {}:{}{}{}", Calls.text(Way.Kind),
          Calls.text(Way.Name),
          Way.Who != Actor::Local ? std::string(nameOf(Way.Who))
          : Way.Inside == Way.Privilege
              ? std::string(nameOf(Way.Privilege))
              : fmt::format("{}>{}", nameOf(Way.Privilege), nameOf(Way.Inside)),
          Calls.file(Way.Handler), Calls.name(Way.Handler),
          Way.Detail ? "  " : "", Calls.text(Way.Detail));
  }
  if (AsJson)
    printJson({{"schema", "kreach.entries/1"}, {"entries", std::move(List)}});
}

void noteKnownKinds(const Index &Kernel, const std::string &Asked) {
  std::set<std::string> Kinds;
  for (const Entry &Way : Kernel.reach().entries())
    if (Way.Reached)
      Kinds.emplace(Kernel.graph().text(Way.Kind));
  note("this build has no entry of the kind {}; it has: {}", Asked,
       join(std::vector(Kinds.begin(), Kinds.end()), ", "));
}

const CommandRegistration EntriesRegistration(150, [](Command &Root) {
  auto &Arguments = Command::storage<EntriesArguments>();
  Command Self =
      Root.subcommand("entries", "List the entry points: the attack surface",
                      "kreach entries --kind netlink");
  Self.option("--kind", Arguments.Kind,
              "Only this kind: syscall, ioctl, netlink, packet, ...")
      .valueName("KIND");
  Self.flag("--summary", Arguments.Summary,
            "Count them by kind, subsystem and privilege");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Self.onRun([&](const GlobalOptions &Global) {
    std::unique_ptr<Index> Kernel = openIndex(Global);
    std::vector<EntryId> Found = listEntries(*Kernel, Arguments.Kind);
    if (Found.empty() && !Arguments.Kind.empty())
      noteKnownKinds(*Kernel, Arguments.Kind);
    (Arguments.Summary ? printEntrySummary : printEntryList)(*Kernel, Found,
                                                             Arguments.AsJson);
    return 0;
  });
});

} // namespace
} // namespace kreach
