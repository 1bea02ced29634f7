#include "Reasons.h"
#include "kreach/CText/Comments.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Patch/Patch.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>
#include <set>
#include <utility>

namespace kreach {
namespace {

constexpr size_t MaxSentence = 400;

struct ReasonRule {
  const char *Reason;
  Regex Words;
};

/// A sentence gets the first that matches: "fix the comment on the lock" is
/// about documentation.
const ReasonRule ReasonRules[] = {
    {"commit-message",
     R"((?i)commit (?:message|msg|log|desc|title|text|subject|info)|change ?log)"
     R"(|patch (?:desc|title|subject)|\b(?:subject|title|description)\b)"
     R"(|(?:fixes|closes|stable|link|by)["':]* (?:tags?|line|trailer))"
     R"(|\btags\b|\bfixes:|signed-off|reported-by|cc:? (?:to )?stable|target tree)"
     R"(|what commit|which commit|^(?:please )?(?:explain|describe)\b|\bexplanation)"
     R"(|real name|\bmetadata adj|\breword|\bin the message|for reported by|submitting-patches)"},
    {"build",
     R"((?i)(?:build|compil\w+|link\w*|sparse|smatch|clang|gcc) (?:err|warn|fail)"
     R"(|break|issue|problem|fix)|(?:n't|not|fails? to) (?:even )?(?:compile|build)(?:[.,]|$| with| on| for| when))"
     R"(|unused variable|\bkconfig\b|\bifdef|\bCONFIG_\w+ ?(?:=n|is (?:not|dis|off)))"
     R"(|\brebase|(?:n't|not) apply (?:to|on|cleanly))"},
    {"documentation",
     R"((?i)\b(?:a|the|this|that|add(?:ed)?|code|some|update|fix) comment\b)"
     R"(|(?:add(?:ed)?|code|update[d]?|fix(?:ed)?|more) (?:\w+ )?comments)"
     R"(|\bdocument(?:ed|ing)? (?:th|it|wh)|(?:add|update)\w* .{0,20}\bdoc|kernel-?doc)"},
    {"style",
     R"((?i)\bnits?\b|nitpick|\bstyle\b|indent|white ?space|blank line|empty line|newline)"
     R"(|\btypos?\b|spelling|checkpatch|\bbraces|parenthes|(?:xmas|christmas) tree)"
     R"(|line (?:length|wrap|break)|80 (?:col|char)|\brenam|\bnaming|better name)"
     R"(|readab|code (?:alignment|format)|(?:^| )s/\w.*/)"},
    {"incomplete-fix",
     R"((?i)\bincomplete\b|(?:not|n't) (?:\w+ )?(?:enough|sufficient|complete)\b)"
     R"(|insufficient|same (?:problem|issue|bug|fix|pattern|check))"
     R"(|similar (?:problem|issue|bug|fix|pattern|check))"
     R"(|other (?:places|callers?|call ?sites|paths|cases|users|instances))"
     R"(|(?:also|still) needs? to\b|also needs?\b|(?:should|must|need to) also\b|only (?:fixes|covers))"
     R"(|\bmissed (?:a|one|the|some)\b|still (?:trigger|reproduc|crash|happen|hit)\w*)"
     R"(|all (?:the )?(?:callers|places|cases|paths)|\baudit all)"},
    {"race",
     R"((?i)\brac(?:e|es|y|ing)\b|dead ?lock|concurren|lockdep|\block(?:s|ed|ing|less)?\b)"
     R"(|\w_(?:un)?lock\b|\bunlock|mutex|spinlock|\brcu\b|(?:READ|WRITE)_ONCE)"
     R"(|\bbarrier|seriali[sz]|synchroni[sz]|in parallel|atomic context)"},
    {"error-handling",
     R"((?i)error[ -](?:path|handling|code|case|value|return|check|label))"
     R"(|return (?:value|code|an? error)|returns? (?-i:-?E[A-Z]{2,}\b)|(?-i:-E[A-Z]{2,}\b))"
     R"(|\berrno\b|\bunwind|\bgoto\b|propagat\w+ .*err)"
     R"(|what (?:if|happens) .{0,40}\bfails\b|on (?:error|failure))"},
    {"memory-safety",
     R"((?i)use[- ]after[- ]free|\buaf\b|double[- ]free|\bleak|out[- ]of[- ]bound)"
     R"(|\boob\b|overflow|underflow|null[- ](?:ptr|pointer|deref)|dangling)"
     R"(|uninitiali[sz]ed|\bref ?count|reference count|\bfreed\b)"},
    {"performance",
     R"((?i)performance|overhead|(?:hot|fast)[- ]?path|\bexpensive|\bslows\b)"
     R"(|\bslower|efficien|\bcostly|cache ?line|\blatency)"},
    {"scope",
     R"((?i)(?:separate|another|different|own|follow[- ]?up|two) (?:patch|commit))"
     R"(|\bsplit\b|unrelated|\bsquash|\bfold\w* (?:it|this|in)|minimal fix)"
     R"(|(?:do we|is (?:this|it|that)) (?:still|really|even) (?:need|necessary|required))"
     R"(|(?:drop|remov)\w* .{0,30}(?:clean-?ups?|hunk|changes?\b))"},
    {"correctness",
     R"((?i)\bwrong\b|incorrect|(?:not|n't) (?:\w+ )?(?:correct|right|work|safe|fix|help)\b)"
     R"(|\bbreaks?\b|\bbroken\b|regress|root[- ]cause|papers? over|papering|band-?aid)"
     R"(|\bbogus\b|off[- ]by[- ]one|no sense|(?:not|n't) make (?:any )?sense|\bna(?:c)?k\b)"
     R"(|(?:real|actual|underlying) (?:bug|problem|issue|cause|fix)|\bhid(?:es?|ing) the)"
     R"(|how (?:can|could|is|does) (?:this|that|it))"},
    {"api-design",
     R"((?i)\binstead\b|rather than|\bhelper|\bapi\b|why not\b|how about|what about)"
     R"(|(?:better|cleaner|simpler|easier|prefer\w*) (?:to|if|way|place|fix|approach))"
     R"(|(?:should|could|can|please|just|'d|let's) (?:\w+ ){0,2}(?:use|move|call|check|put)\b)"
     R"(|open[- ]?cod|refactor|simplif|\bbelongs?\b|redundant|unnecessary|no need)"
     R"(|^(?:use|move|switch|replace|introduce|convert|remove|drop)d?\b)"},
};

bool isOwnProse(std::string_view Line) {
  static const Regex Other(
      R"(^\s*[>|#]|^(?:diff |@@|index |\+|-[-\t]|\t)|[;{}]\s*$|\+0x|\.[ch]:\d+)"
      R"(|(?:wrote|writes|schrieb.*|crit ?):\s*$|^On .*(?:\d{4}|\d:\d\d))"
      R"(|^\s*(?i:[a-z-]+-by|from|to|cc|sent|date|subject|link|closes):)"
      R"(|^\s*(?:={5}|BUG: |WARNING: |INFO: |Commit: )|Not tainted)"
      R"(|^\s*\[ *\d+\.\d+\]|^\s*(?:\[\w+\]:? *)?https?://\S+$|\| +\d+ [-+]*$)");
  return !Other.matches(Line);
}

void appendSentences(std::string_view Paragraph, std::vector<std::string> &To) {
  static const Regex Sentence(R"( *(.+?(?:[.?!] |$)))");
  for (std::string_view Each : Sentence.all(Paragraph))
    if (Each = trim(Each); !Each.empty())
      To.push_back(
          Each.size() <= MaxSentence
              ? std::string(Each)
              : std::string(Each.substr(0, Each.rfind(' ', MaxSentence))
                                .substr(0, MaxSentence)) +
                    " ...");
}

void addRemark(std::vector<Remark> &To, std::string_view Reason,
               std::string_view Source, const std::string &Sentence) {
  if (!Reason.empty() && !std::ranges::count(To, Reason, &Remark::Reason))
    To.push_back({std::string(Reason), std::string(Source), Sentence});
}

std::string_view reasonOf(std::string_view Sentence) {
  for (const ReasonRule &Rule : ReasonRules)
    if (Rule.Words.matches(Sentence))
      return Rule.Reason;
  return "";
}

/// The lines under the heading for \p Version.
std::string changelogEntry(std::string_view Text, unsigned Version) {
  static const Regex Heading(
      R"((?i)^[\s*#\[-]*(?:(?:changes?|changed|changelog|diff\w*|updates?) +)?)"
      R"((?:(since|from|vs\.?|to|in|for) +)?(?:patch +)?v(\d+))"
      R"((?: *(?:[-=]+>|to|\.\.|-) *v?(\d+))?(?: changes)?(?:[\]:]+|\s*$| -)(.*))");
  static const Regex End(R"(^(?:---|[A-Z][\w-]+-by:|Fixes: | \S+ +\| ))");
  std::string Entry;
  bool Inside = false;
  for (std::string_view Line : splitLines(Text)) {
    if (auto Found = Heading.find(Line)) {
      std::string_view Word = (*Found)[1];
      bool NamesOld = Word.size() >= 4 || Word.starts_with('v');
      Inside =
          Version == ((*Found)[3].empty() ? toUnsigned((*Found)[2]) + NamesOld
                                          : toUnsigned((*Found)[3]));
      Line = (*Found)[4];
    }
    Inside = Inside && !End.matches(Line);
    if (Inside)
      (Entry += trim(Line)) += '\n';
  }
  return Entry;
}

std::multiset<std::string> signedLines(const DiffLines &Lines, bool OnlyCode) {
  std::multiset<std::string> Result;
  for (auto [Sign, List] :
       {std::pair{'+', &Lines.Added}, {'-', &Lines.Removed}})
    for (const std::string &Line : *List)
      if (std::string Kept = OnlyCode ? codeOf(Line) : Line;
          !OnlyCode || !Kept.empty())
        Result.insert(Sign + Kept);
  return Result;
}

/// Each changed line of code with the one above it, so that a move shows.
std::multiset<std::string> placedCode(std::string_view Diff) {
  std::multiset<std::string> Result;
  for (const FileDiff &File : parseDiff(Diff, "a diff", Damage::Skip))
    for (const Hunk &Part : File.Hunks)
      for (std::string Above; const std::string &Line : Part.Lines)
        if (std::string Code = codeOf(Line.substr(1)); !Code.empty()) {
          if (Line[0] != ' ')
            Result.insert(Above + '\n' + Line[0] + Code);
          Above = std::move(Code);
        }
  return Result;
}

size_t countMatching(const DiffLines &Lines, const Regex &What) {
  return std::ranges::count_if(
      Lines.Added, [&](const std::string &Line) { return What.matches(Line); });
}

std::string namesOnlyIn(const PatchShape &One, const PatchShape &Other) {
  std::vector<std::string> Names;
  for (const Frame &Function : One.Functions)
    if (!Other.changes(Function) && Names.size() < 3)
      Names.push_back(Function.Function + "()");
  return join(Names, ", ");
}

/// What the writer says in person: no quotes, code, logs, tags or signature.
std::vector<std::string> ownSentences(std::string_view Body) {
  static const Regex Bullet(R"(^\s*(?:[-*]|\d[.)]) +)");
  static const Regex End(
      R"(^(?:-- ?|_{20,}|-+ ?Original Message ?-+|diff --git .*)$)");
  std::vector<std::string> Sentences;
  std::string Paragraph;
  for (std::string_view Line : splitLines(Body)) {
    if (End.matches(Line))
      break;
    bool IsProse = !trim(Line).empty() && isOwnProse(Line);
    if (!IsProse || Bullet.matches(Line))
      appendSentences(std::exchange(Paragraph, ""), Sentences);
    if (IsProse)
      (Paragraph += trim(Bullet.replace(Line, ""))) += ' ';
  }
  appendSentences(Paragraph, Sentences);
  return Sentences;
}

} // namespace

std::vector<Remark> objectionsIn(std::string_view ReviewBody) {
  static const Regex Approval(
      R"((?i)^(?:\w+, )?(?:applied|queued|thanks?|lgtm|acked|nice|good catch)\b)"
      R"(|^[^,]*looks? (?:good|fine|ok|correct|right) to me\.?$)"
      R"(|^I(?:'ve| have| haven't| did| didn't)\b)");
  // Reviewers also just explain code. An objection asks, doubts or demands.
  static const Regex Pushes(
      R"((?i)\?|n't\b|\b(?:not?|but|should|must|needs?|please|can|could|would|might)"
      R"(|may|maybe|perhaps|better|instead|missing|forgot|still|also|nits?|wrong)"
      R"(|broken|incorrect|racy|real|root|suggest\w*|prefer)\b|^(?:s/|fixes:))");
  // The USB and staging trees answer with a form letter about the format.
  static const Regex FormLetter(
      R"((?s)friendly patch-bot.*?\n- (.*?)(?:\.\s|\n\n))");
  static const Regex Breaks(R"(\s+)");
  std::vector<Remark> Remarks;
  if (std::string_view Item = FormLetter.group(ReviewBody); !Item.empty())
    return {{"commit-message", "bot",
             Breaks.replace(Item.substr(0, MaxSentence), " ")}};
  for (const std::string &Sentence : ownSentences(ReviewBody))
    if (Pushes.matches(Sentence) && !Approval.matches(Sentence))
      addRemark(Remarks, reasonOf(Sentence), "review", Sentence);
  return Remarks;
}

std::vector<Remark> objectionsOfBot(std::string_view Body) {
  static const ReasonRule Rules[] = {
      {"build", R"((?m)^(.*noticed the following build \w+|Build\w+ +FAIL))"},
      {"style", R"((?m)^(CheckPatch +FAIL))"},
      {"commit-message", R"((?m)^((?:GitLint|SubjectPrefix) +FAIL))"},
      {"incomplete-fix",
       R"((?m)^(syzbot has tested .* still triggering an issue))"},
  };
  std::vector<Remark> Remarks;
  for (const ReasonRule &Rule : Rules)
    if (std::string_view Line = Rule.Words.group(Body); !Line.empty())
      addRemark(Remarks, Rule.Reason, "bot", std::string(Line));
  return Remarks;
}

std::vector<Remark> reasonsInChangelog(std::string_view Text,
                                       unsigned Version) {
  static const Regex Bookkeeping(
      R"((?i)^link to v|(?:add|collect|pick)\w* .*(?:reviewed|acked|tested|r-?b\b))"
      R"(|^(?:use|adapt|apply)\w* .{0,30}suggestion[^,]{0,12}$)");
  static const Regex Repair(
      R"((?i)^(?:fix|correct|handle|avoid|add\w* (?:a |the )?missing))");
  std::vector<Remark> Remarks;
  for (const std::string &Item : ownSentences(changelogEntry(Text, Version))) {
    if (Bookkeeping.matches(Item))
      continue;
    std::string_view Reason = reasonOf(Item);
    addRemark(Remarks,
              Reason.empty() && Repair.matches(Item) ? "correctness" : Reason,
              "changelog", Item);
  }
  return Remarks;
}

bool keepsCode(const PatchVersion &Old, const PatchVersion &New) {
  return Old.Shape.Functions == New.Shape.Functions &&
         placedCode(Old.Diff) == placedCode(New.Diff);
}

std::vector<Remark> reasonsInChange(const PatchVersion &Old,
                                    const PatchVersion &New) {
  static const Regex Comment(R"(^\s*(?:/\*|\* |//))");
  std::vector<Remark> Remarks;
  auto Add = [&](std::string_view Reason, const std::string &Sentence) {
    addRemark(Remarks, Reason, "diff", Sentence);
  };
  DiffLines Before = changedLinesOf(Old.Diff), After = changedLinesOf(New.Diff);
  auto Gains = [&](const Regex &What) {
    auto Holds = [&](const std::string &Line) {
      return What.matches(codeOnLine(Line));
    };
    return std::ranges::any_of(After.Added, Holds) &&
           std::ranges::none_of(Before.Added, Holds);
  };
  if (keepsCode(Old, New) &&
      signedLines(Before, false) == signedLines(After, false)) {
    if (Old.Title != New.Title || Old.Message != New.Message)
      Add("commit-message", "Only the commit message changed.");
    return Remarks;
  }
  if (keepsCode(Old, New)) {
    if (countMatching(Before, Comment) || countMatching(After, Comment))
      Add("documentation", "Only comments and layout changed.");
    else
      Add("style", "Only white space changed.");
    return Remarks;
  }
  if (Gains(sourceNames().LockingLine))
    Add("race", "The new version adds locking or marked accesses.");
  // A fix that was written anew gains an error path by chance.
  if (Old.Shape.Functions == New.Shape.Functions &&
      Gains(sourceNames().UnwindingLine))
    Add("error-handling", "The new version adds an error path.");
  if (New.HasFixesTag && !Old.HasFixesTag)
    Add("commit-message", "The new version adds a Fixes tag.");
  std::string Gained = namesOnlyIn(New.Shape, Old.Shape),
              Lost = namesOnlyIn(Old.Shape, New.Shape);
  bool Overlaps = New.Shape.changesAny(Old.Shape.Functions);
  if (!Overlaps && !Gained.empty() && !Lost.empty())
    Add("correctness",
        fmt::format("The fix moved from {} to {}.", Lost, Gained));
  else if (Overlaps && Lost.empty() && !Gained.empty())
    Add("incomplete-fix",
        fmt::format("The new version also changes {}.", Gained));
  else if (!Lost.empty() && std::ranges::includes(signedLines(Before, true),
                                                  signedLines(After, true)))
    Add("scope", fmt::format("The new version leaves {} alone.", Lost));
  return Remarks;
}

} // namespace kreach
