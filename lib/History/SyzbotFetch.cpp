#include "kreach/History/SyzbotFetch.h"
#include "Records.h"
#include "kreach/History/Dashboard.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Output.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringMap.h>
#include <set>

namespace kreach {
namespace {

/// What \p Old knew and a newer record of the bug lacks is kept.
void updateBug(SyzbotBug &Old, SyzbotBug New) {
  using B = SyzbotBug;
  if (New.Frames.empty() && !Old.Frames.empty())
    New.Type = Old.Type;
  // A saved list or page says less of a fix than the bug's own record did.
  if (New.Status.empty() &&
      (New.Fixes.size() < Old.Fixes.size() || !Old.awaitsFix()) &&
      !Old.Fixes.empty())
    New.Fixes = Old.Fixes;
  fillGaps(New, Old, &B::Extid, &B::Id, &B::Url, &B::Title, &B::Status,
           &B::FirstCrash, &B::Subsystems, &B::GuiltyFile, &B::Frames,
           &B::RelatedFrames, &B::FileHits, &B::FixSites);
  New.CrashCount = std::max(New.CrashCount, Old.CrashCount);
  Old = std::move(New);
}

/// The only writer of a cache while it lives.
class CacheWriter {
public:
  CacheWriter(const fs::path &Out, const std::string &Source) : Path(Out) {
    if (Path != "-")
      open();
    Cache.Source = Source;
  }

  const std::vector<SyzbotBug> &bugs() const { return Cache.Bugs; }

  SyzbotBug *find(const SyzbotBug &Like) {
    for (const std::string &Name : {Like.Extid, Like.Id})
      if (auto Found = Places.find(Name);
          !Name.empty() && Found != Places.end())
        return &Cache.Bugs[Found->second];
    return nullptr;
  }

  void put(SyzbotBug Bug) {
    SyzbotBug *Stored = find(Bug);
    if (Stored)
      updateBug(*Stored, std::move(Bug));
    else
      Stored = &Cache.Bugs.emplace_back(std::move(Bug));
    notePlace(*Stored);
  }

  /// Saves unless that would take more than a tenth of the time.
  void checkpoint() {
    if (Path != "-" && Clock::now() >= NextSave)
      save();
  }

  size_t save() {
    Clock::time_point Start = Clock::now();
    Cache.GeneratedAt = formatTime(std::time(nullptr));
    if (Path == "-")
      writeOut(Cache.text());
    else
      writeFile(Path, Cache.text());
    NextSave = Clock::now() + 10 * (Clock::now() - Start);
    return Cache.Bugs.size();
  }

private:
  using Clock = std::chrono::steady_clock;

  void open() {
    std::error_code Ignored;
    fs::path Real = fs::weakly_canonical(fs::absolute(Path));
    auto IsFilled = [&] {
      return isFile(Real) && !fs::is_empty(Real, Ignored);
    };
    if (!IsFilled()) {
      checkOutput(Path);
      if (fs::is_other(Real, Ignored))
        throw InputError("--out {} is a device or a pipe; name a file, or - "
                         "for standard output",
                         Path.string());
    }
    makePrivateDirectories(Real.parent_path());
    Lock = FileLock::tryAcquire(
        Real.parent_path() /
        fmt::format(".{:016x}.lock", hashBytes(Real.filename().native())));
    if (!Lock)
      throw Failure("another kreach is writing {}; try again when it is done",
                    Path.string());
    if (IsFilled())
      Cache = SyzbotCache::load(Path);
    Path = Real;
    for (const SyzbotBug &Bug : Cache.Bugs)
      notePlace(Bug);
  }

  void notePlace(const SyzbotBug &Stored) {
    Places[Stored.Extid] = Places[Stored.Id] = &Stored - Cache.Bugs.data();
  }

  fs::path Path;
  std::optional<FileLock> Lock;
  SyzbotCache Cache;
  /// By extid and by id.
  llvm::StringMap<size_t> Places;
  Clock::time_point NextSave;
};

/// The links to bugs in a page of the dashboard that a browser saved.
std::vector<SyzbotBug> bugsInPage(std::string_view Html) {
  static const Regex Anchors(R"((<a [^>]*href="[^"]*/bug\?[^>]*>[^<]+</a>))");
  static const Regex Label(">([^<]+)<");
  std::vector<SyzbotBug> Bugs;
  for (std::string_view Anchor : Anchors.all(Html)) {
    SyzbotBug Bug{.Title = singleLine(std::string(trim(Label.group(Anchor))))};
    Bug.Type = bugTypeOf(Bug.Title);
    if (identifyBug(Bug, Anchor))
      Bugs.push_back(std::move(Bug));
  }
  return Bugs;
}

std::vector<SyzbotBug> bugsInJson(const fs::path &File, std::string_view Text) {
  std::vector<SyzbotBug> Bugs;
  BugCounter Counter{File.string()};
  Json Rest = parseRecords(Text, File.string(), [&](const Json &Entry) {
    Counter.add(Bugs.emplace_back(SyzbotBug::fromJson(Entry)));
  });
  if (auto Listed = listedBugs(Rest))
    return std::move(*Listed);
  if (!member(Rest, "bugs").is_array())
    return {readBugFile(File, Rest)};
  checkCacheSchema(Rest, File.string());
  return Bugs;
}

std::vector<SyzbotBug> bugsInFile(const fs::path &File) {
  std::string Text = readText(File, MaxCacheSize);
  if (plainExtension(File) == ".json" || trim(Text).starts_with('{'))
    return bugsInJson(File, Text);
  if (Text.size() > MaxReportSize)
    throw InputError("{} is larger than the limit of {} MiB for a report or a "
                     "page; split it",
                     File.string(), MaxReportSize / MiB);
  if (trim(Text).starts_with('<'))
    if (std::vector<SyzbotBug> Linked = bugsInPage(Text); !Linked.empty())
      return Linked;
  CrashReport Report = crashReportIn(Text, File.string());
  BugRecord Bug;
  Bug.setReport(Report.Text);
  if (!identifyBug(Bug, "/bug?extid=" + Report.Extid))
    Bug.Id = fmt::format("{:016x}", hashBytes(Report.Text));
  return {Bug};
}

/// In a folder: JSON, and reports that no JSON file claims.
bool standsAlone(const fs::path &File) {
  static const Regex Companion(R"(^(.*?)report\.txt(\.\w+)?$)");
  if (std::string Kind = plainExtension(File); Kind != ".txt" && Kind != ".log")
    return Kind == ".json";
  auto Parts = Companion.find(File.native());
  return !Parts ||
         std::ranges::none_of(
             std::array{"json", "details.json"}, [&](const char *Owner) {
               return fs::exists(
                   fmt::format("{}{}{}", (*Parts)[1], Owner, (*Parts)[2]));
             });
}

std::vector<SyzbotBug> localBugs(const SyzbotFetchRequest &Request,
                                 size_t &Skipped) {
  std::vector<fs::path> Files = filesBelow(Request.Source);
  if (!fs::is_directory(Request.Source))
    return bugsInFile(Files.front());
  std::vector<SyzbotBug> Bugs;
  for (const fs::path &File : Files)
    if (standsAlone(File) && !isSameFile(File, Request.Out))
      try {
        std::ranges::move(bugsInFile(File), std::back_inserter(Bugs));
      } catch (const InputError &Error) {
        warn("skipped: {}", singleLine(Error.what()));
        ++Skipped;
      }
  if (Bugs.empty())
    throw InputError(
        "{} holds no bug JSON (*.json) and no crash report (*.txt)",
        Request.Source);
  std::ranges::stable_sort(Bugs, std::greater(), &SyzbotBug::FirstCrash);
  return Bugs;
}

void fetchListed(Dashboard &Service, std::span<const SyzbotBug> Listed,
                 bool Refresh, CacheWriter &Out, SyzbotFetchResult &Result) {
  Progress Shown("bugs", Listed.size());
  for (const SyzbotBug &Bug : Listed) {
    const SyzbotBug *Old = Out.find(Bug);
    if (Old && !Refresh && !Old->isBehind(Bug)) {
      ++Result.AlreadyHad;
    } else {
      try {
        Out.put(Service.fetch(Bug));
        ++Result.Fetched;
        Out.checkpoint();
      } catch (const BugUnavailable &Error) {
        warn("skipped: {}", singleLine(Error.what()));
        ++Result.Skipped;
      }
    }
    Shown.advance();
  }
}

/// A bug whose fix was pending may have left the list, or its first entries.
void addPendingBugs(std::vector<SyzbotBug> &Listed, CacheWriter &Out,
                    const Dashboard &Service) {
  std::set<const SyzbotBug *> Taken;
  for (const SyzbotBug &Bug : Listed)
    Taken.insert(Out.find(Bug));
  for (const SyzbotBug &Bug : Out.bugs())
    if (Bug.Complete && Bug.awaitsFix() && !Taken.contains(&Bug) &&
        Service.listsBugsLike(Bug))
      Listed.push_back(Bug);
}

} // namespace

SyzbotFetchResult fetchSyzbot(const SyzbotFetchRequest &Request) {
  CacheWriter Out(Request.Out, Request.Source);
  SyzbotFetchResult Result;
  std::optional<Dashboard> Service;
  if (Request.Source.find("://") != std::string::npos)
    Service.emplace(Request.Source, Request.PauseSeconds);
  std::vector<SyzbotBug> Bugs =
      Service ? Service->list() : localBugs(Request, Result.Skipped);
  Result.InSource = Bugs.size();
  if (Request.Limit && Bugs.size() > Request.Limit)
    Bugs.resize(Request.Limit);

  if (!Service) {
    Result.Fetched = Bugs.size();
    for (SyzbotBug &Bug : std::exchange(Bugs, {}))
      Out.put(std::move(Bug));
  } else {
    addPendingBugs(Bugs, Out, *Service);
    try {
      fetchListed(*Service, Bugs, Request.Refresh, Out, Result);
    } catch (const Failure &) {
      if (Result.Fetched)
        note("{} saved in {}; the same command resumes",
             counted(Out.save(), "bug"), Request.Out.string());
      throw;
    }
    if (Result.Skipped && Result.Skipped == Bugs.size())
      throw Failure("no bug of {} could be fetched", Request.Source);
  }
  Result.InCache = Out.save();
  return Result;
}

} // namespace kreach
