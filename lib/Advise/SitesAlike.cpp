#include "SiteSearch.h"
#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <unordered_map>

namespace kreach {
namespace {

/// The C files that hold most of the frames' weight.
std::vector<std::string> suspectFiles(const SiteSearch &Search) {
  constexpr size_t Most = 4;
  std::vector<std::string> Files;
  for (const auto &[File, Share] : Search.FileShares)
    if (File.ends_with(".c"))
      Files.push_back(File);
  std::ranges::stable_sort(Files, std::greater(), [&](const std::string &File) {
    return Search.FileShares.at(File);
  });
  Files.resize(std::min(Files.size(), Most));
  return Files;
}

/// Compares functions with the suspects by the cosine of their terms. A term
/// counts for more the fewer functions of the suspect files use it.
class SuspectTerms {
public:
  SuspectTerms(SiteSearch &Search, std::span<const CodePlace> FileMates)
      : Search(Search), Functions(FileMates.size()) {
    for (const CodePlace &Place : FileMates)
      for (const std::string &Term : Search.Code.of(Place).Terms)
        ++Users[Term];
    for (const SuspectFrame &Suspect : Search.Suspects) {
      const SiteCode &Code = Search.Code.of(Suspect.Place);
      double Scale = Suspect.Weight / length(Code);
      for (const std::string &Term : Code.Terms)
        InSuspects[Term].push_back(
            {&Suspect.Place, Scale * std::pow(rarity(Term), 2)});
    }
  }

  void describe(SiteCandidate &Site) const {
    const SiteCode &Code = Search.Code.of(Site.Place);
    double Shared = 0, Written = 0, Best = 0;
    std::string Reason;
    for (const std::string &Term : Code.Terms) {
      auto Known = InSuspects.find(Term);
      if (Known == InSuspects.end())
        continue;
      bool Writes = Code.Written.contains(Term);
      for (auto [Suspect, Weight] : Known->second) {
        if (Suspect->Function == Site.Place.Function)
          continue;
        Shared += Weight;
        Written += Writes ? Weight : 0;
        if (Weight > Best) {
          Best = Weight;
          Reason =
              fmt::format("mentions {}, as {}() does", Term, Suspect->Function);
        }
      }
    }
    double Likeness = std::sqrt(Shared / length(Code));
    if (Site.OnStack) {
      Site.Seen["like-frames"] = Likeness;
      return;
    }
    Site.Seen["off-stack-like-frames"] = Likeness;
    Site.Seen["writes-used-field"] = std::log1p(Written);
    if (!Reason.empty())
      Site.Reasons.push_back(std::move(Reason));
  }

private:
  double rarity(std::string_view Term) const {
    auto Known = Users.find(Term);
    return std::log((Functions + 10.0) /
                    ((Known == Users.end() ? 0 : Known->second) + 2));
  }

  double length(const SiteCode &Code) const {
    // Without it, one shared term would make a tiny function a perfect match.
    constexpr double Padding = 30;
    double Squares = Padding;
    for (const std::string &Term : Code.Terms)
      Squares += std::pow(rarity(Term), 2);
    return std::sqrt(Squares);
  }

  struct Use {
    const CodePlace *Suspect;
    double Weight;
  };

  SiteSearch &Search;
  size_t Functions;
  std::unordered_map<std::string_view, unsigned> Users;
  std::unordered_map<std::string_view, std::vector<Use>> InSuspects;
};

/// Functions that work on the same thing are written next to each other.
void describeAdjacency(const SiteSearch &Search, SiteCandidate &Site) {
  constexpr double HalfAtLines = 100;
  const CodePlace *Nearest = nullptr;
  double Best = 0;
  for (const auto &[Place, Weight] : Search.Suspects) {
    double Lines = std::abs(double(Place.Line) - Site.Place.Line),
           Nearness = 1 / (1 + Lines / Weight / HalfAtLines);
    if (Place.File == Site.Place.File && Nearness > Best)
      Best = Nearness, Nearest = &Place;
  }
  Site.Seen["adjacent"] = Best;
  if (Nearest && Site.Reasons.empty())
    Site.Reasons.push_back(
        fmt::format("is in the file of {}()", Nearest->Function));
}

} // namespace

void addLikeSites(SiteSearch &Search) {
  std::vector<CodePlace> FileMates;
  for (const std::string &File : suspectFiles(Search))
    appendRows(FileMates, Search.Tree.functionsIn(File));
  for (const CodePlace &Place : FileMates)
    Search.candidate(Place);
  SuspectTerms Terms(Search, FileMates);
  for (auto &[Key, Site] : Search.Found) {
    Terms.describe(Site);
    if (!Site.OnStack)
      describeAdjacency(Search, Site);
  }
  std::erase_if(Search.Found,
                [](const auto &Row) { return Row.second.Reasons.empty(); });
}

} // namespace kreach
