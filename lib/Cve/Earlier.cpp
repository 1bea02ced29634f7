// What has changed since a saved run.
#include "kreach/Cve/Formats.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {

EarlierCves::EarlierCves(const fs::path &File) {
  Json Head = readJson(File, MaxVexSize, "cves", [&](const Json &One) {
    std::string Status = loose::text(One, "status");
    if (std::optional<CveId> Id = CveId::parse(loose::text(One, "id"));
        Id && (Status == nameOf(CveStatus::Affected) ||
               Status == nameOf(CveStatus::Unknown)))
      Open[*Id] = loose::text(One, "reached_by");
  });
  if (member(Head, "schema") != "kreach.cves/1")
    throw InputError("{} was not saved from `kreach cves --json`",
                     File.string());
}

void EarlierCves::compare(CveAssessment &Found) const {
  std::map<CveId, std::string> WasOpen = Open;
  for (CveVerdict &One : Found.Verdicts) {
    if (!One.isOpen())
      continue;
    auto Before = WasOpen.extract(One.Record->Id);
    if (!Before) {
      One.Change = "new";
      continue;
    }
    for (CveExposure Harder = One.Exposure; Harder < CveExposure::NotLocated;)
      if (Harder = CveExposure(unsigned(Harder) + 1);
          Before.mapped() == nameOf(Harder))
        One.Change = "easier";
  }
  Found.Closed.emplace();
  size_t Gone = 0;
  for (const auto &[Id, Exposure] : WasOpen)
    if (std::ranges::binary_search(Found.Records, Id, {}, &CveRecord::Id))
      Found.Closed->push_back(Id);
    else
      ++Gone;
  if (Gone && !Found.IsSelection)
    Found.Caveats.push_back(
        fmt::format("the records no longer have {} of the CVEs that were open "
                    "in the earlier run; they may have been rejected",
                    Gone));
}

} // namespace kreach
