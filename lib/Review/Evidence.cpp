#include "kreach/Review/Evidence.h"
#include "Fields.h"
#include "IndexClaims.h"
#include "Prose.h"
#include "Quotation.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr std::string_view ClaimResultNames[] = {"confirmed", "unchecked",
                                                 "missing", "contradicted"};

bool saysNothing(const std::string &Text) {
  constexpr std::string_view Placeholders[] = {
      "",        "n a", "na",   "none",           "null",           "unknown",
      "unclear", "tbd", "todo", "not applicable", "not established"};
  return std::ranges::count(Placeholders, plainWords(Text));
}

void requireFields(const Answer &Said, std::vector<Claim> &Claims) {
  const std::pair<const char *, const std::string &> Required[] = {
      {"entry_point", Said.EntryPoint},
      {"controlled_state", Said.ControlledState},
      {"broken_invariant", Said.BrokenInvariant},
      {"impact", Said.Impact},
      {"why_checks_fail", Said.WhyChecksFail}};
  for (const auto &[Name, Text] : Required)
    if (saysNothing(Text))
      Claims.push_back({"field", Name, Claim::Result::Missing});
  if (Said.Citations.empty())
    Claims.push_back({"field", "citations", Claim::Result::Missing});
}

std::string shortened(std::string_view Text) { return oneLine(Text, 120); }

Claim checkQuotation(const std::vector<std::string> &Lines,
                     const Citation &Cited, const std::string &Place) {
  Claim Checked{"quote", Place + " " + shortened(Cited.Quote),
                Claim::Result::Contradicted};
  std::vector<LineSpan> Found = findQuotation(Lines, Cited.Quote);
  if (Found.empty()) {
    Checked.Detail = "the file has no such text; that line is: " +
                     shortened(Lines[Cited.Line - 1]);
    return Checked;
  }
  LineSpan Nearest = std::ranges::min(Found, {}, [&](const LineSpan &Span) {
    return Span.contains(Cited.Line) ? 0 : std::abs(Span.First - Cited.Line);
  });
  if (Nearest.contains(Cited.Line))
    Checked.Found = Claim::Result::Confirmed;
  else
    Checked.Detail = fmt::format("the text is at line {}", Nearest.First);
  return Checked;
}

/// False if the file or the line does not exist.
bool checkCitation(const VisibleTree &Tree, const Citation &Cited,
                   std::vector<Claim> &Claims) {
  std::string Place =
      fmt::format("{}:{}", shortened(Tree.relative(Cited.File)), Cited.Line);
  std::vector<std::string> Lines;
  try {
    Lines = Tree.lines(Cited.File);
    if (Cited.Line < 1 || size_t(Cited.Line) > Lines.size())
      throw InputError("the file has {}", counted(Lines.size(), "line"));
  } catch (const InputError &Error) {
    Claims.push_back(
        {"line", Place, Claim::Result::Contradicted, Error.what()});
    return false;
  }
  Claims.push_back(Cited.Quote.empty()
                       ? Claim{"line", Place, Claim::Result::Confirmed,
                               "it exists: " + shortened(Lines[Cited.Line - 1])}
                       : checkQuotation(Lines, Cited, Place));
  return true;
}

/// A unit may be a whole file; its function is then the first one cited there.
NamedFunction unitFunction(const Index &Kernel, const IndexClaims &Checker,
                           const Answer &Said, std::string_view Target) {
  TargetParts Unit = splitTarget(Target);
  if (!Unit.Function.empty())
    return Checker.lookUp(Unit.Function, Unit.File);
  const Graph &Calls = Kernel.graph();
  Range InFile = Calls.functionsIn(Unit.File);
  for (const Citation &Cited : Said.Citations)
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      if (Cited.File.ends_with(Unit.File) && Calls[Id].Line <= Cited.Line &&
          Cited.Line <= Calls[Id].EndLine)
        return {std::string(Calls.name(Id)), {Id}};
  return {};
}

void checkAgainstIndex(const Index &Kernel, const IndexClaims &Checker,
                       Answer Said, std::string_view Target,
                       std::vector<Claim> &Claims) {
  std::vector<NamedFunction> Path;
  for (const ClaimedStep &Step : Said.CallPath) {
    Path.push_back(Checker.lookUp(Step.Function, Step.File));
    // A confirmed call vouches for both of its ends.
    if (Path.back().Exists.Found != Claim::Result::Confirmed ||
        Said.CallPath.size() == 1)
      Claims.push_back(Path.back().Exists);
    if (Path.size() > 1)
      Claims.push_back(Checker.checkCall(Path[Path.size() - 2], Path.back()));
  }
  if (saysNothing(Said.EntryPoint))
    Said.EntryPoint.clear();
  checkAccess(Kernel, Said, Path, unitFunction(Kernel, Checker, Said, Target),
              Claims);
}

void noteUnchecked(const Answer &Said, std::vector<Claim> &Claims) {
  std::vector<std::string> Steps;
  Steps.reserve(Said.CallPath.size());
  for (const ClaimedStep &Step : Said.CallPath)
    Steps.push_back(Step.Function);
  const std::pair<const char *, std::string> Unsettled[] = {
      {"call", join(Steps, " -> ")},
      {"entry", Said.EntryPoint},
      {"privilege", Said.Privilege}};
  for (const auto &[Kind, Text] : Unsettled)
    if (!saysNothing(Text))
      Claims.push_back(
          {Kind, Text, Claim::Result::Unchecked, "there is no index"});
}

} // namespace

std::string_view nameOf(Claim::Result Found) {
  return ClaimResultNames[size_t(Found)];
}

size_t CheckedEvidence::count(Claim::Result Found) const {
  return std::ranges::count(Claims, Found, &Claim::Found);
}

bool CheckedEvidence::holds() const {
  return !count(Claim::Result::Contradicted) && !count(Claim::Result::Missing);
}

std::string CheckedEvidence::summary() const {
  std::vector<std::string> Parts;
  for (size_t I = 0; I < std::size(ClaimResultNames); ++I)
    if (size_t Count = count(Claim::Result(I)))
      Parts.push_back(fmt::format("{} {}", Count, ClaimResultNames[I]));
  return Parts.empty() ? "nothing to check" : join(Parts, ", ");
}

CheckedEvidence checkEvidence(const Answer &Said, std::string_view Target,
                              const VisibleTree &Tree, const Index *Kernel) {
  CheckedEvidence Checked;
  if (isStrong(Said.Judged))
    requireFields(Said, Checked.Claims);
  std::optional<IndexClaims> Checker;
  if (Kernel)
    Checker.emplace(*Kernel, Tree);
  for (const Citation &Cited : Said.Citations)
    if (checkCitation(Tree, Cited, Checked.Claims) && Checker &&
        !saysNothing(Cited.Function))
      Checked.Claims.push_back(Checker->checkHolder(Cited));
  if (Checker)
    checkAgainstIndex(*Kernel, *Checker, Said, Target, Checked.Claims);
  else
    noteUnchecked(Said, Checked.Claims);
  return Checked;
}

Json toJson(const CheckedEvidence &Checked) {
  Json Claims = Json::array();
  for (const Claim &Each : Checked.Claims)
    Claims.push_back({{"kind", Each.Kind},
                      {"claim", Each.Text},
                      {"result", nameOf(Each.Found)},
                      {"detail", Each.Detail}});
  return Claims;
}

CheckedEvidence evidenceFrom(const Json &Claims) {
  CheckedEvidence Checked;
  for (const Json &Each : Claims)
    Checked.Claims.push_back(
        {field(Each, "kind"), field(Each, "claim"),
         enumField<Claim::Result>(Each, "result", ClaimResultNames),
         field(Each, "detail")});
  return Checked;
}

} // namespace kreach
