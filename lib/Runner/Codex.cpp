// `codex exec`, judged by its events. Its exit code says nothing of the answer,
// and its `error` events can be mere warnings.
#include "Backends.h"

namespace kreach {
namespace {

/// These outlive the run, retry for ever, or let text in the tree steer the
/// model towards the user's accounts and desktop.
constexpr const char *UnwantedCodexFeatures[] = {
    "apps",          "browser_use",      "computer_use",
    "goals",         "image_generation", "daemon_auto_start",
    "multi_agent",   "plugins",          "unbounded_connection_retries",
    "remote_plugin", "view_image"};

class CodexRunner : public Runner {
public:
  explicit CodexRunner(RunnerOptions Options) : Runner(std::move(Options)) {}

private:
  void converse(const RunRequest &Request, RunResult &Result) const override;
  std::vector<std::string> settings(const RunRequest &Request) const;
  std::vector<std::string> commandLine(const RunRequest &Request,
                                       const ScratchDirectory &Scratch) const;
};

/// Features are turned off here and not by --disable, which refuses a name that
/// this version of Codex does not know. JSON strings and lists are TOML too.
std::vector<std::string>
CodexRunner::settings(const RunRequest &Request) const {
  std::vector<std::string> Settings{"project_doc_max_bytes=0",
                                    R"(approval_policy="never")",
                                    R"(web_search="disabled")"};
  for (const char *Feature : UnwantedCodexFeatures)
    Settings.push_back(fmt::format("features.{}=false", Feature));
  // A read-only shell still reads every file of the user's.
  if (Options.Sandbox == "read-only" && !Options.BypassSandbox)
    Settings.emplace_back("features.shell_tool=false");
  if (Request.Tools && !Request.Tools->ServerCommand.empty()) {
    std::span Server = Request.Tools->ServerCommand;
    Json Rest = std::vector(Server.begin() + 1, Server.end());
    for (const std::string &Setting :
         {"command=" + dumpJson(Server[0], -1), "args=" + dumpJson(Rest, -1),
          std::string("required=true")})
      Settings.push_back("mcp_servers.kreach." + Setting);
  }
  return Settings;
}

std::vector<std::string>
CodexRunner::commandLine(const RunRequest &Request,
                         const ScratchDirectory &Scratch) const {
  std::vector<std::string> Line{Options.Program, "exec", "--json",
                                "--ephemeral", "--skip-git-repo-check"};
  auto Add = [&](const char *Flag, const std::string &Value) {
    Line.insert(Line.end(), {Flag, Value});
  };
  Add("-C", Scratch.path());
  Add("-o", Scratch / "answer");
  if (Options.BypassSandbox)
    Line.emplace_back("--dangerously-bypass-approvals-and-sandbox");
  else
    Add("--sandbox", Options.Sandbox);
  if (Options.Sandbox == "workspace-write" && !Request.Tree.empty())
    Add("--add-dir", Request.Tree);
  if (!Options.Model.empty())
    Add("-m", Options.Model);
  if (!Request.AnswerSchema.empty()) {
    writeFile(Scratch / "schema.json", Request.AnswerSchema, Durability::Cache);
    Add("--output-schema", Scratch / "schema.json");
  }
  for (const std::string &Setting : settings(Request))
    Add("-c", Setting);
  Line.emplace_back("-");
  return Line;
}

void noteCodexItem(const Json &Item, RunResult &Result) {
  std::string Type = textAt(Item, "/type");
  if (Type == "agent_message")
    Result.Answer = textAt(Item, "/text");
  if (Type == "agent_message" || Type == "reasoning")
    Result.Events.push_back({"message", Type, "", textAt(Item, "/text")});
  else if (Type == "command_execution")
    Result.Events.push_back({"tool_call", "shell", textAt(Item, "/command"),
                             textAt(Item, "/aggregated_output")});
  else if (Type == "mcp_tool_call")
    Result.Events.push_back({"tool_call", textAt(Item, "/tool"),
                             dumpJson(valueAt(Item, "/arguments"), -1),
                             textAt(Item, "/result/content/0/text") +
                                 textAt(Item, "/error/message")});
  else if (Type == "file_change")
    Result.Events.push_back(
        {"tool_call", Type, dumpJson(valueAt(Item, "/changes"), -1)});
  else if (Type == "error")
    Result.Events.push_back({"message", Type, "", textAt(Item, "/message")});
}

class CodexEvents : public AgentEvents {
public:
  using AgentEvents::AgentEvents;

  void conclude(const std::string &Ending) override {
    if (TurnFailure)
      throw Failure("codex failed: {}", oneLine(*TurnFailure));
    if (!Ending.empty())
      throw Failure("{}", Ending);
  }

private:
  void note(const Json &Event) override {
    std::string Type = textAt(Event, "/type");
    if (Type == "item.completed")
      noteCodexItem(valueAt(Event, "/item"), Result);
    else if (Type == "turn.failed")
      TurnFailure = textAt(Event, "/error/message");
    else if (Type == "turn.completed")
      Result.Tokens += {countAt(Event, "/usage/input_tokens"),
                        countAt(Event, "/usage/cached_input_tokens"),
                        countAt(Event, "/usage/output_tokens")};
  }

  std::optional<std::string> TurnFailure;
};

void CodexRunner::converse(const RunRequest &Request, RunResult &Result) const {
  ScratchDirectory Scratch;
  runAgent(commandLine(Request, Scratch), Scratch.path(), Request,
           *makeCodexEvents(Result));
  if (Result.Answer.empty())
    Result.Answer =
        cleanText(tryReadFile(Scratch / "answer", MiB).value_or(""));
}

} // namespace

std::unique_ptr<AgentEvents> makeCodexEvents(RunResult &Result) {
  return std::make_unique<CodexEvents>(Result);
}

std::unique_ptr<Runner> makeCodexRunner(RunnerOptions Options) {
  Options.Program = locateAgent(Options, "npm install -g @openai/codex");
  return std::make_unique<CodexRunner>(std::move(Options));
}

} // namespace kreach
