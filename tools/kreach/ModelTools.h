// The tools that `kreach mcp` serves and that runners are handed.
#pragma once

#include "Command.h"
#include "kreach/Mcp/IndexTools.h"

namespace kreach {

void addAdviseTool(Toolbox &Tools, const std::shared_ptr<ToolContext> &Context);

/// For the index that -C and --index name, which need not exist yet. The tool
/// named \p Without is left out.
Toolbox makeLlmTools(const GlobalOptions &Global,
                     const std::string &Without = "");

} // namespace kreach
