#include "kreach/Rank/Ranking.h"
#include "CveDensity.h"
#include "Features.h"
#include "Members.h"
#include "Overlap.h"
#include "Patterns.h"
#include "Reasons.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <cmath>

namespace kreach {
namespace {

/// A unit has about a hundred parts, which would be most of a long review.
constexpr size_t UnitsWithEveryPart = 2000;

/// A directory's and a signal's parts stay, since they are looked up by name.
std::vector<ScorePart> summedParts(const std::vector<ScorePart> &Parts) {
  std::vector<ScorePart> Summed;
  for (const ScorePart &Part : Parts) {
    auto Sum = std::ranges::find(Summed, Part.Group, &ScorePart::Group);
    if (Part.Group == "path" ||
        std::ranges::count(signalKinds(), Part.Group, &SignalKind::Group))
      Summed.push_back(Part);
    else if (Sum == Summed.end())
      Summed.push_back({Part.Group, "all", Part.Points});
    else
      Sum->Points += Part.Points;
  }
  Summed.shrink_to_fit();
  return Summed;
}

} // namespace

struct Ranking::State {
  State(const Index &Kernel, Profile Chosen, std::vector<PastBug> Bugs,
        std::span<const PastCve> Records)
      : Kernel(Kernel), Calls(Kernel.graph()), Found(Calls, Kernel.tables()),
        Weights(std::move(Chosen)), Features(Kernel, Found, Weights),
        Past(Calls, std::move(Bugs)), Cves(Calls, Records),
        Patterns(Kernel, Weights) {}

  /// Calls \p Take with the group, name, value and weight of each feature.
  template <typename Taker> void eachFeature(FunctionId Id, Taker Take) {
    for (const FeatureTable::Cell &One : Features.rowOf(Id))
      Take(Features[One].Group, Features[One].Name, One.Value,
           Features[One].Weight);
    for (size_t Level = 0; double Strength : Past.strengths(Id)) {
      if (std::string Name(Overlap::Levels[Level++]); Strength > 0)
        Take("history", Name, Strength, Weights.weight("history", Name));
    }
    for (size_t Which = 0; double Value : Cves.valuesOf(Id)) {
      if (std::string_view Name = CveDensity::Names[Which++]; Value != 0)
        Take("cves", Name, Value, Weights.weight("cves", std::string(Name)));
    }
    if (Id < NeverFuzzed.size() && NeverFuzzed[Id] &&
        Kernel.reach()[Id].State == Status::Reachable)
      Take("coverage", "never-fuzzed", 1.0,
           Weights.weight("coverage", "never-fuzzed"));
    std::map<const LinePattern *, double> Counts;
    for (const PatternHit &Hit : Patterns.hitsIn(Id))
      ++Counts[Hit.Pattern];
    for (auto [Pattern, Count] : Counts)
      Take("pattern", Pattern->Name, saturated(Count), Pattern->Weight);
  }

  double scoreOf(FunctionId Id) {
    double Sum = 0;
    eachFeature(Id, [&](std::string_view, std::string_view, double Value,
                        double Weight) { Sum += Value * Weight; });
    // So that the last bit of a logarithm cannot change the order.
    return std::round(Sum * 1000) / 1000;
  }

  std::string sourceLine(FunctionId Id, unsigned Line) const {
    const std::vector<std::string> &Lines = Kernel.sourceLines(Calls.file(Id));
    return Line - 1 < Lines.size() ? std::string(trim(Lines[Line - 1])) : "";
  }

  void describeAccess(FunctionId Id, ReviewUnit &Into) const;
  void listSignals(FunctionId Id, ReviewUnit &Into) const;

  const Index &Kernel;
  const Graph &Calls;
  Signals Found;
  Profile Weights;
  FeatureTable Features;
  Overlap Past;
  CveDensity Cves;
  PatternMatcher Patterns;
  std::vector<bool> NeverFuzzed;
};

void Ranking::State::describeAccess(FunctionId Id, ReviewUnit &Into) const {
  const Access &Way = Kernel.reach()[Id];
  if (Way.Through != None && Way.State == Status::Reachable) {
    const Entry &Through = Kernel.reach().entries()[Way.Through];
    Into.Entry = fmt::format("{} {}", Calls.text(Through.Kind),
                             Calls.text(Through.Name));
  }
  Into.Access = accessText(Way);
}

void Ranking::State::listSignals(FunctionId Id, ReviewUnit &Into) const {
  for (const Signal &Hit : Found.in(Id)) {
    const SignalKind &Kind = Hit.kind();
    Into.Signals.push_back(
        {std::string(Kind.Name), Hit.Line, sourceLine(Id, Hit.Line),
         signalSummary(Found, Hit),
         Weights.weight(std::string(Kind.Group), std::string(Kind.Name))});
  }
  for (const PatternHit &Hit : Patterns.hitsIn(Id))
    Into.Signals.push_back({Hit.Pattern->Name, Hit.Line,
                            sourceLine(Id, Hit.Line), Hit.Pattern->Rationale,
                            Hit.Pattern->Weight});
  std::ranges::stable_sort(Into.Signals, std::greater(), &ReviewSignal::Weight);
}

FunctionRef functionOf(const Index &Kernel, const std::string &File,
                       const std::string &Name) {
  const Graph &Calls = Kernel.graph();
  for (FunctionId Id : Calls.functionsNamed(Name))
    if (Calls.file(Id) == File && Calls.variantsOf(Id).First == Id)
      return {Id, Name, File, Calls[Id].Line, Calls[Id].EndLine};
  return Kernel.resolve(File.empty() ? Name : File + ':' + Name);
}

Ranking::Ranking(const Index &Kernel, Profile Weights,
                 std::vector<PastBug> Bugs, std::span<const PastCve> Cves,
                 std::vector<bool> NeverFuzzed)
    : Self(std::make_unique<State>(Kernel, std::move(Weights), std::move(Bugs),
                                   Cves)) {
  Self->NeverFuzzed = std::move(NeverFuzzed);
}

Ranking::~Ranking() = default;

const Profile &Ranking::profile() const { return Self->Weights; }

std::vector<RankedFunction> Ranking::order() const {
  const Graph &Calls = Self->Calls;
  std::vector<RankedFunction> All;
  for (FunctionId Id : Calls.firstVariants())
    if (Self->Weights.includes(Calls.file(Id)))
      All.push_back({Id, Self->scoreOf(Id)});
  std::vector<std::string> Idle;
  for (const auto &[Group, Name] : Self->Weights.OwnNames)
    if (!Self->Features.hasSeen(Group, Name))
      Idle.push_back(fmt::format("{} \"{}\"", Group, Name));
  if (!Idle.empty())
    warn("{} of {} match{} no function that it ranks: {}",
         counted(Idle.size(), "weight"), Self->Weights.File.string(),
         Idle.size() == 1 ? "es" : "", oneLine(join(Idle, ", "), 4 * KiB));
  std::ranges::stable_sort(All, std::greater(), &RankedFunction::Score);
  return All;
}

std::vector<ReviewUnit> Ranking::units(size_t Limit) const {
  const Graph &Calls = Self->Calls;
  std::vector<RankedFunction> Waiting = order();
  std::vector<ReviewUnit> Chosen;
  std::set<std::pair<std::string, std::string>> Covered;
  std::map<Symbol, unsigned> InFile;
  for (unsigned Quota = Self->Weights.UnitsPerFile; !Waiting.empty();
       Quota *= 2) {
    std::vector<RankedFunction> Later;
    for (const RankedFunction &Next : Waiting) {
      if (Chosen.size() == Limit)
        return Chosen;
      if (Covered.contains({std::string(Calls.file(Next.Id)),
                            std::string(Calls.name(Next.Id))}))
        continue;
      if (InFile[Calls[Next.Id].File] >= Quota) {
        Later.push_back(Next);
        continue;
      }
      ++InFile[Calls[Next.Id].File];
      for (const ReviewMember &Member :
           Chosen.emplace_back(unitOf(Next.Id)).Members)
        Covered.emplace(Member.File, Member.Function);
      if (Chosen.size() > UnitsWithEveryPart)
        Chosen.back().Parts = summedParts(Chosen.back().Parts);
    }
    Waiting = std::move(Later);
  }
  return Chosen;
}

ReviewUnit Ranking::unitOf(FunctionId Anchor) const {
  const Graph &Calls = Self->Calls;
  FunctionId Id = Calls.variantsOf(Anchor).First;
  ReviewUnit Result{.Function = std::string(Calls.name(Id)),
                    .File = std::string(Calls.file(Id)),
                    .Line = Calls[Id].Line,
                    .EndLine = Calls[Id].EndLine,
                    .Score = Self->scoreOf(Id),
                    .Parts = partsOf(Id),
                    .Members = membersOf(Self->Found, Self->Kernel.reach(), Id),
                    .Leads = Self->Past.leadsFor(Id, Self->Weights)};
  Result.Reasons = reasonsFor(Result, Self->Found.in(Id));
  Self->describeAccess(Id, Result);
  Self->listSignals(Id, Result);
  return Result;
}

ReviewUnit Ranking::unitFor(std::string_view Target) const {
  std::string Spec(trim(Target));
  if (Spec.starts_with("./"))
    Spec.erase(0, 2);
  if (size_t Colons = Spec.find("::"); Colons != std::string::npos)
    Spec.erase(Colons, 1);

  if (Spec.find(':') == std::string::npos &&
      (Spec.ends_with(".c") || Spec.ends_with(".h"))) {
    Range InFile = Self->Calls.functionsIn(Spec);
    if (InFile.Count == 0)
      throw InputError("the index has no function in {}; give a path from the "
                       "source root that this "
                       "config builds, or name a function as FILE:NAME",
                       Spec);
    RankedFunction Best{InFile.First, Self->scoreOf(InFile.First)};
    for (FunctionId Id : Self->Calls.firstVariants(InFile))
      if (double Score = Self->scoreOf(Id); Score > Best.Score)
        Best = {Id, Score};
    return unitOf(Best.Id);
  }
  FunctionRef Named = Self->Kernel.resolve(Spec);
  ReviewUnit Result =
      Named.Id != None
          ? unitOf(Named.Id)
          : ReviewUnit{.Function = Named.Name,
                       .File = Named.File,
                       .Line = Named.Line,
                       .EndLine = Named.EndLine,
                       .Access = std::string(nameOf(Status::NotBuilt))};
  Result.AskedLine = Named.AskedLine;
  return Result;
}

std::vector<ScorePart> Ranking::partsOf(FunctionId Id) const {
  std::vector<ScorePart> Parts;
  Self->eachFeature(Id, [&](std::string_view Group, std::string_view Name,
                            double Value, double Weight) {
    if (Weight != 0)
      Parts.push_back({std::string(Group), std::string(Name), Value * Weight});
  });
  std::ranges::stable_sort(Parts, std::greater(), &ScorePart::Points);
  return Parts;
}

std::vector<Feature> Ranking::featuresOf(FunctionId Id) const {
  std::vector<Feature> All;
  Self->eachFeature(Id, [&](std::string_view Group, std::string_view Name,
                            double Value, double) {
    All.push_back({std::string(Group), std::string(Name), Value});
  });
  return All;
}

} // namespace kreach
