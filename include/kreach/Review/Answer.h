// A model's answer about one unit, read from JSON or from prose. Nothing in it
// is believed: see Evidence.h.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include <vector>

namespace kreach {

enum class Verdict : uint8_t {
  CveCandidate,
  PlausibleSecurityBug,
  LatentBug,
  NotCveCandidate,
  NeedsMoreContext,
};

std::string_view nameOf(Verdict Value);
/// In the order of the enum.
const std::vector<std::string> &verdictNames();
/// Takes "cve_candidate" and also "**Not a CVE candidate.**".
std::optional<Verdict> parseVerdict(std::string_view Text);
inline bool isStrong(Verdict Value) {
  return Value <= Verdict::PlausibleSecurityBug;
}

struct Citation {
  std::string File;
  int64_t Line = 0;
  /// Each may be empty.
  std::string Function, Quote, Shows;
};

struct ClaimedStep {
  std::string Function, File;
};

/// A CVE, a commit or a syzbot report.
struct Reference {
  std::string Id;
  bool SameBug = false;
};

/// The fields of profiles/schemas/review-answer.json. What the model left out
/// is empty.
struct Answer {
  std::string Target;
  std::vector<Citation> Citations;
  std::vector<ClaimedStep> CallPath;
  std::string EntryPoint, Actor, Privilege;
  std::string ControlledState, BrokenInvariant, Impact, WhyChecksFail;
  std::vector<Reference> References;
  std::string Summary;
  Verdict Judged = Verdict::NeedsMoreContext;
  std::string NextTarget, NextQuestion;
  /// FILE:LINE, and what the verdict takes for granted.
  std::string RootCause, Assumption;
};

constexpr size_t MaxAnswerSize = MiB;

/// Throws InputError, saying what is lacking, if \p Given is unfinished or ends
/// on no one verdict.
Answer parseAnswer(std::string_view Given);

/// All that labelled prose says besides its verdict.
Answer readProse(std::string_view Text);

/// Follows the schema.
Json toJson(const Answer &Said);
/// Throws InputError without a verdict. Other fields of a wrong type are empty.
Answer answerFrom(const Json &Object);

/// The text of the schema, with every field required as a strict server wants
/// it, and the words that ask a model to follow it.
std::string answerSchema();
std::string answerInstructions();

/// FILE, FILE::FUNCTION, FILE:LINE or FUNCTION, out of the ways that people and
/// models write those. Empty for "none".
std::string cleanTarget(std::string_view Text);

struct TargetParts {
  /// Either may be empty.
  std::string File, Function;
};
TargetParts splitTarget(std::string_view Target);

/// True if neither names a file or function that the other names differently.
bool targetsAgree(std::string_view One, std::string_view Other);

} // namespace kreach
