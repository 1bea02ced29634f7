// Clang on files of the tree with other text laid over them, as from a patch or
// a language model. Such text can include any file on the machine, and Clang's
// errors would quote that file. So a parse that reads a file outside the
// VisibleTree gives only an error that says so.
#pragma once

#include "kreach/Facts/ParseRequest.h"
#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"

namespace kreach {

/// A function or a global: its file and name.
using CodeKey = std::pair<std::string, std::string>;

/// What some C files compile to, before or after the change.
struct ParsedSide {
  std::map<CodeKey, Body> Bodies;
  std::map<std::string, Record> Records;
  /// Clang's first errors, a line each, by C file.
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
  OverlayParser(const Index &Kernel, unsigned Jobs);
  ~OverlayParser();

  /// A file that the build leaves out borrows the command of its nearest
  /// neighbour. Where the overlay says what the tree says, the facts that were
  /// stored with the index save the parse.
  void parse(std::span<const ParseJob> Wanted);
  /// The file itself, or a C file that uses the header; empty if this config
  /// builds neither.
  std::string builtUserOf(const std::string &File);

  SymbolPool Symbols;
  /// Stands in for autoconf.h, unless empty.
  std::string ConfigHeader;
  /// Defined on the command line, where there is no such header.
  std::vector<std::string> ForcedOptions;

private:
  const KernelBuild &build();
  CompileCommand commandFor(const std::string &File);
  bool mayRead(const ParseJob &Job, const std::string &File) const;
  ParseRequest requestFor(const ParseJob &Job);
  bool isAsIndexed(const ParseJob &Job);
  std::vector<Facts> compile(std::span<const ParseJob> Wanted);
  void deliver(const ParseJob &Job, Facts Unit);

  const Index &Kernel;
  unsigned Jobs;
  std::optional<KernelBuild> Build;
  /// Those with a command of their own, which no other unit needs.
  std::set<std::string> BuiltFiles;
  std::unique_ptr<class StoredUnits> Stored;
  /// By path, whether Clang's reading of a file may be shown.
  std::map<std::string, bool> Quotable;
};

} // namespace kreach
