// The files of an index directory. Checksums would turn every mutation away at
// the door, so they are made right again before the tables are read.
#include "TableFile_generated.h"
#include "Target.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Json.h"

namespace kreach::fuzz {
namespace {

fs::path saveResealed(const fs::path &Name, std::string_view Bytes) {
  fs::path File = saveInput(Name, Bytes);
  std::vector<uint8_t> Aligned(Bytes.begin(), Bytes.end());
  flatbuffers::Verifier Verifier(Aligned.data(), Aligned.size());
  if (Aligned.empty() || !wire::VerifyFileBuffer(Verifier))
    return File;
  const wire::File &Root = *wire::GetFile(Aligned.data());
  TableWriter Out;
  for (const wire::Section *Part : *Root.sections())
    Out.addBytes(Part->name()->str(),
                 {reinterpret_cast<const char *>(Part->rows()->data()),
                  Part->rows()->size()});
  Out.write(File, Root.format()->string_view());
  return File;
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
    Origin{.Build = {Layout.Directory, Layout.Directory}}.write(Layout, {});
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
    functionJson(Kernel, Id);
    for (Direction Way : {Direction::Callers, Direction::Callees})
      neighboursText(Calls, Way, neighboursOf(Calls, Id, Way));
  }
  for (EntryId Id : listEntries(Kernel, ""))
    entryJson(Kernel, Id);
  return Paths > 0;
});

} // namespace
} // namespace kreach::fuzz
