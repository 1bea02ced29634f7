// `kreach serve-model`, with scripts in the place of llama-server and
// micromamba. tools/integration/llama runs the real ones.
#include "Chat.h"
#include "ScopedVariable.h"
#include "kreach/Support/HttpServer.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Regex.h"
#include <csignal>
#include <unistd.h>

using namespace kreach;
using namespace kreach::test;

namespace {

/// Answers only a request with its key, and only after it has "loaded".
const char *const LlamaStandIn = R"(import http.server, sys
def option(name): return sys.argv[sys.argv.index(name) + 1]
class Llama(http.server.BaseHTTPRequestHandler):
    asked = 0
    def do_GET(self):
        Llama.asked += 1
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        known = self.headers["Authorization"] == "Bearer " + open(option("--api-key-file")).read().strip()
        self.send_response(503 if Llama.asked < 3 else 200 if known else 401)
        self.end_headers()
        self.wfile.write(b'{"default_generation_settings": {"n_ctx": 512}, "choices": [{"message": {"content": "Hello"}}]}')
    do_POST = do_GET
http.server.HTTPServer((option("--host"), int(option("--port"))), Llama).serve_forever()
)";

struct LocalSetUp {
  ScratchDirectory Home;
  ScopedVariable Data{"XDG_DATA_HOME", Home / "data"};
  ProcessOptions Options{.Directory = Home.path(),
                         .Environment = {{"PATH", Home / "bin"}}};

  LocalSetUp() {
    writeFile(Home / "tuned.GGUF", "GGUF and weights");
    fs::create_directory(Home / "bin");
    for (const char *Needed : {"bash", "cp", "mkdir"})
      fs::create_symlink(findProgram(Needed).value(), Home / "bin" / Needed);
  }
  void addProgram(const std::string &Name, const std::string &Body) const {
    writeScript(Home / "bin" / Name, Body);
  }
  ProcessResult serve(std::vector<std::string> Arguments) const {
    Arguments.insert(Arguments.begin(), "serve-model");
    if (!std::ranges::count(Arguments, "--port"))
      Arguments.emplace_back("--port=0");
    return runKreach(Arguments, Options);
  }
};

} // namespace

TEST_CASE("a served model answers its user's runners, until Ctrl-C") {
  LocalSetUp Local;
  writeFile(Local.Home / "llama.py", LlamaStandIn);
  Local.addProgram("llama-server",
                   "echo $$ > pid; exec /usr/bin/python3 llama.py \"$@\"");
  Child Serving(
      {siblingProgram("kreach"), "serve-model", "tuned.GGUF", "--port", "0"},
      Local.Options);
  std::string Said(KiB, '\0');
  REQUIRE(read(Serving.Out.get(), Said.data(), Said.size()) > 0);
  CHECK_THAT(Said, has("url=http://127.0.0.1:") && has("context=512"));
  std::string Url(Regex(R"(url=(\S+))").group(Said));
  fs::path KeyFile = Regex(R"(key_file=(\S+))").group(Said);
  CHECK(fs::status(KeyFile).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));

  auto Ask = [&] {
    return Runner::create({.Name = "openai", .BaseUrl = Url})
        ->run({.Prompt = "Hi"});
  };
  CHECK(Ask().Answer == "Hello");
  {
    ScopedVariable Stranger("XDG_DATA_HOME", Local.Home / "other");
    CHECK_THAT(Ask().Error, has("401"));
  }
  kill(Serving.id(), SIGINT);
  CHECK_FALSE(staysAlive(Serving.id()));
  CHECK_FALSE(staysAlive(std::stoi(readFile(Local.Home / "pid", KiB))));
  CHECK_FALSE(fs::exists(KeyFile));
}

TEST_CASE("a server that ends is a failure, in its own words") {
  LocalSetUp Local;
  Local.addProgram("llama-server", "echo \"$1 $2\" >&2; exit 3");
  ProcessResult Default = Local.serve({});
  CHECK(Default.Code == 1);
  CHECK_THAT(Default.Err, has("exited with 3") && has("holds GGUF files") &&
                              has("--hf-repo ggml-org/gpt-oss-20b-GGUF"));
  CHECK_THAT(Local.serve({"own/name:Q8_0"}).Err, has("-repo own/name:Q8_0"));
  CHECK_THAT(Local.serve({"tuned.GGUF"}).Err,
             has("--model /") && !has("repository"));

  LoopbackPort Taken(0);
  CHECK_THAT(Local.serve({"--port", std::to_string(Taken.Number)}).Err,
             has("choose another port"));
}

TEST_CASE("what is no model is refused before anything is installed") {
  LocalSetUp Local;
  Local.addProgram("micromamba", "echo > ran");
  writeFile(Local.Home / "model.safetensors", "{}");
  auto [Named, Why] = GENERATE(
      table<std::string, std::string>({{"out/advisor.gguf", "there is no file"},
                                       {"a/b/c", "there is no file"},
                                       {"model.safetensors", "not a GGUF file"},
                                       {"bin", "not a GGUF file"}}));
  ProcessResult Run = Local.serve({Named});
  CHECK(Run.Code == 2);
  CHECK_THAT(Run.Err, has(Why));
  CHECK_FALSE(fs::exists(Local.Home / "ran"));
}

TEST_CASE("llama.cpp is installed once, and again only if that failed") {
  LocalSetUp Local;
  CHECK_THAT(Local.serve({}).Err, has("no micromamba, mamba or conda"));
  Local.addProgram("stand-in", "echo from the channel; exit 1");
  std::string Installs =
      "echo \"$@\" >> runs; mkdir -p $5/bin; cp bin/stand-in "
      "$5/bin/llama-server\n";
  Local.addProgram("micromamba", Installs + "echo disk full; exit 1");
  CHECK_THAT(Local.serve({}).Err, has("could not install") && has("disk full"));
  Local.addProgram("micromamba", Installs);
  for (int Run = 0; Run < 2; ++Run)
    CHECK_THAT(Local.serve({}).Err, has("from the channel"));
  std::string Runs = readFile(Local.Home / "runs", MiB);
  CHECK(std::ranges::count(Runs, '\n') == 2);
  CHECK_THAT(Runs, has("--override-channels --channel conda-forge llama.cpp"));
}
