// Past crashes and fixes, from a syzbot cache and from the history database.
#include "kreach/History/History.h"
#include "kreach/Rank/Ranking.h"
#include <algorithm>

namespace kreach {
namespace {

PastBug pastBugOf(const char *Source, const SyzbotBug &Bug) {
  PastBug Past{Source,     Bug.key(), Bug.Title,     Bug.Url,
               Bug.Status, {},        Bug.Subsystems};
  for (const std::vector<Frame> *Frames :
       {&Bug.FixSites, &Bug.Frames, &Bug.RelatedFrames})
    for (const Frame &One :
         std::span(*Frames).first(std::min<size_t>(Frames->size(), 5)))
      Past.Places.push_back({One.Function, One.File, One.Line});
  if (Past.Places.empty())
    for (const FileHit &Hit : Bug.FileHits)
      Past.Places.push_back({"", Hit.Path, Hit.Line});
  return Past;
}

} // namespace

std::vector<PastBug> loadPastBugs(const fs::path &Cache,
                                  const fs::path &HistoryFile) {
  std::vector<PastBug> All;
  // The history comes first, as it knows more fixes. No bug counts twice.
  std::set<std::string> Known;
  if (!HistoryFile.empty())
    for (Lifecycle &Life :
         History(HistoryFile).lifecycles(HistoryDetail::Outline)) {
      if (Life.Fix) {
        Life.Bug.FixSites = Life.Fix->Shape.Functions;
        for (const std::string &File : Life.Fix->Shape.Files)
          Life.Bug.FileHits.push_back({File});
      }
      Known.insert({Life.Bug.Extid, Life.Bug.Id});
      All.push_back(pastBugOf("history", Life.Bug));
    }
  Known.erase("");
  if (!Cache.empty())
    SyzbotCache::read(Cache, [&](const SyzbotBug &Bug) {
      if (!Known.contains(Bug.Extid) && !Known.contains(Bug.Id))
        All.push_back(pastBugOf("syzbot", Bug));
    });
  return All;
}

} // namespace kreach
