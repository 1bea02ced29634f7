// One HTTP request at a time, over libcurl. Only http and https are spoken,
// compressed answers are decoded, and kreach names itself as the user agent. A
// server on this machine is never reached through a proxy.
#pragma once

#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
#include <chrono>
#include <map>

namespace kreach {

/// A URL's parts, as libcurl reads them when it sends a request.
struct HttpUrl {
  /// All before the path, such as "http://localhost:8080".
  std::string Origin;
  /// In lower case, without a final dot or the brackets of an IPv6 address.
  std::string Host;
  /// The path starts with '/', and the query, if there is one, with '?'.
  std::string Path, Query;
  bool IsHttps = false;

  /// Empty unless \p Text is a valid http:// or https:// URL.
  static std::optional<HttpUrl> parse(const std::string &Text);
  /// True if the host is this machine, in any spelling. Asks no name server.
  bool isLoopback() const;
};

struct HttpRequest {
  std::string Url;
  /// With a body the request is a POST, without one a GET.
  std::optional<std::string> Body;
  std::map<std::string, std::string> Headers;
  /// For the whole exchange. Zero waits for ever.
  std::chrono::milliseconds Timeout = std::chrono::seconds(60);
  /// For the answer's body, after decoding.
  size_t BodyLimit = 64 * MiB;
};

struct HttpResponse {
  int Status = 0;
  /// Names are in lower case.
  std::map<std::string, std::string> Headers;
  std::string Body;
  /// Zero if the server asks for no wait.
  std::chrono::seconds RetryAfter{0};

  bool succeeded() const { return Status >= 200 && Status < 300; }
  /// Empty if absent. \p Name is in lower case.
  std::string header(const std::string &Name) const;
};

/// No whole answer arrived.
class HttpFailure : public Failure {
public:
  enum class Cause : uint8_t { Connection, TimedOut, TooLarge };
  HttpFailure(Cause Why, const std::string &Message)
      : Failure("{}", Message), Why(Why) {}
  Cause Why;
};

/// Any status is an answer. Redirects are not followed, so credentials go only
/// where the caller sent them. Throws InputError for a bad URL or header, and
/// HttpFailure. Safe to call from several threads.
HttpResponse sendHttp(const HttpRequest &Request);

struct HttpRetries {
  using Seconds = std::chrono::duration<double>;

  unsigned Tries = 1;
  /// Doubles with each try. A server's Retry-After takes its place.
  Seconds FirstWait{0.5};
  /// No try lasts beyond it, and no wait: that throws HttpFailure at once.
  std::chrono::steady_clock::time_point Deadline =
      std::chrono::steady_clock::time_point::max();
  /// May correct an answer before its status decides on another try.
  std::function<void(HttpResponse &)> Amend;
  /// Is called after each try. If no answer came, the status is 0 and the body
  /// says why. \p Wait is the time until the next try, or empty if there is to
  /// be none; the function may change or reset a wait.
  std::function<void(const HttpResponse &, std::optional<Seconds> &Wait)>
      AfterTry;
};

/// Tries again after a lost connection, 408, 409, 429 and 5xx. Ends as the last
/// try does.
HttpResponse sendHttp(HttpRequest Request, const HttpRetries &Retries);

/// Escapes all but letters, digits, "-._~" and the characters of \p Keep.
std::string percentEncode(std::string_view Text, std::string_view Keep = "");

} // namespace kreach
