// A model's answer to a sweep: the lines that it wants investigated.
#pragma once

#include "kreach/Review/KeptSource.h"
#include <span>

namespace kreach {

struct Suspect {
  /// Each may be empty or 0.
  std::string File, Function;
  unsigned Line = 0;
  std::string Reason;
};

/// The fields of profiles/schemas/sweep-answer.json.
struct SweepAnswer {
  /// 0 if it does not say which sweep it answers.
  unsigned Number = 0;
  std::vector<Suspect> Suspects;
};

constexpr size_t MaxSuspects = 100;

/// Throws InputError, saying what is lacking, unless \p Given ends on a JSON
/// object with a list of suspects.
SweepAnswer parseSweepAnswer(std::string_view Given);

/// The text of the schema, and the words that ask a model to follow it.
std::string sweepSchema();
std::string sweepInstructions();

struct PlacedSuspect {
  CodeVersion Code;
  /// A line of Code.
  unsigned Line = 0;
  std::string Reason;
};

struct PlacedSuspects {
  /// One for each line.
  std::vector<PlacedSuspect> Placed;
  /// Those that lie in no function of the prompt, in words.
  std::vector<std::string> Unplaced;
};

/// Finds each suspect among the functions that a prompt has \p Shown. Throws
/// InputError if there are suspects and none is there.
PlacedSuspects placeSuspects(const SweepAnswer &Said,
                             std::span<const CodeVersion> Shown);

} // namespace kreach
