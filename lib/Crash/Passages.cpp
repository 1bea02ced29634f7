#include "Passages.h"
#include "ConsoleLog.h"
#include "Frames.h"
#include "Stacks.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr size_t MaxReportLines = 3000, MaxOpenPassages = 64;
/// Not every report marks its end. Dumps of registers and memory are shorter.
constexpr size_t MaxLinesWithoutFrame = 80;

const HeadlineRule *headlineRuleOf(std::string_view Line) {
  if (crashRules().AnyHeadline->matches(Line))
    for (const HeadlineRule &Rule : crashRules().Headlines)
      if (Rule.Line->matches(Line))
        return &Rule;
  return nullptr;
}

struct OpenPassage {
  Passage Read;
  std::string Caller;
  bool IsStall = false;
  bool HasStack = false, HasTraceHeading = false;
  size_t Lines = 0, LinesWithoutFrame = 0;

  /// True if a further headline is still this report's.
  bool takes(const HeadlineRule &Next, const std::string &Title) const {
    if (!Read.Rule || Next.IsEcho)
      return Read.Rule;
    // Some architectures print a warning's message just after its headline.
    bool IsMessage = Next.Leads && LinesWithoutFrame == 0;
    return !HasStack && (Read.Rule->Leads || Read.Title == Title || IsMessage);
  }
};

class PassageCutter {
public:
  explicit PassageCutter(const std::function<void(Passage)> &Visit)
      : Visit(Visit) {}

  void read(const LogLine &Line) {
    const std::string &Text = Line.Text;
    const HeadlineRule *Rule = headlineRuleOf(Text);
    bool IsFrame = holdsFrame(Text) && !Rules.Aside->matches(Text);
    bool IsTrace = Rules.Trace->matches(Text);
    auto Into = std::ranges::find(Open, Line.Caller, &OpenPassage::Caller);
    // A stall is reported on one CPU, and the stalled one prints its own stack.
    if (Into == Open.end() && !Rule && Line.Caller.starts_with('C'))
      Into = std::ranges::find(Open, true, &OpenPassage::IsStall);

    if (Rule) {
      Into = readHeadline(Into, *Rule, Line);
    } else if (Into != Open.end() && ends(*Into, Text)) {
      return close(Into);
    } else if (Into == Open.end()) {
      if (!IsFrame && !IsTrace && !Rules.Instruction->matches(Text))
        return;
      Into = open(Line);
    }

    bool IsBlank = Text.empty();
    if (IsBlank && Into->Read.Text.ends_with("\n\n"))
      return;
    (Into->Read.Text += Text) += '\n';
    Into->HasStack |= IsFrame && !Rules.Place->matches(Text);
    Into->HasTraceHeading |= IsTrace;
    Into->LinesWithoutFrame = IsFrame ? 0 : Into->LinesWithoutFrame + 1;
    if (++Into->Lines == MaxReportLines ||
        Into->LinesWithoutFrame == MaxLinesWithoutFrame)
      close(Into);
  }

  void finish() {
    while (!Open.empty())
      close(Open.begin());
  }

private:
  using Slot = std::vector<OpenPassage>::iterator;

  bool ends(const OpenPassage &Current, std::string_view Line) const {
    // What follows syzbot's own "---" is its boilerplate; a patch, anyone's.
    if (Line == "---")
      return true;
    if (!Current.HasStack && !Current.HasTraceHeading)
      return false;
    return Rules.End->matches(Line) ||
           (!Current.Read.Rule && roleOfHeading(Line) == StackRole::Crash);
  }

  Slot readHeadline(Slot Into, const HeadlineRule &Rule, const LogLine &Line) {
    std::string Title = Rule.Line->replace(Line.Text, Rule.Title.c_str());
    if (Into != Open.end() && Into->takes(Rule, Title))
      return Into;
    if (Into == Open.end() || Into->Read.Rule || !Rule.AfterRegisters) {
      if (Into != Open.end())
        close(Into);
      Into = open(Line);
    }
    Into->IsStall = bugTypeOf(Title) == "stall";
    Into->Read.Rule = &Rule;
    Into->Read.Title = std::move(Title);
    return Into;
  }

  Slot open(const LogLine &Line) {
    if (Open.size() == MaxOpenPassages)
      close(Open.begin());
    return Open.insert(Open.end(), {{.Title = "stack trace in {function}",
                                     .Line = Line.Number,
                                     .Order = Opened++},
                                    Line.Caller});
  }

  void close(Slot Done) {
    Passage Read = std::move(Done->Read);
    Read.IsLeftover = Read.Rule ? Read.Rule->IsEcho : !Done->HasTraceHeading;
    Open.erase(Done);
    Visit(std::move(Read));
  }

  const CrashRules &Rules = crashRules();
  const std::function<void(Passage)> &Visit;
  /// At most one for each caller.
  std::vector<OpenPassage> Open;
  size_t Opened = 0;
};

} // namespace

void forEachPassage(std::string_view Log,
                    const std::function<void(Passage)> &Visit) {
  PassageCutter Cutter(Visit);
  forEachLogLine(Log, [&](const LogLine &Line) { Cutter.read(Line); });
  Cutter.finish();
}

} // namespace kreach
