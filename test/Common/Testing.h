// Catch2 (2 or 3) and the helpers that every test may use.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "kreach/Support/Process.h"

namespace kreach::test {

/// A matcher for text that holds \p Part.
inline auto has(const std::string &Part) {
#if CATCH_VERSION_MAJOR >= 3
  return Catch::Matchers::ContainsSubstring(Part);
#else
  return Catch::Matchers::Contains(Part);
#endif
}

/// The root of the checkout.
fs::path projectRoot();

/// Runs the built kreach program.
ProcessResult runKreach(std::vector<std::string> Arguments,
                        const ProcessOptions &Options = {});

} // namespace kreach::test
