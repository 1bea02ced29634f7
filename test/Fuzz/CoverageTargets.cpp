// syzkaller's coverage.
#include "Target.h"
#include "kreach/Coverage/FuzzerCoverage.h"
#include "kreach/Support/Text.h"

namespace kreach::fuzz {
namespace {

const Target CoverageExport("coverage", [](std::string_view Bytes) {
  FuzzerCoverage Covered;
  Covered.add(cleanText(Bytes), "the input");
  bool Ran = Covered.of("net/a.c", "f") == Fuzzed::Yes;
  Covered.makeRelative([](std::string_view Path) { return Path == "net/a.c"; });
  expect(!Ran || Covered.of("net/a.c", "f") == Fuzzed::Yes,
         "joining the spellings of a path loses no hit");
  return true;
});

} // namespace
} // namespace kreach::fuzz
