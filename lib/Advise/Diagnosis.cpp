#include "Sites.h"
#include "kreach/History/Regex.h"
#include <algorithm>

namespace kreach {
namespace {

std::vector<Frame> tellingFrames(const CrashReport &Report, StackRole Role) {
  std::vector<Frame> Frames = Report.frames(Role);
  std::erase_if(Frames, isMachinery);
  return Frames;
}

/// The records that the innermost few frames use.
std::vector<Symbol> recordsUsedBy(Code &Tree, std::span<const Frame> Frames) {
  std::vector<Symbol> Names;
  for (const Frame &At : Frames.first(std::min<size_t>(Frames.size(), 2)))
    if (FunctionId Id = Tree.find(At).Id; Id != None)
      appendRows(Names, Tree.graph().typesOf(Id));
  return Names;
}

/// The largest struct that both the allocation and the crash use, if it fills
/// over half of the slab object.
const RecordLayout *recordOfObject(Code &Tree, const CrashReport &Report) {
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

} // namespace

CrashReport symbolised(Code &Tree, CrashReport Report) {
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

Diagnosis diagnose(Code &Tree, const CrashReport &Report) {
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

  for (const Frame &At : Report.frames()) {
    if (Found.Syscall.empty())
      Found.Syscall = SyscallStub.group(At.Function);
    if (Found.Reached.Id != None || isMachinery(At) || At.File.ends_with(".h"))
      continue;
    if (CodePlace Place = Tree.find(At);
        Place.Id != None &&
        Tree.index().reach()[Place.Id].State == Status::Reachable)
      Found.Reached = Place;
  }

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
