// forward, mitigate, modules and diff.
#include "CveOptions.h"
#include "Fields.h"
#include "OpenIndex.h"
#include "PathOptions.h"
#include "ScopeOption.h"
#include "kreach/Audit/BuildDiff.h"
#include "kreach/Audit/Forward.h"
#include "kreach/Audit/Mitigation.h"
#include "kreach/Audit/ModuleList.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Report/Pages.h"
#include "kreach/Support/Output.h"

namespace kreach {
namespace {

struct ForwardArguments {
  CourseOptions Along;
  ScopeOption Scope;
  PolicyOptions Machine;
  bool AsJson = false;
};

int runForward(const ForwardArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = Arguments.Machine.open(Global);
  ForwardAnswer Answer =
      answerForward(*Kernel, Arguments.Along, Arguments.Scope.in(*Kernel));
  if (Arguments.AsJson)
    printJson(forwardJson(Answer));
  else
    writeText(forwardText(Answer, terminalWidth()));
  return 0;
}

const CommandRegistration ForwardRegistration(120, [](Command &Root) {
  Command Self = Root.subcommand(
      "forward", "Sum up what a syscall, an entry or a function can reach",
      "kreach forward TUNSETIFF");
  auto &Arguments = Self.runs(runForward);
  Arguments.Along.declare(Self, "ENTRY").required();
  Arguments.Scope.declare(Self);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

struct MitigateArguments {
  std::string Function, As;
  CveOptions Judge;
  PolicyOptions Machine;
  bool AsJson = false;
};

void printCveMitigation(const Index &Kernel, CveId Id,
                        const MitigateArguments &Arguments) {
  CveAssessment Found = Arguments.Judge.assess(Kernel, {Id});
  warnOf(Found.Caveats);
  std::optional<Attacker> As = Attacker::named(Arguments.As);
  if (Arguments.AsJson)
    printJson(cveMitigationJson(Kernel, Found.Verdicts[0], As));
  else
    writeParts(cveMitigationText(Kernel, Found.Verdicts[0], As));
}

int runMitigate(const MitigateArguments &Arguments,
                const GlobalOptions &Global) {
  Policy Rules = Arguments.Machine.read();
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  if (std::optional<CveId> Id = CveId::parse(Arguments.Function)) {
    Arguments.Machine.apply(Rules, *Kernel);
    printCveMitigation(*Kernel, *Id, Arguments);
    return 0;
  }
  FunctionRef Subject = Kernel->resolve(Arguments.Function);
  Arguments.Machine.apply(Rules, *Kernel);
  Mitigation Answer = mitigate(*Kernel, Subject, Attacker::named(Arguments.As));
  warnOf(Kernel->caveatsAbout(Subject));
  if (Arguments.AsJson)
    printJson(mitigationJson(*Kernel, Answer));
  else
    writeParts(mitigationText(*Kernel, Answer));
  return 0;
}

const CommandRegistration MitigateRegistration(130, [](Command &Root) {
  Command Self = Root.subcommand(
      "mitigate",
      "List the measures that keep attackers from a function or a CVE",
      "kreach mitigate tipc_bind");
  auto &Arguments = Self.runs(runMitigate);
  Self.option("FUNCTION", Arguments.Function,
              "NAME, FILE:NAME, FILE:LINE or a CVE's id")
      .required();
  Self.option("--records DIR", Arguments.Judge.Records,
              "The CVE records, if not those that `kreach cves` last read");
  Arguments.Judge.declare(Self);
  declareAttacker(
      Self, Arguments.As,
      "The attacker to stop, in place of unprivileged users and the "
      "network");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

struct ModulesArguments {
  std::vector<std::string> Names;
  std::string As;
  ScopeOption Scope;
  PolicyOptions Machine;
  bool AsJson = false;
};

int runModules(const ModulesArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = Arguments.Machine.open(Global);
  std::vector<ModuleRow> Rows =
      listModules(*Kernel, {Arguments.Names, Attacker::named(Arguments.As),
                            Arguments.Scope.in(*Kernel)});
  if (Arguments.AsJson)
    printJson(modulesJson(*Kernel, Rows));
  else if (Rows.empty())
    note("this build has no such module");
  else
    writeText(Arguments.Names.empty()
                  ? modulesText(*Kernel, Rows, terminalWidth())
                  : moduleDetailsText(*Kernel, Rows));
  return 0;
}

const CommandRegistration ModulesRegistration(155, [](Command &Root) {
  Command Self = Root.subcommand(
      "modules", "List the modules, who can load each, and the code that opens",
      "kreach modules --as user");
  auto &Arguments = Self.runs(runModules);
  Self.option("MODULE", Arguments.Names,
              "Show every way to load these; a name or a glob");
  declareAttacker(Self, Arguments.As, "Only those that this attacker can load");
  Arguments.Scope.declare(Self);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

struct DiffArguments {
  std::string Before, After, As, Html;
  ScopeOption Scope;
  PolicyOptions Machine;
  bool All = false, FailIfWider = false, AsJson = false;
};

std::unique_ptr<Index> openBuild(const fs::path &Build,
                                 const DiffArguments &Arguments,
                                 const Policy &Rules) {
  if (!isDirectory(Build))
    throw InputError("{} is no build directory", Build.string());
  ensureIndex(IndexLayout::of(Build, {}), Build);
  std::unique_ptr<Index> Kernel =
      openIndex({.Build = Build, .BuildWasGiven = true});
  Arguments.Machine.apply(Rules, *Kernel);
  return Kernel;
}

/// A page is passed on, so it does not say where the build lies.
std::string buildLabel(const fs::path &Build, const Index &Kernel) {
  std::string Name = fs::canonical(Build).filename().string();
  const std::string &Version = Kernel.origin().Build.Version;
  return Version.empty() ? Name : fmt::format("{} (Linux {})", Name, Version);
}

int runDiff(const DiffArguments &Arguments, const GlobalOptions &Global) {
  if (!Global.Index.empty())
    throw InputError("--index names one index, and diff reads the one in each "
                     "build directory");
  if (Arguments.Html == "-" && Arguments.AsJson)
    throw InputError("--html - and --json both want standard output; name a "
                     "file for the page");
  if (!Arguments.Html.empty())
    checkOutput(Arguments.Html);
  Policy Rules = Arguments.Machine.read();
  std::unique_ptr<Index> Before = openBuild(Arguments.Before, Arguments, Rules),
                         After = openBuild(Arguments.After, Arguments, Rules);
  BuildDiff Found = compareBuilds(
      *Before, *After, Attacker::named(Arguments.As), Arguments.Scope.Paths);
  if (!Arguments.Html.empty())
    writeOutput(Arguments.Html,
                diffPage(diffJson(Found),
                         {{"before", buildLabel(Arguments.Before, *Before)},
                          {"after", buildLabel(Arguments.After, *After)},
                          {"as", Arguments.As},
                          {"in", Arguments.Scope.Paths}}));
  if (Arguments.AsJson)
    printJson(diffJson(Found));
  else if (Arguments.Html.empty())
    writeText(diffText(Found, Arguments.All, terminalWidth()));
  else if (Arguments.Html != "-")
    printFields({{"page", Arguments.Html}});
  return Arguments.FailIfWider && Found.widens();
}

const CommandRegistration DiffRegistration(157, [](Command &Root) {
  Command Self = Root.subcommand(
      "diff", "Show what another config or version opens and closes",
      "kreach diff old-build new-build --as user --fail-if-wider");
  auto &Arguments = Self.runs(runDiff);
  Self.option("BUILD_A", Arguments.Before,
              "The build directory to compare with")
      .required();
  Self.option("BUILD_B", Arguments.After, "The new build directory").required();
  declareAttacker(Self, Arguments.As, "Only what changes for this attacker");
  Arguments.Scope.declare(Self);
  Self.flag("--all", Arguments.All, "List every entry point and function");
  Self.option("--html FILE", Arguments.Html,
              "Write every change as one offline page; - prints it");
  Self.flag("--fail-if-wider", Arguments.FailIfWider,
            "Exit 1 if anything has opened or become easier to reach");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

} // namespace
} // namespace kreach
