#include "ConsoleLog.h"
#include "Frames.h"
#include "Prefixes.h"
#include "Rules.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <map>
#include <utility>

namespace kreach {
namespace {

constexpr size_t MaxLogLine = 1500, MaxPstoreParts = 10000;
/// Only this many lines are held at once, however long the log is.
constexpr size_t BatchLines = 1024;

struct LogPart {
  /// Which boot, which dump of that boot, and the part's number negated.
  std::tuple<unsigned, unsigned, int64_t> Order;
  std::string_view Text;
  unsigned FirstLine = 1;
};

/// pstore cuts a log into parts and numbers them from the end.
std::vector<LogPart> partsInOrder(std::string_view Log) {
  static const Regex Header(R"((?m)\b[A-Z]\w+#(\d+) Part(\d+)[ \t\r]*$)");
  std::vector<LogPart> Parts{{{}, Log}};
  std::map<std::string_view, unsigned> Seen;
  while (Parts.size() < MaxPstoreParts) {
    LogPart &Last = Parts.back();
    std::optional<Regex::Groups> Found = Header.find(Last.Text);
    if (!Found)
      break;
    std::string_view Name = (*Found)[0];
    size_t Start = Name.data() - Last.Text.data();
    size_t End = std::min(Start + Name.size() + 1, Last.Text.size());
    LogPart Next{{++Seen[Name], toUnsigned((*Found)[1]),
                  -int64_t(toUnsigned((*Found)[2]))},
                 Last.Text.substr(End),
                 Last.FirstLine + unsigned(std::ranges::count(
                                      Last.Text.substr(0, End), '\n'))};
    Last.Text = Last.Text.substr(0, Last.Text.rfind('\n', Start) + 1);
    Parts.push_back(Next);
  }
  std::ranges::stable_sort(Parts, {}, &LogPart::Order);
  return Parts;
}

std::string plainLine(std::string_view Raw) {
  // Colours, also as cat -v and loggers escape them; the NULs that a crash
  // leaves in a file; characters of no width.
  static const Regex Invisible(
      R"((?:\x1b|\^\[|\\x1b|\\u001b|#033)(?:\[[\d;?]*[A-Za-z]|\(B))"
      R"(|[\x00-\x08\x0e-\x1f]+|\xe2\x80\x8b|\xef\xbb\xbf)");
  // No-break spaces, and the escaped newlines of /dev/kmsg and rsyslog.
  static const Regex Space(
      R"(\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\\x0[9a]|#01[12])");
  std::string Line = Invisible.replace(Raw, "");
  Line.resize(std::min(Line.size(), MaxLogLine));
  Line = Space.replace(Line, " ");
  Line.resize(Line.find_last_not_of(" \t\r") + 1);
  return Line;
}

/// CONFIG_PRINTK_CALLER's "[ T700]" and "caller=T700;", and the "[700:name]"
/// and "[1: name: 700]" of vendors' kernels.
std::string_view callerIn(std::string_view Prefix) {
  static const Regex Caller(R"([\[=] *([TC]\d+)[\];,]|\[(\d+):[A-Za-z_])"
                            R"(|\[\d+: +[A-Za-z_][^\]]*: *(\d+)\])");
  if (std::optional<Regex::Groups> Found = Caller.find(Prefix))
    for (std::string_view Id : std::span(*Found).subspan(1))
      if (!Id.empty())
        return Id;
  return "";
}

class LogReader {
public:
  explicit LogReader(const std::function<void(const LogLine &)> &Visit)
      : Visit(Visit) {}

  void add(std::string_view Raw, unsigned Number) {
    if (Raw.empty() && Texts.size() > 1 && Texts.back().empty() &&
        Texts.end()[-2].empty())
      return;
    Texts.push_back(plainLine(Raw));
    Numbers.push_back(Number);
    if (Texts.size() == BatchLines)
      readBatch();
  }

  void finish() {
    readBatch();
    Visit(Held);
  }

private:
  void readBatch() {
    // A serial capture whose lines end in "\n\r" has every other line blank.
    bool IsDoubleSpaced =
        std::ranges::adjacent_find(Texts, [](auto &First, auto &Second) {
          return !First.empty() && !Second.empty();
        }) == Texts.end();
    std::vector<size_t> Lengths = Prefixes.measure(Texts);
    for (size_t I = 0; I < Texts.size(); ++I)
      if (!IsDoubleSpaced || !I || Texts[I - 1].empty())
        read(Texts[I], Lengths[I], Numbers[I]);
    Texts.clear();
    Numbers.clear();
  }

  void read(std::string_view Line, size_t Prefix, unsigned Number) {
    // These need no anchor: a mail's quotes, and printk's own prefix.
    static const Regex Standard(
        R"(^(?:(?:\s*>)+ ?)?(?:\s*(?:<\d+>)?\[ *\d+\.\d+\](?: ?\[ *[CT]\d+\])? ?)?)");
    // The crash utility quotes the headline; logcat pads its first word.
    static const Regex Restyled(
        R"re(^\s*PANIC: "(.*)".*|^([A-Z]{3,}|Oops) +(:))re");
    Prefix += Standard.find(Line.substr(Prefix))->front().size();
    std::string_view Caller = callerIn(Line.substr(0, Prefix));
    // dmesg gives no prefix to the further lines of one message.
    LogLine Next{Restyled.replace(Line.substr(Prefix), R"(\1\2\3)"),
                 Prefix ? std::string(Caller) : Held.Caller, Number};
    if (isSecondCopy(Next.Caller + ' ' + Next.Text))
      return;
    if (Held.Text.size() < MaxLogLine && Next.Caller == Held.Caller &&
        continuesFrame(Held.Text, Next.Text))
      (Held.Text += ' ') += trim(Next.Text);
    else
      Visit(std::exchange(Held, std::move(Next)));
  }

  /// Two consoles on one port print each line twice. A recursion repeats a
  /// frame too, so only a repeated anchor shows that lines are doubled.
  bool isSecondCopy(const std::string &Text) {
    if (Unpaired == Text) {
      IsDoubled = IsDoubled || crashRules().Anchor->matches(Text);
      if (IsDoubled)
        Unpaired.reset();
      return IsDoubled;
    }
    if (IsDoubled && Unpaired)
      IsDoubled = !crashRules().Anchor->matches(*Unpaired);
    Unpaired = Text;
    return false;
  }

  const std::function<void(const LogLine &)> &Visit;
  PrefixFinder Prefixes;
  std::vector<std::string> Texts;
  std::vector<unsigned> Numbers;
  /// Kept back until it is known that the next line does not continue it.
  LogLine Held;
  std::optional<std::string> Unpaired;
  bool IsDoubled = false;
};

} // namespace

void forEachLogLine(std::string_view Log,
                    const std::function<void(const LogLine &)> &Visit) {
  LogReader Reader(Visit);
  for (auto [Order, Text, Number] : partsInOrder(Log))
    while (!Text.empty()) {
      size_t End = std::min(Text.find('\n'), Text.size());
      Reader.add(Text.substr(0, End), Number++);
      Text.remove_prefix(std::min(End + 1, Text.size()));
    }
  Reader.finish();
}

} // namespace kreach
