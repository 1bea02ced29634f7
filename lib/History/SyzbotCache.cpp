#include "kreach/History/SyzbotCache.h"
#include "Records.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Regex.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr std::string_view CacheSchema = "kreach.syzbot-cache/1";

std::vector<Frame> cachedFrames(const Json &Bug, std::string_view Key) {
  return mapped(loose::list(Bug, Key), [](const Json &At) {
    return Frame{lineIn(At, "function"), lineIn(At, "file"),
                 loose::count(At, "line"), member(At, "inline") == true};
  });
}

} // namespace

SyzbotBug SyzbotBug::fromJson(const Json &From) {
  SyzbotBug Bug{.Extid = lineIn(From, "extid"),
                .Id = lineIn(From, "id"),
                .Url = lineIn(From, "url"),
                .Title = lineIn(From, "title"),
                .Status = lineIn(From, "status"),
                .Type = lineIn(From, "bug_type"),
                .FirstCrash = lineIn(From, "first_crash"),
                .CrashCount = loose::count(From, "crash_count"),
                .Subsystems = linesIn(From, "subsystems"),
                .GuiltyFile = lineIn(From, "guilty_file"),
                .Frames = cachedFrames(From, "frames"),
                .RelatedFrames = cachedFrames(From, "related_frames"),
                .FixSites = cachedFrames(From, "fix_sites"),
                .Complete = member(From, "complete") == true};
  if (Bug.Type.empty())
    Bug.Type = bugTypeOf(Bug.Title);
  Bug.FileHits.reserve(loose::list(From, "file_hits").size());
  for (const Json &Hit : loose::list(From, "file_hits"))
    if (std::string Path = lineIn(Hit, "path"); !Path.empty())
      Bug.FileHits.push_back({Path, loose::count(Hit, "line")});
  for (const Json &Fix : loose::list(From, "fix_commits"))
    Bug.Fixes.push_back(
        {lineIn(Fix, "hash"), lineIn(Fix, "title"), lineIn(Fix, "date")});
  return Bug;
}

Json SyzbotBug::toJson() const {
  Json Hits = Json::array(), Commits = Json::array();
  for (const FileHit &Hit : FileHits)
    Hits.push_back({{"path", Hit.Path}, {"line", Hit.Line}});
  for (const FixCommit &Fix : Fixes)
    Commits.push_back(
        {{"hash", Fix.Hash}, {"title", Fix.Title}, {"date", Fix.Date}});
  return {{"extid", Extid},
          {"id", Id},
          {"url", Url},
          {"title", Title},
          {"status", Status},
          {"subsystems", Subsystems},
          {"bug_type", Type},
          {"first_crash", FirstCrash},
          {"crash_count", CrashCount},
          {"file_hits", Hits},
          {"guilty_file", GuiltyFile},
          {"frames", framesJson(Frames)},
          {"related_frames", framesJson(RelatedFrames)},
          {"fix_commits", Commits},
          {"fix_sites", framesJson(FixSites)},
          {"complete", Complete}};
}

bool SyzbotBug::awaitsFix() const {
  static const Regex Closed("^$|^fixed|closed|obsoleted");
  return !Fixes.empty() &&
         (!Closed.matches(Status) ||
          std::ranges::count(Fixes, std::string(), &FixCommit::Hash));
}

bool SyzbotBug::isBehind(const SyzbotBug &Listed) const {
  return !Complete || awaitsFix() || Fixes.size() < Listed.Fixes.size();
}

void SyzbotBug::takeFrom(const CrashReport &Report) {
  // Deeper frames are the syscall's common road and say little of this bug.
  constexpr size_t CrashDepth = 16, RelatedDepth = 4, MaxRelated = 16;
  GuiltyFile = Report.GuiltyFile;
  Frames.clear(), RelatedFrames.clear(), FileHits.clear();
  for (const Stack &Each : Report.Stacks) {
    if (Each.Role == StackRole::Other)
      continue;
    bool IsCrash = Each.Role == StackRole::Crash;
    std::vector<Frame> &Into = IsCrash ? Frames : RelatedFrames;
    size_t Limit =
        IsCrash ? CrashDepth : std::min(Into.size() + RelatedDepth, MaxRelated);
    for (const Frame &At : Each.Frames)
      if (Into.size() < Limit && !isMachinery(At) &&
          std::ranges::find(Into, At) == Into.end())
        Into.push_back(At);
  }
  for (const std::vector<Frame> *List : {&Frames, &RelatedFrames})
    for (const Frame &At : *List)
      if (FileHit Hit{At.File, At.Line};
          !At.File.empty() &&
          std::ranges::find(FileHits, Hit) == FileHits.end())
        FileHits.push_back(Hit);
}

void checkCacheSchema(const Json &Root, std::string_view Origin) {
  if (std::string Schema = lineIn(Root, "schema");
      !Schema.empty() && Schema != CacheSchema)
    throw InputError("{} is a {} file, and this kreach reads {}; make one with "
                     "`kreach syzbot-fetch`",
                     Origin, Schema, CacheSchema);
}

SyzbotCache SyzbotCache::read(const fs::path &Path,
                              const std::function<void(SyzbotBug)> &Visit) {
  BugCounter Counter{Path.string()};
  Json Root = parseRecords(
      readText(Path, MaxCacheSize), Path.string(), [&](const Json &Entry) {
        if (!Entry.is_object())
          throw InputError("{}: bugs[{}] is not an object; make the file again "
                           "with `kreach syzbot-fetch`",
                           Path.string(), Counter.Bugs);
        SyzbotBug Bug = SyzbotBug::fromJson(Entry);
        Counter.add(Bug);
        Visit(std::move(Bug));
      });
  checkCacheSchema(Root, Path.string());
  if (!member(Root, "bugs").is_array())
    throw InputError("{} is no syzbot cache, as it has no \"bugs\" list; make "
                     "one with `kreach syzbot-fetch`",
                     Path.string());
  return {lineIn(Root, "generated_at"), lineIn(Root, "source")};
}

SyzbotCache SyzbotCache::load(const fs::path &Path) {
  std::vector<SyzbotBug> Bugs;
  SyzbotCache Cache =
      read(Path, [&](SyzbotBug Bug) { Bugs.push_back(std::move(Bug)); });
  Cache.Bugs = std::move(Bugs);
  return Cache;
}

std::string SyzbotCache::text() const {
  Json Head = {{"schema", CacheSchema},
               {"generated_at", GeneratedAt},
               {"source", Source},
               {"bug_count", Bugs.size()},
               {"bugs", Json::array()}};
  std::string Text = dumpJson(Head, 1);
  Text.resize(Text.rfind(']'));
  constexpr std::string_view End = "\n ]\n}\n";
  BugCounter Counter{"the cache"};
  for (const SyzbotBug &Bug : Bugs) {
    std::string Line =
        (Counter.Bugs ? ",\n  " : "\n  ") + dumpJson(Bug.toJson(), -1);
    Counter.add(Bug);
    size_t Size = Text.size() + Line.size() + End.size();
    if (Size > MaxCacheSize)
      throw InputError("the cache would be larger than the limit of {} MiB, "
                       "and stays as it was; name another file with --out",
                       MaxCacheSize / MiB);
    // Doubling all the way could take three times the limit.
    if (Size > MaxCacheSize / 8)
      Text.reserve(MaxCacheSize);
    Text += Line;
  }
  return std::move(Text += End);
}

} // namespace kreach
