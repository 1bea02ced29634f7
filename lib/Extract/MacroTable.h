// The preprocessor's macros in a form that is quick to empty, to compare with
// what a stretch of text once found, and to change as that text once did.
#pragma once

#include "kreach/Support/TableFile.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

namespace clang {
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
} // namespace clang

namespace kreach {

/// How text depended on a name.
enum class MacroRole : uint8_t {
  Tested,   ///< By #ifdef: only whether it is defined matters.
  Named,    ///< With no "(" after it: a function-like macro does not matter.
  Called,   ///< It would be expanded, if it were a macro.
  Fallback, ///< Not a use: `#ifndef X`, `#define X`, `#endif`.
};

struct MacroRead {
  uint32_t Name : 30;
  MacroRole Role : 2;
  /// The shared function body that holds the use, or None.
  uint32_t Body;
  /// Null if it was not defined.
  clang::MacroInfo *Found;
};

struct MacroWrite {
  uint32_t Name;
  bool IsFallback;
  /// Null for #undef.
  clang::MacroInfo *Value;
};

struct MacroTrace {
  std::vector<MacroRead> Reads;
  std::vector<MacroWrite> Writes;
};

class MacroTable {
public:
  explicit MacroTable(clang::Preprocessor &PP);

  uint32_t idOf(const clang::IdentifierInfo &Name);
  clang::MacroInfo *operator[](uint32_t Name) const { return Values[Name]; }

  /// Notes a change that the preprocessor itself makes.
  void observe(uint32_t Name, clang::MacroInfo *Value);
  /// Changes the preprocessor's macros.
  void set(uint32_t Name, clang::MacroInfo *Value);
  void apply(const MacroTrace &Text);

  /// The present macros become those that reset() goes back to.
  void markStart() { AtStart = Values; }
  void reset();

  /// Whether the text would now give the tokens that it gave. A difference
  /// within a shared body only adds the body to \p Differing.
  bool holds(const MacroTrace &Text, std::vector<uint32_t> &Differing);
  bool holds(const MacroRead &Read) const;
  /// The macro for which a text last did not hold.
  llvm::StringRef lastMismatch() const;

  /// A hash of a macro without its strings, which a shared body's facts leave
  /// out. It is fixed by the first call, when the macros that it names are
  /// known.
  uint64_t outlineOf(const clang::MacroInfo &Macro);

private:
  bool isInert(const MacroRead &Read, const clang::MacroInfo *Macro) const;

  clang::Preprocessor &PP;
  llvm::DenseMap<const clang::IdentifierInfo *, uint32_t> Ids;
  std::vector<clang::IdentifierInfo *> Names;
  std::vector<clang::MacroInfo *> Values, AtStart;
  /// The preprocessor's latest definitions, which set() may have hidden.
  std::vector<clang::MacroInfo *> Installed;
  llvm::DenseMap<const clang::MacroInfo *, uint64_t> Outlines;
  uint32_t Mismatch = None;
};

} // namespace kreach
