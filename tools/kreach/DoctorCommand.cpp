#include "Command.h"
#include "Fields.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Review/GitState.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Process.h"

namespace kreach {
namespace {

struct DoctorOptions {
  std::string Path;
  bool AsJson = false;
};

void doctorGit(const fs::path &Tree, Json &Report) {
  GitState Git = readGitState(Tree);
  Report.update({{"repo_root", Tree.string()},
                 {"is_git", Git.IsGit},
                 {"branch", Git.Branch},
                 {"head", Git.Head},
                 {"dirty", Git.dirty()},
                 {"status_ok", Git.known()},
                 {"error", Git.Error},
                 {"dirty_file", Git.DirtyFiles}});
  if (!Git.known() || Git.dirty())
    note("{}, so no finding can be sorted as new_candidate",
         Git.known() ? "the tree has local changes"
                     : "git knows no state of the tree");
}

void doctorIndex(const Index &Kernel, Json &Report) {
  const Graph &Calls = Kernel.graph();
  Json Problems = Json::array(), Unmatched = Json::array(),
       Exhausted = Json::array();
  for (auto [In, Which] : Kernel.exhaustedBudgets())
    Exhausted.push_back(fmt::format("{}::{}: {}", Calls.file(In),
                                    Calls.name(In), nameOf(Which)));
  for (const ParseProblem &Each : Kernel.problems())
    Problems.push_back(
        fmt::format("{}: {}", Calls.text(Each.File), Calls.text(Each.Message)));
  for (Symbol Name : Kernel.unmatchedModelEntries())
    Unmatched.push_back(Calls.text(Name));
  if (!Unmatched.empty())
    note("this build has no match for {} in the kernel model; expect that of "
         "other versions and architectures, and of code that is not built",
         counted(Unmatched.size(), "name"));
  for (Symbol Name : Kernel.unmatchedUserEntries())
    warn("kernel model, {} matches nothing in this build", Calls.text(Name));
  std::vector<std::string> Warnings = Kernel.caveats();
  if (std::string Stale = Kernel.staleness(); !Stale.empty())
    Warnings.insert(Warnings.begin(), Stale + "; the next query updates it");
  Report.update({{"kernel_version", Kernel.origin().Build.Version},
                 {"kernel_config", Kernel.origin().Build.ConfigFile.string()},
                 {"files_in_build", Kernel.origin().FilesInBuild},
                 {"files_indexed", Kernel.units().size()},
                 {"functions", Calls.Functions.size()},
                 {"index_warning", Warnings},
                 {"parse_problem", Problems},
                 {"exhausted_budget", Exhausted},
                 {"unmatched_model_entry", Unmatched}});
}

/// With each text on one line.
Json doctorValue(Json Value) {
  if (Value.is_array())
    for (Json &Item : Value)
      Item = doctorValue(Item);
  return Value.is_string() ? Json(oneLine(Value.get<std::string>(), 4 * KiB))
                           : Value;
}

int runDoctor(const DoctorOptions &Options, const GlobalOptions &Global) {
  fs::path Build = Options.Path.empty() ? Global.Build : fs::path(Options.Path);
  if (!fs::is_directory(Build))
    throw InputError("{} is not a directory; give a kernel tree or its build "
                     "directory",
                     Build.string());
  IndexLayout Layout = IndexLayout::of(Build, Global.Index);
  std::unique_ptr<Index> Kernel;
  std::string IndexError;
  try {
    Kernel = std::make_unique<Index>(Layout);
  } catch (const Failure &Error) {
    IndexError = Error.what();
  }
  // Kbuild links an O= directory to its tree.
  fs::path Tree = fs::is_directory(Build / "source") ? Build / "source" : Build;

  Json Report{{"schema", "kreach.doctor/1"}};
  // The index of a copied tree still names the original.
  std::optional<IndexOptions> Asked =
      Kernel ? rememberedOptions(Layout) : std::nullopt;
  bool IsHere =
      Kernel && (!Asked || Asked->Scope.Path == Kernel->origin().Scope.Path);
  doctorGit(IsHere ? Kernel->origin().Build.SourceRoot : fs::canonical(Tree),
            Report);
  Report["kreach"] = version();
  for (const char *Program : {"git", "make", "codex", "claude"})
    Report[Program] = findProgram(Program).value_or("").string();
  Report.update({{"index", Layout.Directory.string()},
                 {"index_ok", bool(Kernel)},
                 {"index_error", IndexError}});
  if (Kernel)
    doctorIndex(*Kernel, Report);

  if (Options.AsJson) {
    printJson(Report);
    return 0;
  }
  Json Fields;
  // A sound build has dozens of unmatched names, which would bury the rest.
  for (const auto &[Key, Value] : Report.items())
    if (Key == "unmatched_model_entry")
      Fields["unmatched_model_entries"] = Value.size();
    else if (Key != "schema" && !(Key.ends_with("error") && Value == ""))
      Fields[Key] = doctorValue(Value);
  printFields(Fields);
  return 0;
}

const CommandRegistration DoctorRegistration(105, [](Command &Root) {
  Command Doctor = Root.subcommand(
      "doctor", "Check a tree's git state, its index and the runners",
      "kreach doctor ~/linux");
  auto &Options = Doctor.runs(runDoctor);
  Doctor.option("PATH", Options.Path, "A tree or build directory (default -C)")
      .valueName("DIR");
  Doctor.flag("--json", Options.AsJson,
              "With the kernel model's names that match nothing");
});

} // namespace
} // namespace kreach
