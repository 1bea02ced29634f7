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

  /// Tries a few times after a 429, a 5xx or a lost connection, then throws
  /// Failure. Any other status is an answer.
  HttpResponse send(const HttpRequest &Request);

private:
  using Seconds = std::chrono::duration<double>;
  Seconds backOff(const HttpResponse &Refusal, unsigned Attempt);

  Seconds Pause;
  std::chrono::steady_clock::time_point Last;
};

/// This bug cannot be had, though others may: it is private, gone or garbled.
class BugUnavailable : public Failure {
public:
  using Failure::Failure;
};

class Dashboard {
public:
  /// \p Url is that of a list, a subsystem's page or one bug.
  Dashboard(std::string Url, double PauseSeconds);

  /// The bugs that the URL names, with little more than their titles.
  std::vector<SyzbotBug> list();
  /// Throws BugUnavailable, or Failure if the service itself fails.
  BugRecord fetch(const SyzbotBug &Listed);

private:
  std::string get(const std::string &Target, std::string_view ContentType);

  std::string Origin, Target;
  PoliteClient Client;
};

/// The bugs of a list's JSON; empty if \p Value is no list.
std::optional<std::vector<SyzbotBug>>
listedBugs(const Json &Value, std::string_view Origin = SyzbotDashboard);

} // namespace kreach
