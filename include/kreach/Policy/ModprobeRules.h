// What modprobe.d files say about loading modules.
#pragma once

#include "kreach/Policy/PolicyLine.h"
#include <vector>

namespace kreach {

/// modprobe takes '-' and '_' for the same.
std::string asModprobeReads(std::string_view Name);

class ModprobeRules {
public:
  void read(std::string_view Text, const std::string &File);
  void blacklist(std::string_view Module, PolicyLine From);
  /// The kernel itself refuses it, as with module_blacklist= at boot.
  void refuse(std::string_view Module, PolicyLine From);

  // Each of these returns the line that makes it so, or null. Names must be as
  // modprobe reads them.

  /// No request loads it. A soft dependency cancels an `install` line, and so
  /// does one that the module declares itself.
  const PolicyLine *blocks(std::string_view Module,
                           bool DeclaresSoftDependency) const;
  /// Its own aliases no longer load it. Its name does, and so do its users.
  const PolicyLine *hidesAliasesOf(std::string_view Module) const;
  /// A request for \p Alias leads to something other than \p Module.
  const PolicyLine *diverts(std::string_view Alias,
                            std::string_view Module) const;
  /// An alias, a soft dependency or a command gives it another way in.
  const PolicyLine *invites(std::string_view Module) const;

  /// The `install` lines whose effect cannot be told, and which therefore count
  /// as loading the module.
  std::vector<PolicyLine> Unclear;

private:
  struct Rule {
    std::string Name, Other;
    PolicyLine From;
    bool Blocks = false;
  };
  static const Rule *firstFor(const std::vector<Rule> &Rules,
                              std::string_view Name);
  void readLine(std::string_view Line, const PolicyLine &From);

  std::vector<Rule> Blacklisted, Refused, Installs, Aliases, SoftDependencies,
      Invited;
};

} // namespace kreach
