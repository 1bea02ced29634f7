// A model that sees a part of the tree may conclude that the rest is not there.
#include "IndexClaims.h"
#include "Prose.h"
#include "kreach/Support/OneLine.h"

namespace kreach {
namespace {

/// A function, a macro or a file: plain words may be English or a variable.
constexpr const char *CodeName =
    R"([`*']*([\w./+-]+\.[chS]\b|\w*_\w*(?:\(\))?|\w+\(\)|struct \w+)[`*']*)";
/// What ends a denial that is about the whole kernel, and not about one path.
constexpr const char *Everywhere =
    R"((?:\s*(?:$|[.,;:)—])| (?:anywhere|at all|so|and|but|which|hence)\b)"
    R"(| in (?:this|the) (?:\w+ )?(?:tree|kernel|source|build|code ?base)"
    R"(|version|repo|index)))";

std::string whereDefined(const Index &Kernel, const std::string &Name,
                         bool MayBeStruct) {
  const Graph &Calls = Kernel.graph();
  if (Name.find('.') != std::string::npos)
    return Kernel.tree().find(Name) ? "the tree has that file" : "";
  auto At = [&](Symbol File, unsigned Line) {
    return fmt::format("it is defined at {}:{}", Calls.text(File), Line);
  };
  if (Name.starts_with("struct ")) {
    Table<RecordLayout> Named = Calls.recordsNamed(Name.substr(7));
    return Named.empty() || !MayBeStruct ? ""
                                         : At(Named[0].File, Named[0].Line);
  }
  if (auto Named = Calls.functionsNamed(Name); !Named.empty())
    return At(Calls[Named[0]].File, Calls[Named[0]].Line);
  for (const MacroUse &Use : Calls.Macros)
    if (Calls.text(Use.Name) == Name)
      return At(Use.File, Use.Line);
  return {};
}

std::string whereCalled(const Graph &Calls, const std::string &Name) {
  for (FunctionId Id : Calls.functionsNamed(Name))
    for (SiteId Each : Calls.callersOf(Id))
      if (const CallSite &Site = Calls.Sites[Each]; !Site.Guessed)
        return fmt::format("{} calls it at {}:{}", Calls.name(Site.Caller),
                           Calls.file(Site.Caller), Site.Line);
  return {};
}

} // namespace

void checkDenials(const Index &Kernel, const Answer &Said,
                  std::vector<Claim> &Claims) {
  static const RE2 Absent(fmt::format(
      R"((?im)({}(?: function| helper| macro)? (?:does(?: not|n['’]t) exist)"
      R"(|no longer exists|exists nowhere|has no (?:definition|implementation))"
      R"(|(?:is|was)(?: not|n['’]t| never| nowhere) (?:defined|declared|implemented))"
      R"(|is (?:undefined|non-?existent)){}))",
      CodeName, Everywhere)),
      NotInTree(fmt::format(
          R"((?i)({} (?:is (?:missing|absent|not present|not found)|cannot be found)"
          R"(|was removed) (?:from|in) (?:this|the) (?:tree|kernel|code ?base)))",
          CodeName)),
      NoSuch(fmt::format(
          R"((?im)((?:no (?:such )?(?:function|macro|helper|file)(?: named| called| as)?)"
          R"(|no definition (?:of|for)|non-?existent(?: function| macro)?) {}{}))",
          CodeName, Everywhere)),
      Uncalled(fmt::format(
          R"((?i)({} (?:has no callers?|is (?:never|not) called (?:from )?anywhere){}))",
          CodeName, Everywhere)),
      // "If f() does not exist" and "the call to f() does not exist".
      Other(
          R"((?i)\b(if|when|unless|whether|where)\b[^.,;]*$|\b(to|of|for) $)");
  constexpr size_t MaxDenials = 20, Window = 100;
  std::set<std::string> Seen;
  for (std::string_view Text :
       {Said.EntryPoint, Said.ControlledState, Said.BrokenInvariant,
        Said.Impact, Said.WhyChecksFail, Said.Summary})
    for (const RE2 *Pattern : {&Absent, &NotInTree, &NoSuch, &Uncalled}) {
      re2::StringPiece Rest = pieceOf(Text), Words;
      std::string Name;
      while (Seen.size() < MaxDenials &&
             RE2::FindAndConsume(&Rest, *Pattern, &Words, &Name)) {
        size_t At = Words.data() - Text.data(), Back = std::min(At, Window);
        Name = Name.substr(0, Name.find('('));
        if (RE2::PartialMatch(pieceOf(Text.substr(At - Back, Back)), Other) ||
            !Seen.insert(Name).second)
          continue;
        // Of a struct, "does not exist" may speak of an object.
        std::string Found =
            Pattern == &Uncalled
                ? whereCalled(Kernel.graph(), Name)
                : whereDefined(Kernel, Name,
                               viewOf(Words).find("exist") == Text.npos);
        if (!Found.empty())
          Claims.push_back({"function", oneLine(viewOf(Words)),
                            Claim::Result::Contradicted, Found});
      }
    }
}

} // namespace kreach
