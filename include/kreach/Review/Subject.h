// The kernel that a review is about: its tree, its index and its syzbot data.
// It makes the prompts and assesses the answers. A review that kernel-harness
// began may have no index; prompts are then plain and less is checked.
#pragma once

#include "kreach/Review/State.h"
#include <memory>

namespace kreach {

class Ranking;

class Subject {
public:
  /// \p IndexDirectory, unless empty, replaces the one that the manifest names.
  Subject(const Session &Directory, const fs::path &IndexDirectory);
  ~Subject();

  const VisibleTree &tree() const { return *Tree; }
  /// Null if there is none.
  const Index *index() const { return Kernel.get(); }

  /// What is missing or has changed since the scan, a sentence each.
  std::vector<std::string> caveats() const;

  struct Prompt {
    std::string Text;
    fs::path File;
  };
  /// A unit's bundle is written once. A follow-up's is made afresh, with the
  /// answer that led to it.
  Prompt promptFor(const Task &Asked, const ReviewState &State,
                   bool IncludeSnippet);

  /// Fills in the evidence check and the provenance.
  void assess(Ruling &Made);

private:
  std::string bundleFor(const Task &Asked, const Ruling *Previous);
  std::string plainPromptFor(const Task &Asked, const Ruling *Previous,
                             const std::string &WhyPlain) const;
  std::string snippetFor(const Task &Asked) const;

  const Session &Directory;
  std::unique_ptr<Index> Kernel;
  std::string WhyNoIndex;
  std::optional<VisibleTree> Tree;
  std::unique_ptr<Ranking> Ranker;
  std::unique_ptr<std::vector<SyzbotBug>> Bugs;
};

} // namespace kreach
