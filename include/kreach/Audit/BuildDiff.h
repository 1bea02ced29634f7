// What one build opens, closes or makes easier to reach, compared with another.
#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Support/Styled.h"

namespace kreach {

struct BuildDiff {
  /// The first two widen the attack surface.
  enum Change : uint8_t { Opened, Easier, Harder, Closed };

  struct Row {
    Change How = Opened;
    /// Empty for a function.
    std::string Kind, Name, Detail;
    std::string Function, File;
    size_t Lines = 0;
    /// None in a build that does not have it.
    std::optional<Access> Before, After;
  };

  /// By change, and then what needs least first.
  std::vector<Row> Entries, Functions;

  bool widens() const;
};

/// Only credible paths count. \p Paths are as for a PathScope, and each must be
/// in one build at least.
BuildDiff compareBuilds(const Index &Before, const Index &After,
                        std::optional<Attacker> As,
                        std::span<const std::string> Paths);

/// "kreach.diff/1".
Json diffJson(const BuildDiff &Found);
/// Without \p All, long lists are cut and functions are counted by subsystem.
Styled diffText(const BuildDiff &Found, bool All, size_t Width);

} // namespace kreach
