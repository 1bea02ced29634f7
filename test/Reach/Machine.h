// A kernel with sockets, modules, user namespaces, sysctls and a device node,
// for the tests of policies and measures.
#pragma once

#include "Sketch.h"

namespace kreach::test {

class Machine : public Sketch {
public:
  /// \p Changes replace or add files.
  explicit Machine(std::map<std::string, std::string> Changes = {});

  /// The options that give a query this policy file.
  std::vector<std::string> policy(const std::string &Option,
                                  const std::string &Text) const;
  /// What a lone attacker needs under it; "none" if no credible path is left.
  std::string needsUnder(const std::string &Function, const std::string &Option,
                         const std::string &Text) const;
};

} // namespace kreach::test
