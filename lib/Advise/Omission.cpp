#include "Omission.h"
#include "CodeTokens.h"
#include "kreach/Advise/TreeFunctions.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/History/PatchShape.h"
#include <set>
#include <utility>

namespace kreach {
namespace {

using AnchorRole = Omission::Anchor::Role;

std::string lastNameOf(const std::string &Value) {
  return Value.substr(Value.find_last_of(">.") + 1);
}

std::vector<std::string> linesWithSign(std::span<const std::string> Lines,
                                       std::string_view Signs) {
  std::vector<std::string> Side;
  for (const std::string &Line : Lines)
    if (Signs.find(Line[0]) != Signs.npos)
      Side.push_back(Line.substr(1));
  return Side;
}

class OmissionReader {
public:
  explicit OmissionReader(std::span<const std::string> Signed)
      : Lines(linesWithSign(Signed, " +")), Code(Lines) {
    for (const std::string &Line : Signed)
      if (Line[0] != '-')
        AddedLines.push_back(Line[0] == '+');
    CodeTokens Removed(linesWithSign(Signed, "-"));
    for (size_t At = 0; At < Removed.size(); ++At) {
      OldNames.insert(Removed.nameAt(At));
      if (Removed.isCall(At))
        OldCalls.insert(Removed.nameAt(At));
      if (Removed.isTested(At))
        OldTests.insert(Removed.valueAt(At));
    }
  }

  Omission read() {
    for (size_t At = 0; At < Code.size(); ++At)
      if (isAdded(At))
        OldCalls.erase(Code.nameAt(At));
    // The call that a fix replaces is the flaw, whatever comes with the new
    // one.
    if (!OldCalls.empty())
      return {};
    for (auto Try : {&OmissionReader::readLock, &OmissionReader::readCheck,
                     &OmissionReader::readRelease, &OmissionReader::readStep})
      for (size_t At = 0; At < Code.size(); ++At)
        if (Omission Found = isAdded(At) ? (this->*Try)(At) : Omission();
            !Found.Anchors.empty())
          return Found;
    return {};
  }

private:
  bool isAdded(size_t At) const { return AddedLines[Code.lineOf(At)]; }
  /// A name that the line did not have before it was edited.
  bool isNew(size_t At) const {
    return isAdded(At) && !OldNames.contains(Code.nameAt(At));
  }
  /// A call that the fix leaves as it is, and no mere hint to the compiler.
  bool isOldCall(size_t At) const {
    return Code.isCall(At) && !isNew(At) && !Code[At].Text.ends_with("likely");
  }
  /// What follows such a statement does not run after what precedes it.
  bool isJump(size_t At) const {
    return Code[At - 1].is(";") &&
           (Code[At].is("return") || Code[At].is("goto") ||
            Code[At].is("break") || Code[At].is("continue"));
  }
  bool isNewStatement(size_t At) const {
    return Code.isCall(At) && isNew(At) &&
           (!At || Code.lineOf(At - 1) != Code.lineOf(At));
  }

  /// The call or field of the nearest assignment to the value.
  std::optional<size_t> producerOf(const std::string &Value,
                                   size_t Before) const {
    for (size_t At = Before; !Value.empty() && At-- > 0;)
      if ((Code.isCall(At) || (Code.isField(At) && Code[At + 1].is(";"))) &&
          Code.assignedFrom(At) == Value)
        return At;
    return std::nullopt;
  }

  Omission readLock(size_t Call) const {
    constexpr size_t MostLines = 6;
    if (!isNewStatement(Call) || Code[Call].Text.ends_with("_ONCE") ||
        !sourceNames().LockingLine.matches(Code.nameAt(Call)))
      return {};
    size_t End = Code.endOfStatement(Call);
    // The last word names the lock: that of `&dev->lock`, or `rcu_read_lock`.
    size_t Name = End;
    for (size_t At = Call; At < End && !Code[At].is(","); ++At)
      Name = Code[At].What == Token::Kind::Word ? At : Name;
    if (Name == End)
      return {};
    Omission Found{
        Omission::Kind::Lock,
        {},
        std::string(
            Code[Code.isField(Name) || Code[Name - 1].is("&") ? Name : Call]
                .Text)};
    for (size_t At = End;
         At < Code.size() && !isNewStatement(At) && !isJump(At) &&
         Code.lineOf(At) <= Code.lineOf(End) + MostLines;
         ++At)
      if ((Code.isField(At) && !isNew(At)) || isOldCall(At))
        Found.Anchors.push_back({Code.nameAt(At)});
    return Found;
  }

  /// The first places after \p From where the value is passed on or indexes.
  std::vector<Omission::Anchor> consumersOf(const std::string &Value,
                                            size_t From) const {
    constexpr size_t MostLines = 12;
    std::vector<Omission::Anchor> Found;
    for (size_t At = From;
         At < Code.size() && Code.lineOf(At) <= Code.lineOf(From) + MostLines;
         ++At)
      if (auto Outer =
              Code.valueAt(At) == Value ? Code.enclosing(At) : std::nullopt;
          Outer && !isNew(Outer->first))
        Found.push_back({Code.nameAt(Outer->first),
                         Code[Outer->first + 1].is("[") ? AnchorRole::Indexed
                                                        : AnchorRole::Takes,
                         Outer->second});
    return Found;
  }

  /// For a function that is called to check its first argument.
  Omission readPredicate(size_t Call) const {
    Omission Found{Omission::Kind::Check,
                   consumersOf(Code.argumentOf(Call, 0), Call + 3),
                   std::string(Code[Call].Text)};
    auto Likeness = [&](const Omission::Anchor &One) {
      return nameLikeness(One.Name.substr(0, One.Name.find('(')), Found.Cure);
    };
    // Its argument goes to many calls, and it is named after the one at stake.
    std::ranges::stable_sort(Found.Anchors, std::greater(), Likeness);
    if (!Found.Anchors.empty() && Likeness(Found.Anchors[0]) == 0)
      return {};
    Found.Anchors.resize(std::min<size_t>(Found.Anchors.size(), 1));
    return Found;
  }

  /// `a != b` says nothing of either that other code could be held to.
  bool isMatchedWithValue(size_t At) const {
    auto IsEquality = [&](size_t Sign) {
      return Code[Sign].is("==") || Code[Sign].is("!=");
    };
    size_t End = At + 1;
    while (Code.isField(End + 1))
      End += 2;
    return (IsEquality(End) && !Code.valueAt(End + 1).empty()) ||
           (IsEquality(At - 1) &&
            (Code.isField(At - 2) || !Code.valueAt(At - 2).empty()));
  }

  Omission readCheck(size_t At) const {
    constexpr size_t MostConsumers = 2;
    if (!Code.isTested(At))
      return {};
    if (Code.isCall(At)) {
      // In `info(p)->count`, the field is what is tested.
      size_t Field = Code.endOfCall(At) + 2;
      if (Code.isField(Field))
        return {Omission::Kind::Check, {{Code.nameAt(Field)}}};
      return isNew(At) ? readPredicate(At) : Omission();
    }
    std::string Value = Code.valueAt(At);
    if (Value.empty() || OldTests.contains(Value) || isMatchedWithValue(At))
      return {};
    Omission Found{Omission::Kind::Check};
    for (size_t Next = At;
         Code.isTested(Next) && !Code[Next].is("&&") && !Code[Next].is("||");
         ++Next)
      Found.IsBound |= Code[Next].is("<") || Code[Next].is(">") ||
                       Code[Next].is("<=") || Code[Next].is(">=");
    std::optional<size_t> Producer = producerOf(Value, At);
    if (Producer && isNew(*Producer))
      return Code.isCall(*Producer) ? readPredicate(*Producer) : Omission();
    if (Producer)
      Found.Anchors.push_back({Code.nameAt(*Producer), AnchorRole::Gives});
    else if (Value != lastNameOf(Value))
      Found.Anchors.push_back({"->" + lastNameOf(Value)});
    // An argument of a test is not what the test is about.
    if (auto Outer = Code.enclosing(At);
        Outer && !Producer && Value == lastNameOf(Value) &&
        Code[Outer->first].Text.find("likely") == std::string_view::npos)
      return {};
    std::vector<Omission::Anchor> Uses =
        consumersOf(Value, Code.endOfStatement(At));
    Uses.resize(std::min(Uses.size(), MostConsumers));
    // What a pointer is passed to says nothing of whether it can be null.
    if (Found.Anchors.empty() || !Code[At - 1].is("!"))
      appendRows(Found.Anchors, Uses);
    return Found;
  }

  bool looksLikeRelease(size_t Call) const {
    return std::ranges::any_of(
        sourceNames().FixPatterns, [&](const auto &Kind) {
          return (Kind.first == "missing-free" || Kind.first == "refcount") &&
                 Kind.second.matches(codeOf(Lines[Code.lineOf(Call)]));
        });
  }

  Omission readRelease(size_t Call) const {
    if (!isNewStatement(Call))
      return {};
    Omission Found{Omission::Kind::Release, {}, std::string(Code[Call].Text)};
    std::string Object = Code.argumentOf(Call, 0);
    if (auto Producer = producerOf(Object, Call);
        Producer && Code.isCall(*Producer) && looksLikeRelease(Call)) {
      Found.Anchors = {{Code.nameAt(*Producer), AnchorRole::Gives}};
      return Found;
    }
    // What it undoes has the same object and a like name.
    double Best = 0.3;
    for (size_t At = 0; At < Call; ++At)
      if (double Likeness = Code.isCall(At) && !isNew(At) &&
                                    !Code[At].is(Found.Cure) &&
                                    Code.argumentOf(At, 0) == Object
                                ? nameLikeness(Code[At].Text, Found.Cure)
                                : 0;
          Likeness > Best) {
        Best = Likeness;
        Found.Anchors = {{Code.nameAt(At), AnchorRole::Takes}};
      }
    return Found;
  }

  /// Any other new call prepares for the next one.
  Omission readStep(size_t Call) const {
    constexpr size_t MostLines = 6;
    // An unlock is the end of a section whose lock another hunk adds.
    if (!isNewStatement(Call) ||
        Code[Call].Text.find("unlock") != std::string_view::npos)
      return {};
    size_t End = Code.endOfStatement(Call);
    for (size_t At = End; At < Code.size() && !isJump(At) &&
                          Code.lineOf(At) <= Code.lineOf(End) + MostLines;
         ++At)
      if (isOldCall(At))
        return {Omission::Kind::Step,
                {{Code.nameAt(At)}},
                std::string(Code[Call].Text)};
    return {};
  }

  std::vector<std::string> Lines;
  CodeTokens Code;
  std::vector<bool> AddedLines;
  std::set<std::string> OldNames, OldCalls, OldTests;
};

class LapseFinder {
public:
  LapseFinder(std::span<const std::string> Lines, const Omission &Wanted)
      : Code(Lines), Wanted(Wanted) {}

  /// What is lacking at an anchor; empty if nothing is.
  std::string lackAt(size_t At, const Omission::Anchor &Anchor) const {
    if (Wanted.Is == Omission::Kind::Release)
      return unreleased(At);
    if (Wanted.Cure.empty())
      return unchecked(At, Anchor);
    if (names(Wanted.Cure, 0, Code.endOfStatement(At)))
      return "";
    return Wanted.Is == Omission::Kind::Lock
               ? fmt::format("does not take {} first", Wanted.Cure)
               : fmt::format("does not call {}() first", Wanted.Cure);
  }

  std::string valueAt(size_t At, const Omission::Anchor &Anchor) const {
    return Anchor.How == AnchorRole::Gives ? Code.assignedFrom(At)
           : Anchor.How == AnchorRole::Is
               ? Anchor.Name
               : Code.argumentOf(At, Anchor.Position);
  }

  const CodeTokens Code;

private:
  bool names(std::string_view Word, size_t First, size_t End) const {
    for (; First < End; ++First)
      if (Code[First].is(Word))
        return true;
    return false;
  }

  std::string unchecked(size_t At, const Omission::Anchor &Anchor) const {
    bool IsResult = Anchor.How == AnchorRole::Gives;
    std::string Value = valueAt(At, Anchor);
    bool IsStatement =
        Code[At - 1].is(";") || Code[At - 1].is("{") || Code[At - 1].is("}");
    if (Value.empty())
      return IsResult && IsStatement ? "ignores its result" : "";
    // A store is no use of the field's value.
    if (Anchor.How == AnchorRole::Is && Code[At + 1].is("="))
      return "";
    size_t First = IsResult ? At : 0,
           End = IsResult ? Code.size() : Code.endOfStatement(At);
    for (size_t Next = First; Next < End; ++Next) {
      if (Code.valueAt(Next) != Value && Code.nameAt(Next) != Value)
        continue;
      // A result that is returned untouched is its caller's to test.
      if (Code.isTested(Next) || Code[Next + 1].is("?") ||
          (IsResult && Code[Next - 1].is("return") && Code[Next + 1].is(";")))
        return "";
    }
    return fmt::format("does not test {}{}", Value, IsResult ? "" : " first");
  }

  /// Whether the code at a label releases before it returns.
  bool releasesAt(std::string_view Label) const {
    for (size_t At = 0; At < Code.size(); ++At)
      if (Code[At].is(Label) && Code[At + 1].is(":"))
        for (; At < Code.size() && !Code[At].is("return"); ++At)
          if (Code[At].is(Wanted.Cure) || Code[At].is("goto"))
            return true;
    return false;
  }

  std::string unreleased(size_t Acquire) const {
    // The exit for the failure of the call itself has nothing to release.
    std::string Result = Code.assignedFrom(Acquire);
    size_t End = Code.endOfStatement(Acquire);
    bool IsOwnFailure =
        Code.isTested(Acquire) ||
        (!Result.empty() && Code[End + 1].is("if") &&
         names(lastNameOf(Result), End + 1, Code.endOfStatement(End + 1)));
    bool IsReleased = false;
    for (size_t At = Acquire; At < Code.size(); ++At) {
      IsReleased |= Code[At].is(Wanted.Cure);
      if (!Code[At].is("return") && !Code[At].is("goto"))
        continue;
      // After the last statement, the caller may own what was acquired.
      bool IsEarly =
          Code[At - 1].is(")") || (Code[Code.endOfStatement(At) + 1].is("}") &&
                                   Code.endOfStatement(At) + 2 < Code.size());
      bool Succeeds =
          Code[At].is("return") &&
          (Code[At + 1].is("0") || Code.valueAt(At + 1) == Result) &&
          !names(Wanted.Cure, At, Code.size());
      if (!std::exchange(IsOwnFailure, false) && IsEarly && !IsReleased &&
          !Succeeds && !(Code[At].is("goto") && releasesAt(Code[At + 1].Text)))
        return fmt::format(
            "leaves {} later without {}()",
            counted(Code.lineOf(At) - Code.lineOf(Acquire), "line"),
            Wanted.Cure);
      if (!IsEarly)
        break;
    }
    return "";
  }

  const Omission &Wanted;
};

} // namespace

Omission omissionIn(std::span<const std::string> Lines) {
  return OmissionReader(Lines).read();
}

std::vector<AnchorUse> anchorUsesIn(std::span<const std::string> Lines,
                                    const Omission &Wanted) {
  LapseFinder Finder(Lines, Wanted);
  const CodeTokens &Code = Finder.Code;
  std::vector<AnchorUse> Found;
  for (size_t At = 0; At < Code.size(); ++At)
    for (const Omission::Anchor &Anchor : Wanted.Anchors)
      if (Anchor.Name.find(Code[At].Text) != std::string::npos &&
          Code.nameAt(At) == Anchor.Name &&
          (Anchor.How != AnchorRole::Gives || !Code.isField(At + 2)) &&
          (Anchor.How != AnchorRole::Indexed || Code[At + 1].is("[")))
        Found.push_back(
            {Anchor, Code.lineOf(At),
             Code.lineOf(std::min(Code.endOfStatement(At), Code.size() - 1)),
             Finder.valueAt(At, Anchor), Finder.lackAt(At, Anchor)});
  return Found;
}

} // namespace kreach
