#include "kreach/Review/Answer.h"
#include "Fields.h"
#include "LastWord.h"
#include "Prose.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Past these, an answer is a flood and not an argument.
constexpr size_t MaxAnswerItems = 200;

/// A model may give a list of sentences where one text was asked for.
std::string looseText(const Json &Value) {
  if (Value.is_string())
    return std::string(trim(Value.get_ref<const std::string &>()));
  if (Value.is_number())
    return Value.dump();
  std::vector<std::string> Parts;
  if (Value.is_structured())
    for (const Json &Part : Value)
      Parts.push_back(looseText(Part));
  return join(Parts, " ");
}

std::string looseText(const Json &Object, const char *Key) {
  return looseText(member(Object, Key));
}

/// A model may give one item where a list was asked for.
Json looseList(const Json &Object, const char *Key) {
  const Json &Value = member(Object, Key);
  if (Value.is_array())
    return Value;
  return saysNothing(looseText(Value)) ? Json::array() : Json::array({Value});
}

/// A step may be a whole path in one text. What cannot be split stays one step,
/// so that the check accounts for it.
void addSteps(const Json &Item, bool IsInList, std::vector<ClaimedStep> &Path) {
  std::string Text =
      Item.is_object() ? looseText(Item, "function") : looseText(Item);
  std::vector<ClaimedStep> Steps = stepsIn(Text);
  if (Steps.size() > size_t(IsInList))
    std::ranges::move(Steps, std::back_inserter(Path));
  else
    Path.push_back({Text, looseText(Item, "file")});
}

std::string wordAmong(const std::string &Text,
                      std::initializer_list<std::string_view> Words) {
  std::string Plain = plainWords(Text);
  return std::ranges::count(Words, Plain) ? Plain : "";
}

} // namespace

const std::vector<std::string> &verdictNames() {
  static const std::vector<std::string> Names{
      "cve_candidate", "plausible_security_bug", "latent_bug",
      "not_cve_candidate", "needs_more_context"};
  return Names;
}

std::string_view nameOf(Verdict Value) { return verdictNames()[size_t(Value)]; }

std::optional<Verdict> parseVerdict(std::string_view Text) {
  static const RE2 Doubted("[?~¬≠❌✗✘☐]");
  if (RE2::PartialMatch(pieceOf(Text), Doubted))
    return std::nullopt;
  std::string Plain = plainWords(Text);
  if (Plain == "not a cve candidate")
    return Verdict::NotCveCandidate;
  for (size_t I = 0; I < verdictNames().size(); ++I)
    if (Plain == plainWords(verdictNames()[I]))
      return Verdict(I);
  return std::nullopt;
}

Answer answerFrom(const Json &Object) {
  std::optional<Verdict> Judged = parseVerdict(looseText(Object, "verdict"));
  if (!Judged)
    throw InputError("its \"verdict\" is not one of {}",
                     join(verdictNames(), ", "));
  Answer Said{
      .Target = cleanTarget(looseText(Object, "target")),
      .EntryPoint = looseText(Object, "entry_point"),
      .Actor = wordAmong(looseText(Object, "actor"),
                         {"local", "network", "peripheral", "image", "guest"}),
      .Privilege = privilegeIn(looseText(Object, "privilege")),
      .ControlledState = looseText(Object, "controlled_state"),
      .BrokenInvariant = looseText(Object, "broken_invariant"),
      .Impact = looseText(Object, "impact"),
      .WhyChecksFail = looseText(Object, "why_checks_fail"),
      .Summary = looseText(Object, "summary"),
      .Judged = *Judged,
      .NextTarget = cleanTarget(looseText(Object, "next_target")),
      .NextQuestion = looseText(Object, "next_question"),
      .RootCause = unlessNothing(looseText(Object, "root_cause")),
      .Assumption = unlessNothing(looseText(Object, "assumption"))};
  for (const Json &Item : looseList(Object, "citations"))
    if (Item.is_object())
      Said.Citations.push_back(
          {looseText(Item, "file"),
           std::strtoll(looseText(Item, "line").c_str(), nullptr, 10),
           looseText(Item, "function"), looseText(Item, "quote"),
           looseText(Item, "shows")});
    else
      std::ranges::move(citationsIn(looseText(Item)),
                        std::back_inserter(Said.Citations));
  for (const Json &Item : looseList(Object, "call_path"))
    addSteps(Item, member(Object, "call_path").is_array(), Said.CallPath);
  for (const Json &Item : looseList(Object, "references"))
    Said.References.push_back(
        {Item.is_object() ? looseText(Item, "id") : looseText(Item),
         member(Item, "same_bug") == true});
  return Said;
}

Answer parseAnswer(std::string_view Given) {
  Answer Said = readLastWord(answerText(Given));
  if (std::max({Said.Citations.size(), Said.CallPath.size(),
                Said.References.size()}) > MaxAnswerItems)
    throw InputError("it has more than {} citations, call steps or references",
                     MaxAnswerItems);
  return Said;
}

Json toJson(const Answer &Said) {
  Json Citations = Json::array(), Steps = Json::array(),
       References = Json::array();
  for (const Citation &Each : Said.Citations)
    Citations.push_back({{"file", Each.File},
                         {"line", Each.Line},
                         {"function", Each.Function},
                         {"quote", Each.Quote},
                         {"shows", Each.Shows}});
  for (const ClaimedStep &Each : Said.CallPath)
    Steps.push_back({{"function", Each.Function}, {"file", Each.File}});
  for (const Reference &Each : Said.References)
    References.push_back({{"id", Each.Id}, {"same_bug", Each.SameBug}});
  Json Whole{
      {"target", Said.Target},
      {"citations", Citations},
      {"call_path", Steps},
      {"entry_point", Said.EntryPoint},
      {"actor", Said.Actor.empty() ? "unknown" : Said.Actor},
      {"privilege", Said.Privilege.empty() ? "unknown" : Said.Privilege},
      {"controlled_state", Said.ControlledState},
      {"broken_invariant", Said.BrokenInvariant},
      {"impact", Said.Impact},
      {"why_checks_fail", Said.WhyChecksFail},
      {"references", References},
      {"summary", Said.Summary},
      {"verdict", nameOf(Said.Judged)},
      {"next_target", Said.NextTarget.empty() ? "none" : Said.NextTarget},
      {"next_question", Said.NextQuestion}};
  if (!Said.RootCause.empty())
    Whole["root_cause"] = Said.RootCause;
  if (!Said.Assumption.empty())
    Whole["assumption"] = Said.Assumption;
  return Whole;
}

std::string answerSchema() {
  Json Schema =
           readJson(profilesDirectory() / "schemas/review-answer.json", MiB),
       Keys = Json::array();
  for (const auto &Property : Schema["properties"].items())
    Keys.push_back(Property.key());
  Schema["required"] = Keys;
  return dumpJson(Schema, -1);
}

std::string answerInstructions() {
  return readText(profilesDirectory() / "prompts/answer-format.md", MiB) +
         '\n' + fenced(answerSchema()) + '\n';
}

std::string cleanTarget(std::string_view Text) {
  static const RE2 Nothing(
      R"((?i)^\W*(none|null|n/?a|no(ne|thing)?( |$)|stop|done)(\W|$|\b))"),
      FileThenFunction(
          R"(([\w./+-]+\.(?:c|h|S|rs))\b`?)"
          R"((?:(?::\d+)?`?\s*(?:::|#)\s*`?|:| \(`?)([A-Za-z_]\w*))"
          R"((?:\(\))?(?:[`*).,;]|\s*$|\s+[^a-z]))"),
      ScopedFunction(R"(([\w./+-]+\.(?:c|h|S|rs))::([A-Za-z_]\w*))"),
      FunctionThenFile(R"(^\W*(\w*_\w*)(?:\(\))?[`*]* (?:in |at |\()[`*]*)"
                       R"(([\w./+-]+\.(?:c|h|S|rs))\b)"),
      FileAlone(R"(([\w./+-]+\.(?:c|h|S|rs)(?::\d+)?)\b)"),
      NameAlone(R"(^[\s`*"']*([A-Za-z_][\w/-]*)(?:\(\))?[\s`*"'.]*$)"),
      NameFirst(R"(^[\s`*"']*([A-Za-z_]\w*_\w*)\b)");
  std::string Line(trim(Text).substr(0, 400)), File, Function;
  if (RE2::PartialMatch(Line, Nothing))
    return {};
  if (RE2::PartialMatch(Line, ScopedFunction, &File, &Function) ||
      RE2::PartialMatch(Line, FunctionThenFile, &Function, &File) ||
      RE2::PartialMatch(Line, FileThenFunction, &File, &Function))
    return File + "::" + Function;
  if (RE2::PartialMatch(Line, FileAlone, &File))
    return File;
  if (RE2::PartialMatch(Line, NameAlone, &Function) ||
      RE2::PartialMatch(Line, NameFirst, &Function))
    return Function;
  return {};
}

TargetParts splitTarget(std::string_view Target) {
  size_t Colon = Target.find(':');
  if (Colon == Target.npos)
    return Target.find_first_of("./") == Target.npos
               ? TargetParts{"", std::string(Target)}
               : TargetParts{std::string(Target)};
  std::string_view Rest = Target.substr(Target.rfind(':') + 1);
  bool IsLine = Rest.find_first_not_of("0123456789") == Rest.npos;
  return {std::string(Target.substr(0, Colon)),
          std::string(IsLine ? "" : Rest)};
}

bool targetsAgree(std::string_view One, std::string_view Other) {
  TargetParts A = splitTarget(One), B = splitTarget(Other);
  bool BothFiles = !A.File.empty() && !B.File.empty(),
       BothFunctions = !A.Function.empty() && !B.Function.empty();
  return (BothFiles || BothFunctions) && (!BothFiles || A.File == B.File) &&
         (!BothFunctions || A.Function == B.Function);
}

} // namespace kreach
