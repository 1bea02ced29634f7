// MCP over standard input and output. Requests are answered in their order.
#include "Protocol.h"
#include "ToolWorker.h"
#include <unistd.h>

namespace kreach {
namespace {

/// Reads ahead while a tool runs, to see whether the client cancels a request.
class StdioInbox {
public:
  std::optional<std::string> next() {
    if (Waiting.empty())
      return Input.next();
    std::string Line = std::move(Waiting.front().Line);
    Waiting.pop_front();
    return Line;
  }

  bool cancels(const Json &Running) {
    constexpr size_t MaxWaiting = 256;
    for (std::optional<std::string> Line;
         Waiting.size() < MaxWaiting && (Line = Input.next(0));) {
      Json Message = readable(*Line), Cancelled = requestCancelledBy(Message);
      if (Cancelled == Running)
        return true;
      if (Cancelled.is_null())
        Waiting.push_back({member(Message, "id"), std::move(*Line)});
      else
        std::erase_if(Waiting,
                      [&](const Letter &Each) { return Each.Id == Cancelled; });
    }
    return false;
  }

private:
  struct Letter {
    Json Id;
    std::string Line;
  };

  /// A line that is no JSON gets its error when its turn comes.
  static Json readable(const std::string &Line) {
    try {
      return parseMcp(Line);
    } catch (const RpcError &) {
      return {};
    }
  }

  LineReader Input{STDIN_FILENO, McpMessageLimit};
  std::deque<Letter> Waiting;
};

} // namespace

void serveMcp(const ServedTools &Served) {
  StdioInbox Inbox;
  ToolWorker Worker(Served);
  auto Call = [&](const Json &Id, const std::string &Name, const Json &Given) {
    return Worker.call(Name, Given, [&] { return Inbox.cancels(Id); });
  };
  while (std::optional<std::string> Line = Inbox.next())
    if (std::string Reply = answerMcp(Served.Tools, *Line, Call);
        !Reply.empty() &&
        (std::puts(Reply.c_str()) < 0 || std::fflush(stdout) != 0))
      return;
}

} // namespace kreach
