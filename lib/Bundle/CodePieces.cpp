// The other functions that a reviewer would open.
#include "Evidence.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <charconv>
#include <utility>

namespace kreach {
namespace {

bool changesLifetimes(const Signal &Hit) {
  return Hit.kind().Name == "free" || Hit.kind().Name == "refcount";
}

} // namespace

Evidence::Evidence(const Index &Kernel, const ReviewUnit &Target,
                   FunctionId Anchor)
    : Kernel(Kernel), Calls(Kernel.graph()), Found(Calls, Kernel.tables()),
      Target(Target), Anchor(Anchor),
      AnchorText(numberedSource(Kernel, Calls.file(Anchor),
                                Calls[Anchor].BeginLine,
                                Calls[Anchor].EndLine)),
      Shown{Anchor} {}

std::string Evidence::excerpt(std::string_view What, std::string_view File,
                              unsigned First, unsigned Last) const {
  return fmt::format("// {}: {}\n{}", escapedName(File), What,
                     numberedSource(Kernel, File, First, Last));
}

std::string Evidence::quotedLine(FunctionId In, unsigned Line) const {
  std::string Numbered = numberedSource(Kernel, Calls.file(In), Line, Line);
  return std::string(trim(std::string_view(Numbered).substr(
      std::min(Numbered.find('\t'), Numbered.size()))));
}

unsigned Evidence::distanceTo(std::string_view File) const {
  std::string_view Own = Calls.file(Anchor);
  auto Directory = [](std::string_view Path) {
    return Path.substr(0, Path.rfind('/') + 1);
  };
  return File == Own ? 0 : Directory(File) == Directory(Own) ? 1 : 2;
}

bool Evidence::anchorSpells(std::string_view Identifier) const {
  auto IsWordAt = [&](size_t At) {
    return At < AnchorText.size() &&
           (std::isalnum(static_cast<unsigned char>(AnchorText[At])) ||
            AnchorText[At] == '_');
  };
  for (size_t At = AnchorText.find(Identifier);
       !Identifier.empty() && At != std::string::npos;
       At = AnchorText.find(Identifier, At + 1))
    if (!IsWordAt(At - 1) && !IsWordAt(At + Identifier.size()))
      return true;
  return false;
}

void Evidence::addFunction(Section In, FunctionId Any, std::string_view Why,
                           unsigned Focus) {
  constexpr unsigned WholeLines = 90, Before = 24, After = 10;
  FunctionId Id = Calls.variantsOf(Any).First;
  if (std::ranges::count(Shown, Id))
    return;
  Shown.push_back(Id);
  const Function &Own = Calls[Id];
  std::string What = fmt::format("{}, {}", Calls.name(Id), Why);
  Piece Added{In, fmt::format("{}::{}", Calls.file(Id), Calls.name(Id))};
  unsigned Lines = Own.EndLine - Own.BeginLine;
  if (Lines > Before + After) {
    unsigned First =
        std::clamp(Focus, Own.BeginLine + Before, Own.EndLine - After) - Before;
    Added.Brief = excerpt(fmt::format("{}; part of lines {}-{}", What,
                                      Own.BeginLine, Own.EndLine),
                          Calls.file(Id), First, First + Before + After);
  }
  Added.Text = Lines <= WholeLines || In == Section::Handlers
                   ? excerpt(What, Calls.file(Id), Own.BeginLine, Own.EndLine)
                   : std::exchange(Added.Brief, {});
  Pieces.push_back(std::move(Added));
}

void Evidence::addMembers() {
  for (const ReviewMember &Member : Target.Members) {
    // A reason ends with the line that it is about.
    std::string_view Digits =
        std::string_view(Member.Reason).substr(Member.Reason.rfind(' ') + 1);
    unsigned Focus = 0;
    std::from_chars(Digits.data(), Digits.data() + Digits.size(), Focus);
    if (FunctionId Id = Kernel.idOf(Member.File, Member.Function); Id != None)
      addFunction(Section::Members, Id,
                  Member.Reason.empty()
                      ? Member.Role
                      : fmt::format("{}: {}", Member.Role, Member.Reason),
                  Focus);
  }
}

FunctionId Evidence::calleeAt(const CallSite &Site) const {
  constexpr uint32_t Everyday = 60;
  std::vector<FunctionId> Callees = Calls.calleesOf(Site);
  if (Callees.size() != 1 || Site.Guessed ||
      Calls[Callees[0]].Callers.Count > Everyday ||
      (Site.Kind == CallKind::Direct &&
       !anchorSpells(Calls.text(Site.Through))))
    return None;
  return Callees[0];
}

/// A callee handles the input if it is called on the line in question, if
/// untrusted data reaches it, or if it works on the anchor's packet or message.
void Evidence::addHandlers() {
  constexpr size_t MaxHandlers = 3;
  enum Tie : uint8_t { OnAskedLine, GetsUntrusted, SharesSurface, Untied };
  auto TieOf = [&](const Signal &Hit) {
    if (Hit.kind().Group == "untrusted")
      return GetsUntrusted;
    return Hit.kind().Group == "surface" &&
                   std::ranges::count(Found.in(Anchor), Hit.Kind, &Signal::Kind)
               ? SharesSurface
               : Untied;
  };
  std::vector<std::tuple<Tie, unsigned, uint32_t, FunctionId>> Ranked;
  for (const CallSite &Site : Calls.sitesIn(Anchor)) {
    FunctionId Callee = calleeAt(Site);
    if (Callee == None)
      continue;
    unsigned Distance = distanceTo(Calls.file(Callee));
    Tie Closest = Site.Line == Target.AskedLine ? OnAskedLine : Untied;
    for (const Signal &Hit : Found.in(Callee))
      if (Distance < 2)
        Closest = std::min(Closest, TieOf(Hit));
    if (Closest != Untied)
      Ranked.emplace_back(Closest, Distance, Site.Line, Callee);
  }
  std::ranges::sort(Ranked);
  size_t Limit = Pieces.size() + MaxHandlers;
  for (auto [Closest, Distance, Line, Callee] : Ranked)
    if (Pieces.size() < Limit)
      addFunction(Section::Handlers, Callee,
                  fmt::format("called at line {}", Line), 0);
}

void Evidence::addCallers() {
  constexpr size_t MaxCallers = 8;
  std::vector<const CallSite *> Sites;
  for (SiteId Id : Calls.callersOf(Anchor))
    if (const CallSite &Site = Calls.Sites[Id];
        !Site.Guessed && Calls.variantsOf(Site.Caller).First == Site.Caller)
      Sites.push_back(&Site);
  if (Sites.empty())
    return;
  std::ranges::stable_sort(Sites, {}, [&](const CallSite *Site) {
    return distanceTo(Calls.file(Site->Caller));
  });
  std::string Text = "// the lines that call it\n";
  for (const CallSite *Site :
       std::span(Sites).first(std::min(MaxCallers, Sites.size())))
    Text += fmt::format("{}:{} {}: {}\n", Calls.file(Site->Caller), Site->Line,
                        Calls.name(Site->Caller),
                        quotedLine(Site->Caller, Site->Line));
  if (Sites.size() > MaxCallers)
    Text += fmt::format("and {} more\n", Sites.size() - MaxCallers);
  Pieces.push_back({Section::Members, "the lines that call it", Text});
}

void Evidence::addContract(FunctionId Any, unsigned CalledAt) {
  constexpr unsigned CommentLines = 16, HeadLines = 6;
  FunctionId Id = Calls.variantsOf(Any).First;
  if (std::ranges::count(Shown, Id))
    return;
  Shown.push_back(Id);
  const std::vector<std::string> &Lines = Kernel.sourceLines(Calls.file(Id));
  auto TextAt = [&](unsigned Line) {
    return Line - 1 < Lines.size() ? trim(Lines[Line - 1]) : "";
  };
  unsigned Begin = Calls[Id].BeginLine, First = Begin, Last = Calls[Id].Line;
  while (TextAt(First - 1).starts_with('*'))
    --First;
  First = TextAt(First - 1).starts_with("/*") ? First - 1 : Begin;
  while (Last < std::min(Begin + HeadLines, Calls[Id].EndLine) &&
         !TextAt(Last + 1).starts_with('{'))
    ++Last;
  std::string Text =
      excerpt(fmt::format("{}, called at line {}; without its body",
                          Calls.name(Id), CalledAt),
              Calls.file(Id), First,
              std::min(First + CommentLines, Begin) - 1) +
      numberedSource(Kernel, Calls.file(Id), Begin, Last);
  for (const Signal &Hit : Found.in(Id))
    if (changesLifetimes(Hit))
      Text += fmt::format("// {} at line {}: {}\n", Hit.kind().Name, Hit.Line,
                          quotedLine(Id, Hit.Line));
  Pieces.push_back({Section::Callees,
                    fmt::format("{}::{}", Calls.file(Id), Calls.name(Id)),
                    Text});
}

/// A callee from another part of the kernel is shown only if it is suspect or
/// changes a lifetime, and then by its contract.
void Evidence::addCallees() {
  constexpr size_t MaxCallees = 12;
  std::vector<std::tuple<bool, unsigned, uint32_t, FunctionId, uint32_t>>
      Ranked;
  for (const CallSite &Site : Calls.sitesIn(Anchor)) {
    FunctionId Callee = calleeAt(Site);
    if (Callee == None)
      continue;
    bool Matters = std::ranges::any_of(Found.in(Callee), [](const Signal &Hit) {
      return Hit.kind().suspects() || changesLifetimes(Hit);
    });
    // A header's helper is short, and its name seldom tells what it checks.
    unsigned Distance = distanceTo(Calls.file(Callee));
    if (Calls.file(Callee).ends_with(".h"))
      Distance = std::min(Distance, 1U);
    if (Matters || Distance < 2)
      Ranked.emplace_back(!Matters, Distance, Calls[Callee].Callers.Count,
                          Callee, Site.Line);
  }
  std::ranges::sort(Ranked);
  size_t Limit = Pieces.size() + MaxCallees;
  for (auto [Dull, Distance, Callers, Callee, Line] : Ranked) {
    if (Pieces.size() >= Limit)
      break;
    if (Distance < 2)
      addFunction(Section::Callees, Callee,
                  fmt::format("called at line {}", Line), 0);
    else
      addContract(Callee, Line);
  }
}

void Evidence::addSibling() {
  for (const Signal &Hit : Found.in(Anchor))
    if (Hit.kind().Name == "sibling-check") {
      const SignalStep &Example = Found.chainOf(Hit)[0];
      return addFunction(Section::Sibling, Example.In, "which makes the check",
                         Example.Line);
    }
  constexpr unsigned StubLines = 6;
  for (const SiblingGroup &Group : siblingsOf(Calls, Anchor))
    for (InstallId Other : Group.Others) {
      const Install &Stored = Calls.Installs[Other];
      // Two callbacks of one call, such as two threads, have little in common.
      if (!Calls.text(Stored.Slot).ends_with("()") &&
          Calls[Stored.Target].EndLine - Calls[Stored.Target].Line >
              StubLines &&
          !std::ranges::count(Shown, Stored.Target))
        return addFunction(
            Section::Sibling, Stored.Target,
            fmt::format("which also fills {}", Calls.text(Stored.Slot)), 0);
    }
}

} // namespace kreach
