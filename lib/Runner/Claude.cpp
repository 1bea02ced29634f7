// `claude -p`, with tools that only read.
#include "Backends.h"
#include <map>

namespace kreach {
namespace {

class ClaudeRunner : public Runner {
public:
  explicit ClaudeRunner(RunnerOptions Options) : Runner(std::move(Options)) {}

private:
  void converse(const RunRequest &Request, RunResult &Result) const override;
  std::vector<std::string> commandLine(const RunRequest &Request) const;
};

/// The tree is opened by a rule and not by --add-dir, which loads its skills.
/// In a rule, "//" starts an absolute path.
Json claudeSettings(const fs::path &Tree) {
  Json Allowed = Json::array(), Denied = Json::array();
  if (!Tree.empty()) {
    Allowed.push_back(fmt::format("Read(/{}/**)", Tree.string()));
    for (const char *Hidden : {"*.md", "*.pem", ".*", ".*/**"})
      Denied.push_back(fmt::format("Read(/{}/**/{})", Tree.string(), Hidden));
  }
  return {{"disableAllHooks", true},
          {"permissions", {{"allow", Allowed}, {"deny", Denied}}}};
}

std::vector<std::string>
ClaudeRunner::commandLine(const RunRequest &Request) const {
  std::vector<std::string> Line{Options.Program, "-p", "--verbose",
                                "--no-session-persistence",
                                "--strict-mcp-config"};
  auto Add = [&](const char *Flag, const std::string &Value) {
    Line.insert(Line.end(), {Flag, Value});
  };
  Add("--output-format", "stream-json");
  Add("--tools", "Read,Grep,Glob");
  Add("--permission-mode", "dontAsk");
  Add("--setting-sources", "user");
  Add("--settings", dumpJson(claudeSettings(Request.Tree), -1));
  Add("--max-turns", std::to_string(Options.MaxTurns));
  if (!Options.Model.empty())
    Add("--model", Options.Model);
  if (!Request.AnswerSchema.empty())
    Add("--json-schema",
        dumpJson(parseJson(Request.AnswerSchema, "the answer's schema"), -1));
  if (Request.Tools && !Request.Tools->ServerCommand.empty()) {
    std::span Server = Request.Tools->ServerCommand;
    Json Config;
    Config["mcpServers"]["kreach"] = {
        {"command", Server[0]},
        {"args", std::vector(Server.begin() + 1, Server.end())}};
    Add("--mcp-config", dumpJson(Config, -1));
    Add("--allowedTools", "mcp__kreach");
  }
  return Line;
}

/// Follows the stream of events, pairing each tool's result with its call.
class ClaudeEvents : public AgentEvents {
public:
  using AgentEvents::AgentEvents;
  void conclude(const std::string &Ending) override;

private:
  void noteBlock(const Json &Block) {
    std::string Type = textAt(Block, "/type");
    if (Type == "text") {
      Result.Events.push_back({"message", Type, "", textAt(Block, "/text")});
    } else if (Type == "tool_use") {
      Calls[textAt(Block, "/id")] = Result.Events.size();
      Result.Events.push_back({"tool_call", textAt(Block, "/name"),
                               dumpJson(valueAt(Block, "/input"), -1)});
    } else if (auto Call = Calls.find(textAt(Block, "/tool_use_id"));
               Call != Calls.end()) {
      Result.Events[Call->second].Output =
          textAt(Block, "/content") + textAt(Block, "/content/0/text");
    }
  }

  void note(const Json &Event) override {
    if (textAt(Event, "/type") == "result")
      Final = Event;
    for (const Json &Block : valueAt(Event, "/message/content"))
      noteBlock(Block);
    // A server that fails to start does not fail the run.
    for (const Json &Server : valueAt(Event, "/mcp_servers"))
      if (textAt(Server, "/status") == "failed")
        Result.Events.push_back(
            {"warning", "mcp", "",
             "claude could not start `kreach mcp`, and works without it"});
  }

  Json Final;
  std::map<std::string, size_t> Calls;
};

void ClaudeEvents::conclude(const std::string &Ending) {
  uint64_t Cached = countAt(Final, "/usage/cache_read_input_tokens");
  Result.Tokens += {countAt(Final, "/usage/input_tokens") + Cached +
                        countAt(Final, "/usage/cache_creation_input_tokens"),
                    Cached, countAt(Final, "/usage/output_tokens")};

  std::string Subtype = textAt(Final, "/subtype"),
              Text = textAt(Final, "/result");
  if (!Final.is_null() &&
      (Subtype != "success" || valueAt(Final, "/is_error") == true))
    throw Failure("claude failed: {}", oneLine(Text.empty() ? Subtype : Text));
  if (!Ending.empty())
    throw Failure("{}", Ending);
  if (Final.is_null())
    throw Failure("claude ended without a result");
  // A success can lack the structured output; its text must then pass the
  // check.
  const Json &Structured = valueAt(Final, "/structured_output");
  Result.Answer = Structured.is_null() ? Text : dumpJson(Structured);
}

void ClaudeRunner::converse(const RunRequest &Request,
                            RunResult &Result) const {
  ScratchDirectory Scratch;
  runAgent(commandLine(Request), Scratch.path(), Request,
           *makeClaudeEvents(Result));
}

} // namespace

std::unique_ptr<AgentEvents> makeClaudeEvents(RunResult &Result) {
  return std::make_unique<ClaudeEvents>(Result);
}

std::unique_ptr<Runner> makeClaudeRunner(RunnerOptions Options) {
  Options.Program =
      locateAgent(Options, "npm install -g @anthropic-ai/claude-code");
  return std::make_unique<ClaudeRunner>(std::move(Options));
}

} // namespace kreach
