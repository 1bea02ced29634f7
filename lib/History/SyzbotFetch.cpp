#include "kreach/History/SyzbotFetch.h"
#include "kreach/History/Dashboard.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

class CacheWriter {
public:
  CacheWriter(fs::path Path, const std::string &Source)
      : Path(std::move(Path)) {
    if (std::error_code Ignored; fs::is_directory(this->Path, Ignored))
      throw InputError("--out {} is a directory; name a file",
                       this->Path.string());
    else if (fs::exists(this->Path, Ignored) &&
             fs::file_size(this->Path, Ignored) > 0)
      Cache = SyzbotCache::load(this->Path);
    Cache.Source = Source;
  }

  SyzbotBug *find(const SyzbotBug &Like) {
    auto Found = std::ranges::find_if(Cache.Bugs, [&](const SyzbotBug &Bug) {
      return (!Bug.Extid.empty() && Bug.Extid == Like.Extid) ||
             (!Bug.Id.empty() && Bug.Id == Like.Id);
    });
    return Found == Cache.Bugs.end() ? nullptr : &*Found;
  }

  void put(const SyzbotBug &Bug) {
    SyzbotBug *Old = find(Bug);
    if (!Old)
      Cache.Bugs.push_back(Bug);
    else if (!Bug.FileHits.empty() || Old->FileHits.empty())
      *Old = Bug;
  }

  /// Saves unless that would take more than a tenth of the time.
  void checkpoint() {
    if (Clock::now() >= NextSave)
      save();
  }

  size_t save() {
    Clock::time_point Start = Clock::now();
    Cache.GeneratedAt = formatTime(std::time(nullptr));
    Cache.save(Path);
    NextSave = Clock::now() + 10 * (Clock::now() - Start);
    return Cache.Bugs.size();
  }

private:
  using Clock = std::chrono::steady_clock;
  fs::path Path;
  SyzbotCache Cache;
  Clock::time_point NextSave;
};

/// The links to bugs in a page of the dashboard that a browser saved.
std::vector<SyzbotBug> bugsInPage(std::string_view Html) {
  static const Regex Anchors(R"((<a [^>]*href="[^"]*/bug\?[^>]*>[^<]+</a>))");
  static const Regex Label(">([^<]+)<");
  std::vector<SyzbotBug> Bugs;
  for (std::string_view Anchor : Anchors.all(Html)) {
    SyzbotBug Bug{.Title = std::string(trim(Label.group(Anchor)))};
    Bug.Type = bugTypeOf(Bug.Title);
    if (identifyBug(Bug, Anchor))
      Bugs.push_back(std::move(Bug));
  }
  return Bugs;
}

std::vector<SyzbotBug> bugsInFile(const fs::path &File) {
  std::string Text = readText(File, MaxCacheSize);
  if (File.extension() == ".json" || trim(Text).starts_with('{')) {
    Json Value = parseJson(Text, File.string());
    if (auto Listed = listedBugs(Value))
      return std::move(*Listed);
    if (member(Value, "bugs").is_array())
      return SyzbotCache::load(File).Bugs;
    return {readBugFile(File, Value)};
  }
  if (trim(Text).starts_with('<'))
    if (std::vector<SyzbotBug> Linked = bugsInPage(Text); !Linked.empty())
      return Linked;
  CrashReport Report = readCrashReport(File);
  BugRecord Bug;
  Bug.setReport(Report.Text);
  if (!identifyBug(Bug, "/bug?extid=" + Report.Extid))
    Bug.Id = fmt::format("{:016x}", hashBytes(Report.Text));
  return {Bug};
}

/// In a folder: JSON, and reports that no JSON file claims.
bool standsAlone(const fs::path &File) {
  static const Regex Companion(R"(^(.*?)report\.txt$)");
  if (File.extension() != ".txt" && File.extension() != ".log")
    return File.extension() == ".json";
  std::string Name = File.string();
  auto Stem = Companion.find(Name);
  return !Stem || !(fs::exists(std::string((*Stem)[1]) + "json") ||
                    fs::exists(std::string((*Stem)[1]) + "details.json"));
}

std::vector<SyzbotBug> localBugs(const SyzbotFetchRequest &Request,
                                 size_t &Skipped) {
  std::vector<fs::path> Files = filesBelow(Request.Source);
  if (!fs::is_directory(Request.Source))
    return bugsInFile(Files.front());
  std::vector<SyzbotBug> Bugs;
  for (const fs::path &File : Files)
    if (std::error_code Ignored;
        standsAlone(File) && !fs::equivalent(File, Request.Out, Ignored))
      try {
        std::ranges::move(bugsInFile(File), std::back_inserter(Bugs));
      } catch (const InputError &Error) {
        warn("skipped: {}", Error.what());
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
    // A list shows of a bug's changes only that a fix has come.
    if (Old && Old->Complete && !Refresh &&
        Old->Fixes.size() >= Bug.Fixes.size()) {
      ++Result.AlreadyHad;
    } else {
      try {
        Out.put(Service.fetch(Bug));
        ++Result.Fetched;
        Out.checkpoint();
      } catch (const BugUnavailable &Error) {
        warn("skipped: {}", Error.what());
        ++Result.Skipped;
      }
    }
    Shown.advance();
  }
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
    for (const SyzbotBug &Bug : Bugs)
      Out.put(Bug);
    Result.Fetched = Bugs.size();
  } else {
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
