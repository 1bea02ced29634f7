// Lets the units of a ParseBatch share the lexing and parsing of their headers.
//
// The first time that a header is read, it is recorded as a run of passages
// with an #include between each two. A passage knows which macros it depended
// on and which it set. When a later unit includes the header, its text is
// passed over and the passages are replayed in that unit's own order of
// inclusion: each is checked against the macros as they then stand, and sets
// its own. So the unit's other text is preprocessed just as it would be alone.
// A header with no recording that fits is read again.
#pragma once

#include "MacroRecorder.h"
#include "UnitCollector.h"
#include <clang/Basic/DirectoryEntry.h>
#include <clang/Basic/FileEntry.h>
#include <deque>

namespace kreach {

class Packing;

class HeaderReplay {
public:
  struct Passage;

  /// \p Macros and \p Log must get the preprocessor's callbacks first.
  HeaderReplay(clang::Preprocessor &PP, MacroTable &Macros,
               MacroRecorder &Recorder, const SourceLog &Log);

  /// Call before the first unit.
  void follow(Packing &State) { Pack = &State; }

  /// The next files that are entered, \p Roots of them, make a new unit.
  /// \p OwnDirectories end its search path, and are not other units'.
  void beginUnit(unsigned Roots,
                 std::vector<clang::DirectoryEntryRef> OwnDirectories);
  bool isInUnit() const { return !Frames.empty(); }
  /// Complete once endUnit() has been called; Sources is always up to date.
  const ParsedUnit &unit() const { return Unit; }
  void endUnit();

  /// Call for each token that the parser gets.
  void see(const clang::Token &Tok);
  /// Call at the opening brace of each function.
  void beginFunction() { InFunction = true; }
  /// True from the first token that is not a header's. Declarations made from
  /// then on may depend on the unit's own, so they are not shared.
  bool isPastHeaders() const { return PastHeaders; }
  /// Counts the passages of the unit so far.
  size_t position() const { return Order.size(); }
  Passage *passageOfLastToken() const { return LastSpoken; }
  /// \p IsOwn if each unit has its own copy of it.
  static void declare(Passage &In, const clang::DeclaratorDecl &Declared,
                      bool IsOwn);

  /// The guarded headers of the common search path that the unit's other files
  /// have included so far, before its own text. Each is as in `#include <>`.
  std::vector<std::string> publicHeaders() const;

  /// Why a recording that was begun does not fit this unit.
  std::string Conflict;
  /// Whether the unit does something that no ParseBatch can follow.
  bool Unsupported = false;
  /// Which header was last read a second time in this unit, and why.
  std::string Reread;

  struct Inclusion {
    clang::OptionalFileEntryRef File;
    /// As written, if it was found in one of the unit's own directories.
    std::string Searched;
  };

  struct Passage {
    MacroTrace Macros;
    /// Of the SourceLog. Files that are included in the middle of a declaration
    /// are part of the passage.
    Range Sources, Bodies;
    std::vector<Inclusion> Inner;
    Inclusion Next;
    std::vector<const clang::DeclaratorDecl *> Declarations;
    /// The values of __COUNTER__ that it used. They may be in the names of what
    /// each unit has its own copy of.
    Range Counter;
    /// Of Packing. They matter only if the parser got something of it.
    uint32_t PackBefore = 0, PackAfter = 0;
    bool ReachesParser = false;
    bool HasOwnDefinitions = false, CountsOutsideBodies = false;
  };

private:
  class Callbacks;

  struct Recording {
    std::deque<Passage> Passages;
    /// For a header with no guard, whose first passage may say little: what
    /// the later ones expanded of the macros that it was included with.
    std::vector<MacroRead> Premises;
    bool HasTokens = false;
    uint32_t LastUnit = 0;
  };

  struct Header {
    uint32_t Guard = None;
    std::vector<Recording *> Recordings;
  };

  struct Frame {
    enum class Kind : uint8_t {
      Lexed,
      Inner,      ///< Lexed as part of the passage that includes it.
      PassedOver, ///< Entered by the preprocessor, and replayed instead.
      Replayed,
    };
    Kind How;
    Recording *Text = nullptr;
    clang::OptionalFileEntryRef File;
    bool IsShareable = false;
    /// Lexed: where its passages start in Order. Replayed: the next passage.
    size_t Position = 0;
  };

  void enter(clang::FileID File);
  void leave();
  void include(Inclusion Found);
  void noteInclude(clang::FileEntryRef File);
  void openPassage(uint32_t FirstSource);
  void closePassage();
  void publish(const Frame &Done);
  bool isBetweenDeclarations() const;

  Recording *choose(clang::FileEntryRef File);
  /// What keeps the passage from standing for its text here; empty if it fits.
  llvm::StringRef misfitOf(const Passage &Text);
  void replay();
  clang::OptionalFileEntryRef resolve(const Inclusion &Earlier) const;
  void addSources(Range Sources);

  clang::Preprocessor &PP;
  MacroTable &Macros;
  MacroRecorder &Recorder;
  const SourceLog &Log;
  Packing *Pack = nullptr;
  /// The search path of every unit, each with a final slash.
  std::vector<std::string> CommonDirectories;
  std::deque<Recording> Recordings;
  llvm::DenseMap<const clang::FileEntry *, Header> Headers;

  uint32_t UnitNumber = 0;
  ParsedUnit Unit;
  std::vector<clang::DirectoryEntryRef> OwnDirectories;
  std::vector<Frame> Frames;
  std::vector<const Passage *> Order;
  /// Who included what, before the unit's own text.
  std::vector<std::pair<clang::FileEntryRef, clang::FileEntryRef>> Includes;
  std::vector<uint32_t> Differing;
  Passage *Open = nullptr, *LastSpoken = nullptr;
  /// Files about to be entered by no #include that the preprocessor saw.
  unsigned Forced = 0;
  bool PastHeaders = false, AfterDeclaration = true, InFunction = false;
  int Brackets = 0;
};

} // namespace kreach
