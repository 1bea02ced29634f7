// A review directory: where its files are, and how one is made and opened.
//
// A bundle is the whole prompt for a unit. It ends with the text of
// profiles/prompts/answer-format.md and profiles/schemas/review-answer.json.
#pragma once

#include "kreach/Review/Manifest.h"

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
  /// Throws InputError if there is no such rank.
  const Candidate &candidate(unsigned Rank) const;

  /// bundles/NN-dir__file.c.md, whether or not it has been written.
  fs::path bundleFile(unsigned Rank) const;
  /// Where a person saves the answer to the pending prompt.
  fs::path responseFile() const { return Directory / "codex_response.txt"; }
  /// Held by whoever changes the state.
  fs::path lockFile() const { return Directory / ".lock"; }

private:
  fs::path Directory;
  Manifest Units;
};

/// The review directories that \p Given names, oldest first: itself, or those
/// in the --out directory of `scan`. Throws InputError if there is none.
std::vector<fs::path> sessionsIn(const fs::path &Given);

KernelIdentity identityOf(const Index &Kernel);

/// Makes Out/session-YYYYMMDDTHHMMSSZ, whole or not at all. \p Bundles are the
/// prompts of the first ranks; the others are written when they are needed.
/// With \p Kernel, the review keeps the source of its units.
Session createSession(const fs::path &Out, Manifest Units,
                      const std::vector<std::string> &Bundles,
                      const Index *Kernel = nullptr);

} // namespace kreach
