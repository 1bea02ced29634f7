#include "kreach/Advise/Corpus.h"
#include "ChatLine.h"
#include "Recall.h"
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/History/History.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

bool isSolved(const Lifecycle &Life) {
  return !Life.Reported.empty() && Life.Fix &&
         !Life.Fix->Shape.Functions.empty();
}

size_t answerLimit(const std::string &Limit) {
  return loose::count(diagnosisSchema(), "/properties/" + Limit);
}

/// The first \p Most different names of the lists, in order.
std::vector<std::string>
firstDistinct(std::initializer_list<std::vector<std::string>> Lists,
              size_t Most) {
  std::vector<std::string> Names;
  for (const std::vector<std::string> &List : Lists)
    for (const std::string &Name : List)
      if (Names.size() < Most && !std::ranges::count(Names, Name))
        Names.push_back(Name);
  return Names;
}

/// The fixed functions, and then kreach's sites, so that a model that is unsure
/// learns to keep kreach's order. If no site was fixed, a fixed function comes
/// last: in first place, it would teach the model to invent names.
std::vector<std::string> functionsToTeach(const MergedFix &Fix,
                                          const Advice &Given) {
  size_t Most = answerLimit("functions/maxItems");
  std::vector<std::string> Sites = mapped(Given.Sites,
                                          [](const FixSite &Site) {
                                            return Site.Place.Function;
                                          }),
                           Fixed;
  for (const std::string &Name : Sites)
    if (Fix.Shape.changes({Name}))
      Fixed.push_back(Name);
  if (!Fixed.empty())
    return firstDistinct({Fixed, Sites}, Most);
  return firstDistinct({firstDistinct({Sites}, Most - 1),
                        {Fix.Shape.Functions.front().Function}},
                       Most);
}

/// Likewise the concerns that were met, and then the commonest others. They
/// are easier to learn in a fixed order.
std::vector<std::string> concernsToTeach(std::vector<std::string> Met,
                                         const AdviceWeights &Weights) {
  std::vector<std::string> All(ReasonNames.begin(), ReasonNames.end());
  for (std::vector<std::string> *List : {&Met, &All})
    std::ranges::stable_sort(
        *List, std::greater(), [&](const std::string &Reason) {
          auto Share = Weights.Concerns.find(Reason);
          return Share == Weights.Concerns.end() ? 0 : Share->second;
        });
  return firstDistinct({Met, All}, answerLimit("concerns/maxItems"));
}

/// Likewise the first of kreach's kinds that the fix is of. A fix of no known
/// kind teaches kreach's guess, and is left out only if there is none.
std::string kindToTeach(const std::vector<std::string> &Kinds,
                        const std::vector<Strategy> &Usual) {
  for (const Strategy &One : Usual)
    if (Kinds.empty() || std::ranges::count(Kinds, One.Pattern))
      return One.Pattern;
  return Kinds.empty() ? "" : Kinds.front();
}

/// The first paragraph of a commit message that explains, rather than quotes
/// the report or announces it.
std::string explanationIn(std::string_view Message) {
  static const Regex Paragraph(R"(((?:.+\n)+))"),
      Sentence(R"(^(?:[A-Z]|\w+[_(]))"),
      NoProse(R"((?im)syzbot|syzkaller|^\s|\+0x|:\n\z|^[\w-]+: |https?:)");
  for (std::string_view Text : Paragraph.all(Message))
    if (Sentence.matches(Text) && !NoProse.matches(Text))
      return oneLine(Text, 4 * KiB);
  return "";
}

/// The fix's title, and as many sentences of its explanation as fit.
std::string causeToTeach(const Lifecycle &Life) {
  size_t Longest = answerLimit("cause/maxLength");
  const std::string &Title = Life.Fix->Title;
  std::string Text =
                  oneLine(Title.empty() ? Life.Bug.Title : Title, Longest - 4),
              Explanation;
  Text += Text.ends_with('.') ? " " : ". ";
  for (const PatchVersion &Version : Life.Versions)
    if (Version.Title == Title)
      Explanation = explanationIn(Version.Message);
  Text += Explanation + ' ';
  return Text.substr(0, Text.rfind(". ", Longest - 1) + 1);
}

std::string diagnosisChat(const SolvedBug &Bug, const Advice &Given,
                          const std::vector<Strategy> &Usual,
                          const AdviceWeights &Weights) {
  Json Answer = {{"functions", functionsToTeach(*Bug.Life.Fix, Given)}};
  std::string Kind = kindToTeach(Bug.kindsOfFix(), Usual);
  std::vector<std::string> Met = concernsMet(Bug.Life);
  if (!Kind.empty())
    Answer["fix"] = Kind;
  if (!Met.empty())
    Answer["concerns"] = concernsToTeach(Met, Weights);
  Answer["cause"] = causeToTeach(Bug.Life);
  return chatLine(diagnosisQuestion(Given, {!Kind.empty(), !Met.empty()}),
                  dumpJson(Answer, -1));
}

} // namespace

std::vector<std::string> SolvedBug::kindsOfFix() const {
  std::vector<std::string> Kinds = Life.Fix->Shape.Patterns;
  std::erase(Kinds, "other");
  return Kinds;
}

CorpusSplit splitCorpus(const std::vector<Lifecycle> &All, std::string Day) {
  std::vector<SolvedBug> Solved;
  for (const Lifecycle &Life : All)
    if (isSolved(Life))
      if (std::optional<CrashReport> Report = parseCrashReport(Life.Report))
        Solved.push_back({Life, std::move(*Report)});
  if (Day.empty() && !Solved.empty())
    Day = Solved[Solved.size() * 9 / 10].Life.Reported;

  CorpusSplit Split{std::move(Day)};
  // Several reports often have one fix, which the model would know by heart.
  std::set<std::string> TaughtFixes;
  for (SolvedBug &Bug : Solved) {
    const std::string &Title = Bug.Life.Fix->Title;
    if (std::optional<Lifecycle> Early = Bug.Life.before(Split.Day); !Early) {
      if (Title.empty() || !TaughtFixes.contains(Title))
        Split.Test.push_back(std::move(Bug));
    } else if (isSolved(*Early)) {
      TaughtFixes.insert(Title);
      Split.Train.push_back({std::move(*Early), std::move(Bug.Report)});
    }
  }
  return Split;
}

ChatFiles diagnosisChats(const CorpusSplit &Bugs, const History &Past,
                         const Index *Kernel, const AdviceWeights &Weights) {
  // One training bug in so many is asked without the history, so that the same
  // model also serves a user who has none. Its answer still follows the
  // history's kinds of fix, which the model must then learn by heart.
  constexpr uint64_t ForgetEvery = 3;
  std::optional<Advisor> Taught, Untaught;
  BugMemory Memory(Past.lifecycles(HistoryDetail::Outline)), NoMemory;
  if (Kernel) {
    Taught.emplace(*Kernel, &Past, Weights);
    Untaught.emplace(*Kernel, nullptr, Weights);
  }
  Progress Shown("bugs", Bugs.Train.size() + Bugs.Test.size());
  auto Chat = [&](const SolvedBug &Bug, bool Recalls) {
    Shown.advance();
    const std::string &Day = Bug.Life.Reported;
    Advice Recalled = adviceWithoutIndex(Memory, Weights, Bug.Report, Day);
    Advice Given =
        Kernel    ? adviceForLlm(Recalls ? *Taught : *Untaught, Bug.Report, Day)
        : Recalls ? Recalled
                  : adviceWithoutIndex(NoMemory, Weights, Bug.Report, Day);
    return diagnosisChat(Bug, Given, Recalled.Strategies, Weights);
  };
  ChatFiles Files;
  for (const SolvedBug &Bug : Bugs.Train)
    Files.Train.push_back(
        Chat(Bug, hashBytes(Bug.Life.Bug.key()) % ForgetEvery != 0));
  for (const SolvedBug &Bug : Bugs.Test)
    Files.Test.push_back(Chat(Bug, true));
  return Files;
}

} // namespace kreach
