// `callers`, `callees`, `siblings`, `show` and `uses`: what the index holds on
// one function or field.
#include "OpenIndex.h"
#include "kreach/Detectors/Queries.h"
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
  bool AsDot = false;
};

void declareNeighbours(Command Self, Direction Way) {
  auto &Arguments = Command::storage<NeighbourArguments>();
  Arguments.declare(Self);
  Self.flag("--dot", Arguments.AsDot, "Print a Graphviz drawing");
  Self.onRun([&Arguments, Way](const GlobalOptions &Global) {
    if (Arguments.AsJson && Arguments.AsDot)
      throw InputError("--json and --dot exclude each other; give one");
    std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
    const Graph &Calls = Kernel->graph();
    FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
    warnOf(Kernel->caveatsAbout({Id}));
    std::vector<Neighbour> Found = neighboursOf(Calls, Id, Way);
    if (Arguments.AsJson)
      printJson(neighboursJson(Calls, Id, Way, Found));
    else
      writeOut(Arguments.AsDot ? neighboursDot(Calls, Id, Way, Found)
                               : neighboursText(Calls, Way, Found));
    return 0;
  });
}

CommandRegistration NeighbourRegistration(170, [](Command &Root) {
  declareNeighbours(Root.subcommand("callers",
                                    "List what calls or queues a function",
                                    "kreach callers tun_set_iff"),
                    Direction::Callers);
  declareNeighbours(Root.subcommand("callees",
                                    "List what a function calls or queues",
                                    "kreach callees tun_set_iff --dot"),
                    Direction::Callees);
});

int runSiblings(const FunctionArguments &Arguments,
                const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  const Graph &Calls = Kernel->graph();
  FunctionId Id = Kernel->resolveBuilt(Arguments.Function);
  warnOf(Kernel->caveatsAbout({Id}));
  std::vector<SiblingGroup> Groups = siblingsOf(Calls, Id);
  if (Arguments.AsJson)
    printJson(siblingsJson(Calls, Id, Groups));
  else
    writeOut(siblingsText(Calls, Id, Groups));
  return 0;
}

const CommandRegistration SiblingsRegistration(175, [](Command &Root) {
  Command Self = Root.subcommand(
      "siblings",
      "List the functions that fill the same slot, the nearest first",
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
  std::string Field, Kind;
  bool AsJson = false;
};

int runUses(const UsesArguments &Arguments, const GlobalOptions &Global) {
  std::unique_ptr<Index> Kernel = openIndexQuietly(Global);
  Signals Found(Kernel->graph(), Kernel->tables());
  std::string Field = resolveField(Found, Arguments.Field);
  warnOf(Kernel->caveatsAboutField(Field));
  std::vector<FieldUse> Uses;
  for (const FieldUse &Use : allUsesOf(Found, Field))
    if (Arguments.Kind.empty() || nameOf(Use.Kind) == Arguments.Kind)
      Uses.push_back(Use);
  if (Arguments.AsJson)
    printJson(usesJson(Found, Field, Uses));
  else
    writeOut(usesText(Found, Field, Uses));
  return 0;
}

const CommandRegistration UsesRegistration(180, [](Command &Root) {
  Command Self = Root.subcommand("uses",
                                 "List a field's frees, writes and reads, with "
                                 "the locks held on every path",
                                 "kreach uses sock.sk_state --kind write");
  auto &Arguments = Self.runs(runUses);
  Self.option("FIELD", Arguments.Field, "STRUCT.FIELD").required();
  Self.option("--kind", Arguments.Kind, "Only these uses")
      .oneOf({"read", "write", "free", "address"});
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
