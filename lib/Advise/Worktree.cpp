#include "Worktree.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

std::string Worktree::original(const std::string &File) const {
  const VisibleTree &Tree = Kernel.tree();
  std::optional<fs::path> Real = Tree.find(File);
  // A patch cannot reach a generated file, or one behind a link.
  if (!Real || Real->lexically_relative(Tree.root()).native() != File ||
      !isWithin(*Real, Tree.root()) || !matchesAny({"*.c", "*.h"}, File))
    throw InputError("{} is no .c or .h file of this tree; give its path from "
                     "the tree's root, through no link",
                     File);
  return join(Kernel.sourceLines(File), "\n") + '\n';
}

void Worktree::replace(const std::string &File, const std::string &Old,
                       const std::string &New) {
  std::string &Text = Edited.try_emplace(File, original(File)).first->second;
  size_t At = Text.find(Old);
  if (At == Text.npos || Text.find(Old, At + 1) != Text.npos)
    throw InputError(
        "{} {} this text; copy whole lines with their tabs, "
        "without line numbers, and enough of them to be unique:\n{}",
        File, At == Text.npos ? "does not hold" : "repeats", Old);
  Text.replace(At, Old.size(), cleanText(New));
}

std::string Worktree::diff() const {
  std::string Diff;
  for (const auto &[File, Text] : Edited)
    if (std::string Hunks = unifiedHunks(original(File), Text); !Hunks.empty())
      Diff += fmt::format("diff --git a/{0} b/{0}\n--- a/{0}\n+++ b/{0}\n{1}",
                          File, Hunks);
  return Diff;
}

Worktree::Compiled Worktree::compile() {
  Compiled Result;
  ParsedSide Side;
  std::vector<ParseJob> Jobs;
  for (const auto &[File, Text] : Edited)
    if (std::string Unit = Parser.builtUserOf(File); Unit.empty())
      Result.Unchecked.push_back(File);
    else if (!std::ranges::count(Jobs, Unit, &ParseJob::File))
      Jobs.push_back({Unit, &Edited, &Side});
  Parser.parse(Jobs);
  for (const auto &[File, Errors] : Side.Errors)
    Result.Errors += Errors;
  return Result;
}

} // namespace kreach
