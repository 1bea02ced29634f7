// Learns weights for clues: of several choices, each described by clues, which
// is right?
#pragma once

#include "kreach/Advise/Weights.h"
#include "kreach/Support/Symbols.h"

namespace kreach {

using Clues = std::map<std::string, double>;

double weigh(const Clues &Seen, const ClueWeights &Weights);

/// Turns scores into shares that add up to 1.
void softmax(std::vector<double> &Scores);

class Examples {
public:
  /// Starts a question whose answer was known on \p Day. Questions with the
  /// same \p Answer, such as the many crashes that one fix closed, count for
  /// less each.
  void ask(std::string_view Day, std::string_view Answer);
  void offer(const Clues &Seen, bool IsRight);

  size_t countBefore(std::string_view Day) const;

  /// The likeliest weights, given the answers known before the day and a normal
  /// prior around \p Start. The same examples give the same weights.
  ClueWeights train(const ClueWeights &Start, double PriorStrength,
                    std::string_view Before) const;

private:
  struct Clue {
    Symbol Name;
    int32_t Thousandths;
  };
  struct Choice {
    Range Seen;
    uint32_t IsRight;
  };
  struct Question {
    Symbol Day, Answer;
    Range Offered;
  };

  void addGradient(const Question &Asked, double Importance,
                   const std::vector<double> &Weights,
                   std::vector<double> &Gradient) const;

  SymbolPool Names;
  std::vector<Clue> AllClues;
  std::vector<Choice> Choices;
  std::vector<Question> Questions;
};

} // namespace kreach
