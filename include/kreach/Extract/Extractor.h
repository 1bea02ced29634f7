// C to facts, with Clang. One Extractor serves many files, and parses
// the headers that they share once.
#pragma once

#include "kreach/Facts/ParseRequest.h"
#include <memory>

namespace kreach {

class Extractor {
public:
  Extractor();
  ~Extractor();

  /// Writes Request.Output even if the file has errors. Throws Failure if it
  /// cannot write.
  ParseReply run(const ParseRequest &Request);

private:
  struct State;
  std::unique_ptr<State> Self;
};

} // namespace kreach
