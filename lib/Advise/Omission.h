// What a fix supplies that the code had left out: a check of a value, a lock, a
// release or another call. It is read from the hunk's tokens, since the fix
// need not apply. OmissionFlow.h says whether built code leaves out the same.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kreach {

struct Omission {
  enum class Kind : uint8_t { Other, Check, Lock, Release, Step };

  /// A call or a field that makes the omitted step necessary.
  struct Anchor {
    enum class Role : uint8_t {
      Gives,   ///< The value is assigned from it.
      Takes,   ///< The value is its argument Position.
      Indexed, ///< The value indexes it.
      Is,      ///< It is the value, or the access, itself.
    };
    /// As in a CodeTerm: "foo()" or "->foo"; a variable's name is bare.
    std::string Name;
    Role How = Role::Is;
    unsigned Position = 0;
  };

  Kind Is = Kind::Other;
  /// Empty for Other.
  std::vector<Anchor> Anchors;
  /// The function that the fix calls, or the name of the lock. Empty for a
  /// plain comparison.
  std::string Cure;
  /// The comparison is by size, so a test for zero does not stand in for it.
  bool IsBound = false;
};

/// \p Lines are the fixed function's, each after the ' ', '-' or '+' of a diff.
Omission omissionIn(std::span<const std::string> Lines);

struct AnchorUse {
  Omission::Anchor Of;
  /// Its line and the last of its statement, from 0.
  size_t Line = 0, LastLine = 0;
  /// The variable or field at stake, as it is spelt; empty if there is none.
  std::string Value;
  /// What it lacks by the order of the lines, which has to do for code that is
  /// not built; empty if nothing.
  std::string Lacks;
  /// The code around it is nearly the fixed code.
  bool IsMuchAlike = false;
};

std::vector<AnchorUse> anchorUsesIn(std::span<const std::string> Lines,
                                    const Omission &Wanted);

} // namespace kreach
