#include "Testing.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Symbols.h"
#include "kreach/Support/Text.h"
#include <random>

namespace kreach::test {

TEST_CASE("text reads the same however it was saved") {
  CHECK(cleanText("\xEF\xBB\xBFx\r\ny\r\r\nz\r") == "x\ny\nz\n");
  CHECK(cleanText("caf\xE9\ncafé") == "caf\uFFFD\ncafé");
  CHECK(cleanText("café") == "café");
  CHECK(cleanText(std::string_view("\xFF\xFEh\0i\0", 6)) == "hi");
}

TEST_CASE("escape sequences do not reach the terminal") {
  CHECK(printable("a\033[2Jb\tc\n") == "a\uFFFD[2Jb\tc\n");
  CHECK(printable("é") == "é");
}

TEST_CASE("globs match whole names") {
  CHECK(matchesGlob("__x64_sys_*", "__x64_sys_read"));
  CHECK(matchesGlob("*_lock*", "spin_lock_irq"));
  CHECK_FALSE(matchesGlob("a*a", "a"));
  CHECK_FALSE(matchesGlob("read", "readv"));
}

TEST_CASE("bad JSON is refused with its cause") {
  CHECK_THROWS_WITH(parseJson(" ", "f"), has("empty"));
  CHECK_THROWS_WITH(parseJson("[{\"a\":", "f"), has("line 1"));
  CHECK_THROWS_WITH(parseJson(std::string(100, '['), "f"), has("deeper"));
  CHECK(parseJson('"' + std::string(100, '[') + '"', "f").is_string());
}

TEST_CASE("a lock has one holder") {
  ScratchDirectory Dir;
  std::optional<FileLock> First = FileLock::tryAcquire(Dir / "lock");
  CHECK(First);
  CHECK_FALSE(FileLock::tryAcquire(Dir / "lock"));
  First.reset();
  CHECK(FileLock::tryAcquire(Dir / "lock"));
}

TEST_CASE("a child is fed, bounded and reaped") {
  using namespace std::chrono_literals;
  std::string Long(MiB, 'x');
  CHECK(runProcess({"cat"}, {.Input = Long}).Out == Long);
  CHECK(runProcess({"false"}, {.Input = Long}).Code == 1);
  CHECK(runProcess({"sleep", "60"}, {.Timeout = 50ms}).How ==
        ProcessResult::End::TimedOut);
  CHECK(runProcess({"yes"}, {.OutputLimit = MiB}).How ==
        ProcessResult::End::Flooded);
  CHECK_THROWS_WITH(runProcess({"no-such-program"}), has("cannot find"));
}

TEST_CASE("a damaged table file gives an error or the right rows") {
  ScratchDirectory Dir;
  SymbolPool Pool;
  for (int I = 0; I < 200; ++I)
    Pool.intern(std::to_string(I));
  TableWriter Out(Dir / "t", "test/1");
  Pool.save(Out);
  Out.commit();
  CHECK(SymbolTable(TableFile(Dir / "t", "test/1"))[Pool.find("77")] == "77");
  CHECK_THROWS_AS(TableFile(Dir / "t", "test/2"), DamagedFile);

  const std::string Whole = readFile(Dir / "t", MiB);
  std::mt19937 Random(1);
  int Refused = 0;
  for (int Round = 0; Round < 200; ++Round) {
    std::string Bytes = Whole;
    Bytes[Random() % Bytes.size()] ^= char(1 << Random() % 8);
    Bytes.resize(Round % 4 ? Bytes.size() : Random() % Bytes.size());
    writeFile(Dir / "t", Bytes, Durability::Cache);
    std::string Read = "77";
    try {
      Read = SymbolTable(TableFile(Dir / "t", "test/1"))[Pool.find("77")];
    } catch (const DamagedFile &) {
      ++Refused;
    }
    REQUIRE(Read == "77");
  }
  CHECK(Refused > 150);
}

TEST_CASE("a table that is packed by page reads as any other") {
  ScratchDirectory Dir;
  std::mt19937 Random(1);
  std::vector<uint32_t> Rows(
      GENERATE(as<size_t>(), 0, 1, PageSums::PageSize, 100'001));
  for (uint32_t &One : Rows)
    One = Random() % 4;
  TableWriter First(Dir / "first", "test/1");
  First.packPages("rows", bytesOf(Rows));
  First.commit();
  TableWriter Second(Dir / "t", "test/1");
  Second.addRestOf(TableFile(Dir / "first", "test/1"));
  Second.commit();

  TableFile File(Dir / "t", "test/1");
  Table<uint32_t> Read = File.get<uint32_t>("rows");
  for (size_t Row = Rows.size(); Row > 5000; Row -= 5000)
    CHECK(Read[Row - 1] == Rows[Row - 1]);
  CHECK(copyOf(Read) == Rows);
  if (Rows.size() < PageSums::PageSize)
    return;
  std::string Bytes = readFile(Dir / "t", MiB);
  CHECK(Bytes.size() < bytesOf(Rows).size() / 2);
  Bytes[Bytes.size() / 2] ^= 1;
  writeFile(Dir / "damaged", Bytes, Durability::Cache);
  CHECK_THROWS_AS(TableFile(Dir / "damaged", "test/1").bytes("rows"),
                  DamagedFile);
}

TEST_CASE("only the pages of a table that are read are checked") {
  ScratchDirectory Dir;
  TableWriter Out(Dir / "t", "test/1");
  Out.add("rows", std::vector<uint32_t>(PageSums::PageSize, 7));
  Out.commit();
  std::string Bytes = readFile(Dir / "t", MiB);
  Bytes[PageSums::PageSize] = 8;
  writeFile(Dir / "t", Bytes, Durability::Cache);

  TableFile File(Dir / "t", "test/1");
  Table<uint32_t> Rows = File.get<uint32_t>("rows");
  CHECK(Rows[0] == 7);
  CHECK(Rows[Rows.size() - 1] == 7);
  CHECK_THROWS_AS(Rows[PageSums::PageSize / 4], DamagedFile);
  CHECK_THROWS_AS((Rows[Range{0, Rows.size() / 2}]), DamagedFile);
  CHECK_THROWS_AS(Rows.begin(), DamagedFile);
  CHECK_THROWS_AS(File.verifyAll(), DamagedFile);
}

} // namespace kreach::test
