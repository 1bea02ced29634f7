// What the indexer and a worker say to each other: a line of JSON each way.
#pragma once

#include "kreach/Support/Files.h"
#include <map>
#include <vector>

namespace kreach {

struct ParseRequest {
  std::vector<std::string> Arguments;
  fs::path Directory, SourceRoot, ObjectRoot;
  /// The facts file to write.
  fs::path Output;
  /// Where packs go. If empty, the output holds the header bodies, records and
  /// sources (by absolute path) that it needs itself.
  fs::path PackDirectory;
  /// Text to read instead of the disk's, by absolute path.
  std::map<std::string, std::string> Overlay;
  /// Packs that this worker has not been told of; runWorkers fills it in.
  std::vector<std::string> NewPacks;
  /// Parses the file by itself and in full, whatever others have parsed.
  bool Plain = false;

  std::string encode() const;
  static ParseRequest decode(std::string_view Line);
};

enum class ParseRoute : uint8_t {
  Alone,    ///< By a Clang of its own.
  NewBatch, ///< By a Clang that goes on to later files.
  Shared,   ///< With the headers that earlier files had parsed.
};

struct ParseReply {
  /// The pack that was written, if any.
  std::string Pack;
  /// Why no further file can be done either, such as a full disk.
  std::string Fatal;
  ParseRoute Route = ParseRoute::Alone;
  /// Why earlier files' headers could not be used, if that was tried.
  std::string Reason;

  std::string encode() const;
  static ParseReply decode(std::string_view Line);
};

} // namespace kreach
