// Runs tools in a forked process, so that a call can be stopped at any point,
// and so that a tool that crashes costs only its call. The process is kept from
// one call to the next, with the index that it has opened.
#pragma once

#include "LineReader.h"
#include "kreach/Mcp/Server.h"

namespace kreach {

class ToolWorker {
public:
  explicit ToolWorker(const ServedTools &Served) : Served(Served) {}
  ToolWorker(const ToolWorker &) = delete;
  ToolWorker &operator=(const ToolWorker &) = delete;
  ~ToolWorker() { stop(); }

  /// Asks \p IsCancelled many times a second, and is empty if that said yes.
  /// Calls from several threads take turns.
  std::optional<ToolResult> call(const std::string &Name, const Json &Arguments,
                                 const std::function<bool()> &IsCancelled);

private:
  void start();
  void stop();

  const ServedTools &Served;
  std::mutex Turn;
  pid_t Process = 0;
  Descriptor Channel;
  std::optional<LineReader> Replies;
};

} // namespace kreach
