#include "kreach/Rank/PastCves.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// A record in these may still call itself published.
bool holdsUnpublished(const fs::path &Directory) {
  std::string Name = Directory.filename();
  return Name.starts_with('.') ||
         matchesAny(
             {"rejected", "reserved", "returned", "review", "testing", "tmp"},
             Name);
}

std::string textOf(const Json &Value) {
  return Value.is_string() ? Value.get<std::string>() : "";
}

/// It has no files unless it is published.
void readRecord(const fs::path &File, PastCve &Into) {
  Json Record = readJson(File, 4 * MiB);
  const Json &Cna = member(Record, "/containers/cna");
  if (member(Record, "/cveMetadata/state") != "PUBLISHED")
    return;
  Into.Title = textOf(member(Cna, "title"));
  Into.Description = textOf(member(Cna, "/descriptions/0/value"));
  for (const Json &Product : member(Cna, "affected"))
    for (const Json &Changed : member(Product, "programFiles"))
      Into.Files.push_back(textOf(Changed));
  sortDistinct(Into.Files);
}

} // namespace

std::vector<PastCve> loadPastCves(const fs::path &Directory) {
  static const Regex RecordName(R"(^CVE-(\d{4})-(\d{4,9})\.json$)");
  std::vector<fs::path> Files;
  std::error_code Fault = walkTree(Directory, [&](TreeWalk &Entry) {
    if (holdsUnpublished(Entry->path()))
      Entry.disable_recursion_pending();
    else if (RecordName.matches(Entry->path().filename().native()))
      Files.push_back(Entry->path());
  });
  if (Fault)
    throw InputError("cannot read the CVE records in {}: {}",
                     Directory.string(), Fault.message());
  std::ranges::sort(Files);
  std::map<std::pair<unsigned, unsigned>, PastCve> ById;
  std::vector<std::string> Faults;
  for (const fs::path &File : Files) {
    std::string Name = File.filename();
    Regex::Groups Id = *RecordName.find(Name);
    PastCve One{toUnsigned(Id[1]), toUnsigned(Id[2])};
    try {
      readRecord(File, One);
    } catch (const InputError &Error) {
      Faults.emplace_back(Error.what());
    }
    if (!One.Files.empty())
      ById[{One.Year, One.Number}] = std::move(One);
  }
  if (!Faults.empty())
    warn("skipped {}: {}", counted(Faults.size(), "CVE record"), Faults[0]);
  if (ById.empty())
    throw InputError("{} holds no published kernel CVE; name a checkout of the "
                     "kernel's security/vulns repository, or another directory "
                     "of CVE-*.json files",
                     Directory.string());
  return mapped(ById, [](auto &One) { return std::move(One.second); });
}

} // namespace kreach
