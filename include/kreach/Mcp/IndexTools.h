// The index as tools for a model. They read only, bound their answers, and show
// no file outside the VisibleTree.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Policy/Policy.h"
#include "kreach/Runner/Toolbox.h"

namespace kreach {

/// Opens the index for each call, so a server can start before `kreach index`,
/// and follows edits to the tree.
class ToolContext {
public:
  ToolContext(fs::path Build, IndexLayout Layout)
      : Build(std::move(Build)), Layout(std::move(Layout)) {}

  /// Brings it up to date, or throws. Valid until the next call of either.
  const Index &index();
  /// Does the work of the next index() ahead of time. If that fails, index()
  /// tries again and says why.
  void prepare();
  /// The index's tree; without an index, the build directory if it is one.
  VisibleTree tree();
  /// Any index, brought up to date and under Rules.
  std::unique_ptr<Index> open(const IndexLayout &Which) const;

  /// The machine to answer for, if it is not the default one.
  std::optional<Policy> Rules;

private:
  fs::path Build;
  IndexLayout Layout;
  std::unique_ptr<Index> Kernel;
  bool Prepared = false;
};

/// reach, callers, callees, entries, struct, uses, siblings, warnings and
/// prompt.
void addIndexTools(Toolbox &Tools, const std::shared_ptr<ToolContext> &Context);
/// forward, mitigate and modules; and diff, if there is an index to compare
/// with.
void addAuditTools(Toolbox &Tools, const std::shared_ptr<ToolContext> &Context,
                   const std::optional<IndexLayout> &Against);
/// source and grep.
void addSourceTools(Toolbox &Tools,
                    const std::shared_ptr<ToolContext> &Context);

} // namespace kreach
