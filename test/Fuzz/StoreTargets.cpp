// The files of an index directory. Checksums would turn every mutation away at
// the door, so they are made right again before the tables are read.
#include "Target.h"
#include "kreach/Index/Neighbours.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::fuzz {
namespace {

/// Follows the layout in TableFile.cpp.
fs::path saveResealed(const fs::path &Name, std::string_view Bytes) {
  constexpr size_t FooterWords = 3, SectionWords = 5;
  std::vector<uint64_t> Words(Bytes.size() / 8);
  Bytes.copy(reinterpret_cast<char *>(Words.data()), Words.size() * 8);
  if (Words.size() < FooterWords ||
      Words.back() > (Words.size() - FooterWords) / SectionWords)
    return saveInput(Name, Bytes);
  size_t Footer = Words.size() - FooterWords,
         First = Footer - Words.back() * SectionWords;
  for (size_t Section = First; Section < Footer; Section += SectionWords) {
    uint64_t Offset = Words[Section + 2], Size = Words[Section + 3];
    for (size_t Done = 0, Sum = (Offset + Size + 7) / 8;
         Offset < Bytes.size() && Size < Bytes.size() && Done < Size &&
         Sum < First;
         Done += PageSums::PageSize)
      Words[Sum++] = hashBytes(
          Bytes.substr(Offset, Size).substr(Done, PageSums::PageSize));
  }
  Words[Footer + 1] =
      hashBytes(bytesOf(Words).substr(First * 8, (Footer - First) * 8));
  return saveInput(Name, bytesOf(Words));
}

const Target FactsFile("facts", [](std::string_view Bytes) {
  fs::path File = saveResealed("facts", Bytes);
  readFactsOutline(File);
  SymbolPool Symbols;
  Facts Unit = readFacts(File, Symbols);
  for (const Body &Code : Unit.Bodies) {
    hashMeaning(Code, Symbols);
    for (NodeId Id = 0; Id < Code.Nodes.size(); ++Id) {
      spell(Code, Code.origin(Id), Symbols);
      Code.blockOf(Id);
    }
  }
  return !Unit.Bodies.empty();
});

const Target OriginFile("origin", [](std::string_view Bytes) {
  IndexLayout Layout{saveResealed("origin-only/origin", Bytes).parent_path()};
  Origin::changedInputs(Layout);
  return Origin::read(Layout).FilesInBuild > 0;
});

const Target IndexFile("index", [](std::string_view Bytes) {
  constexpr FunctionId MostAsked = 12;
  IndexLayout Layout{saveResealed("indexed/index", Bytes).parent_path()};
  if (!fs::exists(Layout.origin()))
    Origin{.Build = {Layout.Directory, Layout.Directory}}.write(Layout, {}, {});
  Index Kernel(Layout);
  Kernel.caveats();
  const Graph &Calls = Kernel.graph();
  size_t Paths = 0;
  for (FunctionId Id = 0; Id < std::min(Calls.Functions.size(), MostAsked);
       ++Id) {
    FunctionRef Subject{Id, std::string(Calls.name(Id)),
                        std::string(Calls.file(Id))};
    ReachAnswer Reached = answerReach(Kernel, Subject, {.Count = 2});
    Paths += Reached.Paths.size();
    reachText(Kernel, Reached);
    functionJson(Calls, Id, Reached.Summary);
    for (Direction Way : {Direction::Callers, Direction::Callees})
      neighboursText(Kernel, neighboursOf(Kernel, Id, Way, 2), 80);
  }
  entriesJson(Calls, listEntries(Calls, Kernel.reach().entries()));
  return Paths > 0;
});

} // namespace
} // namespace kreach::fuzz
