// What a fix supplies that the code had left out: a check of a value, a lock or
// a release. It is read from tokens, since neither the fix nor the code that it
// is compared with need be built.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kreach {

struct Omission {
  enum class Kind : uint8_t { Other, Check, Lock, Release };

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
  /// The function that checks or releases, or the name of the lock. Empty for a
  /// plain comparison.
  std::string Cure;
};

/// \p Lines are the fixed function's, each after the ' ', '-' or '+' of a diff.
Omission omissionIn(std::span<const std::string> Lines);

struct Lapse {
  /// From 0.
  size_t Line = 0;
  std::string Uses, Lacks;
};

/// Where a function has an anchor and leaves out the same step.
std::vector<Lapse> lapsesIn(std::span<const std::string> Lines,
                            const Omission &Wanted);

} // namespace kreach
