// What the kernel's netlink policies say of each attribute, by its name.
#pragma once

#include "kreach/Flow/KernelApi.h"
#include <unordered_map>

namespace kreach::flow {

struct AttributeRule {
  /// The first policy that has an entry for the attribute.
  GlobalId Policy = None;
  /// A parent's policy or a validation hook applies that one beforehand.
  bool AppliedEarlier = false;
  /// Every entry for it has a maximum, a mask or a validating function.
  bool Limited = true;
};

class Policies {
public:
  Policies(const Program &Linked, const KernelApi &Api);

  /// Null if no policy has an entry for it.
  const AttributeRule *ruleFor(Symbol Attribute) const;

private:
  std::unordered_map<Symbol, AttributeRule> Rules;
};

/// For `f(tb[X])`, where X is a named constant, the node of `tb[X]`; else None.
NodeId attributeGivenTo(const Body &Code, const Node &Call);

/// The same, if the call is one that reads the attribute's value.
NodeId attributeReadBy(const KernelApi &Api, const Body &Code, const Node &At);

inline Symbol attributeName(const Body &Code, NodeId Element) {
  return Code[Code[Element].B].Name;
}

} // namespace kreach::flow
