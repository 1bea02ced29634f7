// MCP's messages, whichever transport carries them.
#pragma once

#include "kreach/Mcp/Server.h"
#include "kreach/Support/Json.h"

namespace kreach {

constexpr size_t McpMessageLimit = 4 * MiB;
constexpr const char *StatelessRevision = "2026-07-28";

struct RpcError {
  enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    NoSuchMethod = -32601,
    InvalidParams = -32602,
    HeaderMismatch = -32020,
    UnsupportedRevision = -32022,
  };
  Code Why;
  std::string Message;
  Json Data;
};

/// Has no id unless \p Id is one that a request may have.
Json errorReply(const Json &Id, const RpcError &Error);

/// Throws RpcError.
Json parseMcp(std::string_view Text);

/// The revision that a request names in its _meta; null if it names none.
const Json &revisionOf(const Json &Message);
/// Throws RpcError unless kreach speaks \p Revision.
void checkRevision(const Json &Revision);

/// The id of the request that \p Message cancels; null if it cancels none.
Json requestCancelledBy(const Json &Message);

/// For one message or a list of them. Null if there is to be no reply.
Json replyToMcp(const Toolbox &Tools, const Json &Message,
                const McpToolCaller &Call);

} // namespace kreach
