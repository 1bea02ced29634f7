#include "Frames.h"
#include "Rules.h"
#include "SourcePaths.h"
#include "kreach/Support/SymbolName.h"
#include <algorithm>
#include <fmt/core.h>
#include <llvm/Demangle/Demangle.h>

namespace kreach {
namespace {

/// Each form has three groups: the function, the file and the line.
struct FrameForms {
  std::string Name = R"(([A-Za-z_][\w.$]*(?:>*::[\w<>{}#]+)*))";
  std::string File = fmt::format(R"(({}\.\w+))", PathPattern);
  // f+0x1a/0x30 [module] fs/a.c:3
  Pattern WithOffset{Name + R"(\+0x[0-9a-f]+/0x[0-9a-f]+(?: \[[\w ]+\])?)" +
                     R"((?: \(?)" + File + R"((?::(-?\d+))?)?)"};
  // f fs/a.c:3 [inline]
  Pattern Inlined{Name + " " + File + R"(:(-?\d+) \[inline\])"};
  // decode_stacktrace.sh and drgn: f (include/b.h:9 fs/a.c:3) module. The
  // places of inlined callees come first.
  Pattern Decoded{
      Name + R"( \((?:\S+:[\d?]+ (?:\(discriminator \d+\) )?)*(?:\?\?|)" +
      File + R"():(?:(\d+)(?::\d+)?|\?)(?: \(discriminator \d+\))?\))" +
      R"((?: \[?[\w ]+\]?)?(?: \([A-Za-z]+\))?(?:[)>]?$|, CPU#))"};
  // gdb: #1  0xffff81 in f (x=1) at fs/a.c:3
  Pattern Gdb{R"(#\d+ +(?:0x\w+ in )?)" + Name + R"( \((?:\w+=.*)?\)(?: at )" +
              File + R"(:(\d+))?$)"};
  // The crash utility: #7 [ffffc9] f at ffff81 [module]. "bt -l" adds a place.
  Pattern Utility{R"((?:#\d+ \[\w+\] (?:\[<\w+>\] )?|\[exception RIP: ))" +
                  Name + R"((?:\+\w+\]|.* at \w+(?: +\[\w+\])?)(?: )" + File +
                  R"(: (\d+))?)"};
  // Hexagon: 0xc001: f + 0x1a
  Pattern Spaced{R"(0x\w+: )" + Name + R"( \+ 0x()())"};

  std::array<const Pattern *, 6> All{&WithOffset, &Inlined, &Decoded,
                                     &Gdb,        &Utility, &Spaced};
};

const FrameForms &frameForms() {
  static const FrameForms Forms;
  return Forms;
}

std::string functionNamed(std::string_view Symbol) {
  std::string Name(sourceName(Symbol));
  // Each back reference of a Rust name, "B", can double the demangled length.
  constexpr long MaxBackReferences = 8;
  if (Name.starts_with("_R") &&
      std::ranges::count(Name, 'B') <= MaxBackReferences)
    if (std::string Path = llvm::demangle(Name); Path.size() <= 2 * Name.size())
      return Path;
  return Name;
}

} // namespace

bool holdsFrame(std::string_view Line) {
  return Line.find_first_of("+[(") != std::string_view::npos &&
         std::ranges::any_of(frameForms().All, [&](const Pattern *Form) {
           return (*Form)->matches(Line);
         });
}

std::optional<Frame> parseFrame(std::string_view Line) {
  if (Line.find_first_of("+[(") == std::string_view::npos)
    return std::nullopt;
  for (const Pattern *Form : frameForms().All)
    if (std::optional<Regex::Groups> Parts = (*Form)->find(Line))
      return Frame{functionNamed((*Parts)[1]), treePath((*Parts)[2]),
                   toUnsigned((*Parts)[3]), Form == &frameForms().Inlined};
  return std::nullopt;
}

bool continuesFrame(std::string_view Before, std::string_view Line) {
  static const Regex Tail(
      R"(^\s*(?:\S+\.[chS]: ?\d+(?: \[inline\])?|\[inline\])$)");
  static const Regex Head(
      R"((?:/0x[0-9a-f]+|^\s*\w+|\.[chS]:\d+|#\d+ \[.* at \w+(?: +\[\w+\])?)$)");
  // gdb indents what it wraps: the arguments, or " at FILE:LINE".
  static const Regex GdbTail(R"(^ {4}\s*(?:at \S+:\d+$|\w+=))");
  static const Regex GdbHead(R"(^\s*#\d+ .* \((?:.*[,)])?$)");
  // A mail client wraps a headline before its function.
  static const Regex PlaceTail(R"(^[\w.]+\+0x)");
  static const Regex PlaceHead(
      R"(^\s*(?:BUG|WARNING): .*(?: in| at(?: \S+:\d+)?)$)");
  return (Tail.matches(Line) && Head.matches(Before)) ||
         (GdbTail.matches(Line) && GdbHead.matches(Before)) ||
         (PlaceTail.matches(Line) && PlaceHead.matches(Before));
}

bool isMachinery(const Frame &At) {
  return crashRules().MachineryFile->matches(At.File) ||
         crashRules().MachineryFunction->matches(At.Function);
}

std::string describe(const Frame &At) {
  if (At.File.empty())
    return At.Function;
  return At.Line ? fmt::format("{}  {}:{}", At.Function, At.File, At.Line)
                 : fmt::format("{}  {}", At.Function, At.File);
}

} // namespace kreach
