// Lines from a pipe or a socket, for a reader that has other things to watch.
#pragma once

#include "kreach/Support/Files.h"
#include <deque>

namespace kreach {

class LineReader {
public:
  /// Of a line longer than \p Limit, one byte more than that is kept.
  LineReader(int From, size_t Limit) : From(From), Limit(Limit) {}

  /// Empty at the end, or if nothing arrives for that long; -1 waits for ever.
  std::optional<std::string> next(int Milliseconds = -1);
  bool hasEnded() const { return Closed && Whole.empty(); }

private:
  void readMore();

  int From;
  size_t Limit;
  std::deque<std::string> Whole;
  std::string Begun;
  bool Closed = false;
};

} // namespace kreach
