#include "OpenIndex.h"
#include "ScopeOption.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Output.h"
#include "kreach/Warnings/Dismissals.h"
#include "kreach/Warnings/Formats.h"

namespace kreach {
namespace {

struct WarningsArguments {
  ScopeOption Scope;
  std::vector<std::string> Detectors, Dismiss, Restore;
  std::string Since, Reason, DismissalsFile, Format, Out;
  unsigned Limit = 0;
  bool WithDismissed = false, AsJson = false;

  bool changesDismissals() const {
    return !Dismiss.empty() || !Restore.empty();
  }
  fs::path dismissalsFile() const {
    return DismissalsFile.empty() ? DefaultDismissals : DismissalsFile;
  }
};

/// The warnings to show, and how many were left out for each reason.
struct WarningList {
  std::vector<Warning> Shown;
  size_t Total = 0, Dismissed = 0, Old = 0;
};

void checkWarningsArguments(const WarningsArguments &Arguments) {
  if (Arguments.Dismiss.empty() != trim(Arguments.Reason).empty())
    throw InputError("--dismiss and --reason go together: name the warning, "
                     "and say why it is no bug");
  if (Arguments.AsJson && !Arguments.Format.empty() &&
      Arguments.Format != "json")
    throw InputError("--json and --format {} exclude each other; give one",
                     Arguments.Format);
  if (Arguments.changesDismissals() &&
      (Arguments.AsJson || !Arguments.Format.empty() || !Arguments.Out.empty()))
    throw InputError("--dismiss and --restore list nothing, so they take no "
                     "--json, --format or --out");
}

/// A file that the user names must be there, unless it is about to be made.
Dismissals dismissalsOf(const WarningsArguments &Arguments) {
  bool MayBeMissing =
      Arguments.DismissalsFile.empty() || !Arguments.Dismiss.empty();
  return MayBeMissing && !isThere(Arguments.dismissalsFile())
             ? Dismissals()
             : Dismissals::read(Arguments.dismissalsFile());
}

/// \p Spec is an id or FILE:LINE. A line may have several warnings.
std::vector<WarningKey> warningsNamed(const Index &Kernel,
                                      std::span<const Warning> All,
                                      const std::string &Spec) {
  FunctionRef Place;
  if (Spec.find(':') != Spec.npos)
    Place = Kernel.resolve(Spec);
  std::vector<WarningKey> Keys;
  for (const Warning &One : All)
    if (One.Key.id() == Spec ||
        (One.Key.File == Place.File && One.Hit.Line == Place.AskedLine))
      Keys.push_back(One.Key);
  return Keys;
}

void changeDismissals(const Index &Kernel, std::span<const Warning> All,
                      const WarningsArguments &Arguments) {
  // Two runs at once must not lose each other's change.
  FileLock Lock =
      FileLock::acquire(Kernel.layout().Directory / "dismissals.lock");
  Dismissals Stored = dismissalsOf(Arguments);
  std::string Done;
  auto Tell = [&](std::string_view Verb, const WarningKey &Key) {
    Done += fmt::format("{} {}: {} in {}\n", Verb, Key.id(), Key.Detector,
                        Key.Function);
  };
  for (const std::string &Spec : Arguments.Restore) {
    std::vector<WarningKey> Keys = warningsNamed(Kernel, All, Spec);
    // By its id, a dismissal can be removed after its warning has gone.
    if (!std::erase_if(Stored.Reasons, [&](const auto &Item) {
          bool IsNamed =
              Item.first.id() == Spec || std::ranges::count(Keys, Item.first);
          if (IsNamed)
            Tell("Restored", Item.first);
          return IsNamed;
        }))
      throw InputError("{} is not dismissed in {}; `kreach warnings --all` "
                       "shows what is",
                       oneLine(Spec), Arguments.dismissalsFile().string());
  }
  for (const std::string &Spec : Arguments.Dismiss) {
    std::vector<WarningKey> Keys = warningsNamed(Kernel, All, Spec);
    if (Keys.empty())
      throw InputError("there is no warning {}; give an id or a FILE:LINE that "
                       "`kreach warnings` prints",
                       oneLine(Spec));
    for (const WarningKey &Key : Keys) {
      Stored.Reasons[Key] = trim(Arguments.Reason);
      Tell("Dismissed", Key);
    }
  }
  Stored.write(Arguments.dismissalsFile());
  printLine("{}{} now holds {}.", Done, Arguments.dismissalsFile().string(),
            counted(Stored.Reasons.size(), "dismissal"));
}

/// \p Earlier is a build, its index, or a saved answer.
std::vector<WarningKey> earlierWarnings(const fs::path &Earlier) {
  if (!isThere(Earlier))
    throw InputError("{} does not exist; --since takes an indexed build, or a "
                     "file saved from `kreach warnings --json`",
                     Earlier.string());
  if (!isDirectory(Earlier))
    return readSavedWarnings(Earlier);
  bool IsIndex = isFile(IndexLayout{Earlier}.index());
  std::unique_ptr<Index> Other = openIndexQuietly(
      IsIndex ? GlobalOptions{.Index = Earlier} : GlobalOptions{Earlier});
  return mapped(findWarnings(*Other), &Warning::Key);
}

WarningList selectWarnings(std::vector<Warning> Found,
                           const WarningsArguments &Arguments) {
  WarningList List{.Old = Found.size()};
  dismissalsOf(Arguments).mark(Found);
  if (!Arguments.Since.empty())
    keepNew(Found, earlierWarnings(Arguments.Since));
  List.Old -= Found.size();
  if (!Arguments.WithDismissed)
    List.Dismissed = std::erase_if(
        Found, [](const Warning &One) { return !One.Dismissed.empty(); });
  List.Total = Found.size();
  if (Arguments.Limit && Found.size() > Arguments.Limit)
    Found.resize(Arguments.Limit);
  List.Shown = std::move(Found);
  return List;
}

Styled warningListText(const Index &Kernel, const WarningList &List) {
  Styled Text;
  for (const Warning &One : List.Shown)
    Text += warningText(Kernel, One) + "\n";
  std::string Counts = counted(List.Total, "warning");
  if (List.Shown.size() < List.Total)
    Counts = fmt::format("The first {} of {}", List.Shown.size(), Counts);
  if (List.Old)
    Counts += fmt::format("; {} more in the earlier build too", List.Old);
  if (List.Dismissed)
    Counts += fmt::format("; {} more dismissed (see --all)", List.Dismissed);
  return Text + Counts + ".\n";
}

Json warningListJson(const Index &Kernel, const WarningList &List) {
  return {{"schema", "kreach.warnings/1"},
          {"total", List.Total},
          {"dismissed", List.Dismissed},
          {"old", List.Old},
          {"warnings", mapped(List.Shown, [&](const Warning &One) {
             return warningJson(Kernel, One);
           })}};
}

std::string formatOf(const WarningsArguments &Arguments) {
  return !Arguments.Format.empty() ? Arguments.Format
         : Arguments.AsJson || Arguments.Out.ends_with(".json") ? "json"
         : Arguments.Out.ends_with(".sarif")                    ? "sarif"
                                                                : "text";
}

int runWarnings(const WarningsArguments &Arguments,
                const GlobalOptions &Global) {
  checkWarningsArguments(Arguments);
  std::unique_ptr<Index> Kernel = openIndex(Global);
  std::vector<Warning> Found =
      findWarnings(*Kernel, {Arguments.Scope.in(*Kernel), Arguments.Detectors});
  if (Arguments.changesDismissals()) {
    changeDismissals(*Kernel, Found, Arguments);
    return 0;
  }
  WarningList List = selectWarnings(std::move(Found), Arguments);
  std::string Format = formatOf(Arguments);
  fs::path Out = Arguments.Out.empty() ? "-" : Arguments.Out;
  if (Format != "text")
    writeOutput(Out, dumpJson(Format == "json"
                                  ? warningListJson(*Kernel, List)
                                  : warningsSarif(*Kernel, List.Shown)) +
                         '\n');
  else if (Out == "-")
    writeText(warningListText(*Kernel, List));
  else
    writeOutput(Out, warningListText(*Kernel, List).plain());
  return 0;
}

const CommandRegistration WarningsRegistration(205, [](Command &Root) {
  Command Self = Root.subcommand(
      "warnings", "List the possible bugs that the detectors found, best first",
      "kreach warnings --in net/sctp --limit 10");
  auto &Arguments = Self.runs(runWarnings);
  Arguments.Scope.declare(Self);
  Self.option("--detector NAME", Arguments.Detectors,
              "Only this detector's; may be repeated");
  Self.option("--since BUILD|FILE", Arguments.Since,
              "Only what is new since an indexed build, or a saved --json");
  Self.option("--limit N", Arguments.Limit, "Only the best N")
      .between(1, 1'000'000);
  Self.flag("--all", Arguments.WithDismissed, "List dismissed warnings too");
  Self.option("--dismiss ID|FILE:LINE", Arguments.Dismiss,
              "Hide this warning from now on; may be repeated");
  Self.option("--reason TEXT", Arguments.Reason, "Why it is no bug");
  Self.option("--restore ID|FILE:LINE", Arguments.Restore,
              "Take a dismissal back; may be repeated");
  Self.option(
      "--dismissals FILE", Arguments.DismissalsFile,
      fmt::format("Where they are kept (default ./{})", DefaultDismissals));
  Self.option("--format FORMAT", Arguments.Format,
              "Default text, unless --out ends in .json or .sarif")
      .oneOf({"text", "json", "sarif"});
  Self.option("--out FILE", Arguments.Out, "Write the list to this file");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
