// Looks up what an answer claims. It tells whether the cited facts are true,
// and never whether they add up to a bug.
#pragma once

#include "kreach/Review/Answer.h"
#include "kreach/Support/VisibleTree.h"

namespace kreach {

class Index;

struct Claim {
  enum class Result : uint8_t { Confirmed, Unchecked, Missing, Contradicted };

  /// "line", "quote", "function", "call", "entry", "actor", "privilege" or
  /// "field".
  std::string Kind;
  std::string Text;
  Result Found = Result::Unchecked;
  /// What the source or the index has instead, or why it cannot tell.
  std::string Detail;
};

std::string_view nameOf(Claim::Result Found);

struct CheckedEvidence {
  std::vector<Claim> Claims;

  size_t count(Claim::Result Found) const;
  /// Nothing is contradicted and nothing missing.
  bool holds() const;
  /// "7 confirmed, 1 contradicted".
  std::string summary() const;
};

/// \p Target is the unit that was asked about. Without \p Kernel, only files,
/// lines and quotations are checked.
CheckedEvidence checkEvidence(const Answer &Said, std::string_view Target,
                              const VisibleTree &Tree, const Index *Kernel);

Json toJson(const CheckedEvidence &Checked);
CheckedEvidence evidenceFrom(const Json &Claims);

} // namespace kreach
