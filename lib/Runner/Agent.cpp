// Running an agent program: Codex CLI or Claude Code.
#include "Backends.h"

namespace kreach {
namespace {

constexpr size_t AgentOutputLimit = 32 * MiB, KeptOutput = 2 * MiB;

/// Tokens that an agent adds of its own: its instructions and the tools' list.
/// Codex adds the most, about 40 KB of prose.
constexpr uint64_t AgentPreambleTokens = 16000;

/// An agent asks no leave for a request, so the one after this may be under way
/// before the agent can be stopped. That one repeats the input and the reply,
/// and adds the tools' answers. Text that no server has counted yet is taken at
/// a token for each byte.
uint64_t worstCaseOf(uint64_t Input, uint64_t LongestReply, size_t Calls) {
  return 2 * (Input + LongestReply) +
         std::max<size_t>(Calls, 1) * Toolbox::AnswerLimit;
}

RunCutShort lacksTokens(uint64_t Needed, uint64_t Left) {
  return {RunResult::End::OutOfTokens,
          fmt::format("the token budget ran out: the next request needs room "
                      "for {} tokens, and this run has {} left",
                      Needed, Left)};
}

/// The user's list of hosts that need no proxy, with this machine in it.
std::string hostsWithoutProxy() {
  std::string Hosts = environmentValue("no_proxy");
  if (Hosts.empty())
    Hosts = environmentValue("NO_PROXY");
  return Hosts == "*" ? Hosts
                      : "localhost,.localhost,127.0.0.1,127.0.0.0/8,0.0.0.0,"
                        "::1,[::1]" +
                            (Hosts.empty() ? "" : ',' + Hosts);
}

} // namespace

fs::path agentHome(const char *Variable, const char *Name) {
  std::string Chosen = environmentValue(Variable);
  return fs::absolute(Chosen.empty() ? fs::path(environmentValue("HOME")) / Name
                                     : fs::path(Chosen));
}

std::string locateAgent(const RunnerOptions &Options,
                        std::string_view InstallHint) {
  std::string Name = Options.Program.empty() ? Options.Name : Options.Program;
  if (std::optional<fs::path> Found = findProgram(Name))
    return *Found;
  throw InputError("cannot find the program {}; install it ({}), name it with "
                   "--runner-program, or choose another --runner",
                   Name, InstallHint);
}

uint64_t agentHeadroom(const RunRequest &Request, uint64_t LongestReply) {
  return worstCaseOf(AgentPreambleTokens + Request.Prompt.size(), LongestReply,
                     0);
}

void AgentEvents::read(std::string_view Lines) {
  for (std::string_view Line : splitLines(Lines))
    if (Line.starts_with('{'))
      note(jsonOrNull(Line));
}

void runAgent(const std::vector<std::string> &Arguments, ProcessOptions Options,
              const RunRequest &Request, uint64_t LongestReply,
              AgentEvents &Events) {
  RunResult &Result = Events.Result;
  uint64_t Left = tokensLeft(Request, Result),
           Needed = agentHeadroom(Request, LongestReply);
  if (Needed > Left)
    throw lacksTokens(Needed, Left);
  Options.Input = Request.Prompt;
  if (!Request.Tree.empty())
    Options.Input +=
        fmt::format("\nPaths are relative to {}.\n", Request.Tree.string());
  Options.Timeout = Request.Timeout;
  Options.OutputLimit = AgentOutputLimit;
  Options.Environment.insert({{"PWD", Options.Directory},
                              {"TMPDIR", Options.Directory},
                              {"no_proxy", hostsWithoutProxy()},
                              {"NO_PROXY", hostsWithoutProxy()}});
  size_t Read = 0;
  Options.Watch = [&](std::string_view Out) {
    size_t Whole = Out.substr(Read).rfind('\n') + 1;
    Events.read(Out.substr(Read, Whole));
    Read += Whole;
    Events.lookAround();
    Needed = worstCaseOf(Events.NextRequest, LongestReply, Events.Unanswered);
    return !Request.TokenLimit ||
           (!Events.IsUncounted &&
            (!Events.NextRequest || Events.Spent.total() + Needed <= Left));
  };
  ProcessResult Run = runProcess(Arguments, Options);
  if (Run.How == ProcessResult::End::Exited)
    Events.read(std::string_view(Run.Out).substr(Read));
  Result.Tokens += Events.Spent;
  Result.Out += Run.Out.substr(0, KeptOutput);
  Result.Err += Run.Err.substr(0, KeptOutput);

  std::string Ending = Result.RunnerName + " " + Run.describe();
  if (Run.How == ProcessResult::End::Flooded)
    throw Failure("{} of {} MiB", Ending, AgentOutputLimit / MiB);
  if (Run.How == ProcessResult::End::Stopped && Events.IsUncounted)
    throw Failure("{} does not count its tokens while it runs, so it cannot be "
                  "held to a budget; leave out --token-budget",
                  Result.RunnerName);
  if (Run.How == ProcessResult::End::Stopped)
    throw lacksTokens(Needed, tokensLeft(Request, Result));
  if (Run.How == ProcessResult::End::TimedOut)
    throw runTimedOut(Ending);
  if (Run.succeeded())
    return Events.conclude("");
  std::string_view Said = trim(Run.Err);
  Said.remove_prefix(Said.size() - std::min<size_t>(Said.size(), 300));
  Events.conclude(Said.empty() ? Ending : Ending + ": " + oneLine(Said));
}

} // namespace kreach
