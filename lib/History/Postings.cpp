#include "Postings.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

void readSubjectTag(SubjectLine &Line, std::string_view Tag) {
  static const Regex Patch(R"((?i)\b(?:patch|rfc|rft))");
  static const Regex Version(
      R"((?i)(?:^|[^a-z0-9]|patch)v(\d\d?)(?:$|[^.\w]))");
  static const Regex Series(R"((?:^|[^\w.])(\d+)/(\d+))");
  static const Regex Stable(
      R"((?i)\b(?:autosel|stable)\b|(?:^|[ ,])(?:linux-|v)?[2-9]\.\d+(?:\.y)?(?:$|[ ,/]))");
  Line.IsPatch |= Patch.matches(Tag);
  Line.IsBackport |= Stable.matches(Tag);
  if (unsigned Number = toUnsigned(Version.group(Tag)))
    Line.Version = Number;
  if (auto Parts = Series.find(Tag)) {
    Line.Part = toUnsigned((*Parts)[1]);
    Line.Parts = toUnsigned((*Parts)[2]);
  }
}

MailHead::Kind kindOfBotMail(const Mail &Whole, const SubjectLine &Line) {
  static const Regex Announces(R"((?m)^syz\w+ (?:has )?(?:found|hit) )");
  static const Regex Applied(
      R"(This (?:patch|series) was applied to|has been merged into)");
  if (Whole.Author.starts_with("syzbot+") && Announces.matches(Whole.Body) &&
      !Line.IsPatch)
    return MailHead::Kind::Report;
  return Applied.matches(Whole.Body) ? MailHead::Kind::Applied
                                     : MailHead::Kind::OtherBot;
}

SubjectLine parseSubject(std::string_view Subject) {
  static const Regex Prefix(R"((?i)^\s*(?:(re|aw|fwd?) ?:|\[([^\]]*)\]:?))");
  SubjectLine Line;
  while (auto Found = Prefix.find(Subject)) {
    Line.IsReply |= !(*Found)[1].empty();
    readSubjectTag(Line, (*Found)[2]);
    Subject.remove_prefix((*Found)[0].size());
  }
  Line.Title = trim(Subject);
  return Line;
}

} // namespace

PatchText splitPatchMail(std::string_view Body) {
  static const Regex DiffStart(R"((?m)^(diff --git .*|--- \S.*\n\+\+\+ \S))");
  static const Regex Rule(R"((?m)^(---) ?$)");
  PatchText Parts{.Message = Body};
  if (std::string_view Start = DiffStart.group(Body); !Start.empty()) {
    Parts.Message = Body.substr(0, Start.data() - Body.data());
    Parts.Diff = Body.substr(Parts.Message.size());
    if (size_t Signature = Parts.Diff.rfind("\n-- \n");
        Signature != std::string_view::npos)
      Parts.Diff = Parts.Diff.substr(0, Signature + 1);
  }
  if (std::string_view Cut = Rule.group(Parts.Message); !Cut.empty()) {
    Parts.Notes = Parts.Message.substr(Cut.data() - Body.data() + Cut.size());
    Parts.Message = Body.substr(0, Cut.data() - Body.data());
  }
  return Parts;
}

std::vector<std::string> bugsTaggedIn(std::string_view Text) {
  static const Regex Tag(
      R"((?im)^ *(?:reported[\w-]*|closes|link|buglink):[^\n]*\n?[^\n:]*?)"
      R"((?:syzbot\+|bot\+|syzkaller\.appspot\.com/bug\?(?:ext)?id=))"
      R"(([0-9a-f]{20}(?:[0-9a-f]{20})?))");
  std::vector<std::string> Bugs;
  for (std::string_view Bug : Tag.all(Text))
    if (std::ranges::find(Bugs, Bug) == Bugs.end())
      Bugs.emplace_back(Bug);
  return Bugs;
}

std::string_view fixesTagIn(std::string_view Text) {
  static const Regex Tag(R"((?im)^ *fixes: *(?:commit )?([0-9a-f]{7,40}))");
  return Tag.group(Text);
}

bool isBackportMessage(std::string_view Message) {
  static const Regex Upstream(R"((?im)^(?:\[ ?upstream commit [0-9a-f]{12})"
                              R"(|commit [0-9a-f]{12,40} upstream))");
  return Upstream.matches(Message);
}

std::string comparableTitle(std::string_view Title) {
  std::string Letters;
  for (unsigned char Letter : Title)
    if (std::isalnum(Letter))
      Letters += char(std::tolower(Letter));
  return Letters;
}

MailHead::MailHead(Mail Whole) : Line(parseSubject(Whole.Subject)) {
  static const Regex Bot(R"(^(?:syzbot|lkp@|patchwork|no-?reply)|[-.+]bot\b)"
                         R"(|^bot[-+@]|[-.]bot\d|robot@)");
  static const Regex SignOff(R"((?im)^signed-off-by:)");
  static const Regex InnerSubject(R"((?m)^Subject: (.*(?:\n[ \t].*)*))");
  static const Regex ReporterAddress(R"(^syzbot\+([0-9a-f]{20})@)");
  static const Regex Folds(R"(\s+)");
  PatchText Parts = splitPatchMail(Whole.Body);
  std::string_view Prose(Whole.Body.data(),
                         Parts.Diff.empty()
                             ? Whole.Body.size()
                             : Parts.Diff.data() - Whole.Body.data());
  Bugs = bugsTaggedIn(Prose);
  if (Bot.matches(Whole.Author)) {
    Is = kindOfBotMail(Whole, Line);
    if (std::string_view Own = ReporterAddress.group(Whole.Author);
        !Own.empty())
      Bugs = {std::string(Own)};
  } else if (!Parts.Diff.empty()) {
    // A patch inside a reply may bring its own subject; else the reply's
    // version is that of the patch which it answers.
    if (std::string_view Inner = InnerSubject.group(Prose);
        Line.IsReply && !Inner.empty())
      Line = parseSubject(Folds.replace(Inner, " "));
    if (Line.IsBackport || isBackportMessage(Parts.Message))
      Is = Kind::Backport;
    else if (SignOff.matches(Prose) ||
             (Line.IsPatch && !Line.IsReply &&
              Prose.find("#syz test") == std::string_view::npos))
      Is = Kind::Patch;
  }
  Whole.Body.clear();
  Whole.Body.shrink_to_fit();
  static_cast<Mail &>(*this) = std::move(Whole);
}

} // namespace kreach
