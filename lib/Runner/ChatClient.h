// One request to a chat-completions server, with its retries.
#pragma once

#include "Backends.h"
#include "kreach/Support/Http.h"

namespace kreach {

/// The server will not take this request as it stands: HTTP 400 or 422.
class ChatRefused : public Failure {
public:
  using Failure::Failure;
};

/// The variable whose key \p Server gets; empty if it gets none.
std::string keyVariableFor(const HttpUrl &Server, const RunnerOptions &Options);

class ChatClient {
public:
  using Clock = std::chrono::steady_clock;

  /// Reads the key from the environment. Throws InputError for a bad URL.
  explicit ChatClient(const RunnerOptions &Options);

  /// The reply, cleared of the key should the server repeat it. Each try is
  /// added to \p Events.
  Json complete(const Json &Body, Clock::time_point Deadline,
                std::vector<RunEvent> &Events) const;

private:
  std::string withoutKey(std::string Text) const;
  std::string complaintOf(const HttpResponse &Reply) const;

  std::string Url, Key, KeyVariable;
};

} // namespace kreach
