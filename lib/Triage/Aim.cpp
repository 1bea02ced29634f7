#include "Aim.h"
#include "kreach/CText/Definitions.h"
#include "kreach/Crash/CrashReport.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// For each block that runs changed code, the first such line.
std::vector<std::pair<uint32_t, unsigned>>
changedBlocks(const Body &Code, const std::vector<unsigned> &Changed) {
  constexpr size_t MostTried = 8;
  std::vector<std::pair<uint32_t, unsigned>> Found;
  for (uint32_t Id = 0; Id < Code.Blocks.size() && Found.size() < MostTried;
       ++Id)
    for (const Node &N : Code.nodes(Code.Blocks[Id]))
      if (!N.is(NodeKind::Constant) &&
          std::ranges::binary_search(Changed, N.Line)) {
        Found.emplace_back(Id, N.Line);
        break;
      }
  return Found;
}

/// An unchanged line that runs only after the block; failing that, one without
/// which the block cannot run. 0 if there is neither.
unsigned unchangedLineBy(const Body &Code, uint32_t Start,
                         const std::vector<unsigned> &Changed) {
  std::vector<std::set<uint32_t>> Above(Code.Blocks.size());
  for (uint32_t Id = 0; Id < Code.Blocks.size(); ++Id)
    for (const Successor &Next : Code.successors(Code.Blocks[Id]))
      Above[Next.Block].insert(Id);
  std::vector<uint32_t> Near = {Start};
  auto Add = [&](uint32_t Id) {
    if (!std::ranges::count(Near, Id))
      Near.push_back(Id);
  };
  for (size_t I = 0; I < Near.size(); ++I)
    for (const Successor &Next : Code.successors(Code.Blocks[Near[I]]))
      if (Above[Next.Block].size() == 1)
        Add(Next.Block);
  for (uint32_t Id = Start; Id && Above[Id].size() == 1;)
    Add(Id = *Above[Id].begin());
  for (uint32_t Id : Near)
    for (const Node &N : Code.nodes(Code.Blocks[Id]))
      if (!N.is(NodeKind::Constant) &&
          !std::ranges::binary_search(Changed, N.Line))
        return N.Line;
  return 0;
}

bool isIndexedText(const Index &Kernel, const std::string &File,
                   const std::optional<std::string> &Text) {
  return Text &&
         std::ranges::equal(Kernel.sourceLines(File), splitLines(*Text));
}

/// The lines of \p Text that assign one of the constants to the field.
std::vector<unsigned> linesSetting(std::string_view Text,
                                   const Selector &Wanted) {
  std::string_view Member = memberOf(Wanted.Field);
  std::vector<unsigned> Lines;
  if (Text.find(Member) == Text.npos)
    return Lines;
  Lexer Tokens(Text);
  for (Token First, Second, Third; (Third = Tokens.next());
       First = Second, Second = Third)
    if (First.is(Member) && Second.is("=") &&
        std::ranges::count(Wanted.Constants, Third.Text))
      Lines.push_back(First.Line);
  return Lines;
}

std::vector<CodeKey> settersOf(const Selector &Wanted, const std::string &Near,
                               const ParsedChange &Parsed) {
  constexpr size_t MostFiles = 200;
  const Index &Kernel = Parsed.Kernel;
  const Graph &Calls = Kernel.graph();
  std::vector<CodeKey> Setters;
  auto Search = [&](const std::string &File) {
    std::string Text = Parsed.NewTree.textOf(File);
    std::vector<unsigned> Lines = linesSetting(Text, Wanted);
    if (!Lines.empty())
      for (const LexicalDefinition &One : findDefinitions(Text, File))
        if (auto Next = std::ranges::lower_bound(Lines, One.Line);
            Next != Lines.end() && *Next <= One.EndLine)
          Setters.emplace_back(File, One.Name);
  };
  NameSet Writers, Neighbours;
  for (const FieldUse &Use :
       Signals(Calls, Kernel.tables()).usesOf(Wanted.Field))
    if (Use.Kind == UseKind::Write && Writers.size() < MostFiles)
      Writers.emplace(Calls.file(Use.In));
  std::ranges::for_each(Writers, Search);
  // The config may leave the setter out, and then its option is the one needed.
  fs::path Folder = directoryOf(Near);
  if (Setters.empty())
    for (const fs::path &File : entriesOf(Kernel.tree().root() / Folder))
      if (std::string Path = Folder / File.filename();
          Path.ends_with(".c") && !Calls.functionsIn(Path).Count &&
          Kernel.tree().allows(Path))
        Neighbours.insert(Path);
  std::ranges::for_each(Neighbours, Search);
  std::ranges::stable_sort(Setters, {}, [&](const CodeKey &Key) {
    FunctionId Id = Kernel.idOf(Key.first, Key.second);
    Access Way = Id == None ? Access() : Kernel.reach()[Id];
    return std::tuple(Way.State != Status::Reachable, Way.IsDoubtful, Way.Needs,
                      Near.begin() -
                          std::ranges::mismatch(Near, Key.first).in1);
  });
  return Setters;
}

std::vector<FunctionId> tracedCallers(const Graph &Calls,
                                      const std::string &Function,
                                      std::span<const CallTrace> Traces) {
  for (const CallTrace &Trace : Traces) {
    std::vector<FunctionId> Callers;
    auto Own = std::ranges::find(Trace, Function);
    for (auto Frame = Own; Frame != Trace.end(); ++Frame)
      if (Table<FunctionId> Named = Calls.functionsNamed(*Frame);
          *Frame != Function && !Named.empty() &&
          Named.size() == Calls.variantsOf(Named[0]).Count &&
          !std::ranges::count(Callers, Named[0]))
        Callers.insert(Callers.begin(), Named[0]);
    if (!Callers.empty())
      return Callers;
  }
  return {};
}

} // namespace

std::vector<CallTrace> tracesIn(std::span<const std::string> Messages) {
  constexpr size_t MostRead = 100, Longest = 256 * KiB;
  std::vector<CallTrace> Traces;
  for (std::string_view Message :
       Messages.first(std::min(Messages.size(), MostRead)))
    if (auto Report = parseCrashReport(Message.substr(0, Longest)))
      for (const Stack &One : Report->Stacks)
        Traces.push_back(mapped(One.Frames, &Frame::Function));
  return Traces;
}

LineAim aimAt(const CodeKey &Changed, const ParsedChange &Parsed,
              const AnalysedChange &Sides, std::span<const CallTrace> Traces) {
  const Index &Kernel = Parsed.Kernel;
  LineAim Aim{.Traced = tracedCallers(Kernel.graph(), Changed.second, Traces)};
  const CodeChange *Change = Parsed.changeOf(Changed.first);
  if (!Change || !Sides.After)
    return Aim;
  const ChangedLines &Lines = Change->Text.AllLines;
  const FileVersions &File = *Change->Text.File;
  // A change that only removes code is aimed at where that code was.
  for (bool IsAfter : {true, false}) {
    AnalysedSide &Side = IsAfter ? *Sides.After : *Sides.Before;
    const std::vector<unsigned> &Own = IsAfter ? Lines.Added : Lines.Removed;
    const Body *Code = Side.Code.find(Changed);
    if (!Code || Code->has(Definition::Variable))
      continue;
    auto Blocks = changedBlocks(*Code, Own);
    if (Blocks.empty())
      continue;
    auto [Block, Line] = Blocks[0];
    for (auto [Each, First] : Blocks)
      for (const Selector &Wanted : Side.Gates.selectorsAt(Changed, First))
        if (Aim.Setters.empty()) {
          Aim.Condition =
              fmt::format("{} is {}", memberOf(Wanted.Field),
                          join(abridged(Wanted.Constants, 4), " or "));
          Aim.Setters = settersOf(Wanted, Changed.first, Parsed);
          Block = Each;
          Line = First;
        }
    if (isIndexedText(Kernel, File.Path, IsAfter ? File.After : File.Before))
      Aim.Line = Line;
    else if (unsigned Kept = unchangedLineBy(*Code, Block, Own);
             Kept && isIndexedText(Kernel, File.Path,
                                   IsAfter ? File.Before : File.After))
      Aim.Line = IsAfter ? Lines.toOld(Kept) : Lines.toNew(Kept);
    break;
  }
  return Aim;
}

} // namespace kreach
