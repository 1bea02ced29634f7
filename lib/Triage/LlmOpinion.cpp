#include "LlmOpinion.h"
#include "Focus.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

constexpr size_t MaxNamesChecked = 32;

std::optional<CodeKey> functionCalled(const std::string &Name,
                                      const UserGraph &Users,
                                      const TriageVerdict &Verdict) {
  for (const auto &[Key, Code] : Users.After.Bodies)
    if (Key.second == Name && !Code.has(Definition::Variable))
      return Key;
  const Graph &Calls = Users.Kernel.graph();
  if (Table<FunctionId> Found = Calls.functionsNamed(Name); !Found.empty())
    return CodeKey(Calls.file(Found[0]), Name);
  for (const TriageFinding &Found : Verdict.Findings)
    if (Found.Name == Name && Found.Kind == TriageFinding::Rule::Hardware)
      return CodeKey(Found.File, Name);
  return std::nullopt;
}

bool isOptionName(llvm::StringRef Name) {
  return !Name.empty() && llvm::all_of(Name, [](char C) {
    return llvm::isAlnum(C) || C == '_';
  });
}

} // namespace

void adoptOpinion(const TriageOpinion &Said, const UserGraph &Users,
                  const TriageRules &Rules, SourceConditions &Tree,
                  NeededOptions &Needed, TriageVerdict &Verdict) {
  Verdict.WorthFuzzing = Said.WorthFuzzing;
  Verdict.Uncertain = false;
  Verdict.Notes.push_back("settled by the model: " + Said.Reasoning);
  if (!Said.WorthFuzzing)
    return;
  if (Said.NeedsKMSAN && !Verdict.NeedsKMSAN) {
    Verdict.NeedsKMSAN = true;
    Verdict.KMSANReasoning = "the model says: " + Said.KMSANReasoning;
  }

  std::vector<std::string> Refused;
  std::vector<CodeKey> Functions;
  for (const std::string &Name :
       llvm::ArrayRef(Said.FocusSymbols).take_front(MaxNamesChecked))
    if (std::optional<CodeKey> Key = functionCalled(Name, Users, Verdict))
      Functions.push_back(*Key);
    else if (!std::ranges::count(Verdict.FocusSymbols, Name))
      Refused.push_back(Name);
  std::vector<CodeKey> Focus = chooseFocus(Functions, Users, Rules);
  if (!Focus.empty())
    Verdict.FocusSymbols.clear();
  for (const auto &[File, Name] : Focus) {
    Verdict.FocusSymbols.push_back(Name);
    Needed.add(Tree.at(File, 0));
  }

  for (const TriageFinding &Found : Verdict.Findings)
    if (Found.Uncertain && Found.File.ends_with(".c"))
      Needed.add(Tree.at(Found.File, 0));
  for (llvm::StringRef Name :
       llvm::ArrayRef(Said.EnableConfigs).take_front(MaxNamesChecked)) {
    Name.consume_front("CONFIG_");
    ConfigCondition Option = isOptionName(Name)
                                 ? Tree.ofOption(Name)
                                 : ConfigCondition{.Attainable = false};
    Needed.add(Option);
    if (!Option.Attainable)
      Refused.push_back(Name.str());
  }
  if (!Refused.empty())
    Verdict.Notes.push_back(
        "the model also named what this kernel does not have: " +
        join(Refused, ", "));
}

} // namespace kreach
