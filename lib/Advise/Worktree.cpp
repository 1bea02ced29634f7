#include "Worktree.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Text.h"
#include "kreach/Triage/GuardedParse.h"
#include <algorithm>
#include <set>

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
  for (const auto &[File, Text] : Edited) {
    writeFile(Scratch / "a" / File, original(File), Durability::Cache);
    writeFile(Scratch / "b" / File, Text, Durability::Cache);
  }
  if (Edited.empty())
    return "";
  ProcessResult Git =
      runGit(Scratch.path(), {"diff", "--no-index", "--no-prefix", "--no-color",
                              "--no-renames", "--text", "-U3", "a", "b"});
  if (Git.How != ProcessResult::End::Exited || Git.Code > 1)
    throw Failure("git diff failed: {}", gitComplaint(Git));
  return Git.Out;
}

Worktree::Compiled Worktree::compile(const KernelBuild &Build) const {
  const Graph &Calls = Kernel.graph();
  Compiled Result;
  std::map<std::string, std::string> Overlay;
  std::set<const CompileCommand *> Commands;
  for (const auto &[File, Text] : Edited) {
    Overlay[Build.SourceRoot / File] = Text;
    Range Own = Calls.functionsIn(File);
    std::string_view Unit =
        Own.Count ? Calls.text(Calls[Own.First].Unit) : File;
    for (FunctionId Id = 0; Unit.ends_with(".h") && Id < Calls.Functions.size();
         ++Id)
      for (const MacroUse &Use : Calls.macrosOf(Id))
        if (Calls.text(Use.File) == File)
          Unit = Calls.text(Calls[Id].Unit);
    auto Command =
        std::ranges::find(Build.Commands, Unit, &CompileCommand::File);
    if (Command == Build.Commands.end())
      Result.Unchecked.push_back(File);
    else
      Commands.insert(&*Command);
  }
  std::vector<ParseRequest> Requests;
  Requests.reserve(Commands.size());
  for (const CompileCommand *Command : Commands)
    Requests.push_back({Command->Arguments, Command->Directory,
                        Build.SourceRoot, Build.ObjectRoot, "", "", Overlay});
  SymbolPool Symbols;
  for (const Facts &Unit :
       parseGuarded(Kernel, std::move(Requests), 1, Symbols))
    Result.Errors += Unit.Errors;
  return Result;
}

} // namespace kreach
