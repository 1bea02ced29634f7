// A unit as a prompt within a token budget.
//
// The prompt is profiles/prompts/review.md. It begins with what all prompts
// share, so that a provider can cache that: the audit procedure (procedure.md),
// the contract (contract.md) and the answer format (answer-format.md).
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Rank/ReviewUnit.h"

namespace kreach {

constexpr unsigned DefaultBudget = 12000;

/// Untrusted text that a caller adds, such as a patch or an earlier answer.
struct Attachment {
  std::string Title, Text;
};

struct BundleOptions {
  unsigned Budget = DefaultBudget;
  /// A directory of templates that replace the shipped ones of the same name.
  fs::path Templates;
  /// kreach's or the user's own words; they are not fenced.
  std::string Instruction;
  /// Fenced, and cut short if they would take over a third of the budget.
  std::vector<Attachment> Attachments;
};

struct Bundle {
  std::string Text;
  size_t Tokens = 0;
  /// What did not fit, as the prompt lists it.
  std::vector<std::string> Dropped;
};

/// For a function, take the unit from Ranking::unitFor. A unit that names only
/// a file gets that file's best function. Throws InputError if the anchor is
/// not in the tree, or the budget does not hold the fixed text.
Bundle makeBundle(const Index &Kernel, const ReviewUnit &Target,
                  const BundleOptions &Options = {});

} // namespace kreach
