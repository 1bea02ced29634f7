#include "ModelTools.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Mcp/Server.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

const CommandRegistration McpRegistration(390, [](Command &Root) {
  auto &Without = Command::storage<std::string>();
  Command Serve =
      Root.subcommand("mcp", "Serve the index to a model, over MCP on stdio",
                      "codex mcp add kreach -- kreach -C ~/linux mcp");
  Serve.option("--without TOOL", Without, "A tool not to offer");
  Serve.neverPages();
  Serve.onRun([&](const GlobalOptions &Global) {
    IndexLayout Layout = IndexLayout::of(Global.Build, Global.Index);
    if (Global.BuildWasGiven)
      refuseOtherBuild(Layout, Global.Build);
    if (!fs::exists(Layout.index()))
      warn("there is no index in {} yet; run `kreach index`",
           Layout.Directory.string());
    serveMcp(makeLlmTools(Global, Without));
    return 0;
  });
});

} // namespace

Toolbox makeLlmTools(const GlobalOptions &Global, const std::string &Without) {
  fs::path Build = fs::absolute(Global.Build);
  IndexLayout Layout = IndexLayout::of(Build, Global.Index);
  auto Context = std::make_shared<ToolContext>(Build, Layout);
  Toolbox All, Tools;
  for (auto Add : {addIndexTools, addSourceTools, addAdviseTool})
    Add(All, Context);
  for (const Tool &Offered : All.tools())
    if (Offered.Name != Without)
      Tools.add(Offered);
  if (!Without.empty() && !All.find(Without))
    throw InputError("there is no tool {}; --without takes one of {}", Without,
                     join(mapped(All.tools(), &Tool::Name), ", "));
  Tools.ServerCommand = {siblingProgram("kreach"), "mcp", "--index",
                         Layout.Directory};
  if (!fs::exists(Layout.index()))
    Tools.ServerCommand.insert(Tools.ServerCommand.end(), {"-C", Build});
  if (!Without.empty())
    Tools.ServerCommand.push_back("--without=" + Without);
  return Tools;
}

} // namespace kreach
