#include "CoverageOption.h"
#include "PathOptions.h"
#include "ScopeOption.h"

namespace kreach {
namespace {

struct UnfuzzedArguments {
  CoverageOption Covered;
  std::string As;
  ScopeOption Scope;
  PolicyOptions Machine;
  unsigned Limit = 20;
  bool WithAbsent = false, AsJson = false;
};

int runUnfuzzed(const UnfuzzedArguments &Arguments,
                const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = Arguments.Machine.open(Global);
  UnfuzzedQuery Query{{{Actor::Network},
                       {Actor::Local, Level::User},
                       {Actor::Local, Level::UserNamespace}},
                      Arguments.Scope.in(*Kernel),
                      Arguments.WithAbsent};
  if (std::optional<Attacker> One = Attacker::named(Arguments.As))
    Query.Attackers = {*One};
  UnfuzzedCode Found =
      findUnfuzzed(*Kernel, Arguments.Covered.read(*Kernel), Query);
  if (Arguments.AsJson)
    printJson(unfuzzedJson(*Kernel, Found));
  else
    writeText(unfuzzedText(*Kernel, Found, Arguments.Limit));
  return 0;
}

const CommandRegistration UnfuzzedRegistration(207, [](Command &Root) {
  Command Self = Root.subcommand(
      "unfuzzed",
      "List the code that attackers reach and a fuzzer has never run",
      "kreach unfuzzed --coverage coverage.jsonl --in net");
  auto &Arguments = Self.runs(runUnfuzzed);
  Arguments.Covered.declare(Self).required();
  declareAttacker(Self, Arguments.As,
                  "Only this attacker; by default network, user and userns");
  Arguments.Scope.declare(Self);
  Self.flag("--absent", Arguments.WithAbsent,
            "Also the code in files that the coverage lacks");
  Self.option("--limit N", Arguments.Limit,
              "Entry points to show; JSON has them all")
      .between(1, 1'000'000);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

} // namespace
} // namespace kreach
