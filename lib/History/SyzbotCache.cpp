#include "kreach/History/SyzbotCache.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr std::string_view CacheSchema = "kreach.syzbot-cache/1";

std::vector<Frame> cachedFrames(const Json &Bug, std::string_view Key) {
  std::vector<Frame> Frames;
  for (const Json &At : loose::list(Bug, Key))
    Frames.push_back({loose::text(At, "function"), loose::text(At, "file"),
                      loose::count(At, "line"), member(At, "inline") == true});
  return Frames;
}

} // namespace

SyzbotBug SyzbotBug::fromJson(const Json &From) {
  SyzbotBug Bug{.Extid = loose::text(From, "extid"),
                .Id = loose::text(From, "id"),
                .Url = loose::text(From, "url"),
                .Title = loose::text(From, "title"),
                .Status = loose::text(From, "status"),
                .Type = loose::text(From, "bug_type"),
                .FirstCrash = loose::text(From, "first_crash"),
                .CrashCount = loose::count(From, "crash_count"),
                .Subsystems = loose::texts(From, "subsystems"),
                .GuiltyFile = loose::text(From, "guilty_file"),
                .Frames = cachedFrames(From, "frames"),
                .RelatedFrames = cachedFrames(From, "related_frames"),
                .FixSites = cachedFrames(From, "fix_sites"),
                .Complete = member(From, "complete") == true};
  if (Bug.Type.empty())
    Bug.Type = bugTypeOf(Bug.Title);
  for (const Json &Hit : loose::list(From, "file_hits"))
    if (std::string Path = loose::text(Hit, "path"); !Path.empty())
      Bug.FileHits.push_back({Path, loose::count(Hit, "line")});
  for (const Json &Fix : loose::list(From, "fix_commits"))
    Bug.Fixes.push_back({loose::text(Fix, "hash"), loose::text(Fix, "title"),
                         loose::text(Fix, "date")});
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

SyzbotCache SyzbotCache::load(const fs::path &Path) {
  Json Root = readJson(Path, MaxCacheSize);
  if (std::string Schema = loose::text(Root, "schema");
      !Schema.empty() && Schema != CacheSchema)
    throw InputError("{} is a {} file, and this kreach reads {}; make one with "
                     "`kreach syzbot-fetch`",
                     Path.string(), Schema, CacheSchema);
  if (!member(Root, "bugs").is_array())
    throw InputError("{} is no syzbot cache, as it has no \"bugs\" list; make "
                     "one with `kreach syzbot-fetch`",
                     Path.string());
  SyzbotCache Cache{loose::text(Root, "generated_at"),
                    loose::text(Root, "source")};
  for (const Json &Bug : loose::list(Root, "bugs")) {
    if (!Bug.is_object())
      throw InputError(
          "{}: bugs[{}] is not an object; make the file again with "
          "`kreach syzbot-fetch`",
          Path.string(), Cache.Bugs.size());
    Cache.Bugs.push_back(SyzbotBug::fromJson(Bug));
  }
  return Cache;
}

void SyzbotCache::save(const fs::path &Path) const {
  Json List = Json::array();
  for (const SyzbotBug &Bug : Bugs)
    List.push_back(Bug.toJson());
  writeFile(Path, dumpJson({{"schema", CacheSchema},
                            {"generated_at", GeneratedAt},
                            {"source", Source},
                            {"bug_count", Bugs.size()},
                            {"bugs", std::move(List)}},
                           1) +
                      '\n');
}

} // namespace kreach
