#include "ResponsesApi.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {
namespace {

Json responseItemsOf(const Json &Messages) {
  Json Items = Json::array();
  for (const Json &Message : Messages)
    if (Message.contains(ResponseItemsKey))
      for (const Json &Item : Message[ResponseItemsKey])
        Items.push_back(Item);
    else if (Message["role"] == "tool")
      Items.push_back({{"type", "function_call_output"},
                       {"call_id", Message["tool_call_id"]},
                       {"output", Message["content"]}});
    else
      Items.push_back(Message);
  return Items;
}

Json withMembers(Json Object, const Json &More) {
  Object.update(More);
  return Object;
}

std::string finishReasonOf(const Json &Response) {
  std::string Status = loose::text(Response, "/status"),
              Reason = loose::text(Response, "/incomplete_details/reason");
  return Status == "completed" ? "stop" : Reason.empty() ? Status : Reason;
}

} // namespace

Json toResponsesRequest(const Json &Chat) {
  // Unless told otherwise, this API keeps the prompt and the reply.
  Json Body{{"store", false},
            {"include", Json::array({"reasoning.encrypted_content"})}};
  for (const auto &[Name, Value] : Chat.items())
    if (Name == "messages")
      Body["input"] = responseItemsOf(Value);
    else if (Name == "tools")
      for (const Json &Offered : Value)
        Body["tools"].push_back(withMembers(
            {{"type", "function"}, {"strict", false}}, Offered["function"]));
    else if (Name == "response_format")
      Body["text"]["format"] =
          withMembers({{"type", "json_schema"}}, Value["json_schema"]);
    else if (Name == "reasoning_effort")
      Body["reasoning"] = {{"effort", Value}};
    else if (Name == "max_tokens" || Name == "max_completion_tokens")
      // It takes no lower limit.
      Body["max_output_tokens"] = std::max(Value.get<uint64_t>(), uint64_t(16));
    else
      Body[Name] = Value;
  return Body;
}

Json fromResponsesReply(const Json &Response) {
  if (!member(Response, "/output").is_array())
    return {};
  Json Calls = Json::array();
  std::string Text, Refusal;
  for (const Json &Item : Response["output"])
    if (member(Item, "type") == "function_call") {
      Calls.push_back({{"id", member(Item, "call_id")},
                       {"function",
                        {{"name", member(Item, "name")},
                         {"arguments", member(Item, "arguments")}}}});
    } else if (member(Item, "type") == "message") {
      // Earlier messages are remarks on the way to the last.
      Text.clear();
      for (const Json &Part : loose::list(Item, "content")) {
        Text += loose::text(Part, "text");
        Refusal += loose::text(Part, "refusal");
      }
    }
  Json Choice{{"message",
               {{"content", Text},
                {"refusal", Refusal},
                {"tool_calls", Calls},
                {ResponseItemsKey, Response["output"]}}},
              {"finish_reason", finishReasonOf(Response)}};
  const Json &Usage = member(Response, "usage");
  return {{"model", member(Response, "model")},
          {"choices", Json::array({Choice})},
          {"usage",
           {{"prompt_tokens", member(Usage, "input_tokens")},
            {"prompt_tokens_details", member(Usage, "input_tokens_details")},
            {"completion_tokens", member(Usage, "output_tokens")}}}};
}

} // namespace kreach
