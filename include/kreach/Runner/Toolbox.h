// The functions that a model may call. A command collects them; a runner or the
// MCP server offers them.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include <memory>
#include <mutex>
#include <vector>

namespace kreach {

/// A tool only reads.
struct Tool {
  std::string Name, Description;
  /// A JSON Schema for an object, as text.
  std::string Parameters;
  /// Is given arguments that follow Parameters. What it throws goes to the
  /// model as an error.
  std::function<std::string(const Json &Arguments)> Run;
};

struct ToolResult {
  std::string Text;
  bool IsError = false;
};

class Toolbox {
public:
  /// Longer answers are cut, and say so.
  static constexpr size_t AnswerLimit = 60 * KiB;

  void add(Tool Added) { Tools.push_back(std::move(Added)); }
  const std::vector<Tool> &tools() const { return Tools; }
  const Tool *find(std::string_view Name) const;

  /// Never throws. Calls from several threads take turns.
  ToolResult call(std::string_view Name, const Json &Arguments) const;

  /// A command line that serves these same tools over MCP, for the runners that
  /// are programs of their own.
  std::vector<std::string> ServerCommand;

private:
  std::vector<Tool> Tools;
  std::unique_ptr<std::mutex> Turn = std::make_unique<std::mutex>();
};

/// \p Text, cut at a line's end if it is longer than \p Limit, with a last line
/// that says so.
std::string boundedAnswer(std::string Text,
                          size_t Limit = Toolbox::AnswerLimit);

/// How \p Value departs from \p Schema; empty if it follows it.
std::string schemaViolation(const Json &Schema, const Json &Value);

} // namespace kreach
