#include "Learning.h"
#include "kreach/History/Lifecycle.h"
#include <algorithm>
#include <cmath>

namespace kreach {

double weigh(const Clues &Seen, const ClueWeights &Weights) {
  double Sum = 0;
  for (const auto &[Name, Value] : Seen)
    if (auto Known = Weights.find(Name); Known != Weights.end())
      Sum += Known->second * Value;
  return Sum;
}

void softmax(std::vector<double> &Scores) {
  double Highest = Scores.empty() ? 0 : std::ranges::max(Scores), Sum = 0;
  for (double &Score : Scores)
    Sum += Score = std::exp(Score - Highest);
  for (double &Score : Scores)
    Score /= Sum;
}

void Examples::ask(std::string_view Day, std::string_view Answer) {
  Questions.push_back(
      {Names.intern(Day), Names.intern(Answer), {uint32_t(Choices.size()), 0}});
}

void Examples::offer(const Clues &Seen, bool IsRight) {
  Choices.push_back(
      {{uint32_t(AllClues.size()), uint32_t(Seen.size())}, IsRight});
  for (const auto &[Name, Value] : Seen)
    AllClues.push_back(
        {Names.intern(Name), int32_t(std::lround(Value * 1000))});
  ++Questions.back().Offered.Count;
}

size_t Examples::countBefore(std::string_view Day) const {
  return std::ranges::count_if(Questions, [&](const Question &Asked) {
    return isBefore(Names[Asked.Day], Day);
  });
}

/// Half is that of the logarithm of the belief in all the right choices
/// together. That alone would teach only the easiest of them, so the other half
/// pulls up each right choice alike.
void Examples::addGradient(const Question &Asked, double Importance,
                           const std::vector<double> &Weights,
                           std::vector<double> &Gradient) const {
  Table<Choice> Offered = Table<Choice>(Choices)[Asked.Offered];
  Table<Clue> Seen(AllClues);
  std::vector<double> Belief(Offered.size());
  for (size_t At = 0; At < Offered.size(); ++At)
    for (const Clue &One : Seen[Offered[At].Seen])
      Belief[At] += Weights[One.Name] * One.Thousandths * 1e-3;
  softmax(Belief);
  double RightBelief = 1e-12, RightCount = 0;
  for (size_t At = 0; At < Offered.size(); ++At) {
    RightBelief += Belief[At] * Offered[At].IsRight;
    RightCount += Offered[At].IsRight;
  }
  for (size_t At = 0; At < Offered.size(); ++At) {
    double Wanted = Offered[At].IsRight
                        ? (Belief[At] / RightBelief + 1 / RightCount) / 2
                        : 0;
    double Pull = Importance * (Wanted - Belief[At]) * 1e-3;
    for (const Clue &One : Seen[Offered[At].Seen])
      Gradient[One.Name] += Pull * One.Thousandths;
  }
}

ClueWeights Examples::train(const ClueWeights &Start, double PriorStrength,
                            std::string_view Before) const {
  std::vector<const Question *> Known;
  std::map<Symbol, unsigned> Repeats;
  for (const Question &Asked : Questions)
    if (isBefore(Names[Asked.Day], Before)) {
      Known.push_back(&Asked);
      ++Repeats[Asked.Answer];
    }
  std::vector<double> Prior(Names.size());
  for (const auto &[Name, Weight] : Start)
    if (Symbol Id = Names.find(Name))
      Prior[Id] = Weight;

  // AdaGrad, on batches that each span the whole history.
  constexpr size_t Batches = 8, Steps = 20 * Batches;
  constexpr double Rate = 0.25;
  std::vector<double> Weights = Prior, Squares(Names.size(), 1.0);
  for (size_t Step = 0; Step < Steps; ++Step) {
    std::vector<double> Gradient(Names.size());
    for (size_t At = Step % Batches; At < Known.size(); At += Batches)
      addGradient(*Known[At], 1 / std::sqrt(Repeats[Known[At]->Answer]),
                  Weights, Gradient);
    double Settling = std::min(1.0, 2.0 * (Steps - Step) / Steps);
    for (Symbol Id = 0; Id < Names.size(); ++Id) {
      double Slope =
          Gradient[Id] - PriorStrength * (Weights[Id] - Prior[Id]) / Batches;
      Squares[Id] += Slope * Slope;
      Weights[Id] += Rate * Settling * Slope / std::sqrt(Squares[Id]);
    }
  }
  ClueWeights Trained = Start;
  for (Symbol Id = 1; Id < Names.size(); ++Id)
    if (Weights[Id] != Prior[Id])
      Trained[std::string(Names[Id])] = Weights[Id];
  return Trained;
}

} // namespace kreach
