#include "StandIn.h"
#include "kreach/Support/Json.h"
#include <fstream>

namespace kreach::test {
namespace {

MockReply chatReply(const Json &Message) {
  return {
      .Body = dumpJson(
          {{"choices", Json::array({{{"message", Message}}})},
           {"usage", {{"prompt_tokens", 100000}, {"completion_tokens", 10}}}})};
}

} // namespace

fs::path writeScript(const fs::path &Path, const std::string &Body) {
  writeFile(Path, "#!/usr/bin/env bash\n" + Body + '\n', Durability::Cache);
  fs::permissions(Path, fs::perms::owner_all);
  return Path;
}

std::string codexEvents(const std::string &Answer) {
  return R"({"type":"item.completed","item":{"type":"agent_message","text":)" +
         dumpJson(Answer) + R"(}}
{"type":"turn.completed","usage":{"input_tokens":100,"output_tokens":10}}
)";
}

MockReply chatAnswer(const std::string &Text) {
  return chatReply({{"role", "assistant"}, {"content", Text}});
}

MockReply chatToolCall(const std::string &Name, const std::string &Arguments) {
  Json Call{{"id", "call-1"},
            {"type", "function"},
            {"function", {{"name", Name}, {"arguments", Arguments}}}};
  return chatReply({{"role", "assistant"},
                    {"content", nullptr},
                    {"tool_calls", Json::array({Call})}});
}

bool staysAlive(int ProcessId) {
  for (int Try = 0; Try < 300; ++Try) {
    std::string Id, Name, State;
    std::ifstream("/proc/" + std::to_string(ProcessId) + "/stat") >> Id >>
        Name >> State;
    if (State.empty() || State == "Z")
      return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

} // namespace kreach::test
