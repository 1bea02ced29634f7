// A review directory: where its files are, and how one is made and opened.
//
// A bundle is the whole prompt for a unit or a sweep, with the format of its
// answer.
#pragma once

#include "kreach/Review/Manifest.h"
#include <deque>

namespace kreach {

class Index;

class Session {
public:
  /// Opens a directory made by kreach or by kernel-harness. Given the --out
  /// directory of `scan`, opens the newest session in it.
  explicit Session(const fs::path &Directory);
  Session(fs::path Directory, Manifest Units)
      : Directory(std::move(Directory)), Units(std::move(Units)) {}

  const fs::path &directory() const { return Directory; }
  const Manifest &manifest() const { return Units; }
  /// Makes the units that a state has added follow the manifest's.
  void follow(const std::vector<Candidate> &AddedUnits);
  size_t unitCount() const { return Units.Candidates.size() + Added.size(); }
  /// Throws InputError if there is no such rank.
  const Candidate &candidate(unsigned Rank) const;

  /// bundles/NN-dir__file.c.md, whether or not it has been written. An added
  /// unit's is in investigations/, so that bundles/ stays in reading order.
  fs::path bundleFile(unsigned Rank) const;
  /// bundles/NNNN-dir__file.c.md.
  fs::path sweepFile(unsigned Number) const;
  /// Where a person saves the answer to the pending prompt.
  fs::path responseFile() const { return Directory / "codex_response.txt"; }
  /// Held by whoever changes the state.
  fs::path lockFile() const { return Directory / ".lock"; }

private:
  fs::path Directory;
  Manifest Units;
  std::deque<Candidate> Added;
};

/// The review directories that \p Given names, oldest first: itself, or those
/// in the --out directory of `scan`. Throws InputError if there is none.
std::vector<fs::path> sessionsIn(const fs::path &Given);

KernelIdentity identityOf(const Index &Kernel);

/// Makes Out/session-YYYYMMDDTHHMMSSZ, whole or not at all. \p Bundles are the
/// prompts of all its sweeps, or else of the first ranks; the others are
/// written when they are needed. With \p Kernel, the review keeps the source of
/// its units. \p Complete may add to the directory before it appears.
Session
createSession(const fs::path &Out, Manifest Units,
              const std::vector<std::string> &Bundles,
              const Index *Kernel = nullptr,
              const std::function<void(const Session &)> &Complete = {});

} // namespace kreach
