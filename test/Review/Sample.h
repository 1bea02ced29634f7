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
  ReviewState state() const { return readState(Session(Directory)); }
  std::string text(const fs::path &File) const {
    return readFile(Directory / File, 16 * MiB);
  }
  size_t filesIn(const fs::path &Shelf) const;
};

} // namespace kreach::test
