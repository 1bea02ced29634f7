#include "kreach/Review/Findings.h"
#include "Fields.h"
#include "kreach/Support/OneLine.h"

namespace kreach {
namespace {

/// Equal for the findings of one bug; empty if that cannot be told. Two bugs
/// often share a cited line, so without a root cause all must be the same.
std::vector<std::string> causeKey(const Ruling &Made) {
  auto Key = [](const std::string &File, int64_t Line, std::string_view Text) {
    return fmt::format("{}:{}:{}", File, Line, Text);
  };
  if (Made.Cause)
    return {Key(Made.Cause.File, Made.Cause.Line, Made.Cause.Text)};
  std::vector<std::string> Keys;
  for (size_t I = 0;
       I < std::min(Made.CitedLines.size(), Made.Said.Citations.size()); ++I)
    if (const std::optional<std::string> &Text = Made.CitedLines[I])
      Keys.push_back(
          Key(Made.Said.Citations[I].File, Made.Said.Citations[I].Line, *Text));
  sortDistinct(Keys);
  return Keys;
}

/// The least leads, so that a finding which stands is never hidden under one
/// that does not.
auto weaknessOf(const ReviewFinding &Found) {
  return std::tuple(!Found.stands(), !Found.Mark, Found.Made->Outdated,
                    Found.Made->Checked.support(),
                    Found.refutationName() != nameOf(Challenge::Upheld),
                    Found.Made->Said.Judged, Found.Id);
}

} // namespace

bool ReviewFinding::stands() const {
  return Mark ? Mark->Mark != FindingMark::False
              : !Refutation || Refutation->Outcome != Challenge::Refuted;
}

std::string_view ReviewFinding::refutationName() const {
  return Refutation && Refutation->Outcome ? nameOf(*Refutation->Outcome)
                                           : "none";
}

std::string_view ReviewFinding::markName() const {
  return Mark ? nameOf(Mark->Mark) : "none";
}

ReviewFinding findingOf(const ReviewState &State, const Ruling &Made) {
  auto Mark = State.Marks.find(State.numberOf(Made));
  return {State.numberOf(Made), &Made, State.refutationOf(Made),
          Mark == State.Marks.end() ? nullptr : &Mark->second};
}

std::vector<ReviewFinding> findingsOf(const ReviewState &State) {
  std::vector<ReviewFinding> All;
  std::map<std::vector<std::string>, std::vector<size_t>> ByCause;
  for (const Ruling &Made : State.History) {
    if (!Made.isFinding())
      continue;
    ReviewFinding Found = findingOf(State, Made);
    if (State.isSuperseded(Made) && !(Found.Mark && Found.stands()))
      continue;
    if (std::vector<std::string> Key = causeKey(Made); !Key.empty())
      ByCause[Key].push_back(All.size());
    All.push_back(Found);
  }
  for (const auto &[Key, Places] : ByCause) {
    size_t Leader = std::ranges::min(
        Places, {}, [&](size_t Place) { return weaknessOf(All[Place]); });
    for (size_t Place : Places)
      if (Place != Leader) {
        All[Place].MergedInto = All[Leader].Id;
        All[Leader].Merged.push_back(All[Place].Id);
      }
  }
  return All;
}

Json standingJson(const ReviewState &State, const ReviewFinding &Found) {
  Json Refutation, Mark;
  if (Found.Refutation)
    Refutation = {{"id", State.numberOf(*Found.Refutation)},
                  {"outcome", Found.refutationName()},
                  {"verdict", nameOf(Found.Refutation->Said.Judged)},
                  {"summary", Found.Refutation->Said.Summary}};
  if (Found.Mark)
    Mark = {{"mark", Found.markName()},
            {"notes", Found.Mark->Notes},
            {"marked_at", Found.Mark->MarkedAt}};
  return {{"id", Found.Id},
          {"refutation", Refutation},
          {"mark", Mark},
          {"stands", Found.stands()},
          {"merged_into", Found.MergedInto ? Json(Found.MergedInto) : Json()},
          {"merged", Found.Merged}};
}

Json toJson(const ReviewState &State, const ReviewFinding &Found) {
  Json Whole = standingJson(State, Found), Verdict = toJson(*Found.Made);
  for (const char *Key : {"unit", "target", "code", "verdict", "notes",
                          "root_cause", "support", "evidence", "source"})
    Whole[Key] = member(Verdict, Key);
  Whole["bucket"] = nameOf(Found.Made->Origin.Sorted);
  return Whole;
}

std::string verdictLabel(const Ruling &Made) {
  std::string Label(nameOf(Made.Said.Judged));
  if (Made.Outcome)
    Label = fmt::format("{}: {}", nameOf(*Made.Outcome), Label);
  if (Made.isFinding())
    Label += fmt::format(" ({}, {})", nameOf(Made.Checked.support()),
                         nameOf(Made.Origin.Sorted));
  return Made.Outdated ? Label + ", outdated" : Label;
}

std::string evidenceText(const CheckedEvidence &Checked) {
  std::vector<Claim> Claims = Checked.Claims;
  std::ranges::stable_sort(Claims, std::greater(), &Claim::Found);
  std::string Text;
  for (const Claim &Each : Claims)
    Text += fmt::format(
        "  {:<12}  {:<9}  {}{}\n", nameOf(Each.Found), Each.Kind,
        oneLine(Each.Text),
        Each.Detail.empty() ? "" : "  (" + oneLine(Each.Detail) + ")");
  return Text;
}

} // namespace kreach
