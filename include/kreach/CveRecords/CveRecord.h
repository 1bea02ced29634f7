// The kernel CNA's records, from its own repository or from cvelistV5.
#pragma once

#include "kreach/CveRecords/KernelRelease.h"
#include "kreach/Support/Files.h"
#include <span>
#include <vector>

namespace kreach {

constexpr size_t MaxCveRecordSize = 4 * MiB, MaxCveRanges = 1000;

struct CveId {
  unsigned Year = 0, Number = 0;

  /// Reads "CVE-2024-1234", in either case.
  static std::optional<CveId> parse(std::string_view Text);
  std::string text() const;
  auto operator<=>(const CveId &) const = default;
};

/// One line of a .dyad file: where the bug came in, and where it was fixed on
/// one branch. A commit is empty if it is not known.
struct CveRange {
  KernelRelease Introduced;
  /// Empty if that branch never got the fix.
  std::optional<KernelRelease> Fixed;
  std::string BugCommit, FixCommit;

  bool operator==(const CveRange &) const = default;
};

struct CveRecord {
  CveId Id;
  /// The subject and the message of the fix.
  std::string Title, Description;
  /// What the fix changed, as they were named then. Sorted; none leaves the
  /// tree.
  std::vector<std::string> Files;
  std::vector<CveRange> Ranges;
  /// The CNA's CVSS vector and base score; empty and 0 if it gave none.
  std::string Vector;
  double Score = 0;
  /// What is wrong with it, naming the file. The rest may then be incomplete.
  std::string Damage;
};

/// Empty if the record is rejected or another CNA's. \p Dyad is the text of its
/// .dyad file, which is preferred to the versions in \p Text. Never throws for
/// bad input, but sets Damage, where \p Origin names the file.
std::optional<CveRecord> parseCveRecord(CveId Id, std::string_view Text,
                                        std::optional<std::string_view> Dyad,
                                        const fs::path &Origin);

/// The published records at any depth below \p Directory, by id, damaged ones
/// included. With \p Wanted, only those. Throws InputError if there is none, or
/// if one that is wanted is missing.
std::vector<CveRecord> readCveRecords(const fs::path &Directory,
                                      std::span<const CveId> Wanted = {});

/// The words of a record's text that may be functions, in order, with repeats.
std::vector<std::string_view> functionNamesIn(std::string_view Text);

} // namespace kreach
