// The Model Context Protocol, for tools alone, over standard input and output
// or over Streamable HTTP. It serves the revisions with a handshake (to
// 2025-11-25) and the one without (2026-07-28) on the same connection.
#pragma once

#include "kreach/Runner/Toolbox.h"

namespace kreach {

struct LoopbackPort;

/// Runs a tool for the request \p Id. Empty if the client cancelled it.
using McpToolCaller = std::function<std::optional<ToolResult>(
    const Json &Id, const std::string &Name, const Json &Arguments)>;

/// The reply to one line from the client; empty if it gets none. Without
/// \p Call, a tool runs in this process.
std::string answerMcp(const Toolbox &Tools, std::string_view Line,
                      const McpToolCaller &Call = {});

struct ServedTools {
  Toolbox Tools;
  /// Work that any call needs first. A cancellation does not stop it, or a
  /// client with a short timeout would start it again for ever.
  std::function<void()> Prepare;
};

/// Answers until standard input closes.
void serveMcp(const ServedTools &Served);

/// Answers this user's requests to /mcp, until the program is interrupted.
[[noreturn]] void serveMcpHttp(const ServedTools &Served, LoopbackPort Port);

} // namespace kreach
