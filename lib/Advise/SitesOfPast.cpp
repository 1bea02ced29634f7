#include "SiteSearch.h"
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fmt/core.h>

namespace kreach {
namespace {

std::chrono::sys_days calendarDay(std::string_view Day) {
  return std::chrono::year(int(toUnsigned(Day.substr(0, 4)))) /
         int(toUnsigned(Day.substr(5, 2))) / int(toUnsigned(Day.substr(8, 2)));
}

/// Without a day to ask about, the history's last is taken, so that the clock
/// changes no answer.
std::string_view dayOfSearch(const SiteSearch &Search) {
  const std::vector<Lifecycle> &All = Search.Past.all();
  auto Undated = std::ranges::partition_point(
      All, [](const Lifecycle &Life) { return !Life.Reported.empty(); });
  if (!Search.Before.empty() || Undated == All.begin())
    return Search.Before;
  return Undated[-1].Reported;
}

/// 1 on the day of a fix, and a half some months later. A fresh fix is often
/// incomplete, or still on its way to the tree that crashed.
double freshness(const SiteSearch &Search, std::string_view Fixed) {
  constexpr double HalfAfterDays = 75;
  constexpr size_t DayLength = 10;
  std::string_view Today = dayOfSearch(Search);
  if (Fixed.size() < DayLength || Today.size() < DayLength)
    return 0;
  double Age = (calendarDay(Today) - calendarDay(Fixed)).count();
  return 1 / (1 + std::max(Age, 0.0) / HalfAfterDays);
}

} // namespace

void addPastSites(SiteSearch &Search) {
  constexpr size_t Consulted = 25, Sweeping = 12;
  // Below this, bugs share little more than their type or their way in.
  constexpr double LeastSimilarity = 0.3;
  std::vector<Recalled> Like =
      Search.Past.recall(bugOfReport(Search.Report), Search.Before);
  Like.resize(std::min(Like.size(), Consulted));
  for (auto [Life, Similarity] : Like) {
    const MergedFix *Fix = fixBefore(*Life, Search.Before);
    if (!Fix || Fix->Shape.Functions.size() > Sweeping)
      continue;
    for (const std::string &File : Fix->Shape.Files)
      Search.LikeFiles.try_emplace(File, Similarity);
    if (Similarity < LeastSimilarity)
      continue;
    for (const Frame &Changed : Fix->Shape.Functions) {
      CodePlace Place = Search.Tree.find(Changed);
      if (!Place.isInTree())
        continue;
      // One fix may have closed dozens of bugs, so only the likest counts.
      Clues &Seen = Search.candidate(Place).Seen;
      if (!Seen.contains("past-like-fix"))
        Search.add(Place, "past-like-fix", Similarity,
                   fmt::format("was changed to fix \"{}\"", Life->Bug.Title));
      double &Fresh = Seen["past-fresh-like-fix"];
      Fresh = std::max(Fresh, Similarity * freshness(Search, Fix->Date));
    }
  }
}

void describePast(const SiteSearch &Search, SiteCandidate &Site) {
  const CodePlace &Place = Site.Place;
  BlameRecord Own = Search.Past.recordOfFunction(Place.Function, Search.Before),
              File = Search.Past.recordOfFile(Place.File, Search.Before);
  if (Site.OnStack) {
    Site.Seen["past-innocent"] = std::log1p(Own.OnStack - Own.Guilty);
    Site.Seen["past-guilty"] = std::log1p(Own.Guilty);
  }
  Site.Seen["past-fixes"] = std::log1p(Own.Fixes);
  Site.Seen["past-fresh-fix"] = freshness(Search, Own.LastFixed);
  Site.Seen["past-fixes-in-file"] = std::log1p(File.Fixes / 2.0);
  // Against a file of which nothing is known, taken as guilty one time in
  // three.
  Site.Seen["file-blame"] =
      std::log(3.0 * (File.Guilty + 1) / (File.OnStack + 3));
  if (auto Like = Search.LikeFiles.find(Place.File);
      Like != Search.LikeFiles.end())
    Site.Seen["past-like-file"] = Like->second;
}

} // namespace kreach
