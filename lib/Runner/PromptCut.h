// Finding out whether a server left part of a conversation out. Some cut a
// prompt that does not fit, or drop its oldest messages, and say nothing.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <functional>
#include <optional>

namespace kreach {

/// True if \p Reply, to messages with that many bytes of text, calls for
/// wasCut. That costs a request, so most replies do not.
bool mayBeCut(const Json &Reply, size_t Bytes);

/// Gives the tokens that the server counts in some messages; empty if it
/// refuses them as too long, which a server that cuts does not do.
using PromptCounter = std::function<std::optional<uint64_t>(const Json &)>;

/// Pads the first of the \p Messages by as many tokens as \p Reply took. If the
/// server's count does not grow by those, then either it does not read all of
/// that message, or the reply pushed part of it out of the context.
bool wasCut(const Json &Messages, const Json &Reply,
            const PromptCounter &Count);

} // namespace kreach
