#include "LastWord.h"
#include "Prose.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr size_t MaxStatements = 200;

constexpr const char *AnyVerdict =
    R"((not[ _\\-]+(?:a )?cve[ _\\-]+candidate|cve[ _\\-]+candidate|)"
    R"(plausible[ _\\-]+security[ _\\-]+bug|latent[ _\\-]+bug|)"
    R"(needs[ _\\-]+more[ _\\-]+context))";

/// One place where an answer gives a verdict.
struct Statement {
  size_t Begin = 0, End = 0;
  /// Empty if the label has none, or one that is taken back at once.
  std::optional<Verdict> Judged;
  bool IsJson = false;
  /// A firmer label replaces an earlier verdict without further words.
  enum Firmness : uint8_t { Plain, Strict, Final } Label = Plain;
};

bool holds(std::string_view Text, const RE2 &Pattern) {
  return RE2::PartialMatch(pieceOf(Text), Pattern);
}

/// The start of the sentence that goes on after \p Text.
std::string_view openSentenceOf(std::string_view Text) {
  Text.remove_prefix(Text.size() - std::min<size_t>(Text.size(), 200));
  return Text.substr(Text.find_last_of(".!?\n") + 1);
}

bool takesBack(std::string_view Text) {
  static const RE2 Words(
      R"((?im)(^|[.!?:;—])[\s*_`>(-]*((but|no|oh),? )?)"
      R"(((wait|hold on|actually|oops|correction)\*{0,2} ?[,.!:;—–-]|hmm+\b))"
      R"(|\b(th(at|is|e above)( verdict| answer| json)?( is|'s|’s| was)|i was))"
      R"( (wrong|incorrect|mistaken|a mistake|not right)\b)"
      R"(|\bon (second thoughts?|reflection)\b|\b(scratch|strike) that\b)"
      R"(|\bi (take (that|it|this) back|retract|withdraw|changed my mind)\b)"
      R"(|\b(ignore|disregard) (that|the above|(the|my) (json|verdict|draft)))"
      R"(|\blet me (re-?(check|consider|think|read|examine)|double-check)\b)");
  return holds(Text, Words);
}

/// True if the words \p After a verdict on its line cancel it.
bool cancels(std::string_view After, Verdict Judged) {
  static const RE2 Doubt(
      R"((?i)^[*_`"' ]*\?|^\W*(tentative|draft|provisional|preliminary)"
      R"(|for now|so far|at first|initially|withdrawn|retracted|superseded)\w*\b)"),
      Denial(R"((?i)^\W*(no|not)\W*$|^\W*((\w+\W+){0,3}?))"
             R"((rul(ed?|ing) (\w+ )?out|rejected|refuted|dispro(ved|ven))"
             R"(|dismissed|discarded|excluded|withdrawn|retracted)"
             R"(|false (positive|alarm)|(not|n't) (\w+ )?(justified|warranted)"
             R"(|supported|established|confirmed|applicable|apply|a bug))\b)"
             R"(|^\W*((is|was|would be) (wrong|too strong|my first)|no[,.!)])"
             R"(|not really|no longer\W*$|❌|✗|✘))"),
      Negated(R"((?i)\b(not|never|cannot|n't)\b)");
  if (Judged != Verdict::NeedsMoreContext && holds(After, Doubt))
    return true;
  // After a clearance, "ruled out" speaks of the bug.
  std::string Bare, Between;
  return Judged <= Verdict::LatentBug &&
         RE2::PartialMatch(pieceOf(After), Denial, &Bare, &Between) &&
         !holds(Between, Negated);
}

/// The first verdict other than \p Judged that \p Text names as its own. One
/// that it denies, or that depends on an "if" in a later sentence, is none.
std::optional<Verdict> rivalIn(std::string_view Text, Verdict Judged) {
  static const RE2 Name(std::string("(?i)") + AnyVerdict),
      Denied(R"((?i)\b(not|nor|than|instead of|from|was|short of|n't))"
             R"(( quite| yet)?( an?)?\W*$|\b(ruled out|rejected|excluded) ?:)"),
      Supposed(R"((?i)\b(would|could|if|unless|until)\b)");
  re2::StringPiece Rest = pieceOf(Text), Found;
  while (RE2::FindAndConsume(&Rest, Name, &Found)) {
    std::optional<Verdict> Other = parseVerdict(viewOf(Found));
    size_t At = Found.data() - Text.data();
    std::string_view Before = openSentenceOf(Text.substr(0, At)),
                     After = viewOf(Rest).substr(0, 200);
    After = After.substr(0, After.find_first_of(".!?\n"));
    // In plain words, "a latent bug" or "not a CVE candidate" may describe any
    // weak verdict.
    bool IsName =
        viewOf(Found).find('_') != std::string_view::npos ||
        Other == Verdict::CveCandidate ||
        (Other == Verdict::NotCveCandidate && Judged == Verdict::CveCandidate);
    bool IsSupposed = Before.size() < At &&
                      (holds(Before, Supposed) || holds(After, Supposed));
    if (Other && Other != Judged && IsName && !IsSupposed &&
        !holds(Before, Denied) && !cancels(After, *Other))
      return Other;
  }
  return std::nullopt;
}

/// True if \p Tail, the text after a verdict, stops within a sentence. A value
/// after a label needs no full stop.
bool breaksOff(std::string_view Tail) {
  static const RE2 Word(R"(\w)"),
      Dangling(R"((\S \S+ (an?|the|and|or|that|which|whose|of|to|into|with|is)"
               R"(|are|if|when|while|since|than|means))"
               R"(|(?i:\b(but|however|although|because)))"
               R"(|[,:(—]|\.\.\.|…|\s\([^()]*\w)[\s*_]*$)"),
      Ended(R"(([.!?;}|>]|[^\x00-\x7f])[\s*_`"')\]]*$)"
            R"(|(?i:^\W*(hope th|let me know|thank)))"),
      Turning(R"((?i)\b(but|however|yet|although)\b)"),
      NextTarget(R"((?i)next[ _](best )?target)"),
      SecondSentence(R"([.!?][*_`]* +[A-Z]\w*,? \w)"),
      Labelled(R"(^(\s|[-+*•|#]|\d+[.)]|[^.:]{1,40}:))"),
      Heading(R"(^\s*#|:\W*$|\*\*\s*$)");
  constexpr int WordsUnderHeading = 5;
  std::vector<std::string_view> Lines = splitLines(Tail);
  std::erase_if(Lines,
                [](std::string_view Line) { return !holds(Line, Word); });
  if (Lines.empty())
    return trim(Tail).ends_with(',');
  std::string_view Last = Lines.back(),
                   Above = Lines.size() > 1 ? Lines.end()[-2] : "";
  if (trim(Tail).ends_with("```"))
    return false;
  if (holds(Last, Dangling) ||
      (Last.data() != Tail.data() && std::ranges::count(Last, '`') % 2))
    return true;
  if (holds(Last, Ended) || holds(Last, NextTarget) ||
      (holds(Above, NextTarget) && holds(Above, Heading)))
    return false;
  if (Last.data() == Tail.data() || holds(Last, Labelled))
    return !trim(Last).ends_with(')') &&
           (holds(Last, SecondSentence) || holds(Last, Turning));
  return std::ranges::count(trim(Last), ' ') >=
         (holds(Above, Heading) ? WordsUnderHeading : 1);
}

class LastWordReader {
public:
  explicit LastWordReader(std::string Given)
      : Text(std::move(Given)), Prose(Text) {}

  Json readList(std::string_view Key) {
    findObjects(Key, &Json::is_array);
    refuseBrokenJson(Statements.empty() ? 0 : Statements.back().Begin);
    if (Statements.empty())
      throw InputError("it holds no JSON object with a list of \"{}\"", Key);
    const Statement &Last = Statements.back();
    if (takesBack(prose(Last.End)))
      throw InputError("it doubts or takes back its list, and gives no other");
    return parseJson(Text.substr(Last.Begin, Last.End - Last.Begin), "it");
  }

  Answer read() {
    findObjects("verdict", &Json::is_primitive);
    findLabels();
    std::ranges::sort(Statements, {}, &Statement::Begin);
    if (Statements.size() > MaxStatements)
      throw InputError("it has more than the limit of {} verdicts",
                       MaxStatements);
    if (std::optional<Verdict> Alone = parseVerdict(Text))
      Statements = {{0, Text.size(), Alone}};
    refuseBrokenJson(Statements.empty() ? 0 : Statements.back().Begin);
    if (Statements.empty() ||
        !(Statements.back().IsJson || Statements.back().Judged))
      throw InputError("it ends on neither a JSON \"verdict\" nor a \"Strict "
                       "verdict:\" followed by one of {}",
                       join(verdictNames(), ", "));
    for (Statement &Each : Statements)
      if (Each.IsJson)
        Each.Judged =
            &Each == &Statements.back()
                ? answerIn(Each).Judged
                : parseVerdict(dumpJson(member(
                      parseJson(Text.substr(Each.Begin, Each.End - Each.Begin),
                                "it"),
                      "verdict")));
    const Statement &Last = Statements.back();
    refuseOpenEnd(Last);

    // From the end, back to the last verdict that differs.
    static const RE2 Announced(
        R"((?i)\b(final|corrected|revised) (answer|json|version)\b)");
    const Statement *Object = nullptr;
    Statement::Firmness Firmest = Statement::Plain;
    std::string Target;
    for (const Statement &Each : llvm::reverse(Statements)) {
      if (Each.Judged && Each.Judged != Last.Judged) {
        std::string_view Between = prose(Each.End, Last.Begin);
        if (Firmest <= (Each.IsJson ? Statement::Strict : Each.Label) &&
            !takesBack(Between) && !holds(Between, Announced))
          throw InputError("it gives the verdicts {} and {}, and does not say "
                           "which is final",
                           nameOf(*Each.Judged), nameOf(*Last.Judged));
        // A draft's evidence goes with its verdict, but it names the unit.
        if (Each.IsJson)
          Target = answerIn(Each).Target;
        break;
      }
      Firmest = std::max(Firmest, Each.Label);
      if (Each.IsJson && Each.Judged && !Object)
        Object = &Each;
    }
    if (Object)
      return answerIn(*Object);
    Answer Said = readProse(Prose);
    Said.Judged = *Last.Judged;
    if (Said.Target.empty())
      Said.Target = Target;
    return Said;
  }

private:
  /// Spaces take the place of what is dropped, so that offsets stay.
  void drop(size_t Begin, size_t End) {
    for (std::string *Each : {&Text, &Prose})
      Each->replace(Begin, End - Begin, End - Begin, ' ');
  }
  std::string_view prose(size_t Begin, size_t End = std::string::npos) const {
    return std::string_view(Prose).substr(Begin, std::max(Begin, End) - Begin);
  }
  size_t offsetOf(re2::StringPiece Piece) const {
    return Piece.data() - Prose.data();
  }

  /// Those outside the model's thinking whose member \p Wanted is of that kind.
  void findObjects(std::string_view Wanted, bool (Json::*IsOfKind)() const) {
    if (trim(Text).empty())
      throw InputError("it is empty");
    for (std::string_view Key : {std::string_view(), Wanted})
      for (std::string_view Object : findJsonObjects(Text, Key)) {
        size_t Begin = Object.data() - Text.data();
        Prose.replace(Begin, Object.size(), Object.size(), ' ');
        // A schema that the model repeats has that member too.
        if (!Key.empty() && (member(parseJson(Object, "it"), Key).*IsOfKind)())
          Statements.push_back({Begin, Begin + Object.size(), {}, true});
      }
    dropThinking();
    dropStruckOut();
    std::erase_if(Statements, [&](const Statement &Each) {
      return Text[Each.Begin] != '{';
    });
  }

  /// Some servers send the closing mark alone.
  void dropThinking() {
    constexpr const char *Name =
        R"((?:seed:)?(?:think|thinking|thought|reasoning|scratchpad))";
    static const RE2 Mark(fmt::format(
        R"((?im)(?:^|[^`])(?:(<{0}>|\[think\]|◁think▷|<\|begin_of_thought\|>)"
        R"(|<\|channel\|>analysis|^thinking\.\.\.$))"
        R"(|</{0}>|\[/think\]|◁/think▷|<\|end_of_thought\|>)"
        R"(|<\|channel\|>final<\|message\|>|\.\.\.done thinking\.))",
        Name));
    std::optional<size_t> Open;
    size_t Closed = 0;
    re2::StringPiece Rest = pieceOf(Prose), Opening;
    while (RE2::FindAndConsume(&Rest, Mark, &Opening))
      if (Opening.empty()) {
        drop(Open.value_or(Closed), offsetOf(Rest));
        Closed = offsetOf(Rest);
        Open.reset();
      } else if (!Open) {
        Open = offsetOf(Opening);
      }
    if (Open)
      throw InputError("it ends while the model is still thinking, so any "
                       "verdict in it is a draft");
  }

  void dropStruckOut() {
    static const RE2 Struck(
        R"((?i)(?:^|[^~^])(~~[^~\n]+(?:\n[^~\n]+)*~~|~\w+~)"
        R"(|<(?:s|del|strike)>(?s:.*?)</(?:s|del|strike)>))");
    re2::StringPiece Rest = pieceOf(Prose), Found;
    while (RE2::FindAndConsume(&Rest, Struck, &Found))
      drop(offsetOf(Found), offsetOf(Rest));
  }

  void findLabels() {
    static const RE2 Label(std::string(R"((?i)((?:[a-z]+[ _])?verdict)") +
                           AfterLabel + ')'),
        Value(std::string(R"((?i)^([\W_]*(?:\d[.)][\W_]*)?))") + AnyVerdict +
              R"(((?:[^[:alnum:]].*)?)$)"),
        Choice(std::string(R"((?i)^[*_`"' ]*(?:[|/,]|or)[\W_]*)") + AnyVerdict),
        Crossed(R"(\[ \]|[~!¬≠❌✗✘☐])"),
        Past(
            R"((?i)previous|earlier|prior|initial|original|first|\bold\b|rejected|discarded)"),
        Draft(R"((?i)draft|preliminary|tentative|provisional|working)"),
        Final(R"((?i)final|revised|corrected|updated)"), Strict("(?i)strict"),
        NotMeant(R"((?i)\b(if|unless|whether)\b|/\*|(^|\s)//)"
                 R"(|(\bnot|n't|never) (give|say|write|choose)\b)"),
        Weighed(R"((?i)(first (thought|guess|instinct)|would (write|answer))"
                R"(|was going to|tempted to)[^.!?]*$)");
    re2::StringPiece Rest = pieceOf(Prose), Found;
    while (RE2::FindAndConsume(&Rest, Label, &Found)) {
      std::string_view Words = viewOf(Found), Below = viewOf(Rest);
      Statement Said{offsetOf(Found), offsetOf(Rest)};
      Said.Label = holds(Words, Final)    ? Statement::Final
                   : holds(Words, Strict) ? Statement::Strict
                                          : Statement::Plain;
      re2::StringPiece Lead, Name, After;
      bool HasName = RE2::PartialMatch(pieceOf(takeValueLine(Below)), Value,
                                       &Lead, &Name, &After);
      if (HasName) {
        Said.End = offsetOf(Name) + Name.size();
        // A list of verdicts, as a prompt has it, is none.
        std::optional<Verdict> Judged = parseVerdict(viewOf(Name)),
                               Next = parseVerdict(takeValueLine(Below));
        if (Judged && (!Next || Next == Judged) &&
            !holds(viewOf(After), Choice) && !holds(viewOf(Lead), Crossed) &&
            !cancels(viewOf(After), *Judged))
          Said.Judged = Judged;
      }
      if (holds(Words, Past))
        drop(Said.Begin, Said.End);
      else if (!holds(Words, Draft) &&
               (Said.Label == Statement::Final ||
                !holds(prose(Said.Begin - std::min<size_t>(Said.Begin, 50),
                             Said.Begin),
                       Weighed)) &&
               !holds(openSentenceOf(prose(0, Said.Begin + Words.size())),
                      NotMeant) &&
               (HasName ||
                (Said.Label != Statement::Plain && !Words.ends_with("is"))))
        Statements.push_back(Said);
    }
  }

  Answer answerIn(const Statement &Object) const {
    unsigned Verdicts = 0;
    Json Parsed =
        Json::parse(Text.substr(Object.Begin, Object.End - Object.Begin),
                    [&](int Depth, Json::parse_event_t Event, Json &Value) {
                      Verdicts += Depth == 1 &&
                                  Event == Json::parse_event_t::key &&
                                  Value == "verdict";
                      return true;
                    });
    if (Verdicts > 1)
      throw InputError("it has the key \"verdict\" more than once");
    return answerFrom(Parsed);
  }

  /// An object that does not parse is passed over only if it ends before the
  /// verdict begins. The cause goes into the request for a repair.
  void refuseBrokenJson(size_t LastBegin) const {
    static const RE2 Opening(R"((\{\s*(?:"\w+"\s*:|"\w*"?\s*$|$)))");
    re2::StringPiece Rest = pieceOf(Prose), Found;
    for (size_t Close = 0; RE2::FindAndConsume(&Rest, Opening, &Found);) {
      if (Close <= offsetOf(Found))
        Close = Prose.find('}', offsetOf(Found));
      if (Close < LastBegin)
        continue;
      std::string_view Object = std::string_view(Text).substr(offsetOf(Found));
      // Without what follows it, unless it was cut short.
      if (Close != std::string::npos)
        Object = Object.substr(0, Object.rfind('}') + 1);
      parseJson(Object, "it");
      throw InputError("it is not valid JSON");
    }
  }

  void refuseOpenEnd(const Statement &Last) const {
    std::string_view Tail = prose(Last.End);
    if (std::optional<Verdict> Rival = rivalIn(Tail, *Last.Judged))
      throw InputError("it names {} after the verdict {}, and does not say "
                       "which is final",
                       nameOf(*Rival), nameOf(*Last.Judged));
    static const RE2 NoBug(
        R"((?i)\b(this|it|finding) is (a false (positive|alarm))"
        R"(|not a (real )?bug)[.!,])");
    if (takesBack(Tail) || (isStrong(*Last.Judged) && holds(Tail, NoBug)))
      throw InputError(
          "it doubts or takes back its verdict, and gives no other");
    bool EndsInFence = llvm::StringRef(Prose).count("```") % 2 &&
                       Tail.find("\n```") != Tail.npos;
    if (EndsInFence || breaksOff(Tail))
      throw InputError("it breaks off after its verdict, at \"{}\"",
                       oneLine(splitLines(trim(Tail)).back(), 80));
  }

  /// Prose is Text without its JSON objects.
  std::string Text, Prose;
  std::vector<Statement> Statements;
};

} // namespace

std::string answerText(std::string_view Given) {
  static const RE2 Colour(R"(\x1b\[[0-9;]*[mK]|[\x{200B}\x{FEFF}])"),
      HardSpace(R"([\x{A0}\x{202F}])");
  if (Given.size() > MaxAnswerSize)
    throw InputError("it is longer than the limit of 1 MiB");
  std::string Text = cleanText(Given);
  RE2::GlobalReplace(&Text, Colour, "");
  RE2::GlobalReplace(&Text, HardSpace, " ");
  return Text;
}

Json readLastList(std::string Text, std::string_view Key) {
  return LastWordReader(std::move(Text)).readList(Key);
}

Answer readLastWord(std::string Text) {
  return LastWordReader(std::move(Text)).read();
}

} // namespace kreach
