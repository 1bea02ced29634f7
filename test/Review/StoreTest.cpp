// How a review is stored: privately, and whole after a kill.
#include "Sample.h"
#include "StandIn.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

bool isPrivate(const fs::path &Path) {
  return (fs::status(Path).permissions() &
          (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
}

Ruling findingOn(unsigned Rank) {
  return {.Asked = {Rank, 0, "net/demo.c::demo_copy"},
          .Said = trueAnswer(),
          .Origin = {Bucket::ProvenanceUnknown},
          .Source = "autopilot"};
}

size_t listedFindings(const SampleReview &Sample) {
  return splitLines(Sample.text("autopilot/AUTOPILOT_FINDINGS.jsonl")).size();
}

} // namespace

TEST_CASE("all of a review is private, and a rewrite keeps a mode") {
  SampleReview Sample;
  writeFile(Sample.Scratch / "events", codexEvents("Verdict: cve_candidate"));
  Sample.run({"ingest", "--rank", "1"}, "Hmm.");
  Sample.run({"autopilot", "--runner-program",
              writeScript(Sample.Scratch / "codex",
                          "cat \"$(dirname \"$0\")/events\"")});
  Sample.run({"report"});
  REQUIRE(listedFindings(Sample) == 6);
  CHECK(isPrivate(Sample.Directory));
  for (const fs::path &Path :
       fs::recursive_directory_iterator(Sample.Directory)) {
    INFO(Path);
    CHECK(isPrivate(Path));
  }

  for (const char *Name : {"", "review_state.json"})
    fs::permissions(Sample.Directory / Name, fs::perms::group_read,
                    fs::perm_options::add);
  Sample.run({"codex"});
  CHECK_FALSE(isPrivate(Sample.Directory));
  CHECK_FALSE(isPrivate(Sample.Directory / "review_state.json"));

  // As a program that did not keep reviews private wrote it.
  Json State = readJson(Sample.Directory / "review_state.json", MiB);
  State.erase("issued");
  writeFile(Sample.Directory / "review_state.json", dumpJson(State));
  Sample.run({"codex"});
  CHECK(isPrivate(Sample.Directory));
}

TEST_CASE("any command folds in what a killed autopilot left") {
  SampleReview Sample;
  ReviewState State;
  State.record(findingOn(1), true);
  writeState(Session(Sample.Directory), State);
  std::string Journal = journalLineOfRuling(State);
  State.setAside({2, 0, "net/demo.c::demo_dispatch"}, "it hung");
  Journal += journalLineOfSetAside(State);
  State.record(findingOn(3), true);
  Journal += journalLineOfRuling(State);
  bool HasJournal = GENERATE(true, false);
  if (HasJournal)
    writeFile(journalOf(Sample.Directory), Journal + R"({"after": 2, "verd)");

  REQUIRE(Sample.run({GENERATE("status", "inspect", "report", "next")})
              .succeeded());
  Json Whole = readJson(Sample.Directory / "review_state.json", MiB);
  CHECK(Whole["history"].size() == (HasJournal ? 2 : 1));
  CHECK(Whole["current_rank"] == (HasJournal ? 4 : 2));
  CHECK(listedFindings(Sample) == Whole["history"].size());
  CHECK_FALSE(fs::exists(journalOf(Sample.Directory)));
}

TEST_CASE("a series of verdicts is whole at each step, beside another writer") {
  SampleReview Sample;
  Session Home(Sample.Directory);
  StateStore Pilot(Home), Person(Home);
  for (unsigned Count = 1; Count <= 70; ++Count) {
    StateStore::Change Change(Count == 65 ? Person : Pilot);
    Change.State.record(findingOn(Count), true);
    Change.commitRuling();
    if (Count > 55) {
      REQUIRE(readState(Sample.Directory).History.size() == Count);
      REQUIRE(listedFindings(Sample) == Count);
    }
  }
  StateStore::Change(Pilot).commit();
  CHECK(
      readJson(Sample.Directory / "review_state.json", MiB)["history"].size() ==
      70);
}
