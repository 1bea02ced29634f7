#include "OpenIndex.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

void showFunction(const Index &Kernel, const FunctionArguments &Arguments) {
  ReachAnswer Answer =
      answerReach(Kernel, Kernel.resolve(Arguments.Function), {.Count = 0});
  const FunctionRef &Subject = Answer.Subject;
  warnOf(Kernel.caveatsAbout(Subject));
  warnOfBudgets(Kernel, Subject.Id);
  const std::vector<std::string> &Lines = Kernel.sourceLines(Subject.File);
  if (Lines.size() < Subject.EndLine)
    throw Failure("{} cannot be shown: it is a link that leaves the tree, or "
                  "no source file",
                  Subject.File);
  unsigned First =
      Subject.Id == None ? Subject.Line : Kernel.graph()[Subject.Id].BeginLine;
  std::string Source;
  for (unsigned Line = std::max(First, 1U); Line <= Subject.EndLine; ++Line)
    Source += Arguments.AsJson
                  ? Lines[Line - 1] + '\n'
                  : fmt::format("{:6}\t{}\n", Line, Lines[Line - 1]);
  if (!Arguments.AsJson)
    return writeOut(reachText(Kernel, Answer) + '\n' + Source);

  Json Result = reachJson(Kernel, Answer);
  Result["schema"] = "kreach.show/1";
  Result.erase("paths");
  Result.erase("more_entries");
  Result["function"]["end_line"] = Subject.EndLine;
  Result["source_line"] = First;
  Result["source"] = Source;
  printJson(Result);
}

int runShow(const FunctionArguments &Arguments, const GlobalOptions &Global) {
  showFunction(*openIndexQuietly(Global), Arguments);
  return 0;
}

const CommandRegistration ShowRegistration(130, [](Command &Root) {
  Command Self =
      Root.subcommand("show", "Print a function's source, and who can reach it",
                      "kreach show net/socket.c:sock_ioctl");
  auto &Arguments = Self.runs(runShow);
  Arguments.declare(Self);
});

} // namespace
} // namespace kreach
