#include "kreach/History/Dashboard.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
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
  constexpr unsigned Attempts = 4;
  Seconds Wait = Pause;
  for (unsigned Attempt = 1;; ++Attempt) {
    std::this_thread::sleep_until(Last + Wait);
    HttpResponse Answer;
    std::string Trouble;
    try {
      Answer = sendHttp(Request);
      Trouble = fmt::format("{} answered {}", Request.Url, Answer.Status);
    } catch (const HttpFailure &Error) {
      if (Error.Why == HttpFailure::Cause::TooLarge)
        throw;
      Trouble = Error.what();
    }
    Last = std::chrono::steady_clock::now();
    if (Answer.Status && Answer.Status != 429 && Answer.Status < 500)
      return Answer;
    if (Attempt == Attempts)
      throw Failure("{}, {} times in a row; run the same command later{}",
                    Trouble, Attempts,
                    Answer.Status == 429 ? ", with a longer --delay" : "");
    Wait = backOff(Answer, Attempt);
    note("{}; trying again in {}", Trouble, formatDuration(Wait.count()));
  }
}

/// syzbot counts refused requests too, so a whole window has to pass.
PoliteClient::Seconds PoliteClient::backOff(const HttpResponse &Refusal,
                                            unsigned Attempt) {
  static const Regex Rate(
      R"(Allowed rate is (\d+) requests per (\d+) seconds)");
  constexpr Seconds Longest(900);
  Seconds Asked(toUnsigned(Refusal.header("retry-after")));
  if (auto Limit = Rate.find(Refusal.Body); Limit && toUnsigned((*Limit)[1])) {
    Asked = std::min(Seconds(toUnsigned((*Limit)[2])), Longest);
    Pause = std::max(Pause, 1.1 * Asked / toUnsigned((*Limit)[1]));
  }
  return std::min(std::max(Asked, Pause * (1 << Attempt)), Longest);
}

Dashboard::Dashboard(std::string Url, double PauseSeconds)
    : Client(PauseSeconds) {
  static const Regex Parts(R"((?i)^(https?://[^/?#]+)/?([^#]*))");
  static const Regex SubsystemPage(R"(^(/[\w.-]+)/s/([\w-]+)/?$)");
  static const Regex OwnParameters(R"(([?&])json=1(?:&|$))");
  auto Found = Parts.find(Url);
  if (!Found)
    throw InputError("'{}' is no dashboard URL; try {}/upstream", Url,
                     SyzbotDashboard);
  Origin = (*Found)[1];
  Target = "/" + std::string((*Found)[2].empty() ? "upstream" : (*Found)[2]);
  // A subsystem's own page has no JSON form, but the list can be filtered.
  Target = SubsystemPage.replace(Target, R"(\1?label=subsystems:\2)");
  Target = OwnParameters.replace(Target, R"(\1)");
  if (Target.ends_with('?') || Target.ends_with('&'))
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

std::vector<SyzbotBug> Dashboard::list() {
  static const Regex Label(R"(label=subsystems(?::|%3[Aa])([\w-]+))");
  if (SyzbotBug Only; identifyBug(Only, Target, Origin))
    return {Only};
  std::string Url = Origin + Target;
  std::optional<std::vector<SyzbotBug>> Bugs = listedBugs(
      parseJson(get(asJsonTarget(Target), "application/json"), Url), Origin);
  if (!Bugs)
    throw InputError("{} is no list of bugs; try {}/upstream", Url, Origin);
  for (SyzbotBug &Bug : *Bugs)
    for (std::string_view Subsystem : Label.all(Target))
      Bug.Subsystems.emplace_back(Subsystem);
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
  }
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
    SyzbotBug Bug{.Title = loose::text(Item, "title")};
    Bug.Type = bugTypeOf(Bug.Title);
    for (const Json &Fix : loose::list(Item, "fix-commits"))
      Bug.Fixes.push_back(
          {loose::text(Fix, "hash"), loose::text(Fix, "title")});
    if (identifyBug(Bug, loose::text(Item, "link"), Origin))
      Bugs.push_back(std::move(Bug));
  }
  return Bugs;
}

} // namespace kreach
