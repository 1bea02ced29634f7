#include "ModelTools.h"
#include "PathOptions.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Mcp/Server.h"
#include "kreach/Support/HttpServer.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

struct McpArguments {
  std::string Without, Against;
  PolicyOptions Machine;
  bool ForReview = false;
  unsigned Port = 0;
  std::optional<Option> Http;
};

ServedTools toolsFor(const GlobalOptions &Global,
                     const McpArguments &Arguments) {
  fs::path Build = fs::absolute(Global.Build);
  auto Context = std::make_shared<ToolContext>(
      Build, IndexLayout::of(Build, Global.Index));
  if (!Arguments.Machine.empty())
    Context->Rules = Arguments.Machine.read();
  Toolbox All, Tools;
  for (auto Add : {addIndexTools, addSourceTools, addAdviseTool})
    Add(All, Context);
  // Only the user names the other build, since updating an index runs
  // makefiles.
  if (!Arguments.ForReview)
    addAuditTools(All, Context,
                  Arguments.Against.empty()
                      ? std::nullopt
                      : std::optional(IndexLayout::of(
                            fs::absolute(Arguments.Against), {})));
  for (const Tool &Offered : All.tools())
    if (Offered.Name != Arguments.Without)
      Tools.add(Offered);
  if (!Arguments.Without.empty() && !All.find(Arguments.Without))
    throw InputError("there is no tool {}; --without takes one of {}",
                     Arguments.Without,
                     join(mapped(All.tools(), &Tool::Name), ", "));
  return {std::move(Tools), [Context] { Context->prepare(); }};
}

int runMcp(const McpArguments &Arguments, const GlobalOptions &Global) {
  IndexLayout Layout = IndexLayout::of(Global.Build, Global.Index);
  if (Global.BuildWasGiven)
    refuseOtherBuild(Layout, Global.Build);
  if (!fs::exists(Layout.index()))
    warn("there is no index in {} yet; run `kreach index`",
         Layout.Directory.string());
  ServedTools Served = toolsFor(Global, Arguments);
  if (Arguments.Http->wasGiven()) {
    LoopbackPort Port(Arguments.Port);
    printLine("http://127.0.0.1:{}/mcp", Port.Number);
    std::fflush(stdout);
    serveMcpHttp(Served, std::move(Port));
  }
  serveMcp(Served);
  return 0;
}

const CommandRegistration McpRegistration(390, [](Command &Root) {
  Command Serve =
      Root.subcommand("mcp", "Serve the index to a model, over MCP",
                      "codex mcp add kreach -- kreach -C ~/linux mcp");
  auto &Arguments = Serve.runs(runMcp);
  Arguments.Http =
      Serve
          .option("--http PORT", Arguments.Port,
                  "Listen on this port of 127.0.0.1, and not on standard "
                  "input; 0 takes a free one")
          .between(0, 65535);
  Serve.option("--without TOOL", Arguments.Without, "A tool not to offer");
  Serve.option("--against BUILD", Arguments.Against,
               "Offer the diff tool, with this as the earlier build");
  Serve.flag(
      "--for-review", Arguments.ForReview,
      "Leave out forward, mitigate, modules, cves and diff, to save tokens");
  Arguments.Machine.declare(Serve);
  Serve.neverPages();
});

} // namespace

Toolbox makeLlmTools(const GlobalOptions &Global, const std::string &Without) {
  fs::path Build = fs::absolute(Global.Build);
  IndexLayout Layout = IndexLayout::of(Build, Global.Index);
  Toolbox Tools =
      toolsFor(Global, {.Without = Without, .ForReview = true}).Tools;
  Tools.ServerCommand = {siblingProgram("kreach"), "mcp", "--for-review",
                         "--index", Layout.Directory};
  if (!fs::exists(Layout.index()))
    Tools.ServerCommand.insert(Tools.ServerCommand.end(), {"-C", Build});
  if (!Without.empty())
    Tools.ServerCommand.push_back("--without=" + Without);
  return Tools;
}

} // namespace kreach
