#include "Threads.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

Threads::Threads(Database &Data) : Data(Data) {
  Heads.reserve(std::stoul(Data.value("SELECT count(*) FROM mails")));
  for (Cursor Row = Data.query("SELECT * FROM mails"); Row.next();) {
    Mail Whole{.Id = Row.text()};
    std::string Ancestors = Row.text();
    for (std::string_view Id : splitLines(Ancestors))
      Whole.Parents.emplace_back(Id);
    for (std::string *Into : {&Whole.Author, &Whole.AuthorName, &Whole.Time,
                              &Whole.Subject, &Whole.Body})
      *Into = Row.text();
    Heads.emplace_back(std::move(Whole));
  }
  std::ranges::sort(Heads, {}, [](const MailHead &Head) {
    return std::tie(Head.Time, Head.Line.Part, Head.Id);
  });
  linkParents();
  for (const MailHead &Head : Heads)
    if (Head.Is == MailHead::Kind::Patch && !Head.Line.IsReply)
      ByTitle[comparableTitle(Head.Line.Title)].push_back(&Head);
}

void Threads::linkParents() {
  std::map<std::string_view, const MailHead *> ById;
  for (const MailHead &Head : Heads)
    ById[Head.Id] = &Head;
  Parents.resize(Heads.size());
  Children.resize(Heads.size());
  for (const MailHead &Head : Heads)
    for (const std::string &Id : Head.Parents)
      // Headers can claim a cycle; the link that would close it is dropped.
      if (auto Found = ById.find(Id);
          Found != ById.end() && &rootOf(*Found->second) != &Head) {
        Parents[indexOf(Head)] = Found->second;
        Children[indexOf(*Found->second)].push_back(&Head);
        break;
      }
}

std::string Threads::bodyOf(const MailHead &Head) const {
  return Data.value("SELECT body FROM mails WHERE id = ?", {Head.Id});
}

const MailHead *Threads::parentOf(const MailHead &Head) const {
  return Parents[indexOf(Head)];
}

const MailHead &Threads::rootOf(const MailHead &Head) const {
  const MailHead *Root = &Head;
  while (const MailHead *Parent = parentOf(*Root))
    Root = Parent;
  return *Root;
}

Threads::Mails Threads::repliesTo(const MailHead &Head) const {
  Mails Found, Pending = {&Head};
  while (!Pending.empty()) {
    const MailHead *Next = Pending.back();
    Pending.pop_back();
    for (const MailHead *Child : Children[indexOf(*Next)])
      if (Child->Is != MailHead::Kind::Patch &&
          Child->Is != MailHead::Kind::Backport && !Child->Line.isCover()) {
        Found.push_back(Child);
        Pending.push_back(Child);
      }
  }
  std::ranges::sort(Found);
  return Found;
}

const MailHead *Threads::coverOf(const MailHead &Patch) const {
  if (!Patch.Line.Part || Patch.Line.IsReply)
    return nullptr;
  for (const MailHead *Above = parentOf(Patch);
       Above && Above->Line.Parts == Patch.Line.Parts; Above = parentOf(*Above))
    if (Above->Line.isCover())
      return Above;
  return nullptr;
}

Threads::Mails Threads::patchesTitled(const std::string &Title) const {
  auto Found = ByTitle.find(Title);
  return Found == ByTitle.end() ? Mails() : Found->second;
}

} // namespace kreach
