#pragma once

#include <string>
#include <vector>

namespace kreach {

struct LineSpan {
  unsigned First = 0, Last = 0;

  bool contains(int64_t Line) const { return First <= Line && Line <= Last; }
};

/// The places where a file has \p Quote. Spacing does not count. The quotation
/// may leave out comments, skip ahead with "...", or keep a bundle's line
/// numbers.
std::vector<LineSpan> findQuotation(const std::vector<std::string> &Lines,
                                    std::string_view Quote);

} // namespace kreach
