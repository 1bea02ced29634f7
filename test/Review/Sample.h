// A tiny kernel with one overflow, a true answer about it, and a review of it.
#pragma once

#include "TinyKernel.h"
#include "kreach/Review/Review.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

const std::map<std::string, std::string> &sampleFiles();

/// A strong verdict on net/demo.c::demo_copy whose every claim is true.
Answer trueAnswer();

void commitAll(const fs::path &Tree);

/// Ranks 1 to 6, with only the first bundle written.
struct SampleReview {
  TinyKernel Kernel{sampleFiles()};
  ScratchDirectory Scratch;
  fs::path Directory;

  SampleReview();
  /// Runs `kreach COMMAND DIRECTORY ARGUMENTS...`.
  ProcessResult run(std::vector<std::string> Arguments,
                    const std::string &Input = "") const;
  ReviewState state() const { return readState(Directory); }
  std::string text(const fs::path &File) const {
    return readFile(Directory / File, 16 * MiB);
  }
  /// Ingests \p Said for a rank, and returns what was printed.
  std::string ingest(unsigned Rank, const Answer &Said) const;
  /// Replaces the first \p Old in net/demo.c.
  void edit(const std::string &Old, const std::string &New) const;
  /// The description that the HTML report embeds.
  Json page() const;
  size_t filesIn(const fs::path &Shelf) const;
};

} // namespace kreach::test
