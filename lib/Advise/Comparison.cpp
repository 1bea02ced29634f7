#include "kreach/Advise/Comparison.h"
#include "Recall.h"
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/History/Tally.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

constexpr size_t ComparedFunctions = 5;

/// The kind of fix that was commonest before the split, and as many of the
/// commonest concerns as scored best there.
Prediction commonestClasses(const std::vector<SolvedBug> &Train) {
  Tally Kinds, Reasons;
  size_t Reviewed = 0, Met = 0;
  for (const SolvedBug &Bug : Train) {
    for (const std::string &Kind : Bug.kindsOfFix())
      Kinds.add(Kind);
    std::vector<std::string> Own = concernsMet(Bug.Life);
    for (const std::string &Reason : Own)
      Reasons.add(Reason);
    Reviewed += !Own.empty();
    Met += Own.size();
  }
  Prediction Guess{true};
  for (const auto &[Kind, Count] : Kinds.top(1))
    Guess.Fix = Kind;
  for (Agreement Best{.Actual = Met};
       const auto &[Reason, Count] : Reasons.top()) {
    Agreement More{Best.Named + Reviewed, Met, Best.Both + Count};
    if (More.f1() <= Best.f1())
      break;
    Best = More;
    Guess.Concerns.push_back(Reason);
  }
  return Guess;
}

Prediction predictionOfKreach(const Advice &Given) {
  return {!Given.Sites.empty(),
          mapped(Given.Sites,
                 [](const FixSite &Site) { return Site.Place.Function; }),
          Given.Strategies.empty() ? "" : Given.Strategies.front().Pattern,
          mapped(Given.Concerns, &Concern::Reason)};
}

/// Empty if the server gave no reply. One that the model did not finish is
/// merely not valid.
std::optional<Prediction> predictionOfLlm(const ComparedLlm &Llm,
                                          TreeFunctions &Tree,
                                          const Advice &Given,
                                          std::chrono::milliseconds Timeout) {
  RunResult Reply = askForDiagnosis(*Llm.Served, Given, Timeout);
  if (!Reply.answered())
    warn("{} gave no diagnosis of \"{}\": {}", Llm.Name,
         oneLine(Given.Report.Title), Reply.Error);
  if (!Reply.answered() && !Reply.Tokens.Output)
    return std::nullopt;
  LlmDiagnosis Read = checkDiagnosis(Tree, Given, Reply.Answer);
  return Prediction{!Read.Functions.empty(),
                    mapped(Read.Functions, &CodePlace::Function), Read.Fix,
                    Read.Concerns};
}

/// Functions are compared by name, as files move between versions.
void scorePrediction(ComparisonRow &Row, Prediction Said,
                     const SolvedBug &Bug) {
  auto IsFixed = [&](const std::string &Name) {
    return Bug.Life.Fix->Shape.changes({Name});
  };
  Said.Functions.resize(std::min(Said.Functions.size(), ComparedFunctions));
  Row.Valid += Said.IsValid;
  Row.First += !Said.Functions.empty() && IsFixed(Said.Functions.front());
  Row.FirstFive += std::ranges::any_of(Said.Functions, IsFixed);
  Row.Kind += std::ranges::count(Bug.kindsOfFix(), Said.Fix);
  if (std::vector<std::string> Met = concernsMet(Bug.Life); !Met.empty())
    Row.Concerns.add(Said.Concerns, Met);
  Row.Answers.push_back(std::move(Said));
}

} // namespace

Comparison compareAdvisers(const CorpusSplit &Bugs, const History &Past,
                           const Index &Kernel, const AdviceWeights &Weights,
                           std::span<const ComparedLlm> Llms,
                           std::chrono::milliseconds Timeout) {
  constexpr unsigned MostSilences = 3;
  Advisor Taught(Kernel, &Past, Weights), Untaught(Kernel, nullptr, Weights);
  Comparison Table{
      .Rows = {{"commonest class"}, {"kreach"}, {"kreach with memory"}}};
  for (const ComparedLlm &Llm : Llms)
    Table.Rows.insert(Table.Rows.end(),
                      {{Llm.Name}, {Llm.Name + " with memory"}});

  Prediction Guess = commonestClasses(Bugs.Train);
  std::map<const ComparedLlm *, unsigned> Silences;
  Progress Shown("bugs", Bugs.Test.size());
  for (const SolvedBug &Bug : Bugs.Test) {
    ++Table.Bugs;
    Table.WithKind += !Bug.kindsOfFix().empty();
    Table.WithConcerns += !concernsMet(Bug.Life).empty();
    auto Row = Table.Rows.begin();
    Guess.Functions =
        mapped(framesInOrder(Bug.Report, ComparedFunctions), &Frame::Function);
    scorePrediction(*Row++, Guess, Bug);
    const Advice Both[] = {
        adviceForLlm(Untaught, Bug.Report, Bug.Life.Reported),
        adviceForLlm(Taught, Bug.Report, Bug.Life.Reported)};
    for (const Advice &Given : Both)
      scorePrediction(*Row++, predictionOfKreach(Given), Bug);
    for (const ComparedLlm &Llm : Llms)
      for (const Advice &Given : Both) {
        std::optional<Prediction> Said =
            predictionOfLlm(Llm, Taught.code(), Given, Timeout);
        Silences[&Llm] = Said ? 0 : Silences[&Llm] + 1;
        if (Silences[&Llm] ==
            std::min<size_t>(MostSilences, 2 * Bugs.Test.size()))
          throw Failure("the server of {} does not answer; check that it runs",
                        Llm.Name);
        scorePrediction(*Row++, Said.value_or(Prediction()), Bug);
      }
    Shown.advance();
  }
  return Table;
}

} // namespace kreach
