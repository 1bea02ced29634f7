#include "CveOptions.h"

namespace kreach {

void CveOptions::declare(Command &On) {
  On.option("--fixes GIT_DIR|PATCH_DIR", Fixes,
            "Look for each CVE's fix in the tree, taking its diff from here");
  On.option("--kernel-version VERSION", Version,
            "The upstream release to judge CVEs by, if not the Makefile's");
}

CveAssessment CveOptions::assess(const Index &Kernel, std::vector<CveId> Wanted,
                                 std::vector<VexStatement> Statements) const {
  fs::path From = Records.empty() ? rememberedCveRecords(Kernel.layout())
                                  : fs::path(Records);
  if (Records.empty())
    note("reading the records in {}", From.string());
  CveAssessment Found = assessCves(
      Kernel, {From, std::move(Wanted), Fixes, Version, std::move(Statements)});
  if (!Records.empty())
    rememberCveRecords(Kernel.layout(), From);
  return Found;
}

void writeParts(std::span<const TextPart> Parts) {
  for (const TextPart &Part : Parts)
    Part.IsToPaste ? writeVerbatim(Part.Text) : writeText(Part.Text);
}

} // namespace kreach
