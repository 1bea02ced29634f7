// A model may name anything, so each name in its answer is looked up.
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

using NameSet = std::set<std::string, std::less<>>;

const Regex AnswerWord(R"((\w+(?:\(\))?))");

/// In prose, a name has an underscore or is followed by "()".
NameSet namesInProse(std::string_view Text) {
  NameSet Names;
  for (std::string_view Word : AnswerWord.all(Text))
    if (Word.find_first_of("_(") != Word.npos)
      Names.emplace(Word.substr(0, Word.find('(')));
  return Names;
}

/// A site of that name comes first, since it says which file is meant. Code
/// that is not built is found only in the files of the sites.
std::optional<CodePlace> functionOfAnswer(TreeFunctions &Tree,
                                          const Advice &Given,
                                          const std::string &Name) {
  for (const FixSite &Site : Given.Sites)
    if (Site.Place.Function == Name)
      return Site.Place;
  for (const FixSite &Site : Given.Sites)
    for (const CodePlace &Place : Tree.functionsIn(Site.Place.File))
      if (Place.Function == Name)
        return Place;
  CodePlace Place = Tree.find({Name}, Given.Report.GuiltyFile);
  return Place.isInTree() ? std::optional(Place) : std::nullopt;
}

void eraseKnownNames(NameSet &Names, const Index &Kernel, const Advice &Given) {
  const Graph &Calls = Kernel.graph();
  auto Erase = [&](std::string_view Name) {
    if (auto Known = Names.find(Name); Known != Names.end())
      Names.erase(Known);
  };
  std::erase_if(Names, [&](const std::string &Name) {
    return !Calls.functionsNamed(Name).empty() ||
           !Calls.recordsNamed(Name).empty();
  });
  if (Names.empty())
    return;
  for (const Field &Member : Calls.Fields)
    Erase(Calls.text(Member.Name));
  for (const auto &Variable : Calls.Globals)
    Erase(Calls.text(Variable.Name));
  // The index has no constants or local variables, and no code that is not
  // built.
  for (const FixSite &Site : Given.Sites)
    for (const std::string &Line : Kernel.sourceLines(Site.Place.File))
      for (std::string_view Word : AnswerWord.all(Line))
        Erase(Word.substr(0, Word.find('(')));
}

} // namespace

LlmDiagnosis checkDiagnosis(TreeFunctions &Tree, const Advice &Given,
                            std::string Text) {
  LlmDiagnosis Read{std::move(Text)};
  Json Answer = findJsonObject(Read.Text, "functions");
  Read.FollowsSchema = schemaViolation(diagnosisSchema(), Answer).empty();
  if (Read.FollowsSchema) {
    Read.Fix = Answer["fix"];
    Read.Cause = Answer["cause"];
    for (const std::string &Reason : loose::texts(Answer, "concerns"))
      if (!std::ranges::count(Read.Concerns, Reason))
        Read.Concerns.push_back(Reason);
  }
  NameSet Unknown = namesInProse(Read.FollowsSchema ? Read.Cause : Read.Text);
  eraseKnownNames(Unknown, Tree.index(), Given);
  if (Read.FollowsSchema)
    for (const std::string &Name : loose::texts(Answer, "functions")) {
      std::optional<CodePlace> Place = functionOfAnswer(Tree, Given, Name);
      if (!Place || !Place->isInTree())
        Unknown.insert(Name);
      if (Place &&
          !std::ranges::count(Read.Functions, Name, &CodePlace::Function))
        Read.Functions.push_back(std::move(*Place));
    }
  Read.UnknownNames.assign(Unknown.begin(), Unknown.end());
  return Read;
}

} // namespace kreach
