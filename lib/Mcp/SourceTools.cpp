#include "Arguments.h"
#include "kreach/Mcp/IndexTools.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <re2/re2.h>

namespace kreach {
namespace {

constexpr size_t MaxSourceLines = 400, MaxMatches = 100;
constexpr std::chrono::seconds GrepTime{20};

std::string sourceTool(ToolContext &Context, const Json &Arguments) {
  std::string File = Arguments.value("file", "");
  size_t First = Arguments.value("first_line", size_t(1)),
         Last = Arguments.value("last_line", SIZE_MAX);
  if (std::string Spec = functionOf(Arguments); !Spec.empty()) {
    const Index &Kernel = Context.index();
    FunctionRef Found = Kernel.resolve(Spec);
    File = Found.File;
    size_t Begin =
        Found.Id == None ? Found.Line : Kernel.graph()[Found.Id].BeginLine;
    First = std::max(First, Begin);
    Last = std::min<size_t>(Last, Found.EndLine);
    if (First > Last)
      throw InputError("no such lines: {} is lines {} to {} of {}", Found.Name,
                       Begin, Found.EndLine, File);
  }
  if (First > Last)
    throw InputError("last_line {} is before first_line {}", Last, First);
  if (File.empty())
    throw InputError("give a function, or a file");
  std::vector<std::string> Lines = Context.tree().lines(File);
  Last = std::min(Last, Lines.size());
  if (First < 1 || First > Last)
    throw InputError("no such lines: {} has {}", File, Lines.size());

  std::string Text = File + '\n';
  size_t End = std::min(Last, First + MaxSourceLines - 1);
  for (size_t Line = First; Line <= End; ++Line)
    Text += fmt::format("{} {}\n", Line, Lines[Line - 1]);
  if (End < Last)
    Text += fmt::format("[goes on to line {}; pass file and first_line {}]\n",
                        Last, End + 1);
  return Text;
}

void grepFile(const std::string &File, const std::string &Text,
              const RE2 &Pattern, std::vector<std::string> &Matches) {
  re2::StringPiece Match;
  size_t Line = 1;
  for (size_t From = 0, Counted = 0;
       From < Text.size() && Matches.size() <= MaxMatches &&
       Pattern.Match(Text, From, Text.size(), RE2::UNANCHORED, &Match, 1);) {
    size_t At = Match.data() - Text.data();
    size_t Start = At ? Text.rfind('\n', At - 1) + 1 : 0,
           End = std::min(Text.find('\n', At), Text.size());
    Line += std::count(&Text[Counted], &Text[Start], '\n');
    Matches.push_back(fmt::format(
        "{}:{}: {}", File, Line,
        oneLine(std::string_view(Text).substr(Start, End - Start), 200)));
    Counted = Start;
    From = End + 1;
  }
}

std::string grepTool(ToolContext &Context, const Json &Arguments) {
  RE2::Options Settings(RE2::Latin1);
  Settings.set_log_errors(false);
  Settings.set_never_nl(true);
  RE2 Pattern("(?m)" + Arguments.value("pattern", ""), Settings);
  if (!Pattern.ok())
    throw InputError("the pattern is not valid RE2: {}", Pattern.error());

  auto Deadline = std::chrono::steady_clock::now() + GrepTime;
  VisibleTree Tree = Context.tree();
  std::vector<std::string> Matches;
  for (const std::string &File :
       Tree.filesUnder(Arguments.value("path", "."))) {
    grepFile(File, Tree.text(File), Pattern, Matches);
    if (Matches.size() > MaxMatches ||
        std::chrono::steady_clock::now() > Deadline) {
      Matches.resize(std::min(Matches.size(), MaxMatches));
      Matches.push_back(
          fmt::format("[stopped at {}; narrow the pattern or the path]", File));
      break;
    }
  }
  return Matches.empty() ? "no match\n" : join(Matches, "\n") + '\n';
}

} // namespace

void addSourceTools(Toolbox &Tools,
                    const std::shared_ptr<ToolContext> &Context) {
  Tools.add(
      {"source",
       "Numbered source: a whole function, or up to 400 lines of a file.",
       R"({"type": "object", "additionalProperties": false, "properties": {
        "function": {"type": "string", "description": "NAME, FILE:NAME or FILE:LINE"},
        "file": {"type": "string", "description": "Relative to the source root"},
        "first_line": {"type": "integer", "minimum": 1},
        "last_line": {"type": "integer", "minimum": 1}}})",
       [=](const Json &Given) { return sourceTool(*Context, Given); }});
  Tools.add(
      {"grep",
       "Lines that match a regular expression, in built and unbuilt code "
       "alike. At most 100.",
       R"({"type": "object", "additionalProperties": false, "properties": {
        "pattern": {"type": "string", "minLength": 1, "description": "RE2 syntax"},
        "path": {"type": "string", "description": "A directory or file; the whole tree is slow"}},
        "required": ["pattern"]})",
       [=](const Json &Given) { return grepTool(*Context, Given); }});
}

} // namespace kreach
