// One program for all targets, since each would link the same libraries.
// $KREACH_FUZZ_TARGET chooses; without it, the names are listed.
// $KREACH_FUZZ_SEEDS names what make-seeds has filled.
#include "Target.h"
#include <cstdlib>

static kreach::fuzz::Reader Chosen;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int *, char ***) {
  if (const char *Seeds = std::getenv("KREACH_FUZZ_SEEDS"))
    kreach::fuzz::seedDirectory() = Seeds;
  const char *Wanted = std::getenv("KREACH_FUZZ_TARGET");
  for (const auto &[Name, Read] : kreach::fuzz::targets())
    if (!Wanted)
      fmt::print("{}\n", Name);
    else if (Name == Wanted)
      Chosen = Read;
  if (Wanted && !Chosen)
    fmt::print(stderr, "there is no fuzz target {}\n", Wanted);
  if (!Chosen)
    std::exit(Wanted ? 2 : 0);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *Bytes, size_t Size) {
  kreach::fuzz::accepts(Chosen, {Bytes, Size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
