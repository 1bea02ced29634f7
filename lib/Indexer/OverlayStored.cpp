#include "OverlayStored.h"

namespace kreach {

void StoredUnits::load(const std::set<std::string> &Files) {
  Loaded = {};
  // Opening the cache reads a pack for each file of the build, and a parse
  // costs about as much as this many.
  constexpr size_t PacksPerParse = 8000;
  if (Files.empty() ||
      (!Cache && Files.size() * PacksPerParse < Build.Commands.size()))
    return;
  try {
    if (!Cache)
      Cache.emplace(Layout, Build);
    std::vector<const CompileCommand *> Current;
    for (const CompileCommand &Command : Build.Commands)
      if (std::optional<Facts> Outline =
              Files.contains(Command.File)
                  ? Cache->findCurrent(Cache->fileOf(Command))
                  : std::nullopt) {
        Current.push_back(&Command);
        Sources[Command.File] =
            Cache->stampsOf({Outline->Inputs.begin(), Outline->Inputs.end()});
      }
    Loaded = Cache->load(Current);
  } catch (const DamagedFile &) {
    // Clang then makes the facts again.
    Cache.reset();
  }
}

std::optional<Facts> StoredUnits::factsOf(const std::string &File,
                                          SymbolPool &Symbols) const {
  auto Unit = std::ranges::find(Loaded.Units, File, &LinkUnit::File);
  if (Unit == Loaded.Units.end())
    return std::nullopt;
  Facts Whole{.Bodies = Unit->Contents.Bodies};
  for (uint64_t Key : Unit->Contents.Needs) {
    if (Loaded.SharedBodies.contains(Key))
      Whole.Bodies.push_back(Loaded.SharedBodies.at(Key));
    else if (Loaded.SharedRecords.contains(Key))
      Whole.Records.push_back(Loaded.SharedRecords.at(Key));
    else
      return std::nullopt;
  }
  std::vector<Symbol> Interned(Loaded.Symbols.size());
  auto Intern = [&](Symbol Id) {
    if (Id && !Interned[Id])
      Interned[Id] = Symbols.intern(Loaded.Symbols[Id]);
    return Interned[Id];
  };
  for (Body &Code : Whole.Bodies)
    mapSymbols(Code, Intern);
  for (Record &Fields : Whole.Records)
    mapSymbols(Fields, Intern);
  for (const FileStamp &Source : Sources.at(File))
    if (Source.Size >= 0)
      Whole.Sources.push_back({Source.Path});
  return Whole;
}

} // namespace kreach
