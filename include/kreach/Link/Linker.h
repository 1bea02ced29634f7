// Facts to a Program: names to definitions, and calls to their targets.
#pragma once

#include "kreach/Graph/Program.h"
#include <unordered_map>

namespace kreach {

class KernelModel;

struct LinkUnit {
  std::string File, Module;
  Facts Contents;
};

struct LinkInput {
  /// The pool of every Symbol below.
  SymbolPool Symbols;
  /// Sorted by File.
  std::vector<LinkUnit> Units;
  /// By key: what the units' Needs name.
  std::unordered_map<uint64_t, Body> SharedBodies;
  std::unordered_map<uint64_t, Record> SharedRecords;
};

/// The result depends on the units alone, not on the order of the pool. Its
/// symbols are added to \p Known.
std::unique_ptr<Program> link(LinkInput Input, KernelModel &Model,
                              SymbolPool Known = {});

/// All but its symbols and its code: what StoredProgram reads.
void saveProgram(const Program &Linked, TableWriter &Out);

} // namespace kreach
