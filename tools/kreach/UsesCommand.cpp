#include "OpenIndex.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

struct UsesArguments {
  std::string Field, Kind;
  bool AsJson = false;
};

int runUses(const UsesArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  Signals Found(Kernel->graph(), Kernel->tables());
  std::string Field = resolveField(Found, Arguments.Field);
  warnOf(Kernel->caveatsAboutField(Field));
  std::vector<FieldUse> Uses;
  for (const FieldUse &Use : allUsesOf(Found, Field))
    if (Arguments.Kind.empty() || nameOf(Use.Kind) == Arguments.Kind)
      Uses.push_back(Use);
  if (Arguments.AsJson)
    printJson(usesJson(Found, Field, Uses));
  else
    writeOut(usesText(Found, Field, Uses));
  return 0;
}

const CommandRegistration UsesRegistration(130, [](Command &Root) {
  Command Self = Root.subcommand("uses",
                                 "List a field's frees, writes and reads, with "
                                 "the locks held on every path",
                                 "kreach uses sock.sk_state --kind write");
  auto &Arguments = Self.runs(runUses);
  Self.option("FIELD", Arguments.Field, "STRUCT.FIELD").required();
  Self.option("--kind", Arguments.Kind, "Only these uses")
      .oneOf({"read", "write", "free", "address"});
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
