#include "NameTable.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <unordered_map>

namespace kreach {
namespace {

constexpr std::string_view NameTableFormat = "names/1";

/// Holds hashes and no lines: a file that matches is read again, so an answer
/// is never stale.
struct NameTable {
  struct FileRow {
    uint64_t Stamp;
    Range Hashes;
  };
  std::string Paths;
  std::vector<FileRow> Files;
  std::vector<uint32_t> Hashes;
};

NameTable loadNameTable(const fs::path &Path) {
  try {
    TableFile Cache(Path, NameTableFormat);
    NameTable Loaded{std::string(Cache.bytes("paths"))};
    appendRows(Loaded.Files, Cache.get<NameTable::FileRow>("files"));
    appendRows(Loaded.Hashes, Cache.get<uint32_t>("hashes"));
    return Loaded;
  } catch (const DamagedFile &) {
    return {};
  }
}

void saveNameTable(const NameTable &Names, const fs::path &Path) {
  try {
    TableWriter Cache(Path, NameTableFormat);
    Cache.addBytes("paths", Names.Paths);
    Cache.add("files", Names.Files);
    Cache.add("hashes", Names.Hashes);
    Cache.commit();
  } catch (const Failure &) {
    return; // A read-only index answers all the same.
  }
}

NameTable refreshed(const NameTable &Old, const SourceTree &Tree) {
  std::unordered_map<std::string_view, NameTable::FileRow> Known;
  for (size_t Row = 0; std::string_view Path : splitLines(Old.Paths))
    Known[Path] = Table(Old.Files)[Row++];
  std::vector<std::string> Files = Tree.kernelSources();
  if (constexpr size_t Slow = 5000; Known.empty() && Files.size() > Slow)
    note("reading the names in {} source files, once", Files.size());

  NameTable New;
  for (const std::string &File : Files) {
    uint64_t Stamp = Tree.stamp(File);
    std::vector<uint32_t> Hashes;
    if (auto Row = Known.find(File);
        Row != Known.end() && Row->second.Stamp == Stamp)
      appendRows(Hashes, Table(Old.Hashes)[Row->second.Hashes]);
    else
      for (const LexicalDefinition &Definition :
           findDefinitions(Tree.read(File).value_or(""), File))
        Hashes.push_back(hashBytes(Definition.Name));
    New.Paths += File + '\n';
    New.Files.push_back({Stamp, appendRows(New.Hashes, Hashes)});
  }
  return New;
}

std::vector<LexicalDefinition> lookUpName(const NameTable &Names,
                                          const SourceTree &Tree,
                                          std::string_view Name) {
  std::vector<LexicalDefinition> Found;
  auto Hash = uint32_t(hashBytes(Name));
  for (size_t Row = 0; std::string_view File : splitLines(Names.Paths))
    if (std::ranges::count(
            Table(Names.Hashes)[Table(Names.Files)[Row++].Hashes], Hash))
      for (LexicalDefinition &Definition :
           findDefinitions(Tree.read(File).value_or(""), File))
        if (Definition.Name == Name)
          Found.push_back(std::move(Definition));
  return Found;
}

} // namespace

std::vector<LexicalDefinition> findInTree(const SourceTree &Tree,
                                          std::string_view Name,
                                          const fs::path &CacheFile) {
  NameTable Old = loadNameTable(CacheFile);
  if (auto Found = lookUpName(Old, Tree, Name); !Found.empty())
    return Found;
  NameTable New = refreshed(Old, {Tree.Root, Tree.Arch});
  if (bytesOf(New.Files) != bytesOf(Old.Files) || New.Paths != Old.Paths)
    saveNameTable(New, CacheFile);
  return lookUpName(New, Tree, Name);
}

} // namespace kreach
