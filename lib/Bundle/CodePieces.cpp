// The other functions that a reviewer would open.
#include "Evidence.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <charconv>
#include <utility>

namespace kreach {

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
  Added.Text = Lines <= WholeLines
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

void Evidence::addCallees() {
  // A reviewer knows what the kernel's everyday functions do.
  constexpr uint32_t Everyday = 60;
  constexpr size_t MaxCallees = 12;
  std::vector<std::tuple<bool, unsigned, uint32_t, FunctionId, uint32_t>>
      Ranked;
  for (const CallSite &Site : Calls.sitesIn(Anchor)) {
    std::vector<FunctionId> Callees = Calls.calleesOf(Site);
    if (Callees.size() != 1 || Site.Guessed ||
        Calls[Callees[0]].Callers.Count > Everyday ||
        (Site.Kind == CallKind::Direct &&
         !anchorSpells(Calls.text(Site.Through))))
      continue;
    bool Matters =
        std::ranges::any_of(Found.in(Callees[0]), [](const Signal &Hit) {
          return Hit.kind().suspects() || Hit.kind().Name == "free" ||
                 Hit.kind().Name == "refcount";
        });
    Ranked.emplace_back(!Matters, distanceTo(Calls.file(Callees[0])),
                        Calls[Callees[0]].Callers.Count, Callees[0], Site.Line);
  }
  std::ranges::sort(Ranked);
  size_t Limit = Pieces.size() + MaxCallees;
  for (auto [Dull, Distance, Callers, Callee, Line] : Ranked)
    if (Pieces.size() < Limit)
      addFunction(Section::Callees, Callee,
                  fmt::format("called at line {}", Line), 0);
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
      if (Calls[Stored.Target].EndLine - Calls[Stored.Target].Line >
              StubLines &&
          !std::ranges::count(Shown, Stored.Target))
        return addFunction(
            Section::Sibling, Stored.Target,
            fmt::format("which also fills {}", Calls.text(Stored.Slot)), 0);
    }
}

} // namespace kreach
