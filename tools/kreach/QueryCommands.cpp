// `callers`, `callees`, `siblings`, `show` and `uses`: what the index holds on
// one function, field, variable or struct.
#include "OpenIndex.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Neighbours.h"
#include "kreach/Index/Queries.h"

namespace kreach {
namespace {

/// The options of a command that answers about one function.
struct FunctionArguments {
  std::string Function;
  bool AsJson = false;

  void declare(Command &On) {
    On.option("FUNCTION", Function, "NAME, FILE:NAME or FILE:LINE").required();
    On.flag("--json", AsJson, "Print JSON");
  }
};

struct NeighbourArguments : FunctionArguments {
  unsigned Depth = 1;
  bool AsDot = false;
};

void declareNeighbours(Command Self, Direction Way) {
  auto &Arguments = Command::storage<NeighbourArguments>();
  Arguments.declare(Self);
  Self.option("--depth N", Arguments.Depth, "Levels of the tree to show")
      .between(1, DeepestCallTree);
  Self.flag("--dot", Arguments.AsDot, "Print a Graphviz drawing");
  Self.onRun([&Arguments, Way](const GlobalOptions &Global) {
    if (Arguments.AsJson && Arguments.AsDot)
      throw InputError("--json and --dot exclude each other; give one");
    std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
    FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
    warnOf(Kernel->caveatsAbout({Id}));
    CallTree Tree = neighboursOf(*Kernel, Id, Way, Arguments.Depth);
    if (Arguments.AsJson)
      printJson(neighboursJson(*Kernel, Tree));
    else if (Arguments.AsDot)
      writeOut(neighboursDot(Kernel->graph(), Tree));
    else
      writeVerbatim(neighboursText(*Kernel, Tree, terminalWidth()));
    return 0;
  });
}

CommandRegistration NeighbourRegistration(170, [](Command &Root) {
  declareNeighbours(
      Root.subcommand(
          "callers", "List what calls or queues a function, and the locks held",
          "kreach callers tun_set_iff --depth 3"),
      Direction::Callers);
  declareNeighbours(
      Root.subcommand(
          "callees", "List what a function calls or queues, and the locks held",
          "kreach callees tun_set_iff --dot"),
      Direction::Callees);
});

int runSiblings(const FunctionArguments &Arguments,
                const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  const Graph &Calls = Kernel->graph();
  FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
  warnOf(Kernel->caveatsAbout({Id}));
  if (Arguments.AsJson)
    printJson(siblingsJson(Calls, Kernel->tables(), Id));
  else
    writeVerbatim(siblingsText(Calls, Kernel->tables(), Id, terminalWidth()));
  return 0;
}

const CommandRegistration SiblingsRegistration(175, [](Command &Root) {
  Command Self = Root.subcommand(
      "siblings", "List the other handlers of the same slot or switch",
      "kreach siblings htb_change_class");
  auto &Arguments = Self.runs(runSiblings);
  Arguments.declare(Self);
});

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
  Styled Numbered = "\n";
  for (unsigned Line = std::max(First, 1U); Line <= Subject.EndLine; ++Line) {
    Source += Lines[Line - 1] + '\n';
    Numbered +=
        Styled(fmt::format("{:6}", Line),
               Line == Subject.AskedLine ? Style::Warning : Style::Faint) +
        ('\t' + Lines[Line - 1] + '\n');
  }
  if (!Arguments.AsJson) {
    writeText(reachText(Kernel, Answer));
    return writeVerbatim(Numbered);
  }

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

const CommandRegistration ShowRegistration(180, [](Command &Root) {
  Command Self =
      Root.subcommand("show", "Print a function's source, and who can reach it",
                      "kreach show net/socket.c:sock_ioctl");
  auto &Arguments = Self.runs(runShow);
  Arguments.declare(Self);
});

struct UsesArguments {
  std::string Name, Kind;
  bool AsJson = false;
};

int runUses(const UsesArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  const Graph &Calls = Kernel->graph();
  UsesAnswer Answer =
      answerUses(Calls, Kernel->tables(), Arguments.Name, Arguments.Kind);
  warnOf(Kernel->caveatsAboutField(Answer.Name));
  for (LineOfUse &One : Answer.Lines)
    One.Text = quotedLine(*Kernel, One.File, One.Use.Line);
  if (Arguments.AsJson)
    printJson(usesJson(Calls, Answer));
  else
    writeVerbatim(usesText(Calls, Answer, terminalWidth()));
  return 0;
}

const CommandRegistration UsesRegistration(180, [](Command &Root) {
  Command Self = Root.subcommand(
      "uses",
      "List the uses of a field, a variable or a struct, and the locks held",
      "kreach uses sock.sk_state --kind write");
  auto &Arguments = Self.runs(runUses);
  Self.option("NAME", Arguments.Name,
              "STRUCT.FIELD, STRUCT, VARIABLE or FILE:VARIABLE")
      .required();
  Self.option("--kind KIND", Arguments.Kind, "Only these uses")
      .oneOf({OperationNames.begin(), OperationNames.end()});
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
