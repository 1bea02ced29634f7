// What holds for every command: help, completion, pipes and installation.
#include "TinyKernel.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <iterator>
#include <sstream>

using namespace kreach;
using namespace kreach::test;

namespace {

using Words = std::vector<std::string>;

Words wordsOf(std::string_view Text) {
  std::istringstream In{std::string(Text)};
  return {std::istream_iterator<std::string>(In), {}};
}

/// The --help of a command and of those below it, by the words after "kreach".
void collectHelp(const Words &Path, std::map<Words, std::string> &Pages) {
  Words Arguments = Path;
  Arguments.emplace_back("--help");
  const std::string &Page = Pages[Path] = runKreach(Arguments).Out;
  bool Listing = false;
  for (std::string_view Line : splitLines(Page)) {
    if (Listing && Line.starts_with("  ") && !Line.starts_with("   ")) {
      Arguments.back() = wordsOf(Line)[0];
      collectHelp(Arguments, Pages);
    }
    if (!Line.starts_with(' '))
      Listing = Line.ends_with(':') && Line != "Usage:" && Line != "Options:" &&
                Line != "Example:";
  }
}

const std::map<Words, std::string> &helpPages() {
  static std::map<Words, std::string> Pages;
  if (Pages.empty())
    collectHelp({}, Pages);
  REQUIRE(Pages.contains({"history", "import"}));
  return Pages;
}

/// Runs a script in which $0 is kreach.
ProcessResult shell(const std::string &Script,
                    const std::string &Program = "bash",
                    const fs::path &In = {}) {
  return runProcess({Program, "-c", Script, siblingProgram("kreach")},
                    {.Directory = In});
}

std::string completions(const std::string &Line) {
  return shell("source <(\"$0\" completion bash); COMP_WORDS=(" + Line +
               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kreach; echo -n "
               "\"${COMPREPLY[*]}\"")
      .Out;
}

} // namespace

TEST_CASE("every --help has an example that uses options which exist") {
  for (const auto &[Path, Page] : helpPages()) {
    CAPTURE(Path, Page);
    size_t At = Page.find("Example:\n");
    REQUIRE(At != Page.npos);
    Words Example = wordsOf(Page.substr(At));
    CHECK_THAT(Page.substr(At), has("kreach "));
    for (const std::string &Name : Path)
      CHECK(std::ranges::count(Example, Name) > 0);
    // An example may go on to another command.
    std::string Known;
    for (const auto &[Other, Text] : helpPages())
      if (Other.empty() || std::ranges::count(Example, Other.back()))
        Known += Text.substr(0, Text.find("Example:\n"));
    for (const std::string &Word : Example)
      if (Word.starts_with("--"))
        CHECK_THAT(Known, has(Word.substr(0, Word.find('='))));
  }
}

TEST_CASE("--version prints the version") {
  CHECK(runKreach({"--version"}).Out == fmt::format("kreach {}\n", version()));
}

TEST_CASE("the man page formats cleanly and has every command") {
  ProcessResult Page =
      shell(R"("$0" manual | groff -man -ww -Tascii -P-cbou -rLL=200n)");
  CHECK(Page.Err == "");
  for (const auto &[Path, Help] : helpPages())
    CHECK_THAT(Page.Out, has("kreach " + join(Path, " ")));
  CHECK_THAT(Page.Out, has("--kconfig TARGET|FILE"));
}

TEST_CASE("bash completes commands, options and their values") {
  CHECK(completions("kreach tri") == "triage");
  CHECK(completions("kreach -C dir history imp") == "import");
  CHECK(completions("kreach triage --pa") == "--patch");
  CHECK(completions("kreach triage --ind") == "--index");
  CHECK(completions("kreach triage --runner c") == "codex claude");
  CHECK(completions("kreach completion ''") == "bash zsh");
  CHECK(completions("kreach -C ''").empty());
}

TEST_CASE("zsh completes commands, options and their values") {
  std::string Typed = shell(R"(zmodload zsh/zpty; zpty z zsh -f
    zpty -w z "autoload compinit; compinit -uD; source <(${(q)0} completion zsh); kreach() { echo got \$@ end\$?; }"
    zpty -w z $'kreach tria\t--runner-p\tx --runner cl\t'
    zpty -w z $'kreach history imp\t; exit'
    zpty -r z)",
                            "zsh")
                          .Out;
  CHECK_THAT(Typed, has("got triage --runner-program x --runner claude end0") &&
                        has("got history import end"));
}

TEST_CASE("a closed pipe is no error, and a full disk is one") {
  TinyKernel Kernel("int one(void) { return 1; }");
  // The process substitution has ended by the time that kreach writes to it.
  ProcessResult Closed = shell(
      R"(exec 3> >(:); wait $!; "$0" index >&3 2>&3 && "$0" export functions >&3 && "$0" manual >&3)",
      "bash", Kernel.root());
  CHECK(Closed.succeeded());
  CHECK(Closed.Err == "");
  ProcessResult Full =
      shell(R"("$0" export functions > /dev/full)", "bash", Kernel.root());
  CHECK(Full.Code == 1);
  CHECK_THAT(Full.Err, has("No space left"));
}

TEST_CASE("an installed copy indexes and scans with its own data") {
  ScratchDirectory Prefix;
  ProcessResult Installed =
      runProcess({"cmake", "--install", siblingProgram(".."), "--prefix",
                  Prefix / "first"});
  INFO(Installed.Err);
  REQUIRE(Installed.succeeded());
  fs::path Moved = Prefix / "moved here";
  fs::rename(Prefix / "first", Moved);
  CHECK(!fs::is_symlink(Moved / "share/kreach/profiles"));
  for (const char *File :
       {"man/man1/kreach.1.gz", "bash-completion/completions/kreach",
        "zsh/vendor-completions/_kreach"})
    CHECK(fs::file_size(Moved / "share" / File) > KiB);
  CHECK_THAT(runProcess({Moved / "bin/train-advisor", "--help"}).Out,
             has("advisor.gguf"));

  TinyKernel Kernel("long __do_sys_demo(int n) { return n; }");
  Words Scan = {Moved / "bin/kreach", "scan", Kernel.root(), "--out",
                Prefix / "review"};
  CHECK_THAT(runProcess(Scan).Out, has("__do_sys_demo"));
  fs::remove_all(Moved / "share");
  CHECK_THAT(runProcess(Scan).Err, has("reinstall kreach"));
}

TEST_CASE("install-deps says what to do where it cannot install") {
  // PATH holds nothing but these, so no real package manager can be reached.
  ScratchDirectory Programs;
  auto Provide = [&](const std::string &Name, const std::string &Script) {
    writeFile(Programs / Name, "#!/bin/sh\n" + Script + '\n');
    fs::permissions(Programs / Name, fs::perms::owner_all);
  };
  auto InstallAs = [&](const std::string &User) {
    Provide("id", "echo " + User);
    return runProcess(
        {*findProgram("bash"), projectRoot() / "tools/install-deps"},
        {.Environment = {{"PATH", Programs.path()}}});
  };
  for (const char *Name : {"env", "fold"})
    fs::create_symlink(*findProgram(Name), Programs / Name);
  CHECK_THAT(InstallAs("0").Err, has("no apt") && has("libclang-19-dev"));

  Provide("dpkg-query", R"([ "$3" = bison ] || echo installed)");
  Provide("apt-get", R"(echo "apt-get $*" >&2)");
  CHECK_THAT(InstallAs("0").Err, has("recommends bison\n") && !has("sudo"));
  CHECK_THAT(InstallAs("1000").Err,
             has("no sudo") && has("apt-get install bison"));
  Provide("sudo", "exit 1");
  CHECK_THAT(InstallAs("1000").Err, has("sudo did not let you in"));
  Provide("sudo", R"("$@")");
  CHECK_THAT(InstallAs("1000").Err,
             has("your password") && has("recommends bison\n"));
  Provide("apt-get", "exit 100");
  ProcessResult Refused = InstallAs("0");
  CHECK(Refused.Code == 1);
  CHECK_THAT(Refused.Err, has("install their equivalents"));
}
