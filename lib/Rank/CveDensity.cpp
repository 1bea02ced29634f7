#include "CveDensity.h"
#include "Features.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <cmath>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

/// The file, its directory, and the first two directories above it.
std::array<std::string_view, 3> placesOf(std::string_view File) {
  std::string_view Directory = directoryOf(File);
  return {File, Directory,
          Directory.substr(0, Directory.find('/', Directory.find('/') + 1))};
}

} // namespace

CveDensity::CveDensity(const Graph &Calls, std::span<const PastCve> Records)
    : Calls(Calls) {
  if (Records.empty())
    return;
  for (FunctionId Id : Calls.firstVariants()) {
    double Cost = linesOf(Calls[Id]) + ReadingOverhead;
    Whole.Lines += Cost;
    for (auto [Places, Place] : llvm::zip(ByPlace, placesOf(Calls.file(Id))))
      Places[Place].Lines += Cost;
  }
  constexpr double RecentShare = 0.2;
  for (auto [Number, Record] : llvm::enumerate(Records))
    add(Record, Number + 1.0 > (1 - RecentShare) * Records.size());
}

std::vector<FunctionId>
CveDensity::functionsNamedIn(const PastCve &Record,
                             std::string_view Text) const {
  std::vector<FunctionId> Found;
  for (std::string_view Word : functionNamesIn(Text))
    for (FunctionId Id : Calls.functionsNamed(Word))
      if (std::ranges::binary_search(Record.Files, Calls.file(Id)))
        Found.push_back(Calls.variantsOf(Id).First);
  sortDistinct(Found);
  return Found;
}

void CveDensity::add(const PastCve &Record, bool IsRecent) {
  auto Count = [&](Counts &Into, double Share) {
    Into.All += Share;
    Into.Recent += IsRecent ? Share : 0;
  };
  for (const std::string &File : Record.Files) {
    if (!ByPlace[0].contains(File))
      continue;
    Count(Whole, 1.0 / Record.Files.size());
    for (auto [Places, Place] : llvm::zip(ByPlace, placesOf(File)))
      Count(Places.at(Place), 1.0 / Record.Files.size());
  }
  std::vector<FunctionId> Named = functionsNamedIn(Record, Record.Title);
  if (Named.empty())
    Named = functionsNamedIn(Record, Record.Description);
  constexpr uint32_t MuchUsed = 30;
  for (FunctionId Id : Named) {
    double Share = 1.0 / Named.size();
    Count(ByFunction[Id], Share);
    auto Touch = [&](FunctionId Other) {
      ByNeighbour[Calls.variantsOf(Other).First] += Share;
    };
    for (SiteId Site : Calls.callersOf(Id))
      if (Calls.Sites[Site].Kind == CallKind::Direct &&
          Calls[Id].Callers.Count <= MuchUsed)
        Touch(Calls.Sites[Site].Caller);
    for (const CallSite &Site : Calls.sitesIn(Id))
      for (const CallTarget &Target : Calls.targetsOf(Site))
        if (Site.Kind == CallKind::Direct &&
            Calls[Target.Callee].Callers.Count <= MuchUsed)
          Touch(Target.Callee);
  }
}

std::array<double, CveDensity::Names.size()>
CveDensity::valuesOf(FunctionId Id) const {
  std::array<double, Names.size()> Values{};
  if (Whole.All == 0)
    return Values;
  if (auto Own = ByFunction.find(Id); Own != ByFunction.end()) {
    Values[0] = saturated(Own->second.All);
    Values[5] = saturated(Own->second.Recent);
  }
  if (auto Near = ByNeighbour.find(Id); Near != ByNeighbour.end())
    Values[1] = saturated(Near->second);
  // Little code says little, so each ratio is pulled towards 1.
  constexpr double Prior = 0.5;
  for (auto [Level, Place] : llvm::enumerate(placesOf(Calls.file(Id)))) {
    const Counts &Here = ByPlace[Level].at(Place);
    double Share = Here.Lines / Whole.Lines;
    Values[2 + Level] =
        std::log((Here.All + Prior) / (Share * Whole.All + Prior));
    Values[6 + Level] =
        std::log((Here.Recent + Prior) / (Share * Whole.Recent + Prior));
  }
  return Values;
}

} // namespace kreach
