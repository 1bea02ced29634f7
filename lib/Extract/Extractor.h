// C to facts, with Clang. One Extractor serves many files, and parses the
// headers that they share once. Worker.h says how it is forked.
#pragma once

#include "ParseBatch.h"
#include <variant>

namespace kreach {

/// A request that a fork with a spent batch leaves to the next.
struct Handover {
  /// Its NewPacks are all that the fork was told of.
  ParseRequest Request;
  /// Why it did not fit, if it was tried.
  std::string Reason;
  /// The public headers that it is likely to need.
  std::vector<std::string> Headers;
};

class Extractor {
public:
  /// For a fork. A reply means that Request.Output is written, even if the file
  /// has errors. Throws Failure if it cannot write.
  std::variant<ParseReply, Handover> run(const ParseRequest &Request);
  /// For the parent, between two forks. It takes the request's NewPacks.
  void prepare(Handover &Next);

private:
  void learn(const ParseRequest &Request);
  CollectorSettings settingsFor(const ParseRequest &Request);
  ParseBatch::Outcome parseInBatch(const UnitCommand &Command,
                                   CollectedUnit &Out, ParseReply &Reply);
  void store(const ParseRequest &Request, CollectedUnit &Out,
             ParseReply &Reply);

  llvm::DenseSet<uint64_t> Stored, NothingStored;
  std::map<fs::path, SourceHasher> Hashers;
  std::unique_ptr<ParseBatch> Current;

  /// Whether this fork has given a file to any batch.
  bool HasBegun = false;
  std::vector<std::string> LearntPacks, LastHeaders;
};

} // namespace kreach
