// Stand-ins for a model: a script in the place of Codex CLI or Claude Code, and
// the replies of a chat-completions server.
#pragma once

#include "MockServer.h"

namespace kreach::test {

/// Writes an executable bash script and returns its path.
fs::path writeScript(const fs::path &Path, const std::string &Body);

/// What `codex exec --json` prints for a turn of 100 + 10 tokens.
std::string codexEvents(const std::string &Answer);

/// A reply of 100000 + 10 tokens.
MockReply chatAnswer(const std::string &Text);
MockReply chatToolCall(const std::string &Name, const std::string &Arguments);

/// False once a process has ended. Gives one that was just killed time to die.
bool staysAlive(int ProcessId);

} // namespace kreach::test
