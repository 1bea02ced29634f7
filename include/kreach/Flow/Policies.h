// What the kernel's netlink policies say of each attribute, by its name.
#pragma once

#include "kreach/Flow/KernelApi.h"
#include "kreach/Flow/Notes.h"
#include <unordered_map>

namespace kreach::flow {

struct AttributeRule {
  Symbol Attribute = 0;
  /// The first policy that has an entry for the attribute.
  GlobalId Policy = None;
  /// A parent's policy or a validation hook applies that one beforehand.
  bool AppliedEarlier = false;
  /// Every entry for it has a maximum, a mask or a validating function.
  bool Limited = true;
  uint16_t Unused = 0;
};

class Policies {
public:
  Policies(const Program &Linked, const KernelApi &Api, Notes &Kept);

  /// Null if no policy has an entry for it.
  const AttributeRule *ruleFor(Symbol Attribute) const;

private:
  /// Sorted by attribute.
  std::vector<AttributeRule> Rules;
};

/// For `f(tb[X])`, where X is a named constant, the node of `tb[X]`; else None.
NodeId attributeGivenTo(const Body &Code, const Node &Call);

/// The same, if the call is one that reads the attribute's value.
NodeId attributeReadBy(const KernelApi &Api, const Body &Code, const Node &At);

inline Symbol attributeName(const Body &Code, NodeId Element) {
  return Code[Code[Element].B].Name;
}

} // namespace kreach::flow
