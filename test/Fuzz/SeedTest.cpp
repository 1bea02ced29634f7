#include "Target.h"
#include "Testing.h"
#include "kreach/Support/Installation.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("each fuzz target accepts its seeds and survives damage to them") {
  ScratchDirectory Seeds;
  ProcessResult Made = runProcess({projectRoot() / "test/Fuzz/make-seeds",
                                   siblingProgram("kreach"), Seeds.path()});
  INFO(Made.Err);
  REQUIRE(Made.succeeded());
  fuzz::seedDirectory() = Seeds.path();
  for (const auto &[Name, Read] : fuzz::targets())
    for (const fs::path &File : fs::directory_iterator(Seeds / Name)) {
      CAPTURE(File);
      std::string Seed = readFile(File, MiB);
      CHECK(Read(Seed));
      // The rows of a binary file differ from run to run, as its paths do.
      bool Binary = Seed.find('\0') != Seed.npos;
      std::mt19937 Random(1);
      for (unsigned Round = 0; Round < 20; ++Round) {
        std::string Damaged = Seed;
        Damaged.erase(Random() % Seed.size(), Binary ? Seed.size() : Round);
        CHECK_NOTHROW(fuzz::accepts(Read, Damaged));
      }
    }
}
