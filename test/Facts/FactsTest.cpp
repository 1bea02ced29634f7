#include "kreach/Facts/Facts.h"
#include "Testing.h"
#include "kreach/Facts/ParseRequest.h"
#include "kreach/Facts/SourceHasher.h"
#include "kreach/Facts/TreeRoots.h"
#include <random>

namespace kreach::test {
namespace {

/// `int NAME(void) { return VALUE; }`
Body functionReturning(uint32_t Value, SymbolPool &Symbols) {
  Body Code;
  Code.Name = Symbols.intern("answer");
  Code.File = Symbols.intern("main.c");
  Code.Nodes = {{.Kind = NodeKind::Constant, .A = Value, .B = 0},
                {.Kind = NodeKind::Return, .A = 0}};
  Code.Blocks = {{.Nodes = {0, 2}}};
  return Code;
}

TEST_CASE(
    "a key depends on what a body says, not on how symbols are numbered") {
  SymbolPool One, Other;
  Other.intern("something earlier");
  uint64_t Key = keyOf(functionReturning(1, One), One);
  CHECK(keyOf(functionReturning(1, Other), Other) == Key);
  CHECK(keyOf(functionReturning(2, One), One) != Key);
}

TEST_CASE("a damaged facts file is refused or reads as it was written") {
  ScratchDirectory Scratch;
  SymbolPool Symbols;
  Facts Unit{.Bodies = {functionReturning(42, Symbols)},
             .Sources = {{"<source>/main.c", 7}},
             .Needs = {1, 2}};
  writeFacts(Scratch / "whole", Unit, Symbols);
  auto CheckSame = [&](const fs::path &Path) {
    Facts Read = readFacts(Path, Symbols);
    REQUIRE(Read.Bodies.size() == 1);
    CHECK(keyOf(Read.Bodies[0], Symbols) == keyOf(Unit.Bodies[0], Symbols));
    CHECK(keyOf(Read.Sources.at(0)) == keyOf(Unit.Sources[0]));
    CHECK(Read.Needs == Unit.Needs);
  };
  CheckSame(Scratch / "whole");

  std::string Whole = readFile(Scratch / "whole", MiB);
  std::mt19937 Random(1);
  unsigned Refused = 0;
  for (unsigned Round = 0; Round < 400; ++Round) {
    std::string Bytes = Whole;
    if (size_t At = Random() % Bytes.size(); Round % 4)
      Bytes[At] ^= 1 << Random() % 8;
    else
      Bytes.resize(At);
    writeFile(Scratch / "damaged", Bytes, Durability::Cache);
    try {
      CheckSame(Scratch / "damaged");
    } catch (const DamagedFile &) {
      ++Refused;
    }
  }
  CHECK(Refused > 200);
}

TEST_CASE("a body whose operand does not exist is refused") {
  ScratchDirectory Scratch;
  SymbolPool Symbols;
  Facts Unit{.Bodies = {functionReturning(1, Symbols)}};
  Unit.Bodies[0].Nodes[1].A = 9;
  writeFacts(Scratch / "unit", Unit, Symbols);
  CHECK_THROWS_AS(readFacts(Scratch / "unit", Symbols), DamagedFile);
}

TEST_CASE("a fingerprint follows only the options that the text names") {
  ScratchDirectory Build;
  auto FingerprintWith = [&](const std::string &Config) {
    writeFile(Build / "include/generated/autoconf.h", Config,
              Durability::Cache);
    return SourceHasher(Build.path()).fingerprint("a.c", "#ifdef CONFIG_NET\n");
  };
  uint64_t On = FingerprintWith("#define CONFIG_NET 1\n");
  CHECK(FingerprintWith("#define CONFIG_NET 1\n#define CONFIG_NETFS 1\n") ==
        On);
  CHECK(FingerprintWith("") != On);
  CHECK(FingerprintWith("#define CONFIG_NET_MODULE 1\n") != On);
  CHECK(FingerprintWith("#define CONFIG_NET_MODULE 1\n") !=
        FingerprintWith(""));
}

TEST_CASE("a portable path is found again in another tree") {
  TreeRoots Here{"/linux", "/linux/out"}, There{"/next", "/build"};
  CHECK(There.absolute(Here.portable("/linux/mm/slab.h")) == "/next/mm/slab.h");
  CHECK(There.absolute(Here.portable("/linux/out/x.h")) == "/build/x.h");
  CHECK(There.absolute(Here.portable("/linux-6/x.h")) == "/linux-6/x.h");
}

TEST_CASE("a request carries bytes that are not UTF-8, in one line") {
  ParseRequest Sent{.Arguments = {"clang", "caf\xe9\n.c"},
                    .Overlay = {{"/a.h", "\xff\n"}},
                    .NewPacks = {"00ff"},
                    .Plain = true};
  std::string Line = Sent.encode();
  CHECK(Line.find('\n') == Line.size() - 1);
  ParseRequest Got = ParseRequest::decode(Line);
  CHECK(Got.Arguments == Sent.Arguments);
  CHECK(Got.Overlay == Sent.Overlay);
  CHECK(Got.NewPacks == Sent.NewPacks);
  CHECK(Got.Plain);
}

} // namespace
} // namespace kreach::test
