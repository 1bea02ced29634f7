// The rules in order of cost: by path, by text, by device, then by parsing.
#include "kreach/Triage/Triage.h"
#include "ByName.h"
#include "CodeJudge.h"
#include "FilesToParse.h"
#include "LlmOpinion.h"
#include "OtherFiles.h"
#include "SecurityJudge.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

using TriageRule = TriageFinding::Rule;

/// Parses of each side; the files beyond it are judged from their text.
constexpr size_t MaxParsedUnits = 40;
/// Unchanged files that are parsed because the change may affect them.
constexpr size_t MaxAffectedUnits = 12;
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

/// A log statement can follow a pointer that is freed or null like any other.
bool addsMemoryAccess(const TextChange &Text) {
  for (Lexer Tokens(Text.File->After ? *Text.File->After : std::string_view());
       Token Next = Tokens.next();)
    if ((Next.is("->") || Next.is("[") || Next.is("*")) &&
        std::ranges::binary_search(Text.Lines.Added, Next.Line))
      return true;
  return false;
}

class Triager {
public:
  /// \p Unfitted is null unless \p Change was placed by name.
  Triager(const Index &Kernel, const std::vector<FileVersions> &Change,
          const TriageOptions &Options,
          const UnfittedChange *Unfitted = nullptr)
      : Kernel(Kernel), Unfitted(Unfitted), Build(Kernel.origin().Build),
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
    if (!Pending.empty() || !Unfuzzed.empty())
      parseAndJudge(Options.Messages);
    if (Unfitted)
      markAsByName();
    else
      noteUnparsed(Change);
    weighFindings();
    conclude();
    if (!Verdict.Uncertain || !Options.Consult || Unfitted)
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
      const UnfittedFile *Hunks =
          Unfitted ? &Unfitted->ByPath.at(File.Path) : nullptr;
      TriageFinding Found =
          judgeOtherFile(Hunks ? FileVersions{File.Path, File.OldPath,
                                              Hunks->Before, Hunks->After}
                               : File,
                         Needed.config());
      if (Found.Kind == TriageRule::Assembly)
        Needed.add(NewTree.at(File.Path, 0));
      return Found;
    }
    CodeChange Change{TextChange(File, Rules)};
    if (Unfitted)
      return screenByName(std::move(Change));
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

  std::optional<TriageFinding> screenByName(CodeChange Change) {
    const std::string &Path = Change.Text.File->Path;
    const UnfittedFile &Hunks = Unfitted->ByPath.at(Path);
    if (Hunks.OutsideFunctions || !Hunks.Lost.empty()) {
      bool IsPhysical =
          Path.ends_with(".c") && Change.Text.File->After &&
          Devices.judge(Path).What == HardwareVerdict::Kind::Physical;
      TriageRule Kind = IsPhysical ? TriageRule::Hardware : TriageRule::Code;
      for (const std::string &Name : Hunks.Lost)
        Verdict.Findings.push_back(
            {Kind, Path, Name, 0, "this tree has no such function"});
      if (Hunks.OutsideFunctions)
        Verdict.Findings.push_back(TriageFinding::ofFile(
            Kind, Path, "code outside any function changes"));
    }
    for (const FunctionChange &Changed :
         Change.Text.Functions = Hunks.Functions)
      Change.Text.Lines.Added.push_back(Changed.Line);
    std::ranges::sort(Change.Text.Lines.Added);
    if (Change.Text.any())
      return screenCode(std::move(Change));
    if (Hunks.OutsideFunctions || !Hunks.Lost.empty())
      return std::nullopt;
    return TriageFinding::ofFile(TriageRule::Comment, Path,
                                 "no code of this file changes");
  }

  void markAsByName() {
    for (TriageFinding &Found : Verdict.Findings) {
      Found.Uncertain |= Found.Kind != TriageRule::OutsideImage;
      if (Found.Line)
        Found.Why = "found by name; " + Found.Why;
    }
    Verdict.Security.Unchecked = {
        "any of the patch, which fits this tree neither way"};
  }

  /// Has a change that is no reason to fuzz parsed all the same.
  void checkSecurityOf(CodeChange Change) {
    std::vector<ConfigCondition> Conditions = conditionsOf(Change.Text);
    if (Unfitted ||
        std::ranges::all_of(Conditions, &ConfigCondition::ForOtherMachines))
      return;
    if (Change.Units.empty())
      Change.Units = unitsFor(Change.Text, Kernel, Rules, NewTree);
    for (const std::string &Unit : Change.Units)
      Conditions.push_back(NewTree.at(Unit, 0));
    for (const ConfigCondition &Condition : Conditions)
      if (!Condition.Holds)
        Needed.addForParsing(Condition);
    Change.MayBeFuzzed = false;
    Unfuzzed.push_back(std::move(Change));
  }

  void noteUnparsed(std::span<const FileVersions> Files) {
    NameSet Unparsed;
    for (const FileVersions &File : Files)
      if (matchesAny({"*.c", "*.h", "*.S", "*.rs"}, File.Path))
        Unparsed.insert(File.Path);
    for (const std::vector<CodeChange> *Changes : {&Pending, &Unfuzzed})
      for (const CodeChange &Change : *Changes)
        if (!Change.Units.empty())
          Unparsed.erase(Change.Text.File->Path);
    for (const TriageFinding &Found : Verdict.Findings)
      if (Found.Kind >= TriageRule::OtherArchitecture &&
          Unparsed.erase(Found.File))
        Verdict.Security.Unchecked.push_back(Found.File +
                                             ", which was not parsed");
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
        std::ranges::all_of(Text.Functions, IsLogging)) {
      if (addsMemoryAccess(Text))
        checkSecurityOf(Change);
      return forEachFunction(
          Text, TriageRule::Logging,
          "only logging or tracing changes, with no side effect");
    }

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
    if (Change.Device.What == HardwareVerdict::Kind::Physical) {
      checkSecurityOf(Change);
      return forEachFunction(Text, TriageRule::Hardware,
                             "needs real hardware: " + Change.Device.Why,
                             Path.starts_with("include/") ||
                                 Change.Device.FromNeighbours);
    }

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

  void parseBothSides(std::span<const std::string> Units) {
    bool SameHeaders = std::ranges::all_of(NewText, [&](const auto &File) {
      return Kernel.graph().functionsIn(File.first).Count
                 ? Parser.builtUserOf(File.first) == File.first
                 : !File.first.ends_with(".h") && !File.first.ends_with(".c");
    });
    ParsedSide Both;
    std::vector<ParseJob> Jobs;
    for (const std::string &Unit : Units)
      if (Unfitted || (SameHeaders && !NewText.contains(Unit)))
        Jobs.push_back({Unit, &NewText, &Both});
      else
        Jobs.insert(Jobs.end(),
                    {{Unit, &OldText, &Before}, {Unit, &NewText, &After}});
    Parser.parse(Jobs);
    for (ParsedSide *Side : {&Before, &After}) {
      Side->Bodies.insert(Both.Bodies.begin(), Both.Bodies.end());
      Side->Records.insert(Both.Records.begin(), Both.Records.end());
      Side->Errors.insert(Both.Errors.begin(), Both.Errors.end());
    }
  }

  void parseAndJudge(std::span<const std::string> Messages) {
    Needed.settle(NewText, Parser);
    ParsedChange Parsed{Kernel, Rules,   Parser.Symbols, Before,
                        After,  OldTree, NewTree};
    std::vector<std::string> Units;
    for (const std::vector<CodeChange> *Changes : {&Pending, &Unfuzzed})
      for (const CodeChange &Change : *Changes) {
        Parsed.Changes[Change.Text.File->Path] = &Change;
        for (const std::string &Unit : Change.Units)
          if (!std::ranges::count(Units, Unit))
            Units.push_back(Unit);
      }
    if (Units.size() > MaxParsedUnits) {
      Verdict.Notes.push_back(fmt::format("only {} of {} files were parsed",
                                          MaxParsedUnits, Units.size()));
      Verdict.Security.Unchecked.push_back(
          fmt::format("the files after the first {}", MaxParsedUnits));
      Units.resize(MaxParsedUnits);
    }
    parseBothSides(Units);
    for (const auto &[Unit, Error] : After.Errors)
      Verdict.Notes.push_back(fmt::format(
          "{} does not parse cleanly {} the change: {}", Unit,
          Before.Errors.contains(Unit) ? "before or after" : "after",
          Error.substr(0, Error.find('\n'))));
    AnalysedChange Sides = Unfitted ? AnalysedChange() : analyseSides(Parsed);
    if (!Pending.empty())
      CodeJudge(Parsed, Sides, Messages, Needed, Verdict).judge(Pending);
    if (Unfitted)
      return;
    if (parseAffected(affectedUnits(Parsed, Sides)))
      Sides = analyseSides(Parsed);
    judgeSecurity(Parsed, Sides, Verdict.Security);
  }

  /// Returns whether there was anything to parse.
  bool parseAffected(std::vector<std::string> Units) {
    if (Units.size() > MaxAffectedUnits) {
      Verdict.Security.Unchecked.push_back(
          fmt::format("{} of the {} other files that the change may affect",
                      Units.size() - MaxAffectedUnits, Units.size()));
      Units.resize(MaxAffectedUnits);
    }
    parseBothSides(Units);
    return !Units.empty();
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
      Verdict.Target = {};
      return;
    }
    Needed.settle(NewText, Parser);
    Verdict.EnableConfigs = Needed.confirmed(Verdict.Notes);
    Verdict.Target.Symbols = {Verdict.FocusSymbols.begin(),
                              Verdict.FocusSymbols.end()};
    if (Unfitted)
      Verdict.KMSANReasoning = "not judged, as the patch does not fit the tree";
    else if (!Verdict.NeedsKMSAN)
      Verdict.KMSANReasoning =
          "the changed C code adds no padding or unset field that is copied "
          "out, no read of an unset variable, and no allocation that is not "
          "zeroed "
          "or length over one";
  }

  const Index &Kernel;
  const UnfittedChange *Unfitted;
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
  /// What is parsed for its verdict, and what for its security alone.
  std::vector<CodeChange> Pending, Unfuzzed;
  size_t ChangedFunctions = 0;
  ParsedSide Before, After;
};

} // namespace

TriageVerdict triage(const Index &Kernel,
                     const std::vector<FileVersions> &Change,
                     const TriageOptions &Options) {
  return Triager(Kernel, Change, Options).Verdict;
}

std::optional<TriageVerdict> triageByName(const Index &Kernel,
                                          std::span<const FileDiff> Diffs,
                                          const TriageOptions &Options) {
  UnfittedChange Placed = placeByName(Kernel, Diffs, TriageRules(Kernel));
  if (!Placed.IsRelated)
    return std::nullopt;
  return Triager(Kernel, Placed.Files, Options, &Placed).Verdict;
}

} // namespace kreach
