// The messages of one conversation, as a chat-completions server takes them.
#pragma once

#include "kreach/Support/Json.h"

namespace kreach {

struct ChatToolCall {
  std::string Id, Name;
  /// As the model wrote them, which may be no JSON.
  std::string Arguments;
};

class ChatHistory {
public:
  void addUser(std::string_view Text);
  /// Adds the model's \p Message, and returns the calls in it. Each must get an
  /// addToolAnswer.
  std::vector<ChatToolCall> addModel(const Json &Message);
  void addToolAnswer(const ChatToolCall &Call, std::string_view Text);

  const Json &messages() const { return Messages; }
  /// Of the prompts and the tools' answers, which every server must count.
  size_t bytesGiven() const { return BytesGiven; }
  bool hasToolCalls() const { return CallsMade; }

private:
  Json Messages = Json::array();
  size_t BytesGiven = 0, CallsMade = 0;
};

} // namespace kreach
