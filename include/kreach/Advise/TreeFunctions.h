// The functions of a kernel tree by name: from the index where this config
// builds them, else from their text. Reports and patches name both kinds.
#pragma once

#include "kreach/Crash/CrashReport.h"
#include "kreach/Detectors/Signals.h"
#include "kreach/Index/Index.h"
#include "kreach/Support/Text.h"
#include <map>

namespace kreach {

struct CodePlace {
  std::string Function, File;
  /// 0 if the tree has no such function.
  unsigned Line = 0, EndLine = 0;
  /// None unless it is built. Of several variants, the first.
  FunctionId Id = None;

  bool isInTree() const { return Line != 0; }
  bool holds(unsigned At) const { return Line <= At && At <= EndLine; }
  std::string key() const { return File + ':' + Function; }
};

class TreeFunctions {
public:
  explicit TreeFunctions(const Index &Kernel)
      : Kernel(Kernel), Found(Kernel.graph(), Kernel.tables()) {}

  const Index &index() const { return Kernel; }
  const Graph &graph() const { return Kernel.graph(); }
  const Signals &signals() const { return Found; }

  CodePlace placeOf(FunctionId Id) const;
  /// Follows a function that has moved to another file. Of several with the
  /// name, takes the one nearest to its file, or else to \p NearFile.
  CodePlace find(const Frame &At, std::string_view NearFile = "");
  /// Built or not, by line.
  const std::vector<CodePlace> &functionsIn(const std::string &File);

  /// By direct and deferred calls. For code that is not built, within its file.
  std::vector<CodePlace> calleesOf(const CodePlace &Caller);
  std::vector<CodePlace> callersOf(const CodePlace &Callee, size_t Most);
  size_t callerCount(const CodePlace &Callee);

  /// From its Line to its EndLine.
  std::span<const std::string> linesOf(const CodePlace &Place) const;

private:
  bool mentions(const CodePlace &Place, const std::string &Name);

  const Index &Kernel;
  Signals Found;
  std::map<std::string, std::vector<CodePlace>> Files;
  /// The hashes of each function's words, sorted.
  std::map<std::string, std::vector<uint64_t>> Words;
};

/// The share of their words that two names have in common, from 0 to 1.
double nameLikeness(std::string_view One, std::string_view Other);

} // namespace kreach
