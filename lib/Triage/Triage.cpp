// The rules in order of cost: by path, by text, by device, then by parsing.
#include "kreach/Triage/Triage.h"
#include "CodeJudge.h"
#include "FilesToParse.h"
#include "LlmOpinion.h"
#include "OtherFiles.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

using TriageRule = TriageFinding::Rule;

/// Parses of each side; the files beyond it are judged from their text.
constexpr size_t MaxParsedUnits = 40;
/// C files are not analysed once these many functions, or files, have changed.
constexpr size_t MaxChangedFunctions = 20'000, MaxCodeFiles = 3'000;

std::string archDirectory(const std::string &Name, const KernelBuild &Build) {
  constexpr std::pair<std::string_view, std::string_view> Aliases[] = {
      {"amd64", "x86"},       {"x86_64", "x86"}, {"386", "x86"},
      {"i386", "x86"},        {"x86", "x86"},    {"arm64", "arm64"},
      {"aarch64", "arm64"},   {"arm", "arm"},    {"riscv64", "riscv"},
      {"ppc64le", "powerpc"}, {"s390x", "s390"}, {"mips64le", "mips"}};
  for (auto [Alias, Directory] : Aliases)
    if (Name == Alias)
      return std::string(Directory);
  if (Name.empty())
    return Build.Arch;
  if (Name.find_first_of("./") == Name.npos &&
      isDirectory(Build.SourceRoot / "arch" / Name))
    return Name;
  throw InputError(
      "there is no architecture '{}'; use amd64, arm64, or the name of a "
      "directory under arch/",
      Name);
}

/// Every changed file, whichever side the tree holds. A file that a side lacks
/// is empty there.
TreeOverlay overlayOf(const std::vector<FileVersions> &Change,
                      std::optional<std::string> FileVersions::*Side) {
  TreeOverlay Overlay;
  for (const FileVersions &File : Change) {
    if (!File.hasText())
      continue;
    Overlay[File.Path] = (File.*Side).value_or("");
    if (Side == &FileVersions::Before && !File.OldPath.empty())
      Overlay[File.OldPath] = File.Before.value_or("");
  }
  return Overlay;
}

class Triager {
public:
  Triager(const Index &Kernel, const std::vector<FileVersions> &Change,
          const TriageOptions &Options)
      : Kernel(Kernel), Build(Kernel.origin().Build),
        Arch(archDirectory(Options.Arch, Build)), Rules(Kernel),
        OldText(overlayOf(Change, &FileVersions::Before)),
        NewText(overlayOf(Change, &FileVersions::After)),
        OldTree(Build, Kernel.layout().conditions(), OldText),
        NewTree(Build, Kernel.layout().conditions(), NewText),
        Parser(Kernel, Options.Jobs),
        Devices(Build.SourceRoot, NewText, Rules, NewTree, Parser),
        Needed(Kernel, OldText),
        IsIndexedMachine(
            Arch == Build.Arch &&
            !(Options.Arch.ends_with("386") && Needed.config().isOn("64BIT"))) {
    for (const FileVersions &File : Change)
      if (std::optional<TriageFinding> Found = screen(File))
        Verdict.Findings.push_back(std::move(*Found));
    if (!Pending.empty())
      parseAndJudge();
    weighFindings();
    conclude();
    if (!Verdict.Uncertain || !Options.Consult)
      return;
    if (std::optional<TriageOpinion> Said = Options.Consult(Verdict)) {
      adoptOpinion(*Said, UserGraph(Kernel, After, Parser.Symbols), Rules,
                   NewTree, Needed, Verdict);
      conclude();
    }
  }

  TriageVerdict Verdict;

private:
  /// Empty if the file has other findings than one for the whole, or is
  /// Pending.
  std::optional<TriageFinding> screen(const FileVersions &File) {
    // Code that is moved to Documentation/ leaves the kernel.
    if (std::string What = Rules.outsideImage(File.Path);
        !What.empty() &&
        (File.OldPath.empty() || !Rules.outsideImage(File.OldPath).empty()))
      return TriageFinding::ofFile(TriageRule::OutsideImage, File.Path, What);
    if (std::string Why = whyNotKernelCode(File, Kernel, NewTree); !Why.empty())
      return TriageFinding::ofFile(TriageRule::OutsideImage, File.Path, Why);
    llvm::StringRef Below = File.Path;
    std::string OwnArch = Below.consume_front("arch/") && Below.contains('/')
                              ? Below.split('/').first.str()
                              : "";
    if (!OwnArch.empty() && OwnArch != Arch)
      return TriageFinding::ofFile(
          TriageRule::OtherArchitecture, File.Path,
          fmt::format("for {}, not {}", OwnArch, Arch));
    if (std::optional<TriageFinding> Unread = judgeUnreadFile(File))
      return Unread;
    if (!File.OldPath.empty() && (Rules.outsideImage(File.Path).empty() !=
                                  Rules.outsideImage(File.OldPath).empty()))
      return TriageFinding::ofFile(TriageRule::Build, File.Path,
                                   "it moves into or out of the kernel's code",
                                   true);
    if (!File.Path.ends_with(".c") && !File.Path.ends_with(".h")) {
      TriageFinding Found = judgeOtherFile(File, Needed.config());
      if (Found.Kind == TriageRule::Assembly)
        Needed.add(NewTree.at(File.Path, 0));
      return Found;
    }
    CodeChange Change{TextChange(File, Rules)};
    if (!Change.Text.any())
      return TriageFinding::ofFile(
          TriageRule::Comment, File.Path,
          "only comments, layout or the file's name change");
    ChangedFunctions += Change.Text.Functions.size();
    if (ChangedFunctions > MaxChangedFunctions ||
        Pending.size() == MaxCodeFiles)
      return TriageFinding::ofFile(
          TriageRule::Code, File.Path,
          "code changes, in a series too large to analyse whole", true);
    if (!OwnArch.empty() && Arch != Build.Arch)
      return TriageFinding::ofFile(
          TriageRule::Code, File.Path,
          fmt::format("code changes, but the index is of {}", Build.Arch),
          true);
    return screenCode(std::move(Change));
  }

  std::optional<TriageFinding> screenCode(CodeChange Change) {
    const TextChange &Text = Change.Text;
    const std::string &Path = Text.File->Path;
    auto IsLogging = [](const FunctionChange &One) {
      return One.How == FunctionChange::Extent::Logging;
    };
    if (Text.DefinesTracepoints && Text.Functions.empty())
      return TriageFinding::ofFile(
          TriageRule::Logging, Path,
          "only the definitions of tracepoints change");
    if (!Text.OutsideFunctions &&
        std::ranges::all_of(Text.Functions, IsLogging))
      return forEachFunction(
          Text, TriageRule::Logging,
          "only logging or tracing changes, with no side effect");

    std::vector<ConfigCondition> Conditions = conditionsOf(Text);
    if (IsIndexedMachine && !Conditions.empty() &&
        std::ranges::all_of(Conditions, &ConfigCondition::ForOtherMachines))
      return forEachFunction(
          Text, TriageRule::OtherArchitecture,
          fmt::format("is for other machines than this {} one: it needs {}",
                      Arch, Conditions[0].Expression),
          // An #if may name an option that an earlier patch adds.
          !NewTree.at(Path, 0).ForOtherMachines);

    if (Path.ends_with(".c"))
      Change.Device = Devices.judge(Path);
    if (Change.Device.What != HardwareVerdict::Kind::Physical)
      Change.Units = unitsFor(Text, Kernel, Rules, NewTree);
    // A header, or a .c file that is included, is as physical as its users.
    if (Change.Device.What == HardwareVerdict::Kind::Software &&
        !Change.Units.empty() &&
        std::ranges::all_of(Change.Units, [&](const std::string &Unit) {
          return Devices.judge(Unit).What == HardwareVerdict::Kind::Physical;
        }))
      Change.Device = Devices.judge(Change.Units[0]);
    if (Change.Device.What == HardwareVerdict::Kind::Physical)
      return forEachFunction(Text, TriageRule::Hardware,
                             "needs real hardware: " + Change.Device.Why,
                             Path.starts_with("include/") ||
                                 Change.Device.FromNeighbours);

    for (const ConfigCondition &Condition : Conditions) {
      Needed.add(Condition);
      if (Condition.Holds && !Condition.Options.empty())
        Needed.add(NewTree.ofOption(Condition.Options[0]));
    }
    // A header's built users are a mere sample, whose options it does not need.
    for (const std::string &Unit : Change.Units)
      if (ConfigCondition OfUnit = NewTree.at(Unit, 0); !OfUnit.Holds)
        Needed.add(OfUnit);
    Pending.push_back(std::move(Change));
    return std::nullopt;
  }

  std::optional<TriageFinding> forEachFunction(const TextChange &Text,
                                               TriageRule Kind,
                                               const std::string &Why,
                                               bool Uncertain = false) {
    for (const FunctionChange &Changed : Text.Functions)
      Verdict.Findings.push_back(
          {Kind, Text.File->Path, Changed.Name, Changed.Line, Why, Uncertain});
    if (!Text.Functions.empty())
      return std::nullopt;
    return TriageFinding::ofFile(Kind, Text.File->Path, Why, Uncertain);
  }

  std::vector<ConfigCondition> conditionsOf(const TextChange &Text) {
    const FileVersions &File = *Text.File;
    std::vector<ConfigCondition> Conditions;
    for (unsigned Line :
         linesUnderDistinctGuards(NewText[File.Path], Text.Lines.Added))
      Conditions.push_back(NewTree.at(File.Path, Line));
    for (unsigned Line :
         linesUnderDistinctGuards(OldText[File.Path], Text.Lines.Removed))
      Conditions.push_back(OldTree.at(File.OldPath, Line));
    return Conditions;
  }

  void parseAndJudge() {
    Needed.settle(NewText, Parser);
    std::vector<std::string> Units;
    for (const CodeChange &Change : Pending)
      for (const std::string &Unit : Change.Units)
        if (!std::ranges::count(Units, Unit))
          Units.push_back(Unit);
    if (Units.size() > MaxParsedUnits) {
      Verdict.Notes.push_back(fmt::format("only {} of {} files were parsed",
                                          MaxParsedUnits, Units.size()));
      Units.resize(MaxParsedUnits);
    }
    std::vector<ParseJob> Jobs;
    for (const std::string &Unit : Units)
      Jobs.insert(Jobs.end(),
                  {{Unit, &OldText, &Before}, {Unit, &NewText, &After}});
    Parser.parse(Jobs);
    for (const auto &[Unit, Error] : After.Errors)
      Verdict.Notes.push_back(fmt::format(
          "{} does not parse cleanly {} the change: {}", Unit,
          Before.Errors.contains(Unit) ? "before or after" : "after",
          Error.substr(0, Error.find('\n'))));
    CodeJudge({Kernel, Rules, Parser.Symbols, Before, After, OldTree, NewTree},
              Needed, Verdict)
        .judge(Pending);
  }

  void weighFindings() {
    auto Any = [&](auto Test) {
      return std::ranges::any_of(Verdict.Findings, Test);
    };
    Verdict.WorthFuzzing = Any(&TriageFinding::worthFuzzing);
    Verdict.Uncertain =
        Any(&TriageFinding::Uncertain) && !Any([](const TriageFinding &One) {
          return One.worthFuzzing() && !One.Uncertain;
        });
  }

  void conclude() {
    if (!Verdict.WorthFuzzing) {
      Verdict.FocusSymbols = Verdict.EnableConfigs = {};
      Verdict.NeedsKMSAN = false;
      Verdict.KMSANReasoning.clear();
      return;
    }
    Needed.settle(NewText, Parser);
    Verdict.EnableConfigs = Needed.confirmed(Verdict.Notes);
    if (!Verdict.NeedsKMSAN)
      Verdict.KMSANReasoning =
          "the changed C code adds no padding or unset field that is copied "
          "out, no read of an unset variable, and no allocation that is not "
          "zeroed "
          "or length over one";
  }

  const Index &Kernel;
  const KernelBuild &Build;
  std::string Arch;
  TriageRules Rules;
  TreeOverlay OldText, NewText;
  SourceConditions OldTree, NewTree;
  OverlayParser Parser;
  HardwareJudge Devices;
  NeededOptions Needed;
  /// The config then tells what the fuzzer's machine cannot have.
  bool IsIndexedMachine;
  std::vector<CodeChange> Pending;
  size_t ChangedFunctions = 0;
  ParsedSide Before, After;
};

} // namespace

TriageVerdict triage(const Index &Kernel,
                     const std::vector<FileVersions> &Change,
                     const TriageOptions &Options) {
  return Triager(Kernel, Change, Options).Verdict;
}

} // namespace kreach
