// The Model Context Protocol over standard input and output, for tools alone.
// It serves the revisions with a handshake (to 2025-11-25) and the one without
// (2026-07-28) on the same connection.
#pragma once

#include "kreach/Runner/Toolbox.h"

namespace kreach {

/// The reply to one line from the client; empty for a notification.
std::string answerMcp(const Toolbox &Tools, std::string_view Line);

/// Answers until standard input closes.
void serveMcp(const Toolbox &Tools);

} // namespace kreach
