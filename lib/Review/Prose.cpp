// Answers in prose, as models write it: labels in bold, as headings or in
// lists, and values in backticks, on the next line or before a full stop.
#include "Prose.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

std::string findProseNextTarget(std::string_view Text) {
  static const RE2 Label(std::string(R"((?i)next[ _](?:best )?target)") +
                         AfterLabel);
  re2::StringPiece Rest = pieceOf(Text);
  std::string_view Value;
  while (RE2::FindAndConsume(&Rest, Label))
    Value = viewOf(Rest);
  std::string_view Line = takeValueLine(Value);
  return cleanTarget(
      Line.substr(std::min(Line.find_first_not_of("-+*| \t"), Line.size())));
}

/// What a title or one of the first lines says the answer is about.
std::string findProseTarget(std::string_view Text) {
  static const RE2 Label(
      R"((?i)^\W*(?:(?:target|unit)[*_ ]*:|(?:security )?review of\b)(.*))");
  constexpr int OpeningLines = 3;
  for (int Line = 0; Line < OpeningLines; ++Line)
    if (std::string Named;
        RE2::PartialMatch(pieceOf(takeValueLine(Text)), Label, &Named))
      return cleanTarget(Named);
  return {};
}

struct ProseSections {
  Answer Said;
  std::string CallPath, Ignored;

  /// Where the text after a label goes; null if the line has no label of ours.
  std::string *sectionFor(const std::string &Label) {
    static const RE2 Entry("(exact |userspace |user space |reachable )*"
                           "entry ?(point)?s?( .*)?"),
        Control("(attacker |actor |user )?control(led)?( .*)?|lifetime .*"),
        Invariant("(\\w+ )?invariants?( .*)?"),
        Impact("(concrete |security )*impact( .*)?"),
        Checks("why .*(checks?|guards?|mitigations?).*|existing checks.*"),
        Privilege(
            "(required |minimum |least )?privileges?( required| needed)?"),
        Path("call (path|chain)"), Cause("root cause"),
        Assumption("assumptions?"),
        Summary("(one line )?summary|conclusion|notes?|reason(ing)?"),
        Other(".*verdict|.*next (best )?target|evidence|citations|references|"
              "confidence|bug class|(suggested )?fix|next steps");
    const std::pair<const RE2 &, std::string &> Sections[] = {
        {Entry, Said.EntryPoint},
        {Control, Said.ControlledState},
        {Checks, Said.WhyChecksFail},
        {Invariant, Said.BrokenInvariant},
        {Impact, Said.Impact},
        {Privilege, Said.Privilege},
        {Path, CallPath},
        {Cause, Said.RootCause},
        {Assumption, Said.Assumption},
        {Summary, Said.Summary},
        {Other, Ignored}};
    for (const auto &[Pattern, Section] : Sections)
      if (RE2::FullMatch(Label, Pattern))
        return &Section;
    return nullptr;
  }

  void read(std::string_view Text) {
    static const RE2 Labelled(
        R"([\s#>*|_+-]*(?:\d+[.)])?([^:|]{1,80})[:|](?:\*\*|__)?\s*(.*?)[\s|]*)"),
        Heading(R"(\s*(?:#+|(?:\d+[.)]\s*)?\*\*)\s*(?:\d+[.)])?([^:]{1,80}))");
    std::string *Current = &Ignored;
    for (std::string_view Line : splitLines(Text)) {
      std::string Label, Value;
      std::string *Section = nullptr;
      if (RE2::FullMatch(pieceOf(Line), Labelled, &Label, &Value) ||
          RE2::FullMatch(pieceOf(Line), Heading, &Label))
        Section = sectionFor(plainWords(Label));
      if (Section)
        Current = Section;
      else if (Line.starts_with('#') && Line.find("# ") != Line.npos)
        Current = &Ignored;
      else
        Value = trim(Line);
      if (!Value.empty() && !Value.starts_with("```") && Current != &Ignored)
        *Current += Current->empty() ? Value : ' ' + Value;
    }
  }
};

} // namespace

std::string_view takeValueLine(std::string_view &Text) {
  static const RE2 Empty(R"(\W*|\s*(```|~~~)\w*\s*)");
  for (int Skipped = 0; Skipped < 6 && !Text.empty(); ++Skipped) {
    std::string_view Line =
        Text.substr(0, Text.substr(0, 2 * KiB).find('\n')).substr(0, 2 * KiB);
    Text.remove_prefix(std::min(Text.size(), Line.size() + 1));
    if (!RE2::FullMatch(pieceOf(Line), Empty))
      return Line;
  }
  return {};
}

std::vector<ClaimedStep> stepsIn(std::string Text) {
  static const RE2 Decoration(
      R"(\([^()]*\)|[`*]|( in | at )?[\w./+-]+\.[chS]\b(:\d+)?:*)"),
      Arrow(R"(\s*(?:[-=]*>|→|⟶|⇒|➜)\s*|,? (?:which |and |then )*calls )"),
      Chain(R"((\w+(?:>\w+)+))"), Name(R"((\w+))"),
      List(R"(\s*(\w+(?:\s*[,;\n]\s*\w+)*|\w*_\w*(?:\s+\w*_\w*)+)[\s.]*)");
  RE2::GlobalReplace(&Text, Decoration, "");
  RE2::GlobalReplace(&Text, Arrow, ">");
  std::vector<ClaimedStep> Steps;
  re2::StringPiece Run;
  if (RE2::PartialMatch(Text, Chain, &Run) ||
      (RE2::FullMatch(Text, List, &Run) && !saysNothing(Text)))
    for (std::string Function; RE2::FindAndConsume(&Run, Name, &Function);)
      Steps.push_back({Function});
  return Steps;
}

std::vector<Citation> citationsIn(std::string_view Text) {
  static const RE2 Place(R"(([\w./+-]*/[\w.+-]+\.[chS]):(\d{1,9})(-\d+)?)"),
      Quote(R"([`*]*\s*[:—–(-]?\s*`([^`\n]*(?:;|\) \{|if \()[^`\n]*)`)");
  std::vector<Citation> Found;
  re2::StringPiece Rest = pieceOf(Text);
  Citation Each;
  std::string RangeEnd;
  while (RE2::FindAndConsume(&Rest, Place, &Each.File, &Each.Line, &RangeEnd)) {
    if (!RangeEnd.empty() || !RE2::Consume(&Rest, Quote, &Each.Quote))
      Each.Quote.clear();
    Found.push_back(Each);
  }
  return Found;
}

bool saysNothing(std::string_view Text) {
  constexpr std::string_view Placeholders[] = {
      "",        "n a", "na",   "none",           "null",           "unknown",
      "unclear", "tbd", "todo", "not applicable", "not established"};
  return std::ranges::count(Placeholders, plainWords(Text));
}

std::string plainWords(std::string_view Text) {
  std::string Plain;
  for (unsigned char C : Text)
    if (isalnum(C))
      Plain += char(tolower(C));
    else if (!Plain.empty() && Plain.back() != ' ')
      Plain += ' ';
  return std::string(trim(Plain));
}

std::string privilegeIn(const std::string &Text) {
  static const RE2 Initial("^(cap|root) .*init(ial)? user (namespace|ns)"),
      Namespaced("^userns|user namespace"), Root("^root"),
      User("^(user|none|unprivileged|any (local )?user)\\b");
  std::string Plain = plainWords(Text.substr(0, Text.find_first_of(".;")));
  bool Negated = (' ' + Plain).find(" no") != std::string::npos;
  if (RE2::PartialMatch(Plain, Initial))
    return Negated ? "" : "root";
  if (RE2::PartialMatch(Plain, Namespaced))
    return Negated ? "" : "userns";
  if (RE2::PartialMatch(Plain, Root))
    return "root";
  return RE2::PartialMatch(Plain, User) ? "user" : "";
}

std::vector<Reference> referencesIn(std::string_view Text) {
  static const RE2 Mention(
      R"((?i)(CVE-\d{4}-\d{4,7})|)"
      R"((?:fix(?:ed)? (?:by|in)|upstream)(?: upstream)?(?: commit)? `?([0-9a-f]{12,40})\b|)"
      R"((?:extid=|syzbot\+)([0-9a-f]{20})\b|)"
      R"(\b(known (?:issue|bug)|already (?:reported|fixed|assigned)|)"
      R"((?:fixed|merged|confirmed) upstream))"),
      Apart(R"((?i)\b(not?|never|n't|without|unlike|like|unrelated|distinct|)"
            R"(differ\w*|similar\w*|resembl\w*|reminiscent|whether|if)\b|n't)"),
      ApartAfter(R"((?i)\b(unrelated|distinct|different|separate|similar)\b|)"
                 R"(^\W*(no|none)\b)");
  constexpr size_t Window = 100;
  constexpr const char *ClauseEnds = ".;\n";
  std::vector<Reference> Found;
  re2::StringPiece Rest = pieceOf(Text), Ids[4];
  while (
      RE2::FindAndConsume(&Rest, Mention, &Ids[0], &Ids[1], &Ids[2], &Ids[3])) {
    std::string_view Id = viewOf(
        *std::ranges::find_if(Ids, [](auto &Each) { return !Each.empty(); }));
    size_t At = Id.data() - Text.data();
    std::string_view Before = Text.substr(At - std::min(At, Window),
                                          std::min(At, Window)),
                     After = viewOf(Rest).substr(0, Window);
    Before.remove_prefix(Before.find_last_of(ClauseEnds) + 1);
    After = After.substr(0, After.find_first_of(ClauseEnds));
    Found.push_back(
        {std::string(Id), !RE2::PartialMatch(pieceOf(Before), Apart) &&
                              !RE2::PartialMatch(pieceOf(After), ApartAfter)});
  }
  return Found;
}

Answer readProse(std::string_view Text) {
  ProseSections Sections;
  Sections.read(Text);
  Answer Said = std::move(Sections.Said);
  Said.Target = findProseTarget(Text);
  Said.Privilege = privilegeIn(Said.Privilege);
  Said.RootCause = unlessNothing(Said.RootCause);
  Said.Assumption = unlessNothing(Said.Assumption);
  Said.CallPath = stepsIn(Sections.CallPath);
  Said.Citations = citationsIn(Text);
  Said.References = referencesIn(Text);
  Said.NextTarget = findProseNextTarget(Text);
  if (Said.Summary.empty())
    Said.Summary = cleanText(trim(Text).substr(0, 600));
  return Said;
}

} // namespace kreach
