// What the index lacks, and which answers that could change.
#include "kreach/CText/Lexer.h"
#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

namespace kreach {
namespace {

/// A file of the build whose code is missing from the index, wholly or in part.
struct UnreadFile {
  std::string_view Path;
  llvm::StringSet<> Words, Functions;

  UnreadFile(const Index &Kernel, std::string_view Path) : Path(Path) {
    std::string Text = Kernel.tree().find(Path) ? Kernel.tree().text(Path) : "";
    for (Lexer Tokens(Text, /*Directives=*/false); Token Next = Tokens.next();)
      if (Next.What == Token::Kind::Word)
        Words.insert(Next.Text);
    for (const LexicalDefinition &Defined : findDefinitions(Text, Path))
      Functions.insert(Defined.Name);
  }

  /// True if the file holds the function, may call it by name or through its
  /// slot, or defines something that it calls, such as a permission check.
  bool touches(const Graph &Calls, FunctionId Id) const {
    const Function &Row = Calls[Id];
    bool IsVisible =
        !Row.has(Definition::Static) || Row.has(Definition::Shared);
    return Calls.text(Row.Unit) == Path ||
           (IsVisible && Words.contains(Calls.name(Id))) ||
           llvm::any_of(Calls.installsOf(Id),
                        [&](const Install &Stored) {
                          return Words.contains(
                              memberOf(Calls.text(Stored.Slot)));
                        }) ||
           llvm::any_of(Calls.sitesIn(Id), [&](const CallSite &Site) {
             return Site.Kind == CallKind::Direct &&
                    Functions.contains(Calls.text(Site.Through)) &&
                    (!Site.Targets.Count ||
                     Calls.file(Calls.targetsOf(Site)[0].Callee) == Path);
           });
  }
};

/// The function, and the callers through which a new caller could lower what it
/// takes to get there. One that any user reaches already gains nothing.
std::vector<FunctionId> sensitiveCallers(const Index &Kernel, FunctionId Id) {
  const Graph &Calls = Kernel.graph();
  std::vector<FunctionId> Found;
  llvm::DenseSet<FunctionId> Seen;
  for (Range Own = Calls.variantsOf(Id); Own.Count--; Seen.insert(Own.First++))
    Found.push_back(Own.First);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (SiteId Site : Calls.callersOf(Found[Next])) {
      FunctionId Caller = Calls.Sites[Site].Caller;
      const Access &Who = Kernel.reach()[Caller];
      bool IsOpen =
          Who.has(Actor::Local) && Who.Needs == Level::User && !Who.IsDoubtful;
      if (!IsOpen && Seen.insert(Caller).second)
        Found.push_back(Caller);
    }
  return Found;
}

std::string listOfFiles(std::vector<std::string> Files) {
  constexpr size_t MostNamed = 3;
  size_t All = Files.size();
  Files.resize(std::min(All, MostNamed));
  return join(Files, ", ") +
         (All > MostNamed ? fmt::format(" and {} more", All - MostNamed) : "");
}

std::vector<std::string>
caveatsWhere(const Index &Kernel,
             llvm::function_ref<bool(std::string_view)> Matters) {
  const Origin &From = Kernel.origin();
  std::vector<std::string> Caveats, Broken, Rust;
  if (Kernel.units().size() < From.FilesInBuild)
    Caveats.push_back(fmt::format(
        "the index is incomplete: it covers {} of {} files (--only)",
        Kernel.units().size(), From.FilesInBuild));
  for (const ParseProblem &Problem : Kernel.problems())
    if (std::string_view File = Kernel.graph().text(Problem.File);
        Matters(File))
      Broken.emplace_back(File);
  llvm::copy_if(From.Build.RustFiles, std::back_inserter(Rust), Matters);
  if (!Broken.empty())
    Caveats.push_back(fmt::format("the index is incomplete: {} did not parse "
                                  "cleanly; `kreach index` says why",
                                  listOfFiles(Broken)));
  if (!Rust.empty())
    Caveats.push_back("the index is incomplete: kreach cannot read Rust, and "
                      "this build has " +
                      listOfFiles(Rust));
  return Caveats;
}

} // namespace

std::vector<std::string> Index::caveats() const {
  return caveatsWhere(*this, [](std::string_view) { return true; });
}

std::vector<std::string>
Index::caveatsAbout(const FunctionRef &Subject,
                    std::span<const Path> Paths) const {
  std::vector<FunctionId> Sensitive;
  std::vector<std::string> Caveats =
      caveatsWhere(*this, [&](std::string_view Path) {
        if (Path == Subject.File || Subject.Id == None)
          return Path == Subject.File;
        if (Sensitive.empty())
          Sensitive = sensitiveCallers(*this, Subject.Id);
        UnreadFile File(*this, Path);
        return llvm::any_of(
            Sensitive, [&](FunctionId Id) { return File.touches(Calls, Id); });
      });
  llvm::DenseSet<FunctionId> OnTheWay;
  for (const Path &Shown : Paths)
    for (const PathStep &Step : Shown.Steps)
      OnTheWay.insert(Step.In);
  for (auto [In, Which] : exhaustedBudgets())
    if (bearsOnGates(Which) && OnTheWay.contains(In))
      Caveats.push_back(fmt::format("{}: {}", Calls.name(In), explain(Which)));
  return Caveats;
}

std::vector<std::string> Index::caveatsAboutField(std::string_view Name) const {
  return caveatsWhere(*this, [&](std::string_view Path) {
    UnreadFile File(*this, Path);
    return File.Words.contains(memberOf(Name)) ||
           File.Words.contains(recordOf(Name));
  });
}

} // namespace kreach
