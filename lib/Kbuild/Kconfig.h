// What Kconfig says about each option of one architecture.
#pragma once

#include "Condition.h"
#include "SourceTree.h"
#include "kreach/Support/TableFile.h"

namespace kreach {

struct KconfigOption {
  /// Its own `depends on`, and those of each enclosing if, menu and choice.
  Condition DependsOn;
  /// When a `select` or a default turns it on.
  Condition TurnedOnBy;
  /// The user can set it.
  bool HasPrompt = false;
  /// When its prompt is shown, and when a default turns it on.
  Condition ShownIf, OnByDefault;
  /// The options that select it, each with when it does.
  std::vector<std::pair<std::string, Condition>> SelectedBy;
};

/// Parsing takes a tenth of a second, so the outcome is kept in \p CacheFile.
class Kconfig {
public:
  Kconfig(const SourceTree &Tree, const fs::path &CacheFile);
  Kconfig(const Kconfig &) = delete;
  Kconfig &operator=(const Kconfig &) = delete;

  /// The members after HasPrompt are filled in only \p WithCauses.
  std::optional<KconfigOption> find(std::string_view Name,
                                    bool WithCauses = false) const;

private:
  bool load(const SourceTree &Tree, const fs::path &CacheFile);

  /// One line an option, sorted, with tabs between its name and each member.
  std::string Records;
  std::vector<std::string_view> Lines;
};

} // namespace kreach
