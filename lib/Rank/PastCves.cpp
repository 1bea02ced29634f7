#include "kreach/Rank/PastCves.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"

namespace kreach {

std::vector<PastCve> loadPastCves(const fs::path &Directory) {
  std::vector<PastCve> Records = readCveRecords(Directory);
  std::vector<std::string> Faults;
  // Damage to its versions does not change where the bug was.
  std::erase_if(Records, [&](const PastCve &One) {
    if (One.Files.empty() && !One.Damage.empty())
      Faults.push_back(One.Damage);
    return One.Files.empty();
  });
  if (!Faults.empty())
    warn("skipped {}: {}", counted(Faults.size(), "CVE record"), Faults[0]);
  if (Records.empty())
    throw InputError("no CVE record in {} names a file", Directory.string());
  return Records;
}

} // namespace kreach
