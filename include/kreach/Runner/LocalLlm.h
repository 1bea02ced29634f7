// A language model on this machine, served by llama.cpp's llama-server.
#pragma once

#include "kreach/Support/Http.h"

namespace kreach {

/// docs/local-model.md says why.
constexpr const char *DefaultLocalLlm = "ggml-org/gpt-oss-20b-GGUF";

struct LocalLlmOptions {
  /// A GGUF file, or a repository on Hugging Face as OWNER/NAME[:QUANTISATION].
  std::string Llm = DefaultLocalLlm;
  /// 0 takes any free one.
  unsigned Port = 8080;
  /// 0 leaves these to the server.
  unsigned ContextTokens = 0, Threads = 0;
};

struct LocalLlm {
  /// Up to /v1.
  std::string Url;
  fs::path KeyFile;
  unsigned ContextTokens = 0;
  bool CallsTools = true;
};

/// Installs the server if there is none, starts it, and calls \p Ready once it
/// answers. It runs until the program is interrupted; any other end is a
/// Failure.
[[noreturn]] void
serveLocalLlm(const LocalLlmOptions &Options,
              const std::function<void(const LocalLlm &)> &Ready);

/// The key of the model that this user serves at \p Server; empty if none.
std::string localLlmKey(const HttpUrl &Server);

/// What the llama.cpp server at \p Origin says of itself; empty unless it is
/// one, has loaded its model and takes \p Key.
std::optional<LocalLlm> askLlamaCpp(const std::string &Origin,
                                    const std::string &Key);

} // namespace kreach
