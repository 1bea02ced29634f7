// syzbot's dashboard, read politely through its JSON interface. Only lists,
// bugs and crash reports are asked for: never a reproducer, never another host.
#pragma once

#include "kreach/History/BugRecord.h"
#include "kreach/Support/Http.h"

namespace kreach {

/// Keeps a pause between requests to one service, and backs off when told to.
class PoliteClient {
public:
  explicit PoliteClient(double PauseSeconds) : Pause(PauseSeconds) {}

  /// Tries a few times after a 429, a 5xx or a lost connection. Then throws
  /// Failure for a 429, and else ServiceFault. Any other status is an answer.
  HttpResponse send(const HttpRequest &Request);

private:
  HttpRetries::Seconds Pause;
  std::chrono::steady_clock::time_point Last;
};

/// This bug cannot be had, though others may: it is private, gone or garbled.
class BugUnavailable : public Failure {
public:
  using Failure::Failure;
};

/// The service failed on this request, and may not on a later day.
class ServiceFault : public BugUnavailable {
public:
  using BugUnavailable::BugUnavailable;
};

/// After this many ServiceFaults in a row, the service itself is in doubt.
constexpr unsigned MaxFaultsInARow = 3;

class Dashboard {
public:
  /// \p Url is that of a list, a subsystem's page or one bug.
  Dashboard(const std::string &Url, double PauseSeconds);

  /// The bugs that the URL names, with little more than their titles. Throws
  /// InputError if it names a subsystem that the dashboard does not have.
  std::vector<SyzbotBug> list();
  /// Throws BugUnavailable, or Failure if the service itself fails.
  BugRecord fetch(const SyzbotBug &Listed);
  /// True if the URL is that of a list, on the dashboard that \p Bug came from.
  bool listsBugsLike(const SyzbotBug &Bug) const;

private:
  std::string get(const std::string &Target, std::string_view ContentType);
  void checkSubsystem(std::string_view Name);

  std::string Origin, Target;
  PoliteClient Client;
  unsigned FaultsInARow = 0;
};

/// The bugs of a list's JSON; empty if \p Value is no list.
std::optional<std::vector<SyzbotBug>>
listedBugs(const Json &Value, std::string_view Origin = SyzbotDashboard);

} // namespace kreach
