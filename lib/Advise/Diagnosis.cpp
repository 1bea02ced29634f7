#include "Sites.h"
#include "kreach/Support/Regex.h"
#include <algorithm>

namespace kreach {
namespace {

std::vector<Frame> tellingFrames(const CrashReport &Report, StackRole Role) {
  std::vector<Frame> Frames = Report.frames(Role);
  std::erase_if(Frames, isMachinery);
  return Frames;
}

/// The records that the innermost few frames use.
std::vector<Symbol> recordsUsedBy(TreeFunctions &Tree,
                                  std::span<const Frame> Frames) {
  std::vector<Symbol> Names;
  for (const Frame &At : Frames.first(std::min<size_t>(Frames.size(), 2)))
    if (FunctionId Id = Tree.find(At).Id; Id != None)
      appendRows(Names, Tree.graph().typesOf(Id));
  return Names;
}

/// The largest struct that both the allocation and the crash use, if it fills
/// over half of the slab object.
const RecordLayout *recordOfObject(TreeFunctions &Tree,
                                   const CrashReport &Report) {
  const Graph &Calls = Tree.graph();
  unsigned Size = Report.Object.Size.value_or(0);
  std::vector<Symbol> AtCrash =
      recordsUsedBy(Tree, tellingFrames(Report, StackRole::Crash));
  const RecordLayout *Best = nullptr;
  for (Symbol Name :
       recordsUsedBy(Tree, tellingFrames(Report, StackRole::Allocation)))
    for (const RecordLayout &Layout : Calls.recordsNamed(Calls.text(Name)))
      if (Layout.Size <= Size && 2 * Layout.Size > Size &&
          std::ranges::count(AtCrash, Name) &&
          (!Best || Layout.Size > Best->Size))
        Best = &Layout;
  return Best;
}

/// By the report's system call, where the index knows that way.
ReachAnswer reachBy(const Index &Kernel, const CodePlace &At,
                    const std::string &Syscall) {
  FunctionRef Subject{At.Id, At.Function, At.File, At.Line, At.EndLine};
  if (!Syscall.empty())
    try {
      if (ReachAnswer Same =
              answerReach(Kernel, Subject, {.Along = {.From = Syscall}});
          !Same.Paths.empty())
        return Same;
    } catch (const InputError &) { // NOLINT(bugprone-empty-catch): not built
    }
  return answerReach(Kernel, Subject, {});
}

/// The best path to a function need not be the one that the crash took, so
/// frames are tried outwards until one's path agrees with the stack.
void findWayIn(TreeFunctions &Tree, const CrashReport &Report,
               Diagnosis &Found) {
  constexpr size_t MostTried = 5;
  std::vector<Frame> Frames = tellingFrames(Report, StackRole::Crash);
  std::erase_if(Frames,
                [](const Frame &At) { return At.File.ends_with(".h"); });
  // By file, as functions are renamed, split and inlined between versions.
  auto IsOffStack = [&](const PathStep &Step) {
    std::string_view File = Tree.graph().file(Step.In);
    return File.ends_with(".c") &&
           !std::ranges::count(Report.frames(), File, &Frame::File);
  };
  size_t Tried = 0, Fewest = SIZE_MAX;
  for (size_t Depth = 0; Depth < Frames.size() && Tried < MostTried; ++Depth) {
    CodePlace Place = Tree.find(Frames[Depth]);
    if (Place.Id == None ||
        Tree.index().reach()[Place.Id].State != Status::Reachable)
      continue;
    ++Tried;
    ReachAnswer Answer = reachBy(Tree.index(), Place, Found.Syscall);
    if (Answer.Paths.empty())
      continue;
    if (size_t StepsOffStack =
            std::ranges::count_if(Answer.Paths[0].Steps, IsOffStack);
        StepsOffStack < Fewest) {
      Fewest = StepsOffStack;
      Found.Reached = std::move(Answer);
      Found.Onward.clear();
      for (size_t Inner = Depth; Inner-- > 0;)
        Found.Onward.push_back(Frames[Inner].Function);
    }
    // The stack of a work item or an interrupt does not show who caused it.
    if (!Fewest || Found.Syscall.empty())
      return;
  }
}

} // namespace

CrashReport symbolised(TreeFunctions &Tree, CrashReport Report) {
  for (Stack &Each : Report.Stacks) {
    std::string Near;
    for (Frame &At : Each.Frames) {
      if (At.File.empty())
        At.File = Tree.find(At, Near).File;
      Near = At.File.empty() ? Near : At.File;
    }
  }
  if (Report.GuiltyFile.empty())
    for (const Frame &At : tellingFrames(Report, StackRole::Crash))
      if (At.File.ends_with(".c")) {
        Report.GuiltyFile = At.File;
        break;
      }
  return Report;
}

Diagnosis diagnose(TreeFunctions &Tree, const CrashReport &Report,
                   bool WithPath) {
  static const Regex SyscallStub(
      R"(^__(?:do|se|x64|ia32|arm64|riscv|s390x)_(?:compat_)?sys_(\w+))");
  Diagnosis Found;
  for (auto [Role, Into] : {std::pair{StackRole::Crash, &Found.Crash},
                            {StackRole::Allocation, &Found.Allocation},
                            {StackRole::Free, &Found.Free}})
    if (std::vector<Frame> Frames = tellingFrames(Report, Role);
        !Frames.empty()) {
      // A header's inline acts for the function that it is part of.
      auto Own = std::ranges::find_if(
          Frames, [](const Frame &At) { return !At.File.ends_with(".h"); });
      *Into = Own == Frames.end() ? Frames.front() : *Own;
    }

  for (const Frame &At : Report.frames())
    if (Found.Syscall.empty())
      Found.Syscall = SyscallStub.group(At.Function);
  if (WithPath)
    findWayIn(Tree, Report, Found);

  const Graph &Calls = Tree.graph();
  if (const RecordLayout *Layout = recordOfObject(Tree, Report)) {
    Found.Record = Calls.text(Layout->Name);
    if (std::optional<unsigned> Offset = Report.Object.Offset)
      for (const Field &Member : Calls.Fields[Layout->Fields])
        if (Found.Field.empty() &&
            Range{Member.BitOffset, Member.BitSize}.contains(*Offset * 8))
          Found.Field = Calls.text(Member.Name);
  }
  return Found;
}

} // namespace kreach
