#include "kreach/Bundle/Bundle.h"
#include "Evidence.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Queries.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <utility>

namespace kreach {
namespace {

struct SectionRule {
  /// Sections with one Value share a fence.
  std::string_view Value, Language;
  /// A section's nth piece is taken at turn First + n * Stride.
  double First, Stride;
};

constexpr SectionRule SectionRules[] = {
    {"paths", "text", 0, 9},  {"signals", "text", 1, 1},
    {"callees", "c", 0.5, 0}, {"types", "c", 1.5, 0},
    {"members", "c", 3, 2},   {"fields", "text", 2, 1.2},
    {"callees", "c", 4.5, 2}, {"types", "c", 4, 1.5},
    {"sibling", "c", 8, 0},   {"history", "text", 2.5, 2}};
static_assert(std::size(SectionRules) == size_t(Section::Count));

/// Room for the list of what was dropped, and for one section's heading.
constexpr size_t DroppedTokens = 250, HeadingTokens = 50;

/// A piece names files wherever the index's own texts do, so the few odd names
/// are looked for afterwards.
void escapeFileNames(const Graph &Calls, std::vector<Piece> &Pieces) {
  std::set<Symbol> Files;
  auto Collect = [&](const auto &Rows) {
    for (Symbol Last = 0; const auto &Row : Rows)
      if (std::exchange(Last, Row.File) != Row.File)
        Files.insert(Row.File);
  };
  Collect(Calls.Functions);
  Collect(Calls.Globals);
  for (Symbol File : Files) {
    std::string_view Name = Calls.text(File);
    std::string Escaped = escapedName(Name);
    if (Escaped == Name)
      continue;
    for (Piece &One : Pieces)
      for (std::string *Text : {&One.Label, &One.Text, &One.Brief})
        for (size_t At = 0; (At = Text->find(Name, At)) != std::string::npos;
             At += Escaped.size())
          Text->replace(At, Name.size(), Escaped);
  }
}

std::string whyText(const ReviewUnit &Target) {
  std::string Text = fmt::format("access: {}\n", Target.Access);
  if (Target.AskedLine)
    Text += fmt::format("asked about: line {}\n", Target.AskedLine);
  if (!Target.Reasons.empty())
    Text += fmt::format("chosen because {}\n", join(Target.Reasons, "; "));
  return Text;
}

/// Two paths besides the first; by preference those of another actor, or that
/// need less privilege.
std::vector<Path> furtherPaths(const std::vector<Path> &All) {
  constexpr size_t Shown = 2;
  std::vector<Path> Telling, Alike;
  for (size_t Place = 1; Place < All.size(); ++Place) {
    bool IsCovered = std::ranges::any_of(
        std::span(All).first(Place), [&](const Path &Earlier) {
          return Earlier.Who == All[Place].Who &&
                 Earlier.Privilege <= All[Place].Privilege;
        });
    (IsCovered ? Alike : Telling).push_back(All[Place]);
  }
  Telling.insert(Telling.end(), Alike.begin(), Alike.end());
  Telling.resize(std::min(Shown, Telling.size()));
  return Telling;
}

/// \p Route from where it leaves \p Best.
std::string branchText(const Index &Kernel, const Path &Best, Path Route) {
  auto Fork = std::ranges::mismatch(Route.Steps, Best.Steps, {}, &PathStep::In,
                                    &PathStep::In)
                  .in1;
  if (Fork - Route.Steps.begin() < 3)
    return pathText(Kernel, Route);
  Route.Steps.erase(Route.Steps.begin(), Fork - 1);
  std::string Text = pathText(Kernel, Route);
  return Text.insert(Text.find('\n') + 1, "    as the first path, up to\n");
}

class BundleWriter {
public:
  BundleWriter(const Index &Kernel, const ReviewUnit &Target,
               const BundleOptions &Options)
      : Kernel(Kernel), Target(Target), Options(Options),
        Subject(functionOf(Kernel, Target.File, Target.Function)) {
    Subject.AskedLine = Target.AskedLine;
  }

  Bundle write();

private:
  void gather();
  void addAttachments(size_t Tokens);
  void addSource(size_t Tokens);
  void choose(size_t Tokens);
  std::string render();

  const Index &Kernel;
  const ReviewUnit &Target;
  const BundleOptions &Options;
  FunctionRef Subject;
  Json Values;
  std::vector<Piece> Offered;
  /// In the order that they were chosen.
  std::vector<Piece> Kept;
  std::vector<std::string> Dropped;
};

void BundleWriter::gather() {
  constexpr unsigned PathsWeighed = 12;
  ReachAnswer Answer = answerReach(Kernel, Subject, {.Count = PathsWeighed});
  std::vector<Path> Further = furtherPaths(Answer.Paths);
  if (!Answer.Paths.empty()) {
    Answer.MoreEntries += Answer.Paths.size() - 1;
    Answer.Paths.resize(1);
  }
  Offered.push_back(
      {Section::Paths, "the best path", reachText(Kernel, Answer)});
  for (const Path &Route : Further)
    Offered.push_back({Section::Paths, "another path",
                       branchText(Kernel, Answer.Paths.front(), Route)});
  for (const ReviewLead &Lead : Target.Leads)
    Offered.push_back(
        {Section::History, fmt::format("a lead from {}", Lead.Source),
         fmt::format("{} ({}): {}\n  {}\n", Lead.Source,
                     Lead.Status.empty() ? "status unknown"
                                         : oneLine(Lead.Status),
                     oneLine(Lead.Summary, KiB), oneLine(Lead.Url))});
  if (Subject.Id == None)
    return;
  Evidence Found(Kernel, Target, Kernel.graph().variantsOf(Subject.Id).First);
  Found.addSignals();
  Found.addHandlers();
  Found.addSizes();
  Found.addMembers();
  Found.addCallers();
  Found.addFields();
  Found.addCallees();
  Found.addTables();
  Found.addRecordsAndMacros();
  Found.addSibling();
  appendRows(Offered, Found.Pieces);
}

void BundleWriter::addAttachments(size_t Tokens) {
  for (const Attachment &Given : Options.Attachments) {
    std::string_view Head =
        headWithin(Given.Text, Tokens / Options.Attachments.size());
    if (Head.size() < Given.Text.size())
      Dropped.push_back("the end of " + Given.Title);
    Values["attachments"].push_back(
        {{"title", escapedName(Given.Title)}, {"text", fenced(Head)}});
  }
}

/// The whole function if it fits; else the lines around its signals, and its
/// start.
void BundleWriter::addSource(size_t Tokens) {
  constexpr unsigned Around = 8;
  unsigned First =
      Subject.Id == None ? Subject.Line : Kernel.graph()[Subject.Id].BeginLine;
  std::string Whole =
      numberedSource(Kernel, Subject.File, First, Subject.EndLine);
  if (Whole.empty())
    throw InputError("cannot read {} in {}; if the tree has moved or changed, "
                     "run `kreach index` again",
                     Subject.File, Kernel.origin().Build.SourceRoot.string());
  std::vector<std::string_view> Lines = splitLines(Whole);
  std::vector<bool> Keep(Lines.size(), estimateTokens(Whole) <= Tokens);
  // A function that cannot be whole leaves room for the rest.
  Tokens = Tokens * 3 / 4;
  auto Take = [&](size_t Line) {
    size_t Cost =
        Line < Keep.size() && !Keep[Line] ? estimateTokens(Lines[Line]) + 2 : 0;
    if (Cost > Tokens) {
      Tokens = 0;
    } else if (Cost) {
      Tokens -= Cost;
      Keep[Line] = true;
    }
  };
  for (unsigned Line = 0; Line < Around; ++Line)
    Take(Line);
  auto TakeAround = [&](unsigned Middle) {
    for (unsigned Line = std::max(Middle, First + Around) - Around;
         Line <= Middle + Around; ++Line)
      Take(Line - First);
  };
  TakeAround(Target.AskedLine);
  for (const ReviewSignal &Hit : Target.Signals)
    TakeAround(Hit.Line);
  for (size_t Line = 0; Line < Lines.size(); ++Line)
    Take(Line);

  std::string Text = fmt::format("// {}\n", escapedName(Subject.File));
  for (size_t Line = 0; Line < Lines.size(); ++Line)
    if (Keep[Line])
      (Text += Lines[Line]) += '\n';
    else if (Line == 0 || Keep[Line - 1])
      Text += "[...]\n";
  if (size_t Missing = std::ranges::count(Keep, false))
    Dropped.insert(
        Dropped.begin(),
        fmt::format("{} of {} itself", counted(Missing, "line"), Subject.Name));
  Values["source"] = fenced(Text, "c");
}

void BundleWriter::choose(size_t Tokens) {
  std::array<unsigned, size_t(Section::Count)> Seen{}, Taken{};
  std::vector<std::pair<double, Piece *>> Turns;
  for (Piece &One : Offered) {
    const SectionRule &Rule = SectionRules[size_t(One.In)];
    Turns.emplace_back(Rule.First + Rule.Stride * Seen[size_t(One.In)]++, &One);
  }
  std::ranges::stable_sort(Turns, {}, &std::pair<double, Piece *>::first);
  for (auto [Turn, One] : Turns) {
    auto CostOf = [&, In = size_t(One->In)](const std::string &Text) {
      return estimateTokens(Text) + 1 + (Taken[In] ? 0 : HeadingTokens);
    };
    bool IsCut = CostOf(One->Text) > Tokens;
    if (IsCut)
      One->Text = One->Brief;
    if (One->Text.empty() || CostOf(One->Text) > Tokens) {
      Dropped.push_back(One->Label);
      continue;
    }
    if (IsCut)
      Dropped.push_back("part of " + One->Label);
    Tokens -= CostOf(One->Text);
    ++Taken[size_t(One->In)];
    Kept.push_back(*One);
  }
}

std::string BundleWriter::render() {
  for (const SectionRule &Rule : SectionRules) {
    std::vector<std::string> Texts;
    for (const Piece &One : Kept)
      if (SectionRules[size_t(One.In)].Value == Rule.Value)
        Texts.push_back(One.Text);
    Values[std::string(Rule.Value)] =
        Texts.empty() ? "" : fenced(join(Texts, "\n"), Rule.Language);
  }
  std::string All = join(Dropped, "\n") + '\n',
              List(headWithin(All, DroppedTokens - HeadingTokens));
  if (size_t Unlisted =
          Dropped.size() - std::min(Dropped.size(), splitLines(List).size()))
    List += fmt::format("and {} more\n", Unlisted);
  Values["dropped"] = Dropped.empty() ? "" : fenced(List);
  return renderTemplate("review.md", Values, Options.Templates);
}

Bundle BundleWriter::write() {
  constexpr size_t LeastEvidence = 300;
  Values = {{"function", escapedName(Subject.Name)},
            {"file", escapedName(Subject.File)},
            {"version", escapedName(Kernel.origin().Build.Version)},
            {"why", fenced(whyText(Target))},
            {"instruction", Options.Instruction},
            {"attachments", Json::array()},
            {"answer_schema", schemaForPrompt("review-answer.json")}};
  auto Room = [&] {
    size_t Used = estimateTokens(render()) + DroppedTokens;
    return Options.Budget - std::min<size_t>(Options.Budget, Used);
  };
  if (Room() < LeastEvidence)
    throw InputError(
        "a budget of {} tokens leaves no room for the code; give at least {}",
        Options.Budget,
        estimateTokens(render()) + DroppedTokens + LeastEvidence);
  gather();
  escapeFileNames(Kernel.graph(), Offered);
  addAttachments(std::min<size_t>(Options.Budget / 3, Room() / 2));
  // The best path is worth more than the last lines of a long function.
  size_t Left = Room();
  addSource(Left - std::min(Left / 3, estimateTokens(Offered.front().Text) +
                                          HeadingTokens));
  choose(Room());

  // A user's template may spend more on its headings than was allowed for.
  std::string Text = render();
  for (; estimateTokens(Text) > Options.Budget && !Kept.empty();
       Text = render()) {
    Dropped.push_back(Kept.back().Label);
    Kept.pop_back();
  }
  return {Text, estimateTokens(Text), Dropped};
}

} // namespace

Bundle makeBundle(const Index &Kernel, const ReviewUnit &Target,
                  const BundleOptions &Options) {
  if (!Target.Function.empty())
    return BundleWriter(Kernel, Target, Options).write();
  ReviewUnit Best =
      Ranking(Kernel, Profile::named("default")).unitFor(Target.File);
  Best.Leads = Target.Leads;
  return BundleWriter(Kernel, Best, Options).write();
}

} // namespace kreach
