#include "Stacks.h"
#include "Frames.h"
#include "Rules.h"
#include "kreach/Support/SymbolName.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <utility>

namespace kreach {
namespace {

/// A stack in the pieces that kernels print.
struct StackPieces {
  StackRole Role;
  /// From the program counter and from the link register.
  std::vector<Frame> Instruction, Link;
  std::vector<Frame> Trace, Doubted;

  bool hasTrace() const { return !Trace.empty() || !Doubted.empty(); }

  Stack assemble() const {
    bool IsDoubted = Trace.empty() && !Doubted.empty();
    Stack Whole{Role, IsDoubted ? Doubted : Trace, IsDoubted};
    std::vector<Frame> &Frames = Whole.Frames;
    // Many architectures repeat the faulting frames at the top of the trace.
    auto Repeated = std::ranges::mismatch(
        Instruction, Frames, [](const Frame &Left, const Frame &Right) {
          return Left.Function == Right.Function &&
                 (Left == Right || Left.File.empty() || Right.File.empty());
        });
    std::vector<Frame> Top = Instruction;
    for (size_t I = 0; I < size_t(Repeated.in2 - Frames.begin()); ++I)
      if (Top[I].File.empty())
        Top[I] = Frames[I];
    Frames.erase(Frames.begin(), Repeated.in2);
    // A leaf function's caller may be in the link register and nowhere else.
    auto IsLink = [&](const Frame &At) {
      return At.Function == Link.back().Function;
    };
    if (!Link.empty() && std::ranges::none_of(Top, IsLink) &&
        std::ranges::none_of(Frames, IsLink))
      Top.insert(Top.end(), Link.begin(), Link.end());
    Frames.insert(Frames.begin(), Top.begin(), Top.end());
    return Whole;
  }
};

class StackReader {
public:
  void read(std::string_view Line) {
    if (Line.empty()) {
      IsOpen = IsOpen && !Pieces.back().hasTrace();
      return;
    }
    InSlab |= Line.find("belongs to the cache") != Line.npos;
    if (std::optional<StackRole> Role = roleOfHeading(Line)) {
      open(*Role);
      // Whoever had a slab's page before has nothing to do with its objects.
      Skipping = InSlab && trim(Line).starts_with("page last");
      return;
    }
    // After its trace, sparc prints the callers once more.
    bool WasCaller = std::exchange(IsCaller, Line.starts_with("Caller["));
    bool IsHeading = Rules.Trace->matches(Line) || (IsCaller && !WasCaller);
    if (IsHeading && (!IsOpen || Pieces.back().hasTrace()))
      open(StackRole::Crash);
    Skipping = Skipping && !IsHeading;
    bool IsFrame = !Skipping && readFrame(Line);
    InTrace = IsHeading || (InTrace && IsFrame);
  }

  ReportStacks finish() const {
    using enum StackRole;
    ReportStacks Read{.Place = Places.empty() ? "" : Places.back().Function};
    std::vector<Stack> &Stacks = Read.Stacks;
    bool HasCrash = false;
    for (const StackPieces &Each : Pieces) {
      Stack Whole = Each.assemble();
      if (Whole.Frames.empty())
        continue;
      if (!HasCrash && Whole.Role == Rival)
        Whole.Role = Crash;
      if (Whole.Role == Crash && std::exchange(HasCrash, true))
        Whole.Role = Other;
      Stacks.push_back(std::move(Whole));
    }
    // A report that was cut short still names the place near its top.
    if (!HasCrash && !(Places.empty() && Stacks.empty()))
      Stacks.insert(Stacks.begin(),
                    {Crash, Places.empty() ? Stacks.front().Frames : Places});
    if (!Targets.empty())
      Stacks.push_back({Target, Targets});
    return Read;
  }

private:
  void open(StackRole Role) {
    // The registers come before the trace that they belong to.
    if (!IsOpen || Role != StackRole::Crash || Pieces.back().Role != Role ||
        Pieces.back().hasTrace())
      Pieces.push_back({Role});
    IsOpen = true;
  }

  /// False if the line ends a trace: it is no frame, nor a mark like <TASK>.
  bool readFrame(std::string_view Line) {
    static const Regex CallTarget(
        R"(\(target: (?:\[<\w+>\] )?([A-Za-z_][\w.$]*))");
    // 32-bit arm writes "callee from caller+0x1a/0x30".
    static const Regex Pair(
        R"(^\s*(?:\[<\w+>\] \()?([A-Za-z_][\w.$]*).*? from (.*))");
    // A trace that someone trimmed to its names.
    static const Regex BareName(
        R"(^\s+([A-Za-z_][\w.$]*)(?:\+\w+)?(?:\(\))?$)");
    if (std::string_view Name = CallTarget.group(Line); !Name.empty())
      Targets = {{std::string(sourceName(Name))}};
    std::optional<Regex::Groups> Call = Pair.find(Line);
    std::optional<Frame> Found = parseFrame(Call ? (*Call)[2] : Line);
    if (std::string_view Name = InTrace && !Found ? BareName.group(Line) : "";
        !Name.empty())
      Found = Frame{std::string(sourceName(Name))};
    if (!Found || Rules.Aside->matches(Line))
      return trim(Line).starts_with('<');
    if (Rules.Place->matches(Line)) {
      if (Places.empty() || Places.back().Inlined)
        Places.push_back(std::move(*Found));
      return false;
    }
    if (Line.find("}, at: ") != Line.npos) {
      // One lock's inlined frames come a line each, the real function last.
      if (!IsOpen || Pieces.back().Role != StackRole::Lock ||
          !Pieces.back().hasTrace())
        open(StackRole::Lock);
      IsOpen = Found->Inlined;
      Pieces.back().Trace.push_back(std::move(*Found));
      return false;
    }
    if (!IsOpen)
      open(StackRole::Crash);
    if (Call && InTrace && !Pieces.back().hasTrace() &&
        Pieces.back().Instruction.empty())
      Pieces.back().Trace.push_back({std::string(sourceName((*Call)[1]))});
    addFrame(Pieces.back(), Line, std::move(*Found));
    return true;
  }

  void addFrame(StackPieces &Into, std::string_view Line, Frame Found) const {
    if (Rules.Doubt->matches(Line)) {
      // No call returns to the start of a function, or to the padding before.
      static const Regex NoReturn(R"(\+0x0/|\b__(?:pfx|cfi)_)");
      if (!NoReturn.matches(Line))
        Into.Doubted.push_back(std::move(Found));
    } else if (Rules.Link->matches(Line)) {
      if (Into.Trace.size() <= Into.Instruction.size())
        Into.Link.push_back(std::move(Found));
    } else if (!Rules.Instruction->matches(Line)) {
      Into.Trace.push_back(std::move(Found));
    } else {
      // Within a trace it is the instruction that was interrupted.
      auto &Frames = Into.Trace.empty() ? Into.Instruction : Into.Trace;
      if (Frames.empty() || Frames.back() != Found)
        Frames.push_back(std::move(Found));
    }
  }

  const CrashRules &Rules = crashRules();
  std::vector<StackPieces> Pieces;
  std::vector<Frame> Places, Targets;
  /// Whether the next frame belongs to the last of the Pieces.
  bool IsOpen = false;
  /// Whether only frames have come since "Call Trace:".
  bool InTrace = false;
  bool InSlab = false, Skipping = false, IsCaller = false;
};

} // namespace

std::optional<StackRole> roleOfHeading(std::string_view Line) {
  if (crashRules().AnyHeading->matches(Line))
    for (const auto &[Role, Heading] : crashRules().Headings)
      if (Heading->matches(Line))
        return Role;
  return std::nullopt;
}

ReportStacks readStacks(std::span<const std::string_view> Lines) {
  StackReader Reader;
  for (std::string_view Line : Lines)
    Reader.read(Line);
  return Reader.finish();
}

} // namespace kreach
