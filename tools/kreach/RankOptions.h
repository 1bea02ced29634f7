// The options of every command that ranks or writes prompts.
#pragma once

#include "CoverageOption.h"
#include "kreach/Bundle/Bundle.h"
#include "kreach/Index/Scope.h"
#include "kreach/Rank/Ranking.h"

namespace kreach {

struct RankOptions {
  std::string ProfileName = "default", ProfileFile, SyzbotFile, HistoryFile,
              CveDirectory;
  CoverageOption Covered;

  void declare(Command &On);
  Profile profile() const;
  std::vector<PastBug> bugs() const;
  std::vector<PastCve> cves() const;
};

/// Makes the profile rank that part of the tree, and not its own directories.
void confine(Profile &Chosen, const PathScope &Part);

struct PromptOptions {
  unsigned Budget = DefaultBudget;
  std::string Templates;

  void declare(Command &On);
  BundleOptions bundle() const { return {Budget, Templates}; }
};

} // namespace kreach
