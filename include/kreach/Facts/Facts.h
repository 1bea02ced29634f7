// What one translation unit says, and its file.
//
// What headers define belongs to no file that includes them. Such items (inline
// bodies, records, and the identity of each source file) are written to packs
// under a hash of their contents, and a unit lists the hashes that it needs. So
// the order of parsing leaves no trace in what is linked.
#pragma once

#include "kreach/Facts/Body.h"
#include <mutex>

namespace kreach {

struct Field {
  /// "record.field". Members of anonymous members count as the record's own.
  Symbol Name = 0;
  /// As a Node's Type; for integers, the typedef that it is declared with.
  Symbol Type = 0;
  uint32_t Line = 0;
  uint32_t BitOffset = 0, BitSize = 0;
  Shape Form = Shape::Void;
  bool InUnion = false;
  /// It is a record or an array of them, not of pointers to them.
  bool HoldsRecords = false;
  uint8_t Unused = 0;
};

struct RecordHead {
  /// The tag or typedef. An unnamed record is "outer::field",
  /// "(file:variable)" or "(file:line)".
  Symbol Name = 0, File = 0;
  uint32_t Line = 0, EndLine = 0;
  /// In bytes.
  uint32_t Size = 0;
  /// Bits that no field covers, those of nested records included.
  uint32_t PaddingBits = 0;
};

struct Record : RecordHead {
  std::vector<Field> Fields;
};

struct Alias {
  Symbol Name = 0, Target = 0;
  /// Of Definition's flags, Static and Weak.
  uint32_t Flags = 0;
};

/// A file that was read, by TreeRoots::portable path, and its SourceHasher
/// fingerprint.
struct SourceFile {
  /// The Fingerprint of a path that was looked for and did not exist.
  static constexpr uint64_t Absent = 1;

  std::string Path;
  uint64_t Fingerprint = 0;
};

/// A unit, or a pack of shared items.
struct Facts {
  std::vector<Body> Bodies;
  std::vector<Record> Records;
  std::vector<Alias> Aliases;
  std::vector<SourceFile> Sources;
  /// In a pack, the key of each of Bodies, then Records, then Sources.
  std::vector<uint64_t> Keys;
  /// The keys of the bodies and records that a unit needs.
  std::vector<uint64_t> Needs;
  /// The keys of the sources that were read to make this.
  std::vector<uint64_t> Inputs;
  /// Clang's first errors. The facts are then what it could recover.
  std::string Errors;
};

/// Replaces each Symbol in the item by what \p Map makes of it.
template <typename Change> void mapSymbols(Body &Item, Change &&Map) {
  auto Apply = [&](auto &...Ids) { ((Ids = Map(Ids)), ...); };
  Apply(Item.Name, Item.File, Item.Section, Item.Type);
  for (Local &Variable : Item.Locals)
    Apply(Variable.Name, Variable.Type);
  for (Node &N : Item.Nodes) {
    Apply(N.Name, N.Type, N.Macro);
    if (N.is(NodeKind::Function))
      Apply(N.B);
  }
  for (MacroUse &Use : Item.Macros)
    Apply(Use.Name, Use.File);
  for (OptionRange &Lines : Item.Options)
    Apply(Lines.Option);
}

template <typename Change> void mapSymbols(Record &Item, Change &&Map) {
  Item.Name = Map(Item.Name);
  Item.File = Map(Item.File);
  for (Field &Member : Item.Fields) {
    Member.Name = Map(Member.Name);
    Member.Type = Map(Member.Type);
  }
}

uint64_t keyOf(const Body &Item, const SymbolPool &Symbols);
uint64_t keyOf(const Record &Item, const SymbolPool &Symbols);
uint64_t keyOf(const SourceFile &Item);

/// Names the layout of facts, the extractor's code and the Clang that it uses.
/// Facts of another format are not read.
std::string factsFormat();

void writeFacts(const fs::path &Path, const Facts &What,
                const SymbolPool &Symbols);

/// Interns the file's strings in \p Symbols, holding \p Guard if threads share
/// them. Throws DamagedFile.
Facts readFacts(const fs::path &Path, SymbolPool &Symbols,
                std::mutex *Guard = nullptr);

/// All but the Bodies, Records and Aliases. Throws DamagedFile.
Facts readFactsOutline(const fs::path &Path);

} // namespace kreach
