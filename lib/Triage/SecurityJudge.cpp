#include "SecurityJudge.h"
#include "GateDiff.h"
#include "WarningDiff.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <future>

namespace kreach {
namespace {

/// By function, the gates that its results stand for.
std::map<CodeKey, std::map<std::string, Level>>
gatedResults(const AnalysedSide &Side) {
  std::map<CodeKey, std::map<std::string, Level>> Results;
  for (const Guard &One : Side.Guards)
    if (One.Is == Guard::Kind::Result && One.Asks > Level::User)
      Results[{One.File, One.Function}][One.What] = One.Asks;
  return Results;
}

/// The callees that a function has on one side and not on the other.
NameSet changedCallees(const AnalysedChange &Sides) {
  auto CallsOf = [](const AnalysedSide &Own, const AnalysedSide &Other) {
    std::set<std::pair<std::string, std::string>> Calls;
    for (const Guard &One : Own.Guards)
      if (One.Is == Guard::Kind::Call &&
          (One.File.ends_with(".c") ||
           Other.Code.find({One.File, One.Function})))
        Calls.emplace(One.What, One.Function);
    return Calls;
  };
  std::vector<std::pair<std::string, std::string>> Different;
  std::ranges::set_symmetric_difference(CallsOf(*Sides.Before, *Sides.After),
                                        CallsOf(*Sides.After, *Sides.Before),
                                        std::back_inserter(Different));
  NameSet Names;
  for (auto &[Callee, Caller] : Different)
    Names.insert(std::move(Callee));
  return Names;
}

bool checksCapability(const Signals &Found, FunctionId Id, unsigned Depth) {
  const Graph &Calls = Found.graph();
  return std::ranges::any_of(Found.in(Id),
                             [](const Signal &Hit) {
                               return Hit.kind().Name == "capability-check";
                             }) ||
         (Depth &&
          std::ranges::any_of(Calls.sitesIn(Id), [&](const CallSite &Site) {
            return Site.Kind == CallKind::Direct && Site.Targets.Count &&
                   checksCapability(Found, Calls.targetsOf(Site)[0].Callee,
                                    Depth - 1);
          }));
}

/// What Clang recovers from an error leaves statements out, and that would pass
/// for a part of the change.
NameSet unsoundUnits(const ParsedChange &Parsed, SecurityReport &Into) {
  static const Regex Position(R"(:\d+)");
  auto ErrorOf = [](const ParsedSide &Side, const std::string &Unit) {
    auto Found = Side.Errors.find(Unit);
    return Found == Side.Errors.end() ? ""
                                      : Position.replace(Found->second, "");
  };
  NameSet Failed, Unsound;
  for (const ParsedSide *Side : {&Parsed.Before, &Parsed.After})
    for (const auto &[Unit, Error] : Side->Errors)
      Failed.insert(Unit);
  for (const std::string &Unit : Failed) {
    bool IsSame = ErrorOf(Parsed.Before, Unit) == ErrorOf(Parsed.After, Unit);
    if (!IsSame)
      Unsound.insert(Unit);
    Into.Unchecked.push_back(fmt::format("{}{}, which does not parse cleanly",
                                         IsSame ? "parts of " : "", Unit));
  }
  return Unsound;
}

void noteUncompiled(const ParsedChange &Parsed, SecurityReport &Into) {
  for (const auto &[File, Change] : Parsed.Changes)
    for (const FunctionChange &Changed : Change->Text.Functions) {
      bool IsCompiled = Changed.How == FunctionChange::Extent::Removed ||
                        Parsed.After.Errors.contains(File);
      for (auto Next = Parsed.After.Bodies.lower_bound({File, ""});
           Next != Parsed.After.Bodies.end() && Next->first.first == File;
           ++Next)
        IsCompiled |= Next->second.Line <= Changed.EndLine &&
                      Next->second.EndLine >= Changed.Line;
      if (!IsCompiled)
        Into.Unchecked.push_back(fmt::format(
            "{} in {}, which no parsed file compiles", Changed.Name, File));
    }
}

void addContext(const ParsedChange &Parsed, SecurityFinding &To) {
  const Index &Kernel = Parsed.Kernel;
  if (FunctionId Id = Kernel.idOf(To.File, To.Function);
      Id != None && !To.Detector.empty())
    To.Access = accessText(Kernel.reach()[Id]);
  if (!To.isNew())
    return;
  std::string Text = Parsed.NewTree.textOf(To.File);
  std::vector<std::string_view> Lines = splitLines(Text);
  if (!To.Detector.empty() && To.Line && To.Line <= Lines.size())
    To.Code = Lines[To.Line - 1];
}

} // namespace

AnalysedChange analyseSides(const ParsedChange &Parsed) {
  auto Analyse = [&](const ParsedSide *Side) {
    return std::make_unique<AnalysedSide>(Parsed.Kernel, *Side, Parsed.Symbols);
  };
  auto Before = std::async(std::launch::async, Analyse, &Parsed.Before);
  auto After = Analyse(&Parsed.After);
  return {Before.get(), std::move(After)};
}

std::vector<std::string> affectedUnits(const ParsedChange &Parsed,
                                       const AnalysedChange &Sides) {
  const Graph &Calls = Parsed.Kernel.graph();
  std::vector<std::string> Units;
  auto Add = [&](FunctionId Id) {
    std::string Unit(Calls.text(Calls[Id].Unit));
    if (!Parsed.After.find(CodeKey(Calls.file(Id), Calls.name(Id))) &&
        !Parsed.changeOf(Unit) && !std::ranges::count(Units, Unit))
      Units.push_back(Unit);
  };
  Signals Stored(Calls, Parsed.Kernel.tables());
  for (const std::string &Callee : changedCallees(Sides))
    for (FunctionId Id : Calls.functionsNamed(Callee))
      if (!Calls[Id].has(Definition::Static) && checksCapability(Stored, Id, 1))
        Add(Id);

  auto OldResults = gatedResults(*Sides.Before),
       NewResults = gatedResults(*Sides.After);
  const CheckedSide &Old = Sides.Before->Checked, &New = Sides.After->Checked;
  for (const auto &[Key, Code] : Parsed.After.Bodies) {
    FunctionId Was = Old.find(Key), Is = New.find(Key);
    if (Was == None || Is == None ||
        (Old.contractOf(Was) == New.contractOf(Is) &&
         OldResults[Key] == NewResults[Key]))
      continue;
    FunctionId Id = Parsed.Kernel.idOf(Key.first, Key.second);
    std::vector<FunctionId> Callers;
    for (Range Variants = Id == None ? Range() : Calls.variantsOf(Id);
         Variants.Count--;)
      for (SiteId Site : Calls.callersOf(Variants.First++))
        if (Calls.Sites[Site].Kind == CallKind::Direct)
          Callers.push_back(Calls.Sites[Site].Caller);
    std::ranges::stable_sort(Callers, std::greater(), [&](FunctionId Caller) {
      return std::ranges::mismatch(Key.first, Calls.file(Caller)).in1;
    });
    std::ranges::for_each(Callers, Add);
  }
  return Units;
}

void judgeSecurity(const ParsedChange &Parsed, const AnalysedChange &Sides,
                   SecurityReport &Into) {
  NameSet Unsound = unsoundUnits(Parsed, Into);
  noteUncompiled(Parsed, Into);
  std::vector<SecurityFinding> &Found = Into.Findings;
  Found = compareGates(Parsed, Sides);
  appendRows(Found, compareWarnings(Parsed, Sides));
  std::erase_if(Found, [&](const SecurityFinding &One) {
    return Unsound.contains(One.File) ||
           (!Unsound.empty() && !One.File.ends_with(".c"));
  });
  std::ranges::stable_sort(Found, {}, [](const SecurityFinding &One) {
    return std::tie(One.Does, One.File, One.Line);
  });
  for (SecurityFinding &One : Found)
    addContext(Parsed, One);
}

} // namespace kreach
