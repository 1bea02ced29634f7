// Clang on both sides of a change, through an overlay.
#pragma once

#include "kreach/Facts/ParseRequest.h"
#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include <set>

namespace kreach {

/// A function or a global: its file and name.
using CodeKey = std::pair<std::string, std::string>;

/// What some C files compile to, before or after the change.
struct ParsedSide {
  std::map<CodeKey, Body> Bodies;
  std::map<std::string, Record> Records;
  /// Clang's first error, by C file.
  std::map<std::string, std::string> Errors;

  const Body *find(const CodeKey &Key) const {
    auto Found = Bodies.find(Key);
    return Found == Bodies.end() ? nullptr : &Found->second;
  }
};

struct ParseJob {
  std::string File;
  const TreeOverlay *Overlay = nullptr;
  ParsedSide *Into = nullptr;
};

class OverlayParser {
public:
  OverlayParser(const Index &Kernel, unsigned Jobs)
      : Kernel(Kernel), Jobs(Jobs) {}

  /// A file that the build leaves out borrows the command of its nearest
  /// neighbour.
  void parse(std::span<const ParseJob> Wanted);

  SymbolPool Symbols;
  /// Stands in for autoconf.h, unless empty.
  std::string ConfigHeader;
  /// Defined on the command line, where there is no such header.
  std::vector<std::string> ForcedOptions;

private:
  CompileCommand commandFor(const std::string &File);
  ParseRequest requestFor(const ParseJob &Job);

  const Index &Kernel;
  unsigned Jobs;
  std::optional<KernelBuild> Build;
  /// Those with a command of their own, which no other unit needs.
  std::set<std::string> BuiltFiles;
};

} // namespace kreach
