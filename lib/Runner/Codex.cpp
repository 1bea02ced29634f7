// `codex exec`, judged by its events. Its exit code says nothing of the answer,
// and its `error` events can be mere warnings.
//
// Codex reads AGENTS.md, skills, hooks and rules from its home whatever its
// options say, so each run gets a new home with the user's login and provider.
#include "Backends.h"
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

/// These outlive the run, retry for ever, run the user's programs, or let text
/// in the tree steer the model towards the user's accounts and desktop.
constexpr const char *UnwantedCodexFeatures[] = {
    "apps",          "browser_use",      "computer_use",
    "goals",         "image_generation", "daemon_auto_start",
    "multi_agent",   "plugins",          "unbounded_connection_retries",
    "remote_plugin", "view_image",       "hooks",
    "memories",      "shell_snapshot",   "sleep_tool"};

/// Codex takes no limit on a reply. This is the one that OpenAI's models have.
constexpr uint64_t CodexReplyTokens = 128000;

/// How the type of a tool's answer ends in a session's file.
constexpr std::string_view CodexToolAnswer = R"(_call_output")";

/// "$NAME" in source text would pull in the skill of that name, and only a
/// skill's path can turn it off.
std::string skillsTurnedOff(const fs::path &CodexHome) {
  constexpr int DeepestSkill = 6;
  std::vector<std::string> Entries;
  for (const fs::path &Root :
       {fs::path(environmentValue("HOME")) / ".agents/skills",
        CodexHome / "skills", fs::path("/etc/codex/skills")}) {
    using enum fs::directory_options;
    std::error_code Error;
    for (fs::recursive_directory_iterator
             At(Root, follow_directory_symlink | skip_permission_denied, Error),
         End;
         At != End; At.increment(Error))
      if (At->path().filename() == "SKILL.md")
        Entries.push_back(fmt::format("{{path={},enabled=false}}",
                                      dumpJson(At->path().string())));
      else if (At.depth() >= DeepestSkill)
        At.disable_recursion_pending();
  }
  return fmt::format("skills.config=[{}]", join(Entries, ","));
}

/// Codex gives a server a few variables of its own choice, and these.
Json serverVariables() {
  Json Names = {"ARCH", "CROSS_COMPILE", "LD_LIBRARY_PATH"};
  for (char **Entry = environ; *Entry; ++Entry)
    if (std::string_view Variable = *Entry;
        Variable.starts_with("KREACH_") || Variable.starts_with("XDG_"))
      Names.push_back(Variable.substr(0, Variable.find('=')));
  return Names;
}

TokenCount codexUsage(const Json &Usage) {
  return {loose::count(Usage, "/input_tokens"),
          loose::count(Usage, "/cached_input_tokens"),
          loose::count(Usage, "/output_tokens")};
}

void noteCodexItem(const Json &Item, RunResult &Result) {
  std::string Type = loose::text(Item, "/type");
  if (Type == "agent_message" || Type == "reasoning")
    Result.Events.push_back({"message", Type, "", loose::text(Item, "/text")});
  else if (Type == "command_execution")
    Result.Events.push_back({"tool_call", "shell",
                             loose::text(Item, "/command"),
                             loose::text(Item, "/aggregated_output")});
  else if (Type == "mcp_tool_call")
    Result.Events.push_back({"tool_call", loose::text(Item, "/tool"),
                             dumpJson(member(Item, "/arguments"), -1),
                             loose::text(Item, "/result/content/0/text") +
                                 loose::text(Item, "/error/message")});
  else if (Type == "file_change")
    Result.Events.push_back(
        {"tool_call", Type, dumpJson(member(Item, "/changes"), -1)});
  else if (Type == "error")
    Result.Events.push_back(
        {"message", Type, "", loose::text(Item, "/message")});
}

class CodexEvents : public AgentEvents {
public:
  CodexEvents(RunResult &Result, fs::path Sessions)
      : AgentEvents(Result), Sessions(std::move(Sessions)) {}

  void conclude(const std::string &Ending) override {
    if (TurnFailure && saysContextIsFull(*TurnFailure))
      throw contextIsFull(oneLine(*TurnFailure));
    if (TurnFailure)
      throw Failure("codex failed: {}", oneLine(*TurnFailure));
    if (!Ending.empty())
      throw Failure("{}", Ending);
    if (InTurn || (!Result.Answer.empty() && CalledSinceMessage))
      throw Failure("codex ended before it had finished its answer");
  }

  /// The events give the tokens only when all is over, and the session's file
  /// after each request.
  void lookAround() override {
    if (Session.empty() && !Thread.empty() && !Sessions.empty())
      for (const fs::path &File : entriesBelow(Sessions))
        if (File.stem().native().ends_with(Thread))
          Session = File;
    std::error_code Missing;
    if (uintmax_t Size = fs::file_size(Session, Missing);
        InTurn && !Missing && std::exchange(SessionSize, Size) != Size)
      readSession();
  }

private:
  void note(const Json &Event) override {
    std::string Type = loose::text(Event, "/type"),
                Item = loose::text(Event, "/item/type");
    if (Type == "item.completed")
      noteCodexItem(member(Event, "/item"), Result);
    if (Type == "thread.started" || Type == "turn.started") {
      InTurn = true;
      Thread += loose::text(Event, "/thread_id");
    } else if (Type == "item.completed" && Item == "agent_message") {
      Result.Answer = loose::text(Event, "/item/text");
      CalledSinceMessage = false;
    } else if (Item == "mcp_tool_call" || Item == "command_execution") {
      CalledSinceMessage = true;
      Unanswered += Type == "item.started";
      Unanswered -= Unanswered && Type == "item.completed";
      lookAround();
      IsUncounted |= Type == "item.completed" && Session.empty();
    } else if (Type == "turn.failed") {
      TurnFailure = loose::text(Event, "/error/message");
      lookAround();
      InTurn = false;
      NextRequest = 0;
    } else if (Type == "turn.completed") {
      Spent = codexUsage(member(Event, "/usage"));
      InTurn = false;
      NextRequest = 0;
    }
  }

  void readSession() {
    std::string Lines = readIfThere(Session, 128 * MiB);
    // Codex may be in the middle of a line.
    Lines.resize(Lines.rfind('\n') + 1);
    size_t Last = Lines.rfind(R"("type":"token_usage_record")");
    if (Last == Lines.npos) {
      IsUncounted |= Lines.find(CodexToolAnswer) != Lines.npos;
      return;
    }
    std::string_view All = Lines;
    size_t Start = All.rfind('\n', Last) + 1, End = All.find('\n', Last);
    Json Record = jsonOrNull(All.substr(Start, End - Start));
    Spent = codexUsage(member(Record, "/payload/thread_token_usage"));
    std::string_view Added = All.substr(End);
    bool GoesOn = Unanswered || Added.find(CodexToolAnswer) != Added.npos;
    NextRequest = GoesOn
                      ? codexUsage(member(Record, "/payload/usage")).total() +
                            Added.size()
                      : 0;
  }

  fs::path Sessions, Session;
  std::string Thread;
  uintmax_t SessionSize = 0;
  std::optional<std::string> TurnFailure;
  bool InTurn = false, CalledSinceMessage = false;
};

class CodexRunner : public Runner {
public:
  explicit CodexRunner(RunnerOptions Options) : Runner(std::move(Options)) {}

  uint64_t headroom(const RunRequest &Request) const override {
    return agentHeadroom(Request, CodexReplyTokens);
  }

private:
  void converse(const RunRequest &Request, RunResult &Result) const override {
    ScratchDirectory Scratch;
    fs::create_directory(Scratch / "work");
    fs::path Home = makeHome(Request, Scratch);
    runAgent(
        commandLine(Request, Scratch),
        {.Directory = Scratch / "work", .Environment = {{"CODEX_HOME", Home}}},
        Request, CodexReplyTokens,
        *makeCodexEvents(Result, isEphemeral(Request) ? fs::path()
                                                      : Home / "sessions"));
    if (Result.Answer.empty())
      Result.Answer = cleanText(readIfThere(Scratch / "answer", MiB));
  }

  /// A session is left in the user's own home only if its counts are needed.
  bool isEphemeral(const RunRequest &Request) const {
    return Kept.LoginIsInKeyring && !Request.TokenLimit;
  }

  /// Features are turned off here and not by --disable, which refuses a name
  /// that this version of Codex does not know. JSON strings and lists are TOML
  /// too.
  std::vector<std::string> settings(const RunRequest &Request) const {
    std::vector<std::string> Settings{"project_doc_max_bytes=0",
                                      "project_root_markers=[]",
                                      R"(approval_policy="never")",
                                      R"(web_search="disabled")",
                                      "notify=[]",
                                      "agents.enabled=false",
                                      "skills.include_instructions=false",
                                      "skills.bundled.enabled=false",
                                      skillsTurnedOff(UserHome)};
    for (const char *Feature : UnwantedCodexFeatures)
      Settings.push_back(fmt::format("features.{}=false", Feature));
    // At Codex's four bytes a token, this holds its own tools to the limit of
    // kreach's.
    if (Request.TokenLimit)
      Settings.emplace_back("tool_output_token_limit=10000");
    // A read-only shell still reads every file of the user's.
    if (Options.Sandbox == "read-only" && !Options.BypassSandbox)
      Settings.emplace_back("features.shell_tool=false");
    if (Request.Tools && !Request.Tools->ServerCommand.empty()) {
      std::span Server = Request.Tools->ServerCommand;
      Json Fields = {{"command", Server[0]},
                     {"args", std::vector(Server.begin() + 1, Server.end())},
                     {"env_vars", serverVariables()},
                     {"cwd", fs::current_path().string()},
                     {"required", true}};
      for (const auto &Field : Fields.items())
        Settings.push_back(fmt::format("mcp_servers.kreach.{}={}", Field.key(),
                                       dumpJson(Field.value(), -1)));
    }
    Settings.insert(Settings.end(), Kept.Settings.begin(), Kept.Settings.end());
    return Settings;
  }

  std::vector<std::string> commandLine(const RunRequest &Request,
                                       const ScratchDirectory &Scratch) const {
    std::vector<std::string> Line{Options.Program, "exec", "--json",
                                  "--skip-git-repo-check"};
    auto Add = [&](const char *Flag, const std::string &Value) {
      Line.insert(Line.end(), {Flag, Value});
    };
    if (Kept.LoginIsInKeyring)
      Line.insert(Line.end(), {"--ignore-user-config", "--ignore-rules"});
    if (isEphemeral(Request))
      Line.emplace_back("--ephemeral");
    Add("-C", Scratch / "work");
    Add("-o", Scratch / "answer");
    if (Options.BypassSandbox)
      Line.emplace_back("--dangerously-bypass-approvals-and-sandbox");
    else
      Add("--sandbox", Options.Sandbox);
    if (Options.Sandbox == "workspace-write" && !Request.Tree.empty())
      Add("--add-dir", Request.Tree);
    if (!Options.Llm.empty())
      Add("-m", Options.Llm);
    if (!Request.AnswerSchema.empty()) {
      writeFile(Scratch / "schema.json", Request.AnswerSchema,
                Durability::Cache);
      Add("--output-schema", Scratch / "schema.json");
    }
    // Codex calls -c deprecated, but kreach writes no file in the user's home.
    if (Kept.LoginIsInKeyring)
      for (const std::string &Setting : settings(Request))
        Add("-c", Setting);
    Line.emplace_back("-");
    return Line;
  }

  fs::path makeHome(const RunRequest &Request,
                    const ScratchDirectory &Scratch) const {
    if (Kept.LoginIsInKeyring)
      return UserHome;
    fs::path Home = Scratch / "home";
    writeFile(Home / "config.toml", join(settings(Request), "\n"),
              Durability::Cache);
    // Codex writes a renewed login through the link. A copy would lose it.
    for (const char *Login : {"auth.json", ".env"})
      if (fs::exists(UserHome / Login))
        fs::create_symlink(UserHome / Login, Home / Login);
    return Home;
  }

  fs::path UserHome = agentHome("CODEX_HOME", ".codex");
  CodexConfig Kept = CodexConfig::read(UserHome);
};

} // namespace

std::unique_ptr<AgentEvents> makeCodexEvents(RunResult &Result,
                                             const fs::path &Sessions) {
  return std::make_unique<CodexEvents>(Result, Sessions);
}

std::unique_ptr<Runner> makeCodexRunner(RunnerOptions Options) {
  Options.Program = locateAgent(Options, "npm install -g @openai/codex");
  return std::make_unique<CodexRunner>(std::move(Options));
}

} // namespace kreach
