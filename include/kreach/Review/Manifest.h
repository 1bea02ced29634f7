// targets.json: the ranked units of one review directory and what they were
// made from. A superset of kernel-harness's file, which loads as version 0.
#pragma once

#include "kreach/Review/KeptSource.h"
#include "kreach/Review/LongJson.h"
#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

struct CandidateSignal {
  std::string Name;
  double Weight = 0;
  unsigned Line = 0;
  /// The source line itself.
  std::string Text;
  std::string Rationale;
  /// Empty means the candidate's own file.
  std::string File;
};

/// A lead from outside the source, such as a syzbot report.
struct CandidateLead {
  std::string Source;
  double Weight = 0;
  std::string Summary, Url;
  /// A JSON object, as text; empty means {}.
  std::string Metadata;
};

struct CandidateScorePart {
  std::string Name;
  double Value = 0;
};

/// One unit of review. kernel-harness's units are whole files: they have no
/// Function.
struct Candidate {
  std::string Path, Function;
  unsigned Line = 0, EndLine = 0;
  std::string Subsystem, Entrypoint;
  double Score = 0;
  std::vector<CandidateScorePart> ScoreParts;
  /// As `reach` words them; empty if there is none.
  std::string Status, Privilege, Setup, Needs;
  std::vector<std::string> Actors;
  /// The unit's other functions, as FILE::FUNCTION.
  std::vector<std::string> Related;
  std::vector<std::string> PathSignals, Reasons;
  std::vector<CandidateSignal> Signals;
  std::vector<CandidateLead> Leads;
  /// What its prompt holds besides the usual: an instruction, and texts under
  /// their titles.
  std::string Instruction;
  std::vector<std::pair<std::string, std::string>> Attachments;
  /// Names the kept copy of its file; createSession fills it in.
  std::string SourceDigest;
  /// The line in question, if the unit is not about its whole function.
  unsigned AskedLine = 0;
  /// Why a sweep suspects that line, in a model's words, and the sweep's
  /// number.
  std::string Suspicion;
  unsigned Sweep = 0;

  /// FILE::FUNCTION, or FILE.
  std::string target() const;
  /// What a local attacker needs, and the other actors, in the words of `--as`.
  std::vector<std::string> attackers() const;
};

struct SweptFunction {
  CodeVersion Code;
  /// As Candidate::attackers.
  std::vector<std::string> Attackers;
};

/// One prompt of many functions.
struct SweepPrompt {
  /// The file or the directory that holds them all.
  std::string Title;
  unsigned Tokens = 0;
  /// File by file.
  std::vector<SweptFunction> Functions;
};

struct CodeAmount {
  uint64_t Functions = 0, Lines = 0;
};
/// By attacker, and under "all" for what any of them reaches.
using SurfaceTotals = std::map<std::string, CodeAmount>;
/// Counts one function, unless it lies in a header or nobody reaches it.
void addToSurface(SurfaceTotals &Totals, std::string_view File, unsigned Lines,
                  const std::vector<std::string> &Attackers);

/// An input, named so that a later change to it can be noticed.
struct InputFile {
  fs::path Path;
  std::string Sha256;

  /// Hashes the file now. An empty path gives an empty result.
  static InputFile of(const fs::path &Path);
};

/// What tells one kernel from another. Each is empty if it was not recorded.
struct KernelIdentity {
  std::string Version, Arch;
  /// Digests of the names of its C files, and of all that the index depends on.
  std::string Files, Index;
};

struct Manifest {
  static constexpr size_t SizeLimit = 512 * MiB;
  /// A review has format 2 only if it has sweeps, which a program that knows
  /// format 1 would overlook.
  static constexpr unsigned NewestVersion = 2;

  unsigned Version = 1;
  /// The source tree, its build directory and the index's directory.
  fs::path RepoRoot, BuildDirectory, IndexDirectory;
  std::string Profile;
  /// Set the paths; createSession adds the hashes. Each may be empty.
  InputFile KernelConfig, ProfileFile, SyzbotData;
  /// Not hashed, as a history is meant to grow. May be empty.
  fs::path HistoryFile;
  /// Where bundles written later take their templates from; empty for the
  /// shipped ones.
  fs::path Templates;
  unsigned TokenBudget = 12000;
  /// Best first: the rank of a candidate is its position, counted from 1.
  std::vector<Candidate> Candidates;
  /// In reading order, and numbered likewise.
  std::vector<SweepPrompt> Sweeps;
  /// What an earlier review has swept and has not changed since.
  std::vector<SweptFunction> SweptEarlier;

  // Filled in by createSession.
  unsigned TopN = 0;
  std::string CreatedAt, CreatedBy, GitHead;
  bool GitDirty = false;
  KernelIdentity Kernel;
  /// Empty if it was not recorded.
  SurfaceTotals Surface;
};

Json toJson(const Candidate &Reviewed);
/// Throws InputError.
Candidate candidateFrom(const Json &Item);
/// All of targets.json but the candidates.
Json headOf(const Manifest &Units);
/// Writes \p Head with the first \p Count candidates.
void writeCandidates(const Json &Head, const Manifest &Units, size_t Count,
                     const TextSink &Write);

/// Throws InputError if the file is missing, malformed or from a later kreach.
Manifest readManifest(const fs::path &File);

} // namespace kreach
