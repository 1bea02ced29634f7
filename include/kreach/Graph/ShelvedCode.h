// A program's code, put away in a fifth of the memory while nothing reads it.
#pragma once

#include "kreach/Graph/Program.h"

namespace kreach {

class ShelvedCode {
public:
  /// Leaves each body with its Definition alone.
  explicit ShelvedCode(Program &Linked);
  void restore() &&;

private:
  Program &Linked;
  std::vector<std::string> Batches;
};

} // namespace kreach
