// The stored index: a Graph with what the analyses found, mapped for queries.
#pragma once

#include "kreach/Flow/Budget.h"
#include "kreach/Index/Origin.h"
#include "kreach/Reach/Reachability.h"
#include "kreach/Support/VisibleTree.h"

namespace kreach {

class SourceConditions;

/// Raise it when the layout of any table changes.
constexpr std::string_view IndexFormat = "index/9";

/// A file that Clang could not parse cleanly.
struct ParseProblem {
  Symbol File = 0, Message = 0;
};

/// What a user's NAME, FILE:NAME or FILE:LINE means.
struct FunctionRef {
  /// None if the source has it and this index does not.
  FunctionId Id = None;
  std::string Name, File;
  unsigned Line = 0, EndLine = 0;
  /// The LINE of FILE:LINE, else 0.
  unsigned AskedLine = 0;

  /// Throws InputError if it is not built.
  FunctionId builtId() const;
};

class Index {
public:
  /// Throws InputError if there is no index and DamagedFile if it is unusable.
  explicit Index(const IndexLayout &Layout);
  ~Index();

  const IndexLayout &layout() const { return Layout; }
  const Origin &origin() const { return From; }
  const Graph &graph() const { return Calls; }
  const Reachability &reach() const { return Reach; }
  /// From now on, reach() answers for a machine that has this policy.
  void apply(const Policy &Rules);
  SeccompHost seccompHost() const;
  /// For the tables that other analyses stored.
  const TableFile &tables() const { return File; }
  SourceConditions &conditions() const;

  /// The C files that were indexed, sorted.
  Table<Symbol> units() const;
  Table<ParseProblem> problems() const;
  /// Sorted by function.
  Table<flow::ExhaustedBudget> exhaustedBudgets() const;
  /// The kernel model's names that match nothing in this build, and those of
  /// them that are in the user's own files.
  Table<Symbol> unmatchedModelEntries() const;
  Table<Symbol> unmatchedUserEntries() const;

  /// Says what has changed since the index was made, or that it has been
  /// replaced; empty if neither. It takes milliseconds.
  std::string staleness() const;
  bool isCurrent() const { return staleness().empty(); }

  /// What the index leaves out of the build, a sentence each.
  std::vector<std::string> caveats() const;
  /// The same, less the files that could not change an answer about this; and
  /// the budgets that ran out for the gates on these paths.
  std::vector<std::string> caveatsAbout(const FunctionRef &Subject,
                                        std::span<const Path> Paths = {}) const;
  std::vector<std::string> caveatsAboutField(std::string_view Name) const;

  /// A user's path, from the source root, the working directory or "/", as the
  /// index names it.
  std::string pathInTree(const fs::path &Given) const;
  /// A variant of the function of that file and name; None if it is not built.
  FunctionId idOf(std::string_view Path, std::string_view Name) const;
  /// Throws InputError, with candidates, if it is ambiguous or unknown.
  FunctionRef resolve(std::string_view Spec) const;
  /// As resolve, and also throws if the function is not in the index.
  FunctionId resolveBuilt(std::string_view Spec) const;

  /// The files that may be shown.
  const VisibleTree &tree() const { return Tree; }
  /// The lines of one of them; line N is at N - 1. Empty for any other file.
  const std::vector<std::string> &sourceLines(std::string_view Path) const;

private:
  struct Lazy;
  IndexLayout Layout;
  FileStamp OriginWhenOpened;
  TableFile File;
  Origin From;
  VisibleTree Tree;
  Graph Calls;
  Reachability Reach;
  std::unique_ptr<Lazy> Loaded;
};

} // namespace kreach
