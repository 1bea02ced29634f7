// One HTTP request at a time, over libcurl. Only http and https are spoken,
// compressed answers are decoded, and kreach names itself as the user agent.
#pragma once

#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
#include <chrono>
#include <map>

namespace kreach {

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

/// True if \p Text starts with http:// or https://.
bool isHttpUrl(std::string_view Text);

/// Escapes all but letters, digits, "-._~" and the characters of \p Keep.
std::string percentEncode(std::string_view Text, std::string_view Keep = "");

} // namespace kreach
