// Bugs from syzbot's dashboard, and their threads from a public-inbox.
#include "Store.h"
#include "kreach/History/Dashboard.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

class Inbox {
public:
  Inbox(std::string Base, double PauseSeconds)
      : Url(std::move(Base)), Client(PauseSeconds) {
    if (!HttpUrl::parse(Url))
      throw InputError("--lore takes the URL of a public-inbox, not '{}'", Url);
    if (!Url.ends_with('/'))
      Url += '/';
  }

  /// An mbox of every thread that names the bug: its report, and each patch
  /// with its tag, whatever the title. Throws ServiceFault if it did not come
  /// whole.
  std::string threadsOf(const std::string &Bug) {
    HttpResponse Answer = Client.send(
        {.Url = fmt::format("{}?x=m&t=1&q={}", Url, percentEncode(Bug)),
         .Body = "",
         .Timeout = std::chrono::minutes(5)});
    if (Answer.Status == 404 &&
        trim(Answer.Body).starts_with("No results found"))
      return "";
    if (Answer.Status == 404)
      throw Failure("{} answered 404, and not as a public-inbox answers an "
                    "empty search; check --lore",
                    Url);
    std::string Mailbox;
    try {
      Mailbox = unpack(Answer.Body, MaxMailboxSize, "the mail of " + Bug);
    } catch (const InputError &Error) {
      throw ServiceFault("{}", Error.what());
    }
    if (Answer.succeeded() && Mailbox.empty())
      throw ServiceFault("{} gave an empty answer for {}", Url, Bug);
    if (!Answer.succeeded() || !looksLikeMail(Mailbox))
      throw Failure(
          "{} answered {} with a page instead of mail, perhaps its bot "
          "check; import mbox files instead, or pass --no-mail",
          Url, Answer.Status);
    return Mailbox;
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
    std::vector<SyzbotBug> Listed = Service.list(), Bugs = bugsToFetch(Listed);
    try {
      Progress Shown("bugs", Bugs.size());
      for (const SyzbotBug &Bug : Bugs) {
        fetch(Bug);
        Shown.advance();
      }
    } catch (const Failure &) {
      // A history that cannot be written cannot be finished either.
      if (Saving)
        throw;
      note("the history holds {}; the same command resumes",
           counted(finish().Lifecycles, "bug"));
      throw;
    }
    ImportResult Result = finish();
    if (Faults && Faults == Listed.size())
      throw Failure("no bug of {} could be fetched", Request.Source);
    return Result;
  }

private:
  /// A bug that has gained a fix since it was fetched is fetched again.
  static std::string stage(const SyzbotBug &Bug, const std::string &What) {
    return Bug.Fixes.empty() ? What : What + " with fix";
  }

  bool has(const SyzbotBug &Bug, const std::string &What) {
    return Out.wasFetched(Bug.key(), stage(Bug, What));
  }

  bool needsBug(const SyzbotBug &Listed) {
    std::optional<SyzbotBug> Stored = Out.storedBug(Listed.key());
    return Request.Refresh || !has(Listed, "bug") ||
           (Stored && Stored->isBehind(Listed));
  }

  bool needsMail(const SyzbotBug &Listed) {
    return Lore && (Request.Refresh || !has(Listed, "mail"));
  }

  /// Bugs that failed before, or wait for their fix, are asked for again beside
  /// the limit. Otherwise they could use it up in every run.
  std::vector<SyzbotBug> bugsToFetch(const std::vector<SyzbotBug> &Listed) {
    std::vector<SyzbotBug> New, Again;
    for (const SyzbotBug &Bug : Listed)
      if (needsBug(Bug) || needsMail(Bug)) {
        bool Done = has(Bug, "bug") && !needsMail(Bug);
        (!Request.Refresh && (Done || has(Bug, "fault")) ? Again : New)
            .push_back(Bug);
      }
    if (Request.Limit && New.size() > Request.Limit) {
      note("fetching {} of {} missing bugs; run again for more, or use --limit "
           "0",
           Request.Limit, New.size());
      New.resize(Request.Limit);
    }
    std::ranges::move(Again, std::back_inserter(New));
    return New;
  }

  template <typename Action>
  void save(const SyzbotBug &Bug, const std::string &What, Action Add) {
    Saving = true;
    Out.begin();
    Add();
    Out.markFetched(Bug.key(), stage(Bug, What));
    Out.commit();
    Saving = false;
  }

  void fetchBug(const SyzbotBug &Listed) {
    try {
      BugRecord Bug = Service.fetch(Listed);
      save(Listed, "bug", [&] {
        // What changed the bug may have come with mail.
        if (Out.add(Bug, "syzbot"))
          Out.unmarkFetched(Listed.key(), stage(Listed, "mail"));
      });
    } catch (const ServiceFault &Error) {
      ++Faults;
      save(Listed, "fault", [&] { Out.skip(Error.what()); });
    } catch (const BugUnavailable &Error) {
      // A private bug stays private.
      save(Listed, "bug", [&] { Out.skip(Error.what()); });
    }
  }

  void fetchMail(const SyzbotBug &Listed, Inbox &From) {
    try {
      std::string Mailbox = From.threadsOf(Listed.key());
      MailFaultsInARow = 0;
      save(Listed, "mail",
           [&] { Out.addMailbox(Mailbox, "the threads of " + Listed.key()); });
    } catch (const ServiceFault &Error) {
      bool IsNew = !has(Listed, "fault");
      save(Listed, "fault", [&] { Out.skip(Error.what()); });
      if (IsNew && ++MailFaultsInARow == MaxFaultsInARow)
        throw Failure("{} failed for {} bugs in a row; try again later, or "
                      "pass --no-mail",
                      Request.Lore, MaxFaultsInARow);
    }
  }

  void fetch(const SyzbotBug &Listed) {
    if (needsBug(Listed))
      fetchBug(Listed);
    if (Lore && needsMail(Listed))
      fetchMail(Listed, *Lore);
  }

  ImportResult finish() {
    Out.begin();
    return Out.finish();
  }

  const HistoryFetchRequest &Request;
  Dashboard Service;
  std::optional<Inbox> Lore;
  HistoryWriter Out;
  size_t Faults = 0, MailFaultsInARow = 0;
  bool Saving = false;
};

} // namespace

ImportResult fetchHistory(const fs::path &File,
                          const HistoryFetchRequest &Request) {
  return HistoryFetcher(File, Request).run();
}

} // namespace kreach
