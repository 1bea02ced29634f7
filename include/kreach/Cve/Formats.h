// An assessment as text, JSON, CSV and VEX. With All, a list also has the CVEs
// that are fixed or not introduced.
#pragma once

#include "kreach/Cve/Assessment.h"

namespace kreach {

/// The words of the JSON.
std::string_view nameOf(CveStatus Status);
std::string_view nameOf(CveExposure Exposure);
std::string_view nameOf(CveClue Clue);

/// The funnel, the \p Top worst and the measures; with \p All, every CVE.
Styled cveSummaryText(const CveAssessment &Found, size_t Top, bool All,
                      size_t Width);
/// The status, its reason, and the measures, which take a search each.
std::vector<TextPart> cveMitigationText(const Index &Kernel,
                                        const CveVerdict &Verdict,
                                        std::optional<Attacker> As);
/// The same with its path.
std::vector<TextPart> cveExplanationText(const Index &Kernel,
                                         const CveVerdict &Verdict);

/// "kreach.cves/1".
Json cvesJson(const Index &Kernel, const CveAssessment &Found, bool All);
/// One of its `cves`.
Json cveJson(const Index &Kernel, const CveVerdict &Verdict);
/// The same with `path` and `mitigation`.
Json cveExplanationJson(const Index &Kernel, const CveVerdict &Verdict);
/// "kreach.mitigate/1" with `cve`. Its `function` and `status` are null if the
/// CVE is not open, or if no function is known.
Json cveMitigationJson(const Index &Kernel, const CveVerdict &Verdict,
                       std::optional<Attacker> As);

std::string cvesCsv(const Index &Kernel, const CveAssessment &Found, bool All);

struct VexIssuer {
  /// A person or an organisation.
  std::string Author;
  /// Names for this kernel: purls, CPEs, BOM-Links or other IRIs.
  std::vector<std::string> Products;
  /// See Dates.h.
  std::string Time;

  /// Throws InputError unless it is enough for a document.
  void check() const;
};

/// OpenVEX 0.2.0 or CycloneDX 1.6, with one statement on each CVE.
Json cvesVex(const Index &Kernel, const CveAssessment &Found,
             const VexIssuer &Issuer, VexFormat Format);

} // namespace kreach
