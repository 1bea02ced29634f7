// Looks up what an answer claims. It tells whether the cited facts are true,
// and never whether they add up to a bug.
#pragma once

#include "kreach/Review/Answer.h"
#include "kreach/Review/KeptSource.h"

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

/// How far the evidence bears a finding out.
enum class Support : uint8_t {
  Supported,   ///< It holds, and ties the finding to its unit.
  Unverified,  ///< It holds, and that is all.
  Unsupported, ///< Something is contradicted or missing.
};

std::string_view nameOf(Support Value);

struct CheckedEvidence {
  std::vector<Claim> Claims;
  /// A confirmed quotation lies in the unit, and a confirmed entry point or
  /// call leads to it.
  bool QuotesUnit = false, ReachesReviewed = false;

  size_t count(Claim::Result Found) const;
  /// Nothing is contradicted and nothing missing.
  bool holds() const;
  Support support() const;
  /// What keeps it from being Supported; empty if it is.
  std::string lack() const;
  /// "7 confirmed, 1 contradicted".
  std::string summary() const;
};

/// The unit's file as the answer's author saw it, if the tree's differs.
struct EarlierText {
  const CodeVersion &Code;
  const SourceLines &Lines;

  bool has(const std::string &File, int64_t Line) const {
    return File == Code.File && lineOf(Lines, Line);
  }
};

/// \p Target is the unit that was asked about. Without \p Kernel, only files,
/// lines and quotations are checked.
CheckedEvidence checkEvidence(const Answer &Said, std::string_view Target,
                              const VisibleTree &Tree, const Index *Kernel,
                              const EarlierText *Earlier = nullptr);

Json toJson(const CheckedEvidence &Checked);
CheckedEvidence evidenceFrom(const Json &Claims);

} // namespace kreach
