#include "CveOptions.h"
#include "OpenIndex.h"
#include "PathOptions.h"
#include "kreach/Report/Pages.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Output.h"
#include <ctime>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

struct CvesArguments {
  std::vector<std::string> Subjects, Statuses;
  CveOptions Judge;
  PolicyOptions Machine;
  VexIssuer Issuer;
  std::string Since, Format, Out;
  unsigned Top = 10;
  bool All = false, SearchMeasures = false, AsJson = false;
};

/// Sets the records, and returns the CVEs that are named.
std::vector<CveId> readCveSubjects(CvesArguments &Arguments) {
  std::vector<CveId> Wanted;
  for (const std::string &Word : Arguments.Subjects)
    if (std::optional<CveId> Id = CveId::parse(Word))
      Wanted.push_back(*Id);
    else if (Arguments.Judge.Records.empty() && isDirectory(Word))
      Arguments.Judge.Records = Word;
    else
      throw InputError("'{}' is no CVE's id, and {}", oneLine(Word),
                       isDirectory(Word)
                           ? "only one directory of records is read"
                           : "no directory of records");
  sortDistinct(Wanted);
  return Wanted;
}

std::string cveFormatOf(const CvesArguments &Arguments) {
  if (Arguments.AsJson && !Arguments.Format.empty() &&
      Arguments.Format != "json")
    throw InputError("--json and --format {} exclude each other; give one",
                     Arguments.Format);
  if (!Arguments.Format.empty() || Arguments.AsJson)
    return Arguments.AsJson ? "json" : Arguments.Format;
  for (auto [Suffix, Format] : {std::pair(".openvex.json", "openvex"),
                                {".cdx.json", "cyclonedx"},
                                {".json", "json"},
                                {".csv", "csv"},
                                {".html", "html"}})
    if (llvm::StringRef(Arguments.Out).ends_with_insensitive(Suffix))
      return Format;
  return "text";
}

std::string timeOfIssue() {
  int64_t Seconds = std::time(nullptr);
  if (const char *Fixed = std::getenv("SOURCE_DATE_EPOCH");
      Fixed && *Fixed &&
      (llvm::StringRef(Fixed).getAsInteger(10, Seconds) ||
       parseTime(formatTime(Seconds)).empty()))
    throw InputError("SOURCE_DATE_EPOCH must be the seconds since 1970");
  return formatTime(Seconds);
}

std::vector<TextPart> cvesAsText(const Index &Kernel,
                                 const CveAssessment &Found,
                                 const CvesArguments &Arguments, size_t Width) {
  if (!Found.IsSelection)
    return {{cveSummaryText(Found, Arguments.Top, Arguments.All, Width)}};
  std::vector<TextPart> Parts;
  for (const CveVerdict &One : Found.Verdicts) {
    if (!Parts.empty())
      Parts.push_back({"\n"});
    appendRows(Parts, cveExplanationText(Kernel, One));
  }
  return Parts;
}

int runCves(CvesArguments &Arguments, const GlobalOptions &Global) {
  std::vector<CveId> Wanted = readCveSubjects(Arguments);
  std::string Format = cveFormatOf(Arguments);
  bool IsVex = Format == "openvex" || Format == "cyclonedx";
  if (IsVex) {
    Arguments.Issuer.check();
    Arguments.Issuer.Time = timeOfIssue();
  }
  std::vector<VexStatement> Statements =
      readStatements(Arguments.Statuses, Arguments.Issuer.Products);
  std::optional<EarlierCves> Earlier;
  if (!Arguments.Since.empty())
    Earlier.emplace(Arguments.Since);
  fs::path Out = Arguments.Out.empty() ? "-" : Arguments.Out;
  checkOutput(Out);

  Policy Rules = Arguments.Machine.read();
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  Arguments.Machine.apply(Rules, *Kernel);
  CveAssessment Found =
      Arguments.Judge.assess(*Kernel, std::move(Wanted), std::move(Statements));
  if (Earlier)
    Earlier->compare(Found);
  warnOf(Found.Caveats);
  if (!Found.IsSelection && !IsVex && Format != "csv")
    findCveMeasures(*Kernel, Found,
                    Arguments.SearchMeasures ? Effort::Search
                                             : Effort::NoSearch);

  std::string Bytes;
  if (Format == "text" && Out == "-") {
    writeParts(cvesAsText(*Kernel, Found, Arguments, terminalWidth()));
    return 0;
  }
  if (Format == "text") {
    for (const TextPart &Part : cvesAsText(*Kernel, Found, Arguments, 0))
      Bytes += Part.Text.plain();
  } else if (Format == "csv") {
    Bytes = cvesCsv(*Kernel, Found, Arguments.All);
  } else if (Format == "html") {
    Bytes = cvePage(cvesJson(*Kernel, Found, Arguments.All));
  } else {
    Json Answer = IsVex ? cvesVex(*Kernel, Found, Arguments.Issuer,
                                  Format == "openvex" ? VexFormat::OpenVex
                                                      : VexFormat::CycloneDx)
                        : cvesJson(*Kernel, Found, Arguments.All);
    if (Found.IsSelection && !IsVex)
      Answer["cves"] = mapped(Found.Verdicts, [&](const CveVerdict &One) {
        return cveExplanationJson(*Kernel, One);
      });
    if (Out == "-") {
      printJson(Answer);
      return 0;
    }
    Bytes = dumpJson(Answer) + '\n';
  }
  if (Out == "-") {
    writeOut(Bytes);
    return 0;
  }
  // It may be one of the records. After the second check, it counts as read.
  checkOutput(Out);
  refuseToLoseStatements(Out, Found.Statements);
  writeFile(Out, Bytes);
  return 0;
}

const CommandRegistration CvesRegistration(135, [](Command &Root) {
  Command Self = Root.subcommand(
      "cves",
      "Sort the kernel's CVEs for this build, and by who can reach each",
      "kreach cves ~/vulns");
  auto &Arguments = Self.runs(runCves);
  Self.option("RECORDS|CVE", Arguments.Subjects,
              "A checkout of the kernel CNA's records or of cvelistV5, which "
              "the index remembers; and any CVEs to explain");
  Arguments.Judge.declare(Self);
  Self.option("--statuses VEX", Arguments.Statuses,
              "Your own statements in OpenVEX or CycloneDX, which always win; "
              "may be repeated");
  Self.option("--since FILE", Arguments.Since,
              "Show what is new since this saved --json");
  Self.option("--top N", Arguments.Top, "How many of the worst to show");
  Self.flag("--all", Arguments.All,
            "List every CVE, the fixed and the not introduced too");
  Self.flag("--search-measures", Arguments.SearchMeasures,
            "Also try the sysctls and filters that most paths rest on; slower");
  Self.option("--format FORMAT", Arguments.Format,
              "Default text, unless the name after --out says otherwise")
      .oneOf({"text", "json", "csv", "html", "openvex", "cyclonedx"});
  Self.option("--out FILE", Arguments.Out, "Write the answer to this file");
  Self.option("--author NAME", Arguments.Issuer.Author,
              "The person or organisation that issues the VEX");
  Self.option("--product ID", Arguments.Issuer.Products,
              "This kernel's purl, CPE or BOM-Link in VEX; may be repeated");
  Self.flag("--json", Arguments.AsJson, "Print JSON");
  Arguments.Machine.declare(Self);
});

} // namespace
} // namespace kreach
