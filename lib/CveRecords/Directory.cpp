// Finding the records in a checkout.
#include "kreach/CveRecords/CveRecord.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Parallel.h>
#include <map>

namespace kreach {
namespace {

/// One copy of one record.
struct RecordFiles {
  CveId Id;
  std::string Record, Dyad;
};

/// A record in these may still call itself published.
bool holdsUnpublished(std::string_view Name) {
  return Name.starts_with('.') ||
         llvm::is_contained(
             {"rejected", "reserved", "returned", "review", "testing", "tmp"},
             Name);
}

std::vector<RecordFiles> findRecordFiles(const fs::path &Directory,
                                         std::span<const CveId> Wanted) {
  std::map<std::pair<CveId, std::string>, RecordFiles> Found;
  std::error_code Fault;
  // A directory that cannot be read must not pass for one with no CVE in it.
  for (TreeWalk At(Directory, Fault); !Fault && At != TreeWalk();
       At.increment(Fault)) {
    auto [Folder, Name] = llvm::StringRef(At->path().native()).rsplit('/');
    auto [Stem, Suffix] = Name.rsplit('.');
    bool IsDyad = Suffix.equals_insensitive("dyad");
    if (holdsUnpublished(Name))
      At.disable_recursion_pending();
    if (!IsDyad && !Suffix.equals_insensitive("json"))
      continue;
    if (std::optional<CveId> Id = CveId::parse(Stem);
        Id && (Wanted.empty() || llvm::is_contained(Wanted, *Id))) {
      RecordFiles &Files = Found[{*Id, Folder.str()}];
      Files.Id = *Id;
      (IsDyad ? Files.Dyad : Files.Record) = At->path();
    }
  }
  if (Fault)
    throw InputError("cannot read all the CVE records in {}: {}",
                     Directory.string(), Fault.message());
  std::vector<RecordFiles> Listed;
  Listed.reserve(Found.size());
  for (auto &[Key, Files] : Found)
    Listed.push_back(std::move(Files));
  return Listed;
}

std::string recordText(const std::string &File) {
  if (!isFile(File))
    throw InputError("{} is not a file", File);
  return cleanText(readFile(File, MaxCveRecordSize));
}

std::optional<CveRecord> readRecordFiles(const RecordFiles &Files) {
  try {
    if (Files.Record.empty())
      throw InputError("{} has no .json beside it", Files.Dyad);
    std::optional<std::string> Dyad;
    if (!Files.Dyad.empty())
      Dyad = recordText(Files.Dyad);
    return parseCveRecord(Files.Id, recordText(Files.Record), Dyad,
                          Files.Record);
  } catch (const InputError &Error) {
    return CveRecord{.Id = Files.Id, .Damage = Error.what()};
  }
}

} // namespace

std::vector<CveRecord> readCveRecords(const fs::path &Directory,
                                      std::span<const CveId> Wanted) {
  std::vector<RecordFiles> Files = findRecordFiles(Directory, Wanted);
  std::vector<std::optional<CveRecord>> Read(Files.size());
  llvm::parallelFor(0, Files.size(), [&](size_t Row) {
    Read[Row] = readRecordFiles(Files[Row]);
  });
  std::vector<CveRecord> Records;
  for (auto [One, From] : llvm::zip(Read, Files)) {
    if (!One)
      continue;
    if (Records.empty() || Records.back().Id != One->Id)
      Records.push_back(std::move(*One));
    else if (CveRecord &Kept = Records.back();
             Kept.Ranges != One->Ranges || Kept.Files != One->Files)
      Kept.Damage = From.Record + " differs from another copy of that record";
  }
  for (CveId Id : Wanted)
    if (!std::ranges::binary_search(Records, Id, {}, &CveRecord::Id))
      throw InputError("{} has no published record of {}. It may be rejected, "
                       "another CNA's, or newer than these records",
                       Directory.string(), Id.text());
  if (Records.empty())
    throw InputError("{} holds no published kernel CVE; name a checkout of the "
                     "kernel's security/vulns repository, or another directory "
                     "of CVE-*.json files",
                     Directory.string());
  return Records;
}

} // namespace kreach
