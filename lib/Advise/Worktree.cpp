#include "Worktree.h"
#include "kreach/Indexer/Workers.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <set>

namespace kreach {
namespace {

/// Clang's errors go back to the model, and could quote any file that it reads.
void checkDirectives(const std::string &Before, const std::string &After) {
  static const Regex Splices(R"(\\[ \t]*\n|(?s:/\*.*?\*/))");
  static const Regex Reads(
      R"(((?:#|%:|\?\?=)\s*(?:include|import|embed)[^\n]*))");
  static const Regex Plain(
      R"(^#\s*include\s*[<"](?:[\w-]+/)*[\w-]+\.h[>"]\s*$)");
  std::string Old = Splices.replace(Before, ""),
              New = Splices.replace(After, "");
  std::vector<std::string_view> Known = Reads.all(Old);
  for (std::string_view Line : Reads.all(New))
    if (!Plain.matches(Line) && !std::ranges::count(Known, Line))
      throw InputError("`{}` is not allowed; include a header by its plain "
                       "name, as in <linux/slab.h>",
                       Line);
}

} // namespace

std::string Worktree::original(const std::string &File) const {
  static const Regex SourcePath(R"(^(?:\w[\w.+-]*/)*\w[\w.+-]*\.[ch]$)");
  if (!SourcePath.matches(File) || Kernel.sourceLines(File).empty() ||
      !fs::exists(Kernel.origin().Build.SourceRoot / File))
    throw InputError("{} is no .c or .h file of this tree; give its path from "
                     "the tree's root",
                     File);
  return join(Kernel.sourceLines(File), "\n") + '\n';
}

void Worktree::replace(const std::string &File, const std::string &Old,
                       const std::string &New) {
  std::string Before = original(File);
  std::string &Text = Edited.try_emplace(File, Before).first->second;
  size_t At = Text.find(Old);
  if (At == Text.npos || Text.find(Old, At + 1) != Text.npos)
    throw InputError(
        "{} {} this text; copy whole lines with their tabs, "
        "without line numbers, and enough of them to be unique:\n{}",
        File, At == Text.npos ? "does not hold" : "repeats", Old);
  Text.replace(At, Old.size(), New);
  checkDirectives(Before, Text);
}

std::string Worktree::diff() const {
  for (const auto &[File, Text] : Edited) {
    writeFile(Scratch / "a" / File, original(File), Durability::Cache);
    writeFile(Scratch / "b" / File, Text, Durability::Cache);
  }
  if (Edited.empty())
    return "";
  ProcessResult Git = runProcess(
      {"git", "diff", "--no-index", "--no-prefix", "--no-color",
       "--no-ext-diff", "--no-textconv", "--no-renames", "-U3", "a", "b"},
      {.Directory = Scratch.path()});
  if (Git.How != ProcessResult::End::Exited || Git.Code > 1)
    throw Failure("git diff {}: {}", Git.describe(), trim(Git.Err));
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
                        Build.SourceRoot, Build.ObjectRoot,
                        Scratch / fmt::format("facts{}", Requests.size()), "",
                        Overlay});
  runWorkers(Requests, {}, [&](size_t Request, const std::string &Problem) {
    Result.Errors += Problem.empty()
                         ? readFactsOutline(Requests[Request].Output).Errors
                         : Problem + '\n';
  });
  return Result;
}

} // namespace kreach
