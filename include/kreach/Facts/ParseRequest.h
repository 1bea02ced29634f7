// What the indexer and a worker say to each other: a line of JSON each way.
#pragma once

#include "kreach/Support/Files.h"
#include <map>
#include <vector>

namespace kreach {

struct KnownPack {
  std::string Name;
  /// False if its inputs have changed, so that its SkipOffers do not hold.
  bool Current = true;
};

struct ParseRequest {
  std::vector<std::string> Arguments;
  fs::path Directory, SourceRoot, ObjectRoot;
  /// The facts file to write.
  fs::path Output;
  /// Where packs go. If empty, the output holds the header bodies, records and
  /// sources that it needs itself.
  fs::path PackDirectory;
  /// Text to read instead of the disk's, by absolute path.
  std::map<std::string, std::string> Overlay;
  /// Packs that this worker has not been told of; runWorkers fills it in.
  std::vector<KnownPack> NewPacks;

  std::string encode() const;
  static ParseRequest decode(std::string_view Line);
};

struct ParseReply {
  /// The pack that was written, if any.
  std::string Pack;
  /// Why no further file can be done either, such as a full disk.
  std::string Fatal;

  std::string encode() const;
  static ParseReply decode(std::string_view Line);
};

} // namespace kreach
