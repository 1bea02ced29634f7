#include "kreach/Review/Progress.h"
#include "kreach/Support/Text.h"
#include <cmath>
#include <fmt/core.h>

namespace kreach {
namespace {

/// What is assumed until the review has answers of its own to go by.
constexpr double AnswerTokens = 1000, SuspectsPerSweep = 2,
                 RefutationsPerUnit = 0.5;

struct RunningMean {
  double Sum = 0, Count = 0;

  void add(double Value) {
    Sum += Value;
    ++Count;
  }
  double valueOr(double Assumed) const { return Count ? Sum / Count : Assumed; }
};

} // namespace

SurfaceTotals surfaceRead(const Manifest &Units, const ReviewState &State) {
  SurfaceTotals Read;
  std::set<std::pair<std::string_view, std::string_view>> Counted;
  auto Count = [&](const std::string &File, const std::string &Function,
                   unsigned Lines, const std::vector<std::string> &Attackers) {
    if (Counted.emplace(File, Function).second)
      addToSurface(Read, File, Lines, Attackers);
  };
  auto CountSwept = [&](const std::vector<SweptFunction> &Functions) {
    for (const auto &[Code, Attackers] : Functions)
      Count(Code.File, Code.Function, Code.EndLine - Code.Line + 1, Attackers);
  };
  CountSwept(Units.SweptEarlier);
  for (const SweepResult &Done : State.Sweeps)
    if (Done.Asked.Number - 1 < Units.Sweeps.size())
      CountSwept(Units.Sweeps[Done.Asked.Number - 1].Functions);
  size_t Own = Units.Candidates.size();
  for (unsigned Rank : State.completedRanks())
    if (Rank - 1 < Own + State.Added.size()) {
      const Candidate &Unit = Rank <= Own ? Units.Candidates[Rank - 1]
                                          : State.Added[Rank - Own - 1];
      if (!Unit.Function.empty())
        Count(Unit.Path, Unit.Function, Unit.EndLine - Unit.Line + 1,
              Unit.attackers());
    }
  return Read;
}

uint64_t tokensSpent(const ReviewState &State) {
  uint64_t Tokens = 0;
  for (const Ruling &Made : State.History)
    Tokens += Made.Tokens;
  for (const SweepResult &Done : State.Sweeps)
    Tokens += Done.Tokens;
  return Tokens;
}

std::vector<StageForecast> forecast(const Manifest &Units,
                                    const ReviewState &State,
                                    const StageSet &Stages) {
  using enum ReviewStage;
  // A sweep's size is known, so its mean is of what a run takes beyond that.
  std::map<ReviewStage, RunningMean> Cost;
  RunningMean Suspects;
  for (const SweepResult &Done : State.Sweeps) {
    Suspects.add(Done.Units.size());
    if (Done.Tokens && Done.Asked.Number - 1 < Units.Sweeps.size())
      Cost[Sweep].add(double(Done.Tokens) -
                      Units.Sweeps[Done.Asked.Number - 1].Tokens);
  }
  double Refutations = State.dueTasks(Units, {Refute}).size(), Verdicts = 0;
  for (const Ruling &Made : State.History) {
    (Made.Asked.isRefutation() ? Refutations : Verdicts) += 1;
    if (Made.Tokens)
      Cost[Made.Asked.Stage].add(Made.Tokens);
  }

  std::vector<StageForecast> All;
  double Coming = 0;
  for (ReviewStage Stage : {Sweep, Investigate, Refute}) {
    if (!Stages.contains(Stage)) {
      Coming = 0;
      continue;
    }
    std::vector<Task> Due = State.dueTasks(Units, {Stage});
    StageForecast One{Stage, Due.size(), size_t(std::ceil(Coming)), 0,
                      Cost[Stage].Count > 0};
    double Prompts = One.Due + One.Expected, Tokens = 0;
    if (Stage == Sweep) {
      for (const Task &Next : Due)
        Tokens += std::max(0.0, Units.Sweeps[Next.Number - 1].Tokens +
                                    Cost[Sweep].valueOr(AnswerTokens));
      Coming = Prompts * Suspects.valueOr(SuspectsPerSweep);
    } else {
      Tokens = Prompts * Cost[Stage].valueOr(Cost[Investigate].valueOr(
                             Units.TokenBudget + AnswerTokens));
      Coming =
          Prompts * (Verdicts ? Refutations / Verdicts : RefutationsPerUnit);
    }
    One.Tokens = std::llround(Tokens);
    All.push_back(One);
  }
  return All;
}

uint64_t totalTokens(const std::vector<StageForecast> &Stages) {
  uint64_t Tokens = 0;
  for (const StageForecast &One : Stages)
    Tokens += One.Tokens;
  return Tokens;
}

std::string forecastText(const StageForecast &One) {
  return fmt::format(
      "{}: {} due{}, about {} tokens{}", nameOf(One.Stage),
      counted(One.Due, "prompt"),
      One.Expected ? fmt::format(" and perhaps {} more", One.Expected) : "",
      One.Tokens,
      One.IsMeasured || !One.Tokens
          ? ""
          : " before tool calls and the runner's own instructions");
}

} // namespace kreach
