#include "kreach/Mcp/IndexTools.h"
#include "ToolParts.h"
#include "kreach/Bundle/Bundle.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Neighbours.h"
#include "kreach/Index/Queries.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Support/Text.h"
#include "kreach/Warnings/Dismissals.h"
#include "kreach/Warnings/Formats.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

std::string reachTool(const Index &Kernel, const Json &Arguments) {
  PathQuery Query{.Along = courseOf(Arguments).in(Kernel),
                  .Count = Arguments.value("paths", 1U)};
  FunctionRef Subject = Kernel.resolve(functionOf(Arguments));
  if (Arguments.value("entries", false)) {
    Query.Target = Kernel.resolveBuilt(functionOf(Arguments));
    Query.Line = Subject.AskedLine;
    const Graph &Calls = Kernel.graph();
    return pageOf(withoutPadding(entriesText(
                      Calls, listEntries(Calls, Kernel.reach().findEntries(
                                                    Calls, Query)))),
                  Arguments);
  }
  ReachAnswer Answer = answerReach(Kernel, Subject, Query);
  return reachText(Kernel, Answer) +
         caveatLines(Kernel.caveatsAbout(Subject, Answer.Paths));
}

template <Direction Way>
std::string neighboursTool(const Index &Kernel, const Json &Arguments) {
  FunctionId Id = Kernel.resolveBuilt(functionOf(Arguments));
  CallTree Tree = neighboursOf(Kernel, Id, Way, Arguments.value("depth", 1U));
  return pageOf(withoutPadding(neighboursText(Kernel, Tree, 0)), Arguments) +
         caveatLines(Kernel.caveatsAbout({Id}));
}

std::string entriesTool(const Index &Kernel, const Json &Arguments) {
  const Graph &Calls = Kernel.graph();
  std::string Text, Kind = Arguments.value("kind", ""),
                    Wanted = Arguments.value("contains", "");
  std::set<std::string> Kinds;
  for (const Entry &Way : Kernel.reach().entries())
    if (Way.Reached)
      Kinds.emplace(Calls.text(Way.Kind));
  for (const Entry &Way :
       listEntries(Calls, Kernel.reach().entries(),
                   {Kind,
                    "",
                    parseLevel(Arguments.value("privilege", "")),
                    parseActor(Arguments.value("actor", "")),
                    {Kernel, pathsOf(Arguments)}})) {
    std::string Line = fmt::format(
        "{} {}  {}  {}  {}\n", Calls.text(Way.Kind), Calls.text(Way.Name),
        Calls.name(Way.Handler), Calls.file(Way.Handler),
        Way.Who == Actor::Local ? nameOf(Way.Privilege) : nameOf(Way.Who));
    if (llvm::StringRef(Line).contains_insensitive(Wanted))
      Text += Line;
  }
  if (!Kind.empty() && !Kinds.contains(Kind))
    throw InputError(
        "this build has no entry of the kind {}; its kinds are [{}]", Kind,
        join(std::vector(Kinds.begin(), Kinds.end()), ", "));
  return pageOf(Text, Arguments);
}

std::string structTool(const Index &Kernel, const Json &Arguments) {
  const Graph &Calls = Kernel.graph();
  // Also as a type is written: "const struct sock *".
  std::string Name = Arguments.value("name", ""), Text;
  Name.erase(Name.find_last_not_of(" \t\n*") + 1);
  Name.erase(0, Name.rfind(' ') + 1);
  for (const RecordLayout &Layout : Calls.recordsNamed(Name)) {
    Text += fmt::format("{}  {}:{}-{}  {} bytes, {} bits of padding\n"
                        "offset   size  field\n",
                        Name, Calls.text(Layout.File), Layout.Line,
                        Layout.EndLine, Layout.Size, Layout.PaddingBits);
    for (const Field &Member : Calls.Fields[Layout.Fields]) {
      bool Bits = Member.BitOffset % 8 || Member.BitSize % 8;
      Text += fmt::format("{:>6} {:>6}  {}  {}{}\n",
                          Bits ? fmt::format("{}.{}", Member.BitOffset / 8,
                                             Member.BitOffset % 8)
                               : std::to_string(Member.BitOffset / 8),
                          Bits ? fmt::format("{} bit", Member.BitSize)
                               : std::to_string(Member.BitSize / 8),
                          Calls.text(Member.Name), Calls.text(Member.Type),
                          Member.InUnion ? " (in a union)" : "");
    }
  }
  if (Text.empty())
    throw InputError("this build has no struct or union named {}; try grep",
                     Name);
  return pageOf(Text, Arguments);
}

std::string usesTool(const Index &Kernel, const Json &Arguments) {
  UsesAnswer Answer =
      answerUses(Kernel.graph(), Kernel.tables(), Arguments.value("field", ""),
                 Arguments.value("kind", ""));
  for (LineOfUse &One : Answer.Lines)
    One.Text = quotedLine(Kernel, One.File, One.Use.Line);
  return pageOf(withoutPadding(usesText(Kernel.graph(), Answer, 0)),
                Arguments) +
         caveatLines(Kernel.caveatsAboutField(Answer.Name));
}

std::string siblingsTool(const Index &Kernel, const Json &Arguments) {
  const Graph &Calls = Kernel.graph();
  FunctionId Id = Kernel.resolveBuilt(functionOf(Arguments));
  return pageOf(withoutPadding(siblingsText(Calls, Kernel.tables(), Id, 0)),
                Arguments);
}

std::string warningsTool(const Index &Kernel, const Json &Arguments) {
  WarningQuery Query;
  Query.Part = PathScope(Kernel, pathsOf(Arguments));
  if (Arguments.contains("detector"))
    Query.Detectors.push_back(Arguments["detector"]);
  if (Arguments.contains("function"))
    Query.In = Kernel.resolveBuilt(functionOf(Arguments));
  std::vector<Warning> Found = findWarnings(Kernel, Query);
  if (isThere(DefaultDismissals))
    Dismissals::read(DefaultDismissals).mark(Found);
  std::string Text;
  for (const Warning &One : Found)
    Text += warningText(Kernel, One).plain();
  return pageOf(Text, Arguments);
}

std::string promptTool(const Index &Kernel, const Json &Arguments) {
  Ranking Ranker(Kernel, Profile::named("default"));
  return makeBundle(Kernel, Ranker.unitFor(functionOf(Arguments)),
                    {.Budget = Arguments.value("budget", DefaultBudget)})
      .Text;
}

} // namespace

std::unique_ptr<Index> ToolContext::open(const IndexLayout &Which) const {
  std::unique_ptr<Index> Opened = openCurrentIndex(Which);
  if (Rules)
    Opened->apply(*Rules);
  return Opened;
}

void ToolContext::prepare() {
  Prepared = false;
  try {
    index();
    Prepared = true;
  } catch (const std::exception &) {
    Kernel.reset();
  }
}

const Index &ToolContext::index() {
  if (std::exchange(Prepared, false))
    return *Kernel;
  // Applying a policy takes seconds, and opening an index does not.
  if (!Rules || !Kernel || !Kernel->isCurrent())
    Kernel = open(Layout);
  return *Kernel;
}

VisibleTree ToolContext::tree() {
  if (!fs::exists(Layout.index()) && fs::exists(Build / "Kconfig"))
    return VisibleTree(Build);
  return index().tree();
}

void addIndexTools(Toolbox &Tools,
                   const std::shared_ptr<ToolContext> &Context) {
  auto Add = [&](const char *Name, const char *Description,
                 std::string Parameters,
                 std::string (*Run)(const Index &, const Json &)) {
    Tools.add(
        {Name, Description, std::move(Parameters),
         [=](const Json &Given) { return Run(Context->index(), Given); }});
  };
  std::string OfFunction =
      objectSchema({FunctionParameter, OffsetParameter}, {"function"});

  Add("reach",
      "Who can reach a function, or one line of it: entry point, privilege, "
      "call path, gates, doubts and config options.",
      objectSchema(
          {FunctionParameter, AttackerParameter,
           R"("from": {"type": "string", "description": "Only from this entry name, entry kind, syscall or function"})",
           SteeringParameters,
           R"("entries": {"type": "boolean", "description": "List only the entry points"})",
           OffsetParameter,
           R"("paths": {"type": "integer", "minimum": 1, "maximum": 8})"},
          {"function"}),
      reachTool);
  std::string OfTree = objectSchema(
      {FunctionParameter,
       fmt::format(
           R"("depth": {{"type": "integer", "minimum": 1, "maximum": {}}})",
           DeepestCallTree),
       OffsetParameter},
      {"function"});
  Add("callers",
      "The direct, indirect and deferred calls to a function, each with its "
      "line and the locks held. Marks a call that lacks a lock that most hold.",
      OfTree, neighboursTool<Direction::Callers>);
  Add("callees",
      "What a function calls, with function pointers resolved, and each call's "
      "line and the locks held.",
      OfTree, neighboursTool<Direction::Callees>);
  Add("uses",
      "Every use of a struct field or a global variable, with its line and the "
      "locks held. For a struct: where it is allocated, published and freed.",
      objectSchema(
          {R"("field": {"type": "string", "description": "STRUCT.FIELD, struct STRUCT, VARIABLE or FILE:VARIABLE"})",
           fmt::format(R"("kind": {{"type": "string", "enum": {}}})",
                       dumpJson(OperationNames, -1)),
           OffsetParameter},
          {"field"}),
      usesTool);
  Add("siblings",
      "The other functions that fill the same slot of an operations table, or "
      "handle the other cases of the same switch.",
      OfFunction, siblingsTool);
  Add("struct", "The layout of a struct or union: offsets, sizes and padding.",
      objectSchema({R"("name": {"type": "string"})", OffsetParameter},
                   {"name"}),
      structTool);
  Add("entries", "Entry points with their handlers and privileges.",
      objectSchema(
          {R"("kind": {"type": "string", "description": "syscall, ioctl, netlink, sockopt, io_uring, packet, ..."})",
           R"("contains": {"type": "string", "description": "Part of the name, handler or file"})",
           R"("privilege": {"type": "string", "enum": ["user", "userns", "root"]})",
           R"("actor": {"type": "string", "enum": ["local", "network", "peripheral", "image", "guest"]})",
           ScopeParameter, OffsetParameter},
          {}),
      entriesTool);
  Add("warnings",
      "The possible bugs that the detectors found, best first, each with its "
      "chain of lines and who can reach it.",
      objectSchema(
          {ScopeParameter,
           R"("detector": {"type": "string", "description": "Only this one, such as use-after-free"})",
           FunctionParameter, OffsetParameter},
          {}),
      warningsTool);
  Add("prompt",
      "A whole review bundle for a function: paths, source, signals, related "
      "code. It is long.",
      objectSchema(
          {FunctionParameter,
           R"("budget": {"type": "integer", "minimum": 3000, "maximum": 16000, "description": "In tokens"})"},
          {"function"}),
      promptTool);
}

} // namespace kreach
