// What kernels print, as profiles/crash/rules.json states it.
#pragma once

#include "kreach/Crash/CrashReport.h"
#include "kreach/Support/Regex.h"
#include <deque>

namespace kreach {

/// A Regex that owns its source.
class Pattern {
public:
  explicit Pattern(std::string Text) : Source(std::move(Text)) {}
  const Regex *operator->() const { return &Compiled; }

private:
  std::string Source;
  Regex Compiled{Source.c_str()};
};

/// A line that starts a report.
struct HeadlineRule {
  explicit HeadlineRule(const Json &Rule);

  /// Matches the whole line.
  Pattern Line;
  /// \1 is the line's first group. {access} and {function} are filled in later.
  std::string Title;
  /// The trap that follows it, with a headline of its own, is the same report.
  bool Leads;
  /// It is the consequence of the report before it, if there is one.
  bool IsEcho;
  /// The faulting instruction is printed before it.
  bool AfterRegisters;
  /// Its first words are fixed. Otherwise prose may match it too.
  bool IsAnchor;
};

/// docs/crashes.md says what each section holds.
struct CrashRules {
  explicit CrashRules(const Json &File);

  /// In these lists the first that matches counts.
  std::deque<HeadlineRule> Headlines;
  std::deque<std::pair<StackRole, Pattern>> Headings;
  std::deque<std::pair<std::string, Pattern>> Types;
  std::deque<Pattern> Gravity;

  Pattern AnyHeadline, AnyHeading;
  /// Group 1 is where the kernel's words start, behind whatever prefix.
  Pattern Anchor;
  Pattern End, Trace, Place, Instruction, Link, Aside, Doubt;
  Pattern NullAddress, Boot, Fuzzer, Scan;
  Pattern TopDirectory, NotInTree, BlamelessFile, MachineryFile;
  Pattern MachineryFunction, Helper, Interrupt, Watchdog;
};

/// Read on first use. Throws Failure if the file is damaged.
const CrashRules &crashRules();

} // namespace kreach
