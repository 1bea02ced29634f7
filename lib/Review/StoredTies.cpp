#include "StoredTies.h"
#include "kreach/CText/SourceNames.h"
#include <algorithm>

namespace kreach {

void inferTies(Ruling &Made, const Manifest &Units) {
  TargetParts Reviewed = splitTarget(Made.Asked.Target);
  // An answer may spell __do_sys_read as sys_read.
  std::string Name = sourceNames().plainName(Reviewed.Function);
  auto EndsInUnit = [&](const std::string &Text, const std::string &Before) {
    return Reviewed.Function.empty()
               ? Text.find(Before) != std::string::npos
               : Text.ends_with(Before + Name) ||
                     Text.ends_with(Before + Reviewed.Function);
  };
  auto Confirmed = [&](const char *Kind, const auto &Fits) {
    return std::ranges::any_of(Made.Checked.Claims, [&](const Claim &Each) {
      return Each.Found == Claim::Result::Confirmed && Each.Kind == Kind &&
             Fits(Each);
    });
  };
  auto IsInRankedLines = [&](const std::string &Place) {
    if (Made.Asked.Rank - 1 >= Units.Candidates.size())
      return false;
    const Candidate &Ranked = Units.Candidates[Made.Asked.Rank - 1];
    int64_t Line = std::strtoll(&Place[Place.rfind(':') + 1], nullptr, 10);
    return Ranked.target() == Made.Asked.Target && Ranked.Line <= Line &&
           Line <= Ranked.EndLine;
  };
  Made.Checked.QuotesUnit = Confirmed("quote", [&](const Claim &Quote) {
    std::string Place = Quote.Text.substr(0, Quote.Text.find(' '));
    return (Reviewed.File.empty() || Place.starts_with(Reviewed.File + ':')) &&
           (Reviewed.Function.empty() || IsInRankedLines(Place) ||
            Confirmed("function", [&](const Claim &Holder) {
              return EndsInUnit(Holder.Text, Place + " is in ");
            }));
  });
  Made.Checked.ReachesReviewed =
      Confirmed("call",
                [&](const Claim &Call) {
                  return !Name.empty() && EndsInUnit(Call.Text, " -> ");
                }) ||
      Confirmed("entry", [&](const Claim &Entry) {
        return EndsInUnit(Entry.Detail, " reaches ") ||
               (EndsInUnit(Entry.Detail, " is on a path to ") &&
                !Entry.Detail.starts_with(Reviewed.Function + ' '));
      });
}

} // namespace kreach
