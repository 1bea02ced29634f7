#include "Command.h"
#include "Fields.h"
#include "kreach/Runner/LocalLlm.h"

namespace kreach {
namespace {

/// A default prompt, with room for a few tools' answers and the reply.
constexpr unsigned UsefulContextTokens = 24000;

void announceLlm(const LocalLlm &Served) {
  if (!Served.CallsTools)
    warn("this model's chat template has no place for tools, so it will work "
         "without them");
  if (Served.ContextTokens < UsefulContextTokens)
    warn("a context of {} tokens is too small for a review's usual prompts; "
         "raise --context, or lower `scan --budget`",
         Served.ContextTokens);
  printFields({{"url", Served.Url},
               {"context", Served.ContextTokens},
               {"tools", Served.CallsTools},
               {"key_file", Served.KeyFile.string()}});
  std::fflush(stdout);
  note("serving until Ctrl-C; give other commands: --runner openai --base-url "
       "{0}, or for an advisor: --advisor-url {0}",
       Served.Url);
}

int runServeModel(const LocalLlmOptions &Options, const GlobalOptions &) {
  serveLocalLlm(Options, announceLlm);
}

const CommandRegistration ServeModelRegistration(380, [](Command &Root) {
  Command Serve = Root.subcommand(
      "serve-model", "Set up a language model on this machine, and serve it",
      "kreach serve-model advisor.gguf --port 8081");
  auto &Given = Serve.runs(runServeModel);
  Serve.option("MODEL", Given.Llm,
               "A GGUF file, or OWNER/NAME[:QUANT] on Hugging Face");
  Serve
      .option("--port N", Given.Port,
              "The port on 127.0.0.1; 0 takes a free one")
      .between(0, 65535);
  Serve
      .option("--context TOKENS", Given.ContextTokens,
              "The context's size (default: the model's, or what fits)")
      .between(256, 1 << 24);
  Serve.option("--threads N", Given.Threads, "CPU threads (default: all cores)")
      .between(1, 1024);
  Serve.neverPages();
});

} // namespace
} // namespace kreach
