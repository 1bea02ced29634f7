// A path remembers its owner in shared code only to find the way back: to a
// table of that owner, or of one that it is built on or serves. Most owners
// have none near most of the shared code, so their visitors (Search.h) can stay
// out.
#pragma once

#include "Doubts.h"

namespace kreach {

class Homeward {
public:
  explicit Homeward(const Routes &Map);

  /// False if no such step is near enough to the visitor in \p At.
  bool mayReturn(const RouteLabel &Visitor, ContextId At) const;

private:
  class Sweep;

  /// A bit for each of 64 owners in a row.
  using Owners = uint64_t;
  static constexpr unsigned Width = 64;
  /// For each of them, how many calls it may already be away, plus 1: one bit
  /// of that number in each word.
  using Leeway = std::array<Owners, 4>;
  struct Block {
    /// By row, into Distinct.
    std::vector<uint32_t> OfRow;
    std::vector<Leeway> Distinct;
  };

  /// By context; None where visitors are too few to be worth a row.
  std::vector<uint32_t> RowOf;
  uint32_t Rows = 0;
  std::vector<Block> Blocks;
};

} // namespace kreach
