// Writing OpenVEX and CycloneDX.
#include "Funnel.h"
#include "VexTerms.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

VexStatement statementOf(const Index &Kernel, const CveVerdict &Verdict) {
  VexStatement Made{Verdict.Record->Id, "not_affected", "", Verdict.Reason};
  if (Verdict.isOpen())
    Made.Notes += ' ' + exposureText(Kernel.graph(), Verdict);
  if (Verdict.Status == CveStatus::Fixed) {
    Made.Status = "fixed";
  } else if (!Verdict.isOpen()) {
    Made.Justification = "vulnerable_code_not_present";
  } else if (Verdict.Status == CveStatus::Unknown ||
             Verdict.Exposure == CveExposure::NoPath) {
    Made.Status = "under_investigation";
  } else {
    Made.Status = "affected";
    Made.Action = Verdict.Fix && Verdict.DecidedBy == "version"
                      ? fmt::format("Update to Linux {}, or backport the fix.",
                                    Verdict.Fix->text())
                      : "Backport the fix.";
  }
  return Made;
}

/// What the user wrote stays as it is, and gains only what the format requires.
void keepOriginal(const VexStatement &From, VexFormat Format, Json &Made) {
  if (!From.Original || From.Format != Format)
    return;
  Json Kept = *From.Original;
  for (const char *Key : {"vulnerability", "products", "timestamp"})
    if (Made.contains(Key) && !Kept.contains(Key))
      Kept[Key] = Made[Key];
  if (Format == VexFormat::CycloneDx) {
    // Its references lead to components of the document that it came from.
    Kept["affects"] = Made["affects"];
    Kept["analysis"]["state"] =
        llvm::StringRef(loose::text(Kept, "/analysis/state")).trim().lower();
  } else {
    // Who edits a status may leave texts that only the old one allows.
    for (const char *Key :
         {"justification", "impact_statement", "action_statement"})
      if (std::string Text = loose::text(Kept, Key);
          !Made.contains(Key) && Kept.erase(Key))
        Kept["status_notes"] =
            trim(loose::text(Kept, "status_notes") + ' ' + Text);
    for (const char *Key : {"status", "justification", "action_statement"})
      if (Made.contains(Key))
        Kept[Key] = Made[Key];
    if (!Kept.contains("justification") && !Kept.contains("impact_statement") &&
        Made.contains("impact_statement"))
      Kept["impact_statement"] = Made["impact_statement"];
  }
  Made = std::move(Kept);
}

Json openVexProduct(const std::string &Name) {
  if (Name.starts_with("cpe:"))
    return {{"identifiers",
             {{Name.starts_with("cpe:2.3:") ? "cpe23" : "cpe22", Name}}}};
  Json Product{{"@id", Name}};
  if (Name.starts_with("pkg:"))
    Product["identifiers"]["purl"] = Name;
  return Product;
}

Json openVexStatement(const VexStatement &One, const CveRecord *Record,
                      const VexIssuer &Issuer) {
  Json Made{{"vulnerability", {{"name", One.Id.text()}}},
            {"products", mapped(Issuer.Products, openVexProduct)},
            {"status", One.Status}};
  if (Record && !Record->Title.empty())
    Made["vulnerability"]["description"] = Record->Title;
  if (!One.Time.empty())
    Made["timestamp"] = One.Time;
  if (One.Status == "not_affected" && !One.Justification.empty())
    Made["justification"] = One.Justification;
  if (One.Status == "not_affected")
    Made["impact_statement"] =
        One.Notes.empty() ? "The author gives no further reason." : One.Notes;
  else if (!One.Notes.empty())
    Made["status_notes"] = One.Notes;
  if (One.Status == "affected")
    Made["action_statement"] =
        One.Action.empty() ? "The author names no action." : One.Action;
  return Made;
}

/// Scanners match a BOM-Link, which leads into their own SBOM.
std::vector<std::string> cycloneDxRefs(const VexIssuer &Issuer) {
  std::vector<std::string> Links = Issuer.Products;
  std::erase_if(Links, [](const std::string &Name) {
    return !Name.starts_with("urn:cdx:");
  });
  return Links.empty() ? std::vector{Issuer.Products[0]} : Links;
}

std::string_view severityOfScore(double Score) {
  return Score >= 9   ? "critical"
         : Score >= 7 ? "high"
         : Score >= 4 ? "medium"
                      : "low";
}

Json cycloneDxStatement(const VexStatement &One, const CveRecord *Record,
                        const VexIssuer &Issuer) {
  Json Made{{"id", One.Id.text()}},
      Analysis{{"state", inCycloneDx(VexStatuses, One.Status)}};
  if (Record && !Record->Title.empty())
    Made["description"] = Record->Title;
  if (Record && !Record->Vector.empty())
    Made["ratings"].push_back({{"score", Record->Score},
                               {"severity", severityOfScore(Record->Score)},
                               {"method", "CVSSv31"},
                               {"vector", Record->Vector}});
  if (!One.Action.empty())
    Made["recommendation"] = One.Action;
  if (One.Status == "not_affected" && !One.Justification.empty())
    Analysis["justification"] =
        inCycloneDx(VexJustifications, One.Justification);
  if (!One.Notes.empty())
    Analysis["detail"] = One.Notes;
  if (!One.Time.empty())
    Analysis["lastUpdated"] = One.Time;
  Made["analysis"] = std::move(Analysis);
  for (const std::string &Ref : cycloneDxRefs(Issuer))
    Made["affects"].push_back({{"ref", Ref}});
  return Made;
}

Json cycloneDxComponent(const CveAssessment &Found, const VexIssuer &Issuer) {
  Json Made{{"type", "operating-system"},
            {"name", "linux"},
            {"version", Found.Version}};
  for (const std::string &Name : Issuer.Products) {
    if (!Name.starts_with("urn:cdx:"))
      Made.emplace("bom-ref", Name);
    if (Name.starts_with("pkg:") || Name.starts_with("cpe:"))
      Made.emplace(Name.starts_with("pkg:") ? "purl" : "cpe", Name);
  }
  return Made;
}

/// Each run makes a new document, whose version is therefore 1. Version 8 of
/// UUID is the one for a hash of one's own choosing.
std::string documentId(const Json &Statements, const VexIssuer &Issuer) {
  uint64_t High = hashBytes(dumpJson(Statements, -1)),
           Low = mixHash(High, hashBytes(Issuer.Author + Issuer.Time));
  return fmt::format("urn:uuid:{:08x}-{:04x}-8{:03x}-8{:03x}-{:012x}",
                     High >> 32, High >> 16 & 0xffff, High & 0xfff, Low >> 52,
                     Low & 0xffff'ffff'ffff);
}

} // namespace

void VexIssuer::check() const {
  static const Regex Name(
      R"(\A(?:cpe:(?:2\.3:|/)[!-~]+|pkg:[a-zA-Z][\w.+-]*/[!#-;=?-Z_a-z~]+|)"
      R"(urn:cdx:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/[1-9]\d*#[!-~]+)\z)"),
      Iri(R"(\A[a-z][a-z0-9+.-]*:[!#-;=?-Z_a-z~]+\z)"),
      Typed(R"(\A(?:cpe|pkg|urn:cdx):)");
  if (trim(Author).empty() || Products.empty())
    throw InputError(
        "VEX must say who states it and about what; add, for example, --author "
        "'Example Ltd' --product pkg:generic/linux/linux_kernel@6.12.50");
  for (const std::string &One : Products)
    if (!(Typed.matches(One) ? Name : Iri).matches(One))
      throw InputError("--product takes a purl, a CPE, a BOM-Link or another "
                       "IRI, and '{}' is none of those",
                       oneLine(One));
}

Json cvesVex(const Index &Kernel, const CveAssessment &Found,
             const VexIssuer &Issuer, VexFormat Format) {
  bool IsOpenVex = Format == VexFormat::OpenVex;
  auto Write = IsOpenVex ? openVexStatement : cycloneDxStatement;
  const char *IdKey = IsOpenVex ? "@id" : "bom-ref";
  std::map<CveId, Json> ById;
  auto AddStated = [&](const VexStatement &One, const CveRecord *Record) {
    Json &Made = ById[One.Id] = Write(One, Record, Issuer);
    keepOriginal(One, Format, Made);
  };
  for (const CveVerdict &One : Found.Verdicts)
    if (One.Stated) {
      AddStated(*One.Stated, One.Record);
    } else {
      Json &Made = ById[One.Record->Id] =
          Write(statementOf(Kernel, One), One.Record, Issuer);
      std::string Seal = sealOf(Made);
      Made[IdKey] = Seal;
    }
  // The user may speak of CVEs that are older than the kernel's CNA.
  for (const VexStatement &One : Found.Statements)
    if (!Found.IsSelection && !ById.contains(One.Id))
      AddStated(One, nullptr);
  Json Statements = Json::array();
  for (auto &[Id, Made] : ById)
    Statements.push_back(std::move(Made));

  std::string Id = documentId(Statements, Issuer);
  Json Document;
  if (IsOpenVex) {
    Document = {{"@context", "https://openvex.dev/ns/v0.2.0"},
                {"@id", Id},
                {"author", Issuer.Author},
                {"timestamp", Issuer.Time},
                {"version", 1},
                {"tooling", fmt::format("kreach {}{}", version(),
                                        Found.RecordsCommit.empty()
                                            ? ""
                                            : ", with the records of commit " +
                                                  Found.RecordsCommit)}};
  } else {
    Json Head{{"timestamp", Issuer.Time},
              {"component", cycloneDxComponent(Found, Issuer)}};
    Head["authors"].push_back({{"name", Issuer.Author}});
    Head["tools"]["components"].push_back(
        {{"type", "application"}, {"name", "kreach"}, {"version", version()}});
    if (!Found.RecordsCommit.empty())
      Head["properties"].push_back(
          {{"name", "kreach:records_commit"}, {"value", Found.RecordsCommit}});
    Document = {{"bomFormat", "CycloneDX"},
                {"specVersion", "1.6"},
                {"serialNumber", Id},
                {"version", 1},
                {"metadata", std::move(Head)}};
  }
  Document[IsOpenVex ? "statements" : "vulnerabilities"] =
      std::move(Statements);
  return Document;
}

} // namespace kreach
