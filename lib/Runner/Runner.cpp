#include "Backends.h"
#include "kreach/Support/Regex.h"
#include <cmath>

namespace kreach {
namespace {

constexpr size_t RunAnswerLimit = MiB, RepairQuoteLimit = 24 * KiB,
                 ToolAnswersLimit = 256 * KiB;

/// A server that does not know the model leaves its thinking in the answer, and
/// the opening mark may be part of the prompt. Throws if the thinking never
/// ends.
std::string withoutThinking(std::string_view Answer) {
  static const Regex Opening(R"((?i)^\s*(?:<(?:\w+:)?think(?:ing)?>|)"
                             R"(\[THINK\]|<\|channel\|>analysis))"),
      Closing(R"((?i)(</(?:\w+:)?think(?:ing)?>|\[/THINK\]|)"
              R"(<\|channel\|>final.*?<\|message\|>))");
  // JSON may quote a mark from the source.
  if (std::string_view Mark = Closing.group(Answer);
      !Mark.empty() && jsonOrNull(Answer).is_null())
    Answer = trim(Answer.substr(Mark.data() + Mark.size() - Answer.data()));
  if (Opening.matches(Answer))
    throw Failure("the reply was cut off while the model was still thinking; "
                  "raise --max-output-tokens or the server's context length");
  return std::string(Answer);
}

/// Says what is wrong with the answer, and strips a good one of its wrapping.
std::string judgeAnswer(const RunRequest &Request, std::string &Answer) {
  if (trim(Answer).empty())
    return "it is empty";
  if (Request.Check)
    return Request.Check(Answer);
  if (Request.AnswerSchema.empty())
    return {};
  Json Object = findJsonObject(Answer);
  if (Object.is_null())
    return "it holds no JSON object";
  std::string Wrong = schemaViolation(
      parseJson(Request.AnswerSchema, "the answer's schema"), Object);
  if (Wrong.empty())
    Answer = dumpJson(Object);
  return Wrong;
}

std::string repairPrompt(const std::string &Prompt, const RunResult &Faulty) {
  return fmt::format("{}\n\nYour answer to this was:\n\n{}\n\nIt could not be "
                     "read: {}. Give your final answer, in the format "
                     "asked for and with nothing else.\n",
                     Prompt, fenced(Faulty.Answer.substr(0, RepairQuoteLimit)),
                     Faulty.Error);
}

double roundedSeconds(double Seconds) {
  return std::round(Seconds * 1000) / 1000;
}

} // namespace

uint64_t tokensLeft(const RunRequest &Request, const RunResult &Result) {
  uint64_t Limit = Request.TokenLimit ? Request.TokenLimit : UINT64_MAX;
  return Limit - std::min(Limit, Result.Tokens.total());
}

bool isNaturalStop(std::string_view Reason) {
  static const Regex Natural("(?i)^(?:$|stop|eos|end|complete|tool|function)");
  return Natural.matches(Reason);
}

std::string environmentValue(const std::string &Name) {
  const char *Value = std::getenv(Name.c_str());
  return std::string(trim(Value ? Value : ""));
}

TokenCount &TokenCount::operator+=(const TokenCount &More) {
  Input += More.Input;
  Cached += More.Cached;
  Output += More.Output;
  Estimated |= More.Estimated;
  return *this;
}

std::string_view nameOf(RunResult::End How) {
  constexpr std::string_view Names[] = {"answered", "unreadable", "timed_out",
                                        "out_of_tokens", "failed"};
  return Names[size_t(How)];
}

Json trajectoryJson(const RunResult &Result) {
  Json Events = Json::array();
  for (const RunEvent &Event : Result.Events)
    Events.push_back(
        {{"kind", Event.Kind},
         {"name", Event.Name},
         {"input", Event.Input},
         {"output", Event.Output},
         {"seconds",
          Event.Seconds ? Json(roundedSeconds(*Event.Seconds)) : Json()}});
  return {{"schema", "kreach.trajectory/1"},
          {"runner", Result.RunnerName},
          {"model", Result.Llm},
          {"outcome", nameOf(Result.How)},
          {"error", Result.Error},
          {"seconds", roundedSeconds(Result.Seconds)},
          {"tokens",
           {{"input", Result.Tokens.Input},
            {"cached", Result.Tokens.Cached},
            {"output", Result.Tokens.Output},
            {"estimated", Result.Tokens.Estimated}}},
          {"events", Events}};
}

std::unique_ptr<Runner> Runner::create(const RunnerOptions &Options) {
  if (Options.Name != "openai" && !Options.BaseUrl.empty())
    throw InputError(
        "--base-url is for the openai runner; add --runner openai");
  if (Options.Name != "openai" && !Options.RequestFields.empty())
    throw InputError(
        "--request-field is for the openai runner; add --runner openai");
  if (Options.Name == "codex")
    return makeCodexRunner(Options);
  if (Options.Name == "claude")
    return makeClaudeRunner(Options);
  if (Options.Name == "openai")
    return makeChatRunner(Options);
  throw InputError("there is no runner named \"{}\"; choose codex, claude or "
                   "openai",
                   Options.Name);
}

RunResult Runner::run(const RunRequest &Request) const {
  using namespace std::chrono;
  steady_clock::time_point Start = steady_clock::now();
  RunResult Result{.RunnerName = Options.Name, .Llm = Options.Llm};

  std::optional<RunOutOfRoom> Cramped;
  auto Attempt = [&](const RunRequest &Asked, const char *Name) {
    Cramped.reset();
    uint64_t Before = Result.Tokens.total();
    Result.Events.push_back({"prompt", Name, Asked.Prompt});
    Result.Answer.clear();
    try {
      converse(Asked, Result);
      if (Result.Answer.size() > RunAnswerLimit)
        throw Failure("the answer is longer than the limit of 1 MiB");
      Result.Events.push_back({"answer", Name, "", Result.Answer});
      Result.Answer = withoutThinking(Result.Answer);
      Result.Error = judgeAnswer(Asked, Result.Answer);
      Result.How = Result.Error.empty() ? RunResult::End::Answered
                                        : RunResult::End::Unreadable;
    } catch (const std::exception &Error) {
      const auto *Cut = dynamic_cast<const RunCutShort *>(&Error);
      if (const auto *Full = dynamic_cast<const RunOutOfRoom *>(&Error))
        Cramped = *Full;
      Result.How = Cut ? Cut->How : RunResult::End::Failed;
      Result.Error = Error.what();
      Result.Answer.clear();
    }
    if (Result.Tokens.total() == Before &&
        Result.How != RunResult::End::Failed &&
        Result.How != RunResult::End::OutOfTokens)
      Result.Tokens +=
          {roughTokens(Asked.Prompt), 0, roughTokens(Result.Answer), true};
  };

  auto TimeLeft = [&] {
    return ceil<milliseconds>(Start + Request.Timeout - steady_clock::now());
  };
  auto AskAgain = [&](std::string Prompt, const char *Name) {
    RunRequest Again = Request;
    Again.Prompt = std::move(Prompt);
    Again.Tools = nullptr;
    Again.Timeout = std::max(TimeLeft(), 1ms);
    Attempt(Again, Name);
  };

  Attempt(Request, "task");
  if (Cramped && Request.hasTools()) {
    Result.Events.push_back(
        {"warning", "room", "",
         fmt::format("asking for a last answer without tools: {}",
                     Cramped->what())});
    size_t Room = toolAnswersOf(Result, ToolAnswersLimit).size() /
                  (Cramped->ContextIsFull ? 2 : 1);
    // While the context overflows: a quarter of those answers, then none.
    for (size_t Part : {Room, Room / 4, size_t(0)}) {
      std::string Answers = toolAnswersOf(Result, Part);
      AskAgain(lastAnswerPrompt(Request.Prompt, Answers), "last");
      if (!Cramped || !Cramped->ContextIsFull || Answers.empty())
        break;
    }
  }
  if (Result.How == RunResult::End::Unreadable && TimeLeft() > 0ms) {
    // A repair repeats the first request, which may have cost all so far.
    if (Result.Tokens.total() <= tokensLeft(Request, Result)) {
      AskAgain(repairPrompt(Request.Prompt, Result), "repair");
    } else {
      Result.How = RunResult::End::OutOfTokens;
      Result.Error = runOutOfTokens().what();
    }
  }
  Result.Seconds = duration<double>(steady_clock::now() - Start).count();
  return Result;
}

std::chrono::milliseconds parseDuration(std::string_view Text,
                                        std::string_view Option) {
  constexpr double Year = 365 * 86400;
  constexpr double UnitSeconds[] = {1, 60, 3600, 86400};
  std::string Copy(trim(Text));
  double Total = 0;
  const char *At = Copy.c_str();
  while (isdigit(static_cast<unsigned char>(*At))) {
    char *End = nullptr;
    double Count = std::strtod(At, &End);
    size_t Unit = std::string_view("smhd").find(char(tolower(*End)));
    bool HasUnit = Unit != std::string_view::npos;
    Total += Count * (HasUnit ? UnitSeconds[Unit] : 1);
    At = End + HasUnit;
  }
  if (*At || Total < 0.001 || Total > Year)
    throw InputError("{} {} is not a length of time; write it as 90s, 20m or "
                     "1h30m",
                     Option, Text);
  return std::chrono::milliseconds(std::llround(Total * 1000));
}

} // namespace kreach
