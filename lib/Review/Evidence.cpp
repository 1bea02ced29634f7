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

/// A brace or half a word can be found in any function.
bool isTelling(const std::string &Quote, const std::string &Line) {
  constexpr size_t FewCharacters = 6;
  std::string Words = plainWords(Quote);
  return Words.size() >= FewCharacters ||
         (!Words.empty() && Words == plainWords(Line));
}

/// A unit may be a whole file; its function is then the first one cited there.
NamedFunction reviewedFunction(const Index &Kernel, const IndexClaims &Checker,
                               const Answer &Said,
                               const TargetParts &Reviewed) {
  if (!Reviewed.Function.empty()) {
    NamedFunction Named = Checker.lookUp(Reviewed.Function, Reviewed.File);
    // One of that name in another file is not the unit.
    if (Named.Exists.Found != Claim::Result::Confirmed)
      Named.Ids.clear();
    return Named;
  }
  const Graph &Calls = Kernel.graph();
  Range InFile = Calls.functionsIn(Reviewed.File);
  for (const Citation &Cited : Said.Citations)
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      if (Cited.File == Reviewed.File && Calls[Id].Line <= Cited.Line &&
          Cited.Line <= Calls[Id].EndLine)
        return {std::string(Calls.name(Id)), {Id}};
  return {};
}

class EvidenceCheck {
public:
  EvidenceCheck(Answer Given, std::string_view Target, const VisibleTree &Tree,
                const Index *Kernel, const EarlierText *Earlier)
      : Said(std::move(Given)), Parts(splitTarget(Target)), Tree(Tree),
        Kernel(Kernel), Earlier(Earlier) {
    for (Citation &Cited : Said.Citations)
      Cited.File = Tree.relative(Cited.File);
    if (Kernel)
      Reviewed =
          reviewedFunction(*Kernel, Checker.emplace(*Kernel), Said, Parts);
  }

  void checkCitations() {
    for (const Citation &Cited : Said.Citations) {
      std::string Place =
          fmt::format("{}:{}", oneLine(Cited.File, KiB), Cited.Line);
      SourceLines Lines;
      try {
        Lines = isEarlier(Cited) ? Earlier->Lines : Tree.lines(Cited.File);
        if (!lineOf(Lines, Cited.Line))
          throw InputError("the file has {}", counted(Lines.size(), "line"));
      } catch (const InputError &Error) {
        Checked.Claims.push_back(
            {"line", Place, Claim::Result::Contradicted, Error.what()});
        continue;
      }
      Checked.Claims.push_back(
          Cited.Quote.empty()
              ? Claim{"line", Place, Claim::Result::Confirmed,
                      "it exists: " + shortened(Lines[Cited.Line - 1])}
              : checkQuotation(Lines, Cited, Place));
      if (Checker && !saysNothing(Cited.Function))
        Checked.Claims.push_back(
            Checker->checkHolder(Cited, isEarlier(Cited) ? &Lines : nullptr));
    }
  }

  void checkAgainstIndex() {
    std::vector<NamedFunction> Path = checkPath();
    checkDenials(*Kernel, Said, Checked.Claims);
    if (saysNothing(Said.EntryPoint))
      Said.EntryPoint.clear();
    // The gates before a line are known by its number in the index.
    for (Citation &Cited : Said.Citations)
      if (isEarlier(Cited) && !Parts.Function.empty() && !Reviewed.Ids.empty())
        Cited.Line +=
            int64_t(Kernel->graph()[Reviewed.Ids[0]].Line) - Earlier->Code.Line;
    Checked.ReachesReviewed |=
        checkAccess(*Kernel, Said, Path, Reviewed, Checked.Claims);
  }

  CheckedEvidence Checked;

private:
  bool isEarlier(const Citation &Cited) const {
    return Earlier && Earlier->has(Cited.File, Cited.Line);
  }

  bool isInUnit(const Citation &Cited) const {
    if (Parts.Function.empty())
      return Cited.File == Parts.File;
    if (isEarlier(Cited))
      return Earlier->Code.contains(Cited.Line);
    return std::ranges::any_of(Reviewed.Ids, [&](FunctionId Id) {
      const Graph &Calls = Kernel->graph();
      return Calls.file(Id) == Cited.File &&
             Calls[Id].BeginLine <= Cited.Line &&
             Cited.Line <= Calls[Id].EndLine;
    });
  }

  bool isUnit(const NamedFunction &Step) const {
    return std::ranges::find_first_of(Step.Ids, Reviewed.Ids) != Step.Ids.end();
  }

  Claim checkQuotation(const SourceLines &Lines, const Citation &Cited,
                       const std::string &Place) {
    Claim Made{"quote", Place + " " + shortened(Cited.Quote),
               Claim::Result::Contradicted};
    const std::string &Line = Lines[Cited.Line - 1];
    std::vector<LineSpan> Found = findQuotation(Lines, Cited.Quote);
    if (Found.empty()) {
      Made.Detail =
          "the file has no such text; that line is: " + shortened(Line);
      return Made;
    }
    LineSpan Nearest = std::ranges::min(Found, {}, [&](const LineSpan &Span) {
      return Span.contains(Cited.Line) ? 0 : std::abs(Span.First - Cited.Line);
    });
    if (!Nearest.contains(Cited.Line)) {
      Made.Detail = fmt::format("the text is at line {}", Nearest.First);
      return Made;
    }
    Made.Found = Claim::Result::Confirmed;
    Checked.QuotesUnit |= isInUnit(Cited) && isTelling(Cited.Quote, Line);
    return Made;
  }

  std::vector<NamedFunction> checkPath() {
    std::vector<NamedFunction> Path;
    for (const ClaimedStep &Step : Said.CallPath) {
      Path.push_back(Checker->lookUp(Step.Function, Step.File));
      // A confirmed call vouches for both of its ends.
      if (Path.back().Exists.Found != Claim::Result::Confirmed ||
          Said.CallPath.size() == 1)
        Checked.Claims.push_back(Path.back().Exists);
      if (Path.size() == 1)
        continue;
      const NamedFunction &Caller = Path.end()[-2];
      const Claim &Call =
          Checked.Claims.emplace_back(Checker->checkCall(Caller, Path.back()));
      Checked.ReachesReviewed |= Call.Found == Claim::Result::Confirmed &&
                                 isUnit(Path.back()) &&
                                 Caller.Name != Path.back().Name;
    }
    return Path;
  }

  Answer Said;
  TargetParts Parts;
  const VisibleTree &Tree;
  const Index *Kernel;
  const EarlierText *Earlier;
  std::optional<IndexClaims> Checker;
  NamedFunction Reviewed;
};

void noteUnchecked(const Answer &Said, std::vector<Claim> &Claims) {
  const std::pair<const char *, std::string> Unsettled[] = {
      {"call", join(mapped(Said.CallPath, &ClaimedStep::Function), " -> ")},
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

std::string_view nameOf(Support Value) {
  constexpr std::string_view Names[] = {"supported", "unverified",
                                        "unsupported"};
  return Names[size_t(Value)];
}

Support CheckedEvidence::support() const {
  if (!holds())
    return Support::Unsupported;
  return QuotesUnit && ReachesReviewed ? Support::Supported
                                       : Support::Unverified;
}

std::string CheckedEvidence::lack() const {
  if (!holds())
    return "a claim is contradicted or missing";
  std::vector<std::string> Lacking;
  if (!QuotesUnit)
    Lacking.emplace_back("no confirmed quotation lies in this unit");
  if (!ReachesReviewed)
    Lacking.emplace_back("no confirmed entry point or call leads to this unit");
  return join(Lacking, ", and ");
}

CheckedEvidence checkEvidence(const Answer &Said, std::string_view Target,
                              const VisibleTree &Tree, const Index *Kernel,
                              const EarlierText *Earlier) {
  EvidenceCheck Check(Said, Target, Tree, Kernel, Earlier);
  if (isStrong(Said.Judged))
    requireFields(Said, Check.Checked.Claims);
  Check.checkCitations();
  if (Kernel)
    Check.checkAgainstIndex();
  else
    noteUnchecked(Said, Check.Checked.Claims);
  return Check.Checked;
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
