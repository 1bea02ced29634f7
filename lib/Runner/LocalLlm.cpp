// llama-server answers every user of the machine, and lets any web page read
// its answers, whose counts of cached tokens give earlier prompts away. So each
// start gets a key, in a private file that the user's runners find by the port.
#include "kreach/Runner/LocalLlm.h"
#include "Backends.h"
#include "LlamaInstall.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/DataDirectory.h"
#include "kreach/Support/HttpServer.h"
#include "kreach/Support/Regex.h"
#include <fstream>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <poll.h>
#include <unistd.h>

namespace kreach {
namespace {

fs::path localKeyFile(unsigned Port) {
  return fs::absolute(dataDirectory()) / fmt::format("served/{}.key", Port);
}

std::string newLocalKey() {
  std::array<uint8_t, 24> Bytes{};
  if (getentropy(Bytes.data(), Bytes.size()) != 0)
    throw Failure("the system gives no random numbers for a key");
  return llvm::toHex(Bytes);
}

/// The server's arguments that name the model.
std::vector<std::string> llmSource(const std::string &Llm) {
  static const Regex Repository(R"(^\w[\w.-]*/\w[\w.-]*(?::[\w.-]+)?$)");
  if (!isThere(Llm)) {
    if (Repository.matches(Llm) &&
        !llvm::StringRef(Llm).ends_with_insensitive(".gguf"))
      return {"--hf-repo", Llm};
    throw InputError("there is no file {}; name a GGUF file, or a repository "
                     "on Hugging Face such as {}",
                     Llm, DefaultLocalLlm);
  }
  std::string Magic(4, '\0');
  if (!isFile(Llm) ||
      !std::ifstream(Llm, std::ios::binary).read(Magic.data(), 4) ||
      Magic != "GGUF")
    throw InputError("{} is not a GGUF file that can be read; llama.cpp's "
                     "convert_hf_to_gguf.py makes one from other weights",
                     Llm);
  return {"--model", fs::absolute(Llm)};
}

std::vector<std::string> llamaSettings(const LocalLlmOptions &Options,
                                       unsigned Port) {
  std::vector<std::string> Line{
      "--host", "127.0.0.1", "--port", std::to_string(Port), "--api-key-file",
      localKeyFile(Port),
      // Requests that run side by side share one context, and fail together.
      "--parallel", "1", "--no-context-shift", "--jinja", "--no-slots",
      "--no-webui"};
  for (auto [Flag, Value] : {std::pair("--ctx-size", Options.ContextTokens),
                             std::pair("--threads", Options.Threads)})
    if (Value)
      Line.insert(Line.end(), {Flag, std::to_string(Value)});
  return Line;
}

/// Adds what the server prints within a moment to the end of \p Log. False if
/// it printed nothing.
bool followLlamaLog(Child &Server, std::string &Log) {
  constexpr size_t KeptLog = 16 * KiB;
  pollfd Pipes[] = {{Server.Out.get(), POLLIN}, {Server.Err.get(), POLLIN}};
  poll(Pipes, 2, 200);
  bool Printed = false;
  for (int I : {0, 1}) {
    if (!Pipes[I].revents)
      continue;
    char Buffer[KeptLog];
    ssize_t Count = read(Pipes[I].fd, Buffer, sizeof Buffer);
    if (Count > 0)
      Log.append(Buffer, Count);
    else
      (I ? Server.Err : Server.Out).close();
    Printed |= Count > 0;
  }
  Log.erase(0, Log.size() - std::min(Log.size(), KeptLog));
  return Printed;
}

} // namespace

std::string localLlmKey(const HttpUrl &Server) {
  static const Regex Local(R"((?i)^http://(?:127\.0\.0\.1|localhost):(\d+)$)");
  unsigned Port = toUnsigned(Local.group(Server.Origin));
  return Port ? std::string(trim(readIfThere(localKeyFile(Port), KiB))) : "";
}

std::optional<LocalLlm> askLlamaCpp(const std::string &Origin,
                                    const std::string &Key) {
  HttpRequest Request{.Url = Origin + "/props",
                      .Timeout = std::chrono::seconds(10)};
  if (!Key.empty())
    Request.Headers["Authorization"] = "Bearer " + Key;
  try {
    HttpResponse Reply = sendHttp(Request);
    Json Said = jsonOrNull(Reply.Body);
    if (!Reply.succeeded() || !Said.contains("default_generation_settings"))
      return std::nullopt;
    return LocalLlm{
        .Url = Origin + "/v1",
        .ContextTokens =
            loose::count(Said, "/default_generation_settings/n_ctx"),
        .CallsTools =
            member(Said, "/chat_template_caps/supports_tool_calls") != false};
  } catch (const HttpFailure &) {
    return std::nullopt;
  }
}

void serveLocalLlm(const LocalLlmOptions &Options,
                   const std::function<void(const LocalLlm &)> &Ready) {
  using namespace std::chrono;
  std::vector<std::string> Line = llmSource(Options.Llm);
  bool IsFetched = Line[0] == "--hf-repo";
  Line.insert(Line.begin(), findOrInstallLlamaServer());
  unsigned Port = LoopbackPort(Options.Port).Number;
  std::ranges::copy(llamaSettings(Options, Port), std::back_inserter(Line));

  // The server takes its port only after the download.
  fs::path KeyFile = localKeyFile(Port);
  makePrivateDirectories(KeyFile.parent_path());
  std::optional<FileLock> Taken =
      FileLock::tryAcquire(KeyFile.string() + ".lock");
  if (!Taken)
    throw Failure("another kreach is starting a model on port {}; wait for it, "
                  "or choose another port",
                  Port);
  std::string Key = newLocalKey(), Log;
  auto RemoveKey = [&] { unlink(KeyFile.c_str()); };
  OnInterrupt Interrupted(RemoveKey);
  auto Ended = llvm::make_scope_exit(RemoveKey);
  writeFile(KeyFile, Key + '\n');

  // To fit a small GPU, the server would shrink the context to 4,096 tokens.
  ProcessOptions Settings;
  if (environmentValue("LLAMA_ARG_FIT_CTX").empty())
    Settings.Environment["LLAMA_ARG_FIT_CTX"] = "32768";
  Child Server(Line, Settings);
  const char *Doing =
      IsFetched ? "fetching, unless it is cached, and loading" : "loading";
  note("{} {}", Doing, Options.Llm);
  std::optional<LocalLlm> Served;
  steady_clock::time_point Start = steady_clock::now(), Told = Start;
  while (followLlamaLog(Server, Log) || !Server.hasEnded()) {
    if (Served)
      continue;
    Served = askLlamaCpp(fmt::format("http://127.0.0.1:{}", Port), Key);
    if (Served) {
      Served->KeyFile = KeyFile;
      Ready(*Served);
    } else if (steady_clock::now() - Told > 1min) {
      Told = steady_clock::now();
      note("still at it after {}",
           formatDuration(duration<double>(Told - Start).count()));
    }
  }
  throw Failure("llama-server {}{}. Its last words were:\n{}",
                Server.stop().describe(),
                IsFetched && !Served
                    ? "; check that the repository holds GGUF files and can be "
                      "reached"
                    : "",
                lastLines(Log));
}

} // namespace kreach
