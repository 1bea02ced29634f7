// `claude -p`, with kreach's tools and none of its own.
#include "Backends.h"
#include <utility>

namespace kreach {
namespace {

/// The model, its provider and the login. All else in the user's settings can
/// run programs or add instructions.
constexpr const char *KeptClaudeKeys[] = {
    "alwaysThinkingEnabled", "apiKeyHelper",
    "awsAuthRefresh",        "awsCredentialExport",
    "effortLevel",           "env",
    "forceLoginMethod",      "forceLoginOrgUUID",
    "gcpAuthRefresh",        "model",
    "modelOverrides",        "proxyAuthHelper"};

/// The limit for one reply, thinking included, in a run that has a budget.
constexpr uint64_t ClaudeReplyTokens = 32000;
constexpr unsigned ClaudeAnswerTurns = 5;

Json keptClaudeSettings() {
  fs::path File = agentHome("CLAUDE_CONFIG_DIR", ".claude") / "settings.json";
  std::string Text = cleanText(readIfThere(File, 16 * MiB));
  Json All = trim(Text).empty() ? Json() : parseJson(Text, File.string());
  Json Kept = {{"disableAllHooks", true}};
  for (const char *Key : KeptClaudeKeys)
    if (All.contains(Key))
      Kept[Key] = All[Key];
  if (!Kept["env"].is_object())
    Kept["env"] = Json::object();
  return Kept;
}

TokenCount claudeUsage(const Json &Usage) {
  uint64_t Cached = loose::count(Usage, "/cache_read_input_tokens");
  return {loose::count(Usage, "/input_tokens") + Cached +
              loose::count(Usage, "/cache_creation_input_tokens"),
          Cached, loose::count(Usage, "/output_tokens")};
}

/// Follows the stream of events, pairing each tool's result with its call.
class ClaudeEvents : public AgentEvents {
public:
  using AgentEvents::AgentEvents;

  void conclude(const std::string &Ending) override {
    std::string Subtype = loose::text(Final, "/subtype"),
                Text = loose::text(Final, "/result");
    if (Subtype == "error_max_turns")
      throw RunOutOfRoom(false, "claude used all of its --max-turns");
    if (!Final.is_null() &&
        (Subtype != "success" || member(Final, "/is_error") == true)) {
      if (saysContextIsFull(Text))
        throw contextIsFull(oneLine(Text));
      throw Failure("claude failed: {}",
                    oneLine(Text.empty() ? Subtype : Text));
    }
    if (!Ending.empty())
      throw Failure("{}", Ending);
    if (Final.is_null())
      throw Failure("claude ended without a result");
    // A success can lack the structured output; its text must then pass the
    // check.
    const Json &Structured = member(Final, "/structured_output");
    std::string Stop = loose::text(Final, "/stop_reason");
    if (Structured.is_null() && (Resumed || !isNaturalStop(Stop)))
      throw Failure("claude's answer was cut off ({})",
                    Resumed ? "max_tokens" : oneLine(Stop));
    Result.Answer = Structured.is_null() ? Text : dumpJson(Structured);
  }

private:
  void noteBlock(const Json &Block) {
    std::string Type = loose::text(Block, "/type");
    if (Type == "text") {
      Result.Events.push_back(
          {"message", Type, "", loose::text(Block, "/text")});
    } else if (Type == "tool_use") {
      Calls[loose::text(Block, "/id")] = Result.Events.size();
      Result.Events.push_back({"tool_call", loose::text(Block, "/name"),
                               dumpJson(member(Block, "/input"), -1)});
    } else if (auto Call = Calls.find(loose::text(Block, "/tool_use_id"));
               Call != Calls.end()) {
      Result.Events[Call->second].Output =
          loose::text(Block, "/content") +
          loose::text(Block, "/content/0/text");
    }
  }

  /// A reply is told in pieces, and each may bring a higher count.
  void countReply(const std::string &Id, const Json &Usage) {
    if (!Id.empty() && Id != ReplyId) {
      ReplyId = Id;
      Earlier += std::exchange(Reply, {});
      Added = 0;
      GoesOn = false;
    }
    TokenCount Told = claudeUsage(Usage);
    Reply = {std::max(Reply.Input, Told.Input),
             std::max(Reply.Cached, Told.Cached),
             std::max(Reply.Output, Told.Output), true};
    Spent = Earlier;
    Spent += Reply;
  }

  void countMessage(const Json &Event) {
    const Json &Content = member(Event, "/message/content");
    if (loose::text(Event, "/type") == "assistant")
      countReply(loose::text(Event, "/message/id"),
                 member(Event, "/message/usage"));
    else
      Added += dumpJson(Content, -1).size();
    // The answer itself is a tool call, and the last one unless it is refused.
    GoesOn |= member(Event, "/isSynthetic") == true;
    for (const Json &Block : Content) {
      bool IsCall = loose::text(Block, "/type") == "tool_use";
      Unanswered += IsCall;
      Unanswered -= Unanswered && Block.contains("tool_use_id");
      GoesOn |= member(Block, "/is_error") == true ||
                (IsCall && loose::text(Block, "/name") != "StructuredOutput");
    }
  }

  /// Claude Code may pass a request that was flagged to another model.
  void noteModel(const std::string &Answering) {
    // Its own notices come from "<synthetic>".
    if (Answering.empty() || Answering.starts_with('<'))
      return;
    Result.Llm = oneLine(Answering);
    // A name may have a provider's prefix, or a date at its end.
    std::string Family = Chosen.substr(0, Chosen.find('['));
    if (Answering.find(Family) == Answering.npos &&
        Family.find(Answering) == Family.npos)
      Result.Events.push_back({"warning", "model", "",
                               fmt::format("{} answered in the place of {}",
                                           Result.Llm, oneLine(Chosen))});
    Chosen = Answering;
  }

  void note(const Json &Event) override {
    if (loose::text(Event, "/subtype") == "init")
      Chosen = loose::text(Event, "/model");
    noteModel(loose::text(Event, "/message/model"));
    if (loose::text(Event, "/type") == "result") {
      Final = Event;
      GoesOn = false;
      if (TokenCount All = claudeUsage(member(Final, "/usage")); All.total())
        Spent = All;
    } else if (loose::text(Event, "/event/type") == "message_start") {
      countReply(loose::text(Event, "/event/message/id"),
                 member(Event, "/event/message/usage"));
    } else if (loose::text(Event, "/event/type") == "message_delta") {
      countReply("", member(Event, "/event/usage"));
    } else if (Event.contains("message")) {
      countMessage(Event);
      if (loose::text(Event, "/type") == "user")
        Resumed = loose::text(Event, "/message/content/0/text")
                      .starts_with("Output token limit hit");
    }
    NextRequest = GoesOn ? Reply.total() + Added : 0;
    for (const Json &Block : member(Event, "/message/content"))
      noteBlock(Block);
    // A server that fails to start does not fail the run.
    for (const Json &Server : member(Event, "/mcp_servers"))
      if (loose::text(Server, "/status") == "failed")
        Result.Events.push_back(
            {"warning", "mcp", "",
             "claude could not start `kreach mcp`, and works without it"});
  }

  Json Final;
  std::map<std::string, size_t> Calls;
  std::string ReplyId, Chosen;
  /// The latest request with its reply, and all before it.
  TokenCount Reply, Earlier;
  /// The bytes that have joined the conversation since that reply.
  uint64_t Added = 0;
  bool GoesOn = false;
  /// The last message is the rest of one that the output limit cut.
  bool Resumed = false;
};

class ClaudeRunner : public Runner {
public:
  explicit ClaudeRunner(RunnerOptions Options) : Runner(std::move(Options)) {}

  uint64_t headroom(const RunRequest &Request) const override {
    return agentHeadroom(Request, ClaudeReplyTokens);
  }

private:
  void converse(const RunRequest &Request, RunResult &Result) const override {
    ScratchDirectory Scratch;
    // Without the first, "@PATH" in source text sends that file to the model.
    // Compacting would put a summary in the place of the prompt.
    ProcessOptions Process{
        .Directory = Scratch.path(),
        .Environment = {{"CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"},
                        {"CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"},
                        {"CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"},
                        {"DISABLE_AUTO_COMPACT", "1"},
                        {"ENABLE_CLAUDEAI_MCP_SERVERS", "false"}}};
    if (Request.TokenLimit)
      Process.Environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] =
          std::to_string(ClaudeReplyTokens);
    // The settings' variables beat the environment, and may hold a key.
    Json Settings = Kept;
    for (const auto &[Name, Value] : Process.Environment)
      Settings["env"].erase(Name);
    writeFile(Scratch / "settings.json", dumpJson(Settings), Durability::Cache);
    runAgent(commandLine(Request, Scratch / "settings.json"), Process, Request,
             ClaudeReplyTokens, *makeClaudeEvents(Result));
  }

  std::vector<std::string> commandLine(const RunRequest &Request,
                                       const fs::path &Settings) const {
    std::vector<std::string> Line{
        Options.Program,       "-p",
        "--verbose",           "--no-session-persistence",
        "--strict-mcp-config", "--disable-slash-commands",
        "--no-chrome"};
    auto Add = [&](const char *Flag, const std::string &Value) {
      Line.insert(Line.end(), {Flag, Value});
    };
    Add("--output-format", "stream-json");
    // Only these events count a reply's tokens before the run has ended.
    if (Request.TokenLimit)
      Line.emplace_back("--include-partial-messages");
    Add("--tools", "");
    Add("--permission-mode", "dontAsk");
    Add("--setting-sources", "");
    Add("--settings", Settings);
    // An answer is a turn too, and so is each correction of its form.
    Add("--max-turns",
        std::to_string(Request.Tools ? Options.MaxTurns : ClaudeAnswerTurns));
    if (!Options.Llm.empty())
      Add("--model", Options.Llm);
    if (!Request.AnswerSchema.empty())
      Add("--json-schema",
          dumpJson(parseJson(Request.AnswerSchema, "the answer's schema"), -1));
    if (Request.Tools && !Request.Tools->ServerCommand.empty()) {
      // A variable such as KREACH_HISTORY may hold a relative path.
      Json Arguments = {"-C", fs::current_path().string()}, Config;
      for (const std::string &Word : Request.Tools->ServerCommand)
        Arguments.push_back(Word);
      Config["mcpServers"]["kreach"] = {{"command", "env"},
                                        {"args", Arguments}};
      Add("--mcp-config", dumpJson(Config, -1));
      Add("--allowedTools", "mcp__kreach");
    }
    return Line;
  }

  Json Kept = keptClaudeSettings();
};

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
