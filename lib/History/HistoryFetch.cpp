// Bugs from syzbot's dashboard, and their threads from a public-inbox.
#include "Store.h"
#include "kreach/History/Dashboard.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

class Inbox {
public:
  Inbox(std::string Base, double PauseSeconds)
      : Url(std::move(Base)), Client(PauseSeconds) {
    if (!isHttpUrl(Url))
      throw InputError("--lore takes the URL of a public-inbox, not '{}'", Url);
    if (!Url.ends_with('/'))
      Url += '/';
  }

  /// An mbox of every thread that names the bug: its report, and each patch
  /// with its tag, whatever the title.
  std::string threadsOf(const std::string &Bug) {
    HttpResponse Answer = Client.send(
        {.Url = fmt::format("{}?x=m&t=1&q={}", Url, percentEncode(Bug)),
         .Body = "",
         .Timeout = std::chrono::minutes(5)});
    if (Answer.Status == 404)
      return "";
    if (!Answer.succeeded() || !Answer.Body.starts_with("\x1f\x8b"))
      throw Failure(
          "{} answered {} with a page instead of mail, perhaps its bot "
          "check; import mbox files instead, or pass --no-mail",
          Url, Answer.Status);
    try {
      return unpack(Answer.Body, MaxMailboxSize, "the mail from " + Url);
    } catch (const InputError &Error) {
      throw Failure("{}", Error.what());
    }
  }

private:
  std::string Url;
  PoliteClient Client;
};

class HistoryFetcher {
public:
  HistoryFetcher(const fs::path &File, const HistoryFetchRequest &Request)
      : Request(Request), Service(Request.Source, Request.PauseSeconds),
        Out(File) {
    if (!Request.Lore.empty())
      Lore.emplace(Request.Lore, Request.PauseSeconds);
  }

  ImportResult run() {
    std::vector<SyzbotBug> Bugs = Service.list();
    std::erase_if(Bugs, [&](const SyzbotBug &Bug) {
      return !needs(Bug, "bug") && !(Lore && needs(Bug, "mail"));
    });
    if (Request.Limit && Bugs.size() > Request.Limit) {
      note("fetching {} of {} missing bugs; run again for more, or use --limit "
           "0",
           Request.Limit, Bugs.size());
      Bugs.resize(Request.Limit);
    }
    try {
      Progress Shown("bugs", Bugs.size());
      for (const SyzbotBug &Bug : Bugs) {
        fetch(Bug);
        Shown.advance();
      }
    } catch (const Failure &) {
      note("the history holds {}; the same command resumes",
           counted(finish().Lifecycles, "bug"));
      throw;
    }
    return finish();
  }

private:
  /// A bug that has gained a fix since it was fetched is fetched again.
  static std::string stage(const SyzbotBug &Bug, const std::string &What) {
    return Bug.Fixes.empty() ? What : What + " with fix";
  }

  bool needs(const SyzbotBug &Bug, const std::string &What) {
    return Request.Refresh || !Out.wasFetched(Bug.key(), stage(Bug, What));
  }

  template <typename Action>
  void save(const SyzbotBug &Bug, const std::string &What, Action Add) {
    Out.begin();
    Add();
    Out.markFetched(Bug.key(), stage(Bug, What));
    Out.commit();
  }

  void fetch(const SyzbotBug &Listed) {
    if (needs(Listed, "bug"))
      try {
        BugRecord Bug = Service.fetch(Listed);
        save(Listed, "bug", [&] { Out.add(Bug, "syzbot"); });
      } catch (const BugUnavailable &Error) {
        // Marked all the same, or private bugs would use up every later
        // --limit.
        save(Listed, "bug", [&] { Out.skip(Error.what()); });
      }
    if (Lore && needs(Listed, "mail")) {
      std::string Mailbox = Lore->threadsOf(Listed.key());
      save(Listed, "mail",
           [&] { Out.addMailbox(Mailbox, "the threads of " + Listed.key()); });
    }
  }

  ImportResult finish() {
    Out.begin();
    ImportResult Result = Out.finish();
    Out.commit();
    return Result;
  }

  const HistoryFetchRequest &Request;
  Dashboard Service;
  std::optional<Inbox> Lore;
  HistoryWriter Out;
};

} // namespace

ImportResult fetchHistory(const fs::path &File,
                          const HistoryFetchRequest &Request) {
  return HistoryFetcher(File, Request).run();
}

} // namespace kreach
