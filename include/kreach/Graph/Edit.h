// An edit that leaves the graph as it is: no function, call, install or record
// comes or goes. The index can then be updated without linking again.
#pragma once

#include "kreach/Graph/Program.h"
#include <algorithm>
#include <map>

namespace kreach {

/// The edit may change more than an update can follow. The message says why.
class NeedsLink : public Failure {
public:
  using Failure::Failure;
};

/// Where the lines of the edited files have gone.
class LineMap {
public:
  /// Throws NeedsLink if lines were split, joined or reordered, since gates are
  /// told apart by their lines.
  void add(Symbol File, uint32_t Old, uint32_t New);
  /// From now on, each line of the file that is asked about must be known.
  void markEdited(Symbol File) { Edited.push_back(File); }
  bool empty() const { return Edited.empty(); }
  bool isEdited(Symbol File) const { return std::ranges::count(Edited, File); }
  bool knows(Symbol File, uint32_t Old) const {
    return Lines.contains({File, Old});
  }
  /// Throws NeedsLink if the line is gone.
  void move(Symbol File, uint32_t &Line) const;

private:
  std::map<std::pair<Symbol, uint32_t>, uint32_t> Lines;
  std::vector<Symbol> Edited;
};

struct EditedCode {
  enum Extent : uint8_t {
    /// All its lines have moved by the same amount.
    Moved,
    /// Nothing but its lines differs.
    Stretched,
    Reshaped,
  };

  CodeId Id = None;
  Extent How = Moved;
  Body New;
  /// If it is reshaped: the nodes that linking and the search for paths read,
  /// before and after. They are alike, one by one.
  std::vector<NodeId> OldOutline, NewOutline;
};

struct Edit {
  std::vector<EditedCode> Code;
  LineMap Lines;
};

} // namespace kreach
