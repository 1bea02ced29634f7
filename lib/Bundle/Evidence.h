// What a bundle may carry about a function, in pieces that can be dropped.
#pragma once

#include "kreach/Bundle/Bundle.h"
#include "kreach/Detectors/Signals.h"

namespace kreach {

/// The pieces of one section compete for room with those of the others.
enum class Section : uint8_t {
  Paths,
  Signals,
  Handlers,
  Sizes,
  Members,
  Fields,
  Callees,
  Types,
  Sibling,
  History,
  Count
};

struct Piece {
  Section In = Section::Count;
  /// How the list of what was dropped names it.
  std::string Label;
  std::string Text;
  /// A shorter form for when Text does not fit; may be empty.
  std::string Brief;
};

/// Each function appends the pieces of one section, the most useful first.
class Evidence {
public:
  Evidence(const Index &Kernel, const ReviewUnit &Target, FunctionId Anchor);

  std::vector<Piece> Pieces;

  // CodePieces.cpp
  void addHandlers();
  void addMembers();
  void addCallers();
  void addCallees();
  void addSibling();
  // DataPieces.cpp
  void addSignals();
  void addSizes();
  void addFields();
  void addTables();
  void addRecordsAndMacros();

private:
  /// A comment line, then numbered lines.
  std::string excerpt(std::string_view What, std::string_view File,
                      unsigned First, unsigned Last) const;
  /// Adds a function once. A long one is shown around \p Focus, but a handler
  /// is shown whole if there is room.
  void addFunction(Section In, FunctionId Id, std::string_view Why,
                   unsigned Focus);
  /// Adds what a function promises, without its body.
  void addContract(FunctionId Id, unsigned CalledAt);
  /// The function that a line of the anchor names and calls, unless it is one
  /// that every reviewer knows; else None.
  FunctionId calleeAt(const CallSite &Site) const;
  std::string quotedLine(FunctionId In, unsigned Line) const;
  /// 0 for the anchor's file, 1 for its directory, else 2.
  unsigned distanceTo(std::string_view File) const;
  bool anchorSpells(std::string_view Identifier) const;

  const Index &Kernel;
  const Graph &Calls;
  const Signals Found;
  const ReviewUnit &Target;
  FunctionId Anchor;
  std::string AnchorText;
  std::vector<FunctionId> Shown;
};

} // namespace kreach
