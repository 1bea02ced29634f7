// What a bundle may carry about a function, in pieces that can be dropped.
#pragma once

#include "kreach/Bundle/Bundle.h"
#include "kreach/Detectors/Signals.h"

namespace kreach {

/// Each is one value of the template, and one fence.
enum class Section : uint8_t {
  Paths,
  Signals,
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

  // Code.cpp
  void addMembers();
  void addCallees();
  void addSibling();
  // Data.cpp
  void addSignals();
  void addFields();
  void addTables();
  void addRecordsAndMacros();

private:
  /// A comment line, then numbered lines.
  std::string excerpt(std::string_view What, std::string_view File,
                      unsigned First, unsigned Last) const;
  /// Adds a function once. A long one is shown around \p Focus.
  void addFunction(Section In, FunctionId Id, std::string_view Why,
                   unsigned Focus);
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
