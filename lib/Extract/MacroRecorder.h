// Writes down which macros the text being lexed depends on, and which it sets.
#pragma once

#include "MacroTable.h"
#include "SourceLog.h"

namespace kreach {

class MacroRecorder {
public:
  MacroRecorder(clang::Preprocessor &PP, MacroTable &Macros,
                const SourceLog &Log);

  /// Starts a new stretch of text. Null records nothing.
  void recordInto(MacroTrace *Next);
  /// Call for each token that the parser gets.
  void see(const clang::Token &Tok);
  /// For an include that was skipped because \p Guard is defined.
  void tested(const clang::IdentifierInfo &Guard);

private:
  class Callbacks;
  struct Noted {
    uint32_t WrittenIn = 0, ReadIn = 0, Body = None;
    uint8_t Roles = 0;
  };

  Noted &notesOn(uint32_t Name);
  void read(uint32_t Name, MacroRole Role);
  void write(uint32_t Name, clang::MacroInfo *Value);

  clang::Preprocessor &PP;
  MacroTable &Macros;
  const SourceLog &Log;
  MacroTrace *Trace = nullptr;
  uint32_t Stretch = 0;
  std::vector<Noted> Notes;
  /// The last token, if it was a name.
  uint32_t Previous = None;
  /// The name whose fallback is being defined, and what it overrides.
  uint32_t Fallback = None;
  clang::MacroInfo *Override = nullptr;
};

} // namespace kreach
