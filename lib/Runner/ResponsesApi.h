// Chat completions, said in OpenAI's Responses API. Some models call tools
// while they reason only there.
#pragma once

#include "kreach/Support/Json.h"

namespace kreach {

/// Where a message keeps the items of the response that it was made from. They
/// hold the model's reasoning, and go back as they came.
constexpr const char *ResponseItemsKey = "response_items";

Json toResponsesRequest(const Json &Chat);
Json fromResponsesReply(const Json &Response);

} // namespace kreach
