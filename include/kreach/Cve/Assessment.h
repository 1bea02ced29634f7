// Which CVEs a kernel has, and who can reach each. A CVE is dismissed only on
// evidence: what is not known stays open, and paths only set the order.
#pragma once

#include "kreach/Audit/CommonMeasures.h"
#include "kreach/Cve/Statements.h"
#include "kreach/CveRecords/CveRecord.h"
#include "kreach/Patch/State.h"

namespace kreach {

/// The open ones come first. Only the user can say NotAffected.
enum class CveStatus : uint8_t {
  Affected,
  Unknown,
  NotAffected,
  NotBuilt,
  Fixed,
  NotIntroduced,
};

/// Who can get there, the worst first. Up to Root, by a credible path.
enum class CveExposure : uint8_t {
  Network,
  Nearby, ///< A device or a guest.
  User,
  UserNamespace,
  Image,
  Root,
  Doubtful,
  Kernel, ///< It runs at boot, or by itself.
  NoPath,
  NotLocated, ///< No function is known.
};

/// Where a CVE's functions were taken from, the surest first.
enum class CveClue : uint8_t { Diff, Title, Description, Files, Nothing };

struct CveFile {
  enum Kind : uint8_t {
    Built,
    Included, ///< A header that the build uses.
    LeftOut,
    Unused, ///< A header or a makefile that the build does not use.
    Absent,
    Unclear,
    NotCode, ///< Documentation, or a program for userspace.
  };
  std::string Path;
  Kind Is = Unclear;
  /// For LeftOut and Unclear, a clause such as "needs CONFIG_RDS".
  std::string Why;
};

struct CveVerdict {
  const CveRecord *Record = nullptr;
  /// Found is what kreach would say without the user's statement.
  CveStatus Status = CveStatus::Unknown, Found = CveStatus::Unknown;
  /// "record", "version", "config", "code" or "statement".
  std::string_view DecidedBy;
  /// Whole sentences.
  std::string Reason;
  /// The release that has the fix, or that one must update to.
  std::optional<KernelRelease> Fix;
  /// Set if the fix's diff is known.
  std::optional<PatchState> Patch;
  const VexStatement *Stated = nullptr;
  /// "new" or "easier" since the earlier run, or empty.
  std::string_view Change;

  // The rest is known only if the version, the code or a statement leaves it
  // open.
  std::vector<CveFile> Files;
  CveClue Clue = CveClue::Nothing;
  /// The few to show, likeliest first.
  std::vector<FunctionId> Functions;
  /// All that a measure must close: those that are named, and every function of
  /// a built C file in which none is.
  std::vector<FunctionId> Extent;
  /// The most exposed of the likeliest functions.
  FunctionId Lead = None;
  /// That of Lead, with the Needs and Actors of all the likeliest functions.
  Access Summary;
  CveExposure Exposure = CveExposure::NotLocated;

  bool isOpen() const { return Status <= CveStatus::Unknown; }
  /// An unprivileged or remote attacker reaches it.
  bool isExposed() const {
    return Status == CveStatus::Affected &&
           Exposure <= CveExposure::UserNamespace;
  }
};

struct CveRequest {
  fs::path Records;
  /// Empty for all.
  std::vector<CveId> Wanted;
  /// A git repository or a directory of patches; empty for none.
  fs::path Fixes;
  /// In place of the version in the tree's Makefile.
  std::string Version;
  /// As readStatements gives them.
  std::vector<VexStatement> Statements;
};

struct CveAssessment {
  CveAssessment() = default;
  /// The verdicts point into the lists beside them, so it cannot be copied.
  CveAssessment(CveAssessment &&) = default;

  std::string Version;
  /// The commit that the records' checkout is at; empty if it is none.
  std::string RecordsCommit;
  /// Only some CVEs were asked for.
  bool IsSelection = false;
  std::vector<CveRecord> Records;
  std::vector<VexStatement> Statements;
  /// By status, and of the open ones the worst first.
  std::vector<CveVerdict> Verdicts;
  /// How many a filter by version and by compiled file would leave.
  size_t LeftByFile = 0;
  /// Their positions are those of Verdicts.
  std::vector<CommonMeasure> Measures;
  /// Set by a comparison: those that were open in the earlier run and are not
  /// now.
  std::optional<std::vector<CveId>> Closed;
  /// What the reader must know of the inputs, a sentence each.
  std::vector<std::string> Caveats;
};

/// Throws InputError if the kernel's version is not known, or if the records'
/// paths do not line up with the tree.
CveAssessment assessCves(const Index &Kernel, CveRequest Request);

/// Sets Measures.
void findCveMeasures(const Index &Kernel, CveAssessment &Found, Effort How);

class EarlierCves {
public:
  /// Throws InputError unless \p File holds a "kreach.cves/1".
  explicit EarlierCves(const fs::path &File);
  /// Sets Closed and each Change.
  void compare(CveAssessment &Found) const;

private:
  /// With the name of who reached each.
  std::map<CveId, std::string> Open;
};

/// The index keeps the place of the records that were last read, so that a CVE
/// can be named alone. The second throws InputError if there is none.
void rememberCveRecords(const IndexLayout &Layout, const fs::path &Records);
fs::path rememberedCveRecords(const IndexLayout &Layout);

} // namespace kreach
