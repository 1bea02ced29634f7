// One Clang that parses many units in a row into one AST, so that each header
// is parsed once for all of them. HeaderReplay gives each unit the macros that
// it would have alone, and UnitScope the names. Whatever they cannot vouch for,
// and any error, ends the batch; the unit is then parsed in another way.
#pragma once

#include "UnitCollector.h"
#include "UnitCommand.h"
#include <memory>

namespace kreach {

class ParseBatch {
public:
  enum class Outcome : uint8_t {
    Parsed,
    Conflict,    ///< It may do in a new batch.
    Unsupported, ///< It must be parsed alone.
  };

  ParseBatch(const ParseRequest &First, const UnitCommand &Command,
             CollectorSettings Settings);
  ~ParseBatch();

  /// Whether it has the same flags, and room for another unit.
  bool accepts(const ParseRequest &Request, const UnitCommand &Command,
               size_t MostMemory) const;
  /// Unless it gives Parsed, the batch cannot be used again.
  Outcome parse(const UnitCommand &Command, CollectedUnit &Out);
  /// Parses \p Headers in place of the command's file. Unless it gives true,
  /// the batch cannot be used again.
  bool preload(UnitCommand Command, const std::vector<std::string> &Headers);
  /// Those that the last unit came to, for preload().
  std::vector<std::string> publicHeaders() const;

private:
  class Compilation;
  std::unique_ptr<Compilation> Self;
};

} // namespace kreach
