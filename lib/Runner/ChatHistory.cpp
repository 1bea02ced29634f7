#include "ChatHistory.h"
#include "Backends.h"
#include "ResponsesApi.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

/// Thinking models refuse a history that lacks the thoughts behind their calls.
constexpr const char *ReturnedMessageKeys[] = {
    "reasoning_content", "reasoning", "reasoning_details", "extra_content",
    ResponseItemsKey};

/// A local server reads a chat template's marks wherever they stand, so with
/// one a comment in the source could end the user's turn and forge another. A
/// space after the first character makes the mark text.
std::string withoutChatMarks(std::string_view Text) {
  static const Regex Angled(
      R"(<((?:\||｜)[^\s<>]{1,40}>|\w{1,40}\|>|(?:start|end)_of_turn>|/?s>))"),
      Squared(R"(\[(/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)\]))");
  return Squared.replace(Angled.replace(Text, R"(< \1)"), R"([ \1)");
}

} // namespace

void ChatHistory::addUser(std::string_view Text) {
  Messages.push_back({{"role", "user"}, {"content", withoutChatMarks(Text)}});
  BytesGiven += Text.size();
}

std::vector<ChatToolCall> ChatHistory::addModel(const Json &Message) {
  Json Kept{{"role", "assistant"},
            {"content", loose::text(Message, "/content")}};
  for (const char *Key : ReturnedMessageKeys)
    if (!member(Message, Key).is_null())
      Kept[Key] = Message[Key];

  std::vector<ChatToolCall> Calls;
  for (const Json &Made : loose::list(Message, "/tool_calls")) {
    // The arguments are JSON within a string, except on some local servers.
    const Json &Given = member(Made, "/function/arguments");
    ChatToolCall Call{
        loose::text(Made, "/id"), loose::text(Made, "/function/name"),
        Given.is_string() ? Given.get<std::string>() : dumpJson(Given, -1)};
    ++CallsMade;
    if (Call.Id.empty())
      Call.Id = fmt::format("call{:05}", CallsMade);
    if (Call.Arguments.empty())
      Call.Arguments = "{}";
    // Gemini's calls have members of their own, which it wants back. llama.cpp
    // and vLLM refuse a history with arguments that they cannot parse.
    Json Returned = Made.is_object() ? Made : Json::object();
    Returned.update(
        {{"id", Call.Id},
         {"type", "function"},
         {"function",
          {{"name", Call.Name},
           {"arguments",
            jsonOrNull(Call.Arguments).is_object() ? Call.Arguments : "{}"}}}});
    Kept["tool_calls"].push_back(std::move(Returned));
    Calls.push_back(std::move(Call));
  }
  Messages.push_back(std::move(Kept));
  return Calls;
}

void ChatHistory::addToolAnswer(const ChatToolCall &Call,
                                std::string_view Text) {
  Messages.push_back({{"role", "tool"},
                      {"tool_call_id", Call.Id},
                      {"content", withoutChatMarks(Text)}});
  BytesGiven += Text.size();
}

} // namespace kreach
