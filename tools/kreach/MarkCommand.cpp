#include "Fields.h"
#include "ReviewCommon.h"

namespace kreach {
namespace {

struct MarkOptions {
  std::string Directory, Mark, Notes;
  unsigned Finding = 0;
  bool Alone = false;
};

int runMark(const MarkOptions &Options, const GlobalOptions &Global) {
  // A number means another finding in each review, so none is guessed.
  if (std::vector<fs::path> All = sessionsIn(Options.Directory); All.size() > 1)
    throw InputError("{} holds {} reviews; name the one that has the finding, "
                     "such as {}",
                     Options.Directory, All.size(), All.back().string());
  std::optional<FindingMark> Mark;
  if (auto Found = std::ranges::find(markNames(), Options.Mark);
      Found != markNames().end())
    Mark = FindingMark(Found - markNames().begin());
  std::vector<unsigned> Marked =
      openReview(Global, Options.Directory, IndexNeed::Unused)
          ->mark(Options.Finding, Mark, cleanText(Options.Notes),
                 Options.Alone);
  printFields({{"mark", Options.Mark}, {"finding", Marked}});
  return 0;
}

const CommandRegistration MarkRegistration(355, [](Command &Root) {
  Command Self = Root.subcommand(
      "mark", "Mark a finding as confirmed, false or reported",
      "kreach mark artifacts 7 false --notes 'the caller checks it'");
  auto &Options = Self.runs(runMark);
  Self.neverPages();
  addReviewDirectory(Self, Options.Directory);
  Self.option("FINDING", Options.Finding, "Its id, as status shows it")
      .required();
  std::vector<std::string> Names = markNames();
  Names.emplace_back("none");
  Self.option("MARK", Options.Mark, "none takes a mark away")
      .required()
      .oneOf(Names);
  Self.option("--notes TEXT", Options.Notes, "Why, or where it was reported");
  Self.flag("--alone", Options.Alone,
            "Leave out the other findings of the same root cause");
});

} // namespace
} // namespace kreach
