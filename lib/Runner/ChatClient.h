// One request to a chat-completions server, with its retries.
#pragma once

#include "Backends.h"
#include "kreach/Support/Http.h"
#include <atomic>

namespace kreach {

/// The server will not take this request as it stands.
class ChatRefused : public Failure {
public:
  ChatRefused(int Status, const std::string &Message)
      : Failure("{}", Message), Status(Status) {}
  /// Any other status may as well be the server's own fault.
  bool blamesRequest() const { return Status == 400 || Status == 422; }

private:
  int Status;
};

/// True if a server's error says that the model cannot call tools.
bool saysNoTools(std::string_view Complaint);

/// The variable whose key \p Server gets; empty if it gets none.
std::string keyVariableFor(const HttpUrl &Server, const RunnerOptions &Options);

/// Safe to use from several threads.
class ChatClient {
public:
  using Clock = std::chrono::steady_clock;
  enum class Api : uint8_t { Chat, Responses };

  /// Throws InputError for a bad URL.
  explicit ChatClient(const RunnerOptions &Options);

  /// The reply, cleared of the key should the server repeat it. Both are in the
  /// form of chat completions, whichever API carries them. Each try is added to
  /// \p Events.
  Json complete(Api Through, const Json &Body, Clock::time_point Deadline,
                std::vector<RunEvent> &Events) const;

  /// llama.cpp leaves the tools out, without a word, if the model's chat
  /// template has no place for them. False until the server is known to be one.
  bool dropsTools() const;

private:
  std::string key() const;
  std::string withoutKey(std::string Text) const;
  std::string complaintOf(const HttpResponse &Reply) const;

  HttpUrl Server;
  std::string KeyVariable;
  mutable std::atomic<bool> IsLlamaCpp;
  mutable std::mutex Asking;
  mutable std::optional<bool> DropsTools;
};

} // namespace kreach
