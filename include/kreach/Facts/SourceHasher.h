#pragma once

#include "kreach/Support/Files.h"
#include <unordered_map>

namespace kreach {

/// Fingerprints a source file by its text and by the values of the config
/// options that it mentions. As in kbuild, nothing depends on autoconf.h
/// itself, so flipping an option changes only the files that name it.
class SourceHasher {
public:
  explicit SourceHasher(const fs::path &ObjectRoot);

  uint64_t fingerprint(std::string_view Path, std::string_view Text);

private:
  std::string Autoconf;
  std::unordered_map<uint64_t, uint64_t> ValueByOption, FingerprintByText;
};

} // namespace kreach
