#include "kreach/History/Dashboard.h"
#include "Records.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <thread>

namespace kreach {
namespace {

std::string asJsonTarget(std::string_view Target) {
  return fmt::format("{}{}json=1&access=public", Target,
                     Target.find('?') == std::string_view::npos ? '?' : '&');
}

} // namespace

HttpResponse PoliteClient::send(const HttpRequest &Request) {
  using Seconds = HttpRetries::Seconds;
  constexpr unsigned Tries = 4;
  constexpr Seconds Longest(900);
  std::string Trouble;
  auto AfterTry = [&](const HttpResponse &Answer,
                      std::optional<Seconds> &Wait) {
    static const Regex Rate(
        R"(Allowed rate is (\d+) requests per (\d+) seconds)");
    Last = std::chrono::steady_clock::now();
    Trouble = Answer.Status
                  ? fmt::format("{} answered {}", Request.Url, Answer.Status)
                  : Answer.Body;
    if (!Wait)
      return;
    // syzbot counts refused requests too, so a whole window has to pass.
    if (auto Limit = Rate.find(Answer.Body); Limit && toUnsigned((*Limit)[1])) {
      Wait = std::min(Seconds(toUnsigned((*Limit)[2])), Longest);
      Pause = std::max(Pause, 1.1 * *Wait / toUnsigned((*Limit)[1]));
    }
    Wait = std::max(std::min(*Wait, Longest), Pause);
    note("{}; trying again in {}", Trouble, formatDuration(Wait->count()));
  };
  std::this_thread::sleep_until(Last + Pause);
  HttpResponse Answer;
  try {
    Answer = sendHttp(
        Request,
        {.Tries = Tries, .FirstWait = 2 * Pause, .AfterTry = AfterTry});
  } catch (const HttpFailure &Error) {
    throw ServiceFault("{}; run the same command later", Error.what());
  }
  if (Answer.Status == 429)
    throw Failure("{}, {} times in a row; run the same command later, with a "
                  "longer --delay",
                  Trouble, Tries);
  if (Answer.Status >= 500 || Answer.Status == 408 || Answer.Status == 409)
    throw ServiceFault("{}, {} times in a row; run the same command later",
                       Trouble, Tries);
  return Answer;
}

Dashboard::Dashboard(const std::string &Url, double PauseSeconds)
    : Client(PauseSeconds) {
  static const Regex SubsystemPage(R"(^(/[\w.-]+)/s/([^/?]+)/?(?:\?(.*))?$)");
  static const Regex OwnParameters(R"(([?&])json=1(?:&|$))");
  std::optional<HttpUrl> Parts = HttpUrl::parse(Url);
  if (!Parts)
    throw InputError("'{}' is no dashboard URL; try {}/upstream", Url,
                     SyzbotDashboard);
  Origin = Parts->Origin;
  Target = (Parts->Path == "/" ? "/upstream" : Parts->Path) + Parts->Query;
  // A subsystem's own page has no JSON form, but the list can be filtered.
  Target = SubsystemPage.replace(Target, R"(\1?label=subsystems:\2&\3)");
  Target = OwnParameters.replace(Target, R"(\1)");
  while (Target.ends_with('?') || Target.ends_with('&'))
    Target.pop_back();
}

std::string Dashboard::get(const std::string &Path,
                           std::string_view ContentType) {
  HttpResponse Answer = Client.send({.Url = Origin + Path});
  if (!Answer.succeeded())
    throw BugUnavailable("{}{} answered {} ({})", Origin, Path, Answer.Status,
                         Answer.Status == 307 || Answer.Status == 403
                             ? "not public"
                             : "check the URL in a browser");
  if (!Answer.header("content-type").starts_with(ContentType))
    throw BugUnavailable(
        "{}{} answered with '{}' instead of {}; use the URL of "
        "a bug or of a list, such as {}/upstream",
        Origin, Path, Answer.header("content-type"), ContentType, Origin);
  return std::move(Answer.Body);
}

/// A list takes any name, and only the subsystem's own page refuses one.
void Dashboard::checkSubsystem(std::string_view Name) {
  std::string Namespace =
      Origin + Target.substr(0, Target.find_first_of("/?", 1));
  HttpResponse Page =
      Client.send({.Url = fmt::format("{}/s/{}", Namespace, Name)});
  if (Page.Status == 301)
    throw InputError("the subsystem '{}' has a new name; see {}", Name,
                     Page.header("location"));
  if (Page.Status == 400 || Page.Status == 404)
    throw InputError("there is no subsystem '{}'; {}/subsystems lists them",
                     Name, Namespace);
}

bool Dashboard::listsBugsLike(const SyzbotBug &Bug) const {
  SyzbotBug Only;
  return !identifyBug(Only, Target) && Bug.Url.starts_with(Origin + '/');
}

std::vector<SyzbotBug> Dashboard::list() {
  static const Regex Label(R"(label=subsystems(?::|%3[Aa])([^&]+))");
  if (SyzbotBug Only; identifyBug(Only, Target, Origin))
    return {Only};
  std::string Url = Origin + Target;
  std::optional<std::vector<SyzbotBug>> Bugs = listedBugs(
      parseJson(get(asJsonTarget(Target), "application/json"), Url), Origin);
  if (!Bugs)
    throw InputError("{} is no list of bugs; try {}/upstream", Url, Origin);
  for (std::string_view Subsystem : Label.all(Target)) {
    if (Bugs->empty())
      checkSubsystem(Subsystem);
    for (SyzbotBug &Bug : *Bugs)
      Bug.Subsystems.emplace_back(Subsystem);
  }
  return std::move(*Bugs);
}

BugRecord Dashboard::fetch(const SyzbotBug &Listed) {
  static const Regex ReportLink(
      R"(/(?:text\?tag=CrashReport&(?:amp;)?|x/report\.txt\?)x=(-?\w+))");
  std::string Link = Listed.Extid.empty() ? "/bug?id=" + Listed.Id
                                          : "/bug?extid=" + Listed.Extid;
  BugRecord Bug;
  try {
    Bug = bugFromJson(
        parseJson(get(asJsonTarget(Link), "application/json"), Origin + Link),
        Origin + Link);
  } catch (const InputError &Error) {
    throw BugUnavailable("{}", Error.what());
  } catch (const ServiceFault &) {
    // If the list still comes, these bugs are at fault and not the service.
    if (++FaultsInARow % MaxFaultsInARow == 0)
      try {
        list();
      } catch (const BugUnavailable &Error) {
        throw Failure("{}", Error.what());
      }
    throw;
  }
  FaultsInARow = 0;
  identifyBug(Bug, Link, Origin);
  Bug.Subsystems = Listed.Subsystems;
  Bug.Complete = true;
  // Only the text's id is taken from the link, so it cannot lead elsewhere.
  if (std::string_view Text = ReportLink.group(Bug.ReportLink); !Text.empty())
    try {
      Bug.setReport(cleanText(
          get(fmt::format("/text?tag=CrashReport&x={}", Text), "text/plain")));
    } catch (const BugUnavailable &Error) {
      warn("no report for \"{}\": {}", Bug.Title, Error.what());
      Bug.Complete = false;
    }
  return Bug;
}

std::optional<std::vector<SyzbotBug>> listedBugs(const Json &Value,
                                                 std::string_view Origin) {
  if (!Value.contains("Bugs"))
    return std::nullopt;
  std::vector<SyzbotBug> Bugs;
  for (const Json &Item : loose::list(Value, "Bugs")) {
    SyzbotBug Bug{.Title = lineIn(Item, "title")};
    Bug.Type = bugTypeOf(Bug.Title);
    for (const Json &Fix : loose::list(Item, "fix-commits"))
      Bug.Fixes.push_back({lineIn(Fix, "hash"), lineIn(Fix, "title")});
    if (identifyBug(Bug, lineIn(Item, "link"), Origin))
      Bugs.push_back(std::move(Bug));
  }
  return Bugs;
}

} // namespace kreach
