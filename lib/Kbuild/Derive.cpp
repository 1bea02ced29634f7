#include "Derive.h"
#include "Assemble.h"
#include "LostOptions.h"
#include "Make.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <atomic>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace kreach {
namespace {

constexpr size_t MaxInputSize = 256 * MiB;
constexpr std::string_view CommandListFormat = "commands/2";

std::string replaceAll(std::string Text, std::string_view Old,
                       std::string_view New) {
  for (size_t At = 0; (At = Text.find(Old, At)) != Text.npos; At += New.size())
    Text.replace(At, Old.size(), New);
  return Text;
}

/// What make keeps holds only for these. A copied tree differs in the first
/// two.
std::string settingOf(const fs::path &Source, const fs::path &State,
                      const MakeVariables &Toolchain) {
  std::string Text = Source.native() + '\0' + State.native();
  for (const auto &[Name, Value] : Toolchain)
    Text += '\0' + Name + '=' + Value;
  return fmt::format("{:016x}", hashBytes(Text));
}

/// One derivation's directory. Its stamp lists a hash of each file that kbuild
/// read, and exists only while the directory is complete.
class Derivation {
public:
  Derivation(const fs::path &Source, const ConfigChoice &Choice,
             const fs::path &State)
      : Source(Source), Choice(Choice), State(State),
        Objects(RecordingMake::objectRoot(State)), Stamp(State / "stamp"),
        CommandList(State / "commands"),
        Setting(settingOf(Source, State, Choice.Toolchain)),
        Heading(fmt::format("derived/3 {:x} {}", Choice.hash(), Setting)) {}

  /// As absolute paths.
  std::vector<std::string> stampedInputs() const {
    std::string Text = readIfThere(Stamp, MaxInputSize);
    std::vector<std::string> Files;
    for (llvm::StringRef Line : splitLines(Text))
      if (Line != Heading)
        Files.push_back(Source / Line.split(' ').second.str());
    return Files;
  }

  bool isCurrent() const {
    std::string Text = readIfThere(Stamp, MaxInputSize);
    std::vector<std::string_view> Lines = splitLines(Text);
    if (Lines.size() < 2 || Lines[0] != Heading)
      return false;
    std::atomic<bool> Differs = false;
    inParallel(Lines.size() - 1, [&](size_t Row) {
      llvm::StringRef Line = Lines[Row + 1];
      if (!Differs && Line != stampLine(Line.split(' ').second))
        Differs = true;
    });
    return !Differs;
  }

  void run(unsigned Jobs) const {
    RecordingMake Make(Source, State, Choice.Toolchain, Jobs);
    note("working out compile commands and generated headers with {}; nothing "
         "is "
         "compiled, and it takes about a minute the first time",
         Choice.Toolchain.at("CC"));
    clearLeftovers();
    configure(Make);
    std::string Text = Heading + '\n';
    for (fs::path Object : record(Make))
      Text += stampLine(Object.replace_extension(".c").native()) + '\n';
    for (const std::string &Input : inputs())
      Text += stampLine(Input) + '\n';
    listCommands();
    writeFile(Stamp, Text, Durability::Cache);
  }

  std::vector<RawCommand> commands() const {
    std::vector<RawCommand> Commands = recordedCommands();
    if (!isDirectory(RecordingMake::mirrorRoot(State)))
      return Commands;
    for (RawCommand &Command : Commands) {
      Command.Source = unmirrored(Command.Source);
      for (std::string &Word : Command.Words)
        Word = unmirrored(std::move(Word));
      // The real tree has generated headers of its own, perhaps of another
      // config.
      auto First = std::ranges::find_if(Command.Words, [](const auto &Word) {
        return Word.starts_with("-I");
      });
      Command.Words.insert(First, "-I./include");
    }
    return Commands;
  }

private:
  std::string stampLine(std::string_view Input) const {
    std::optional<std::string> Bytes =
        tryReadFile(Source / Input, MaxInputSize);
    return fmt::format("{:016x} {}", Bytes ? hashBytes(*Bytes) : 0, Input);
  }
  std::string unmirrored(std::string Text) const {
    return replaceAll(std::move(Text),
                      RecordingMake::mirrorRoot(State).native(),
                      Source.native());
  }

  /// Host tools and headers are kept for make to update, unless the last run
  /// was cut short and may have left half a file.
  void clearLeftovers() const {
    std::error_code Ignored;
    std::string Old = readIfThere(Stamp, MaxInputSize);
    fs::remove(Stamp, Ignored);
    if (!llvm::StringRef(Old).split('\n').first.ends_with(Setting)) {
      fs::remove_all(Objects, Ignored);
      fs::remove(RecordingMake::inputLog(State), Ignored);
    }
    fs::remove(CommandList, Ignored);
    removeCmdFiles();
  }

  void removeCmdFiles() const {
    forEachCmdFile(Objects, [&](const fs::path &Path) {
      if (std::error_code Ignored; Path.native().ends_with(".o.cmd") &&
                                   !isWithin(Path, Objects / "scripts"))
        fs::remove(Path, Ignored);
    });
  }

  /// The .cmd files become one list. Left where they are, below the user's
  /// build directory, gen_compile_commands.py would take them for that build's.
  void listCommands() const {
    std::string Lines;
    for (const RawCommand &Command : readCmdFiles(Objects))
      Lines += join(Command.Words, {"\0", 1}) + '\n';
    TableWriter List(CommandList, CommandListFormat);
    List.packBytes("lines", Lines);
    List.commit();
    removeCmdFiles();
  }

  /// None if the list is damaged, or from another version.
  std::vector<RawCommand> recordedCommands() const {
    std::vector<RawCommand> Commands;
    try {
      TableFile List(CommandList, CommandListFormat);
      std::vector<std::string_view> Lines = splitLines(List.bytes("lines"));
      Commands.resize(Lines.size());
      inParallel(Lines.size(), [&](size_t Row) {
        llvm::SmallVector<llvm::StringRef, 128> Words;
        llvm::StringRef(Lines[Row]).split(Words, '\0');
        Commands[Row] = {Objects,
                         Objects / Words.back().str(),
                         {Words.begin(), Words.end()}};
      });
    } catch (const DamagedFile &) {
      return {};
    }
    return Commands;
  }

  void configure(const RecordingMake &Make) const {
    fs::path File = Objects / ".config";
    writeFile(File, Choice.Base, Durability::Cache);
    for (const std::string &Target : Choice.Targets)
      Make.run({Target}, "configure the kernel");
    if (Choice.Targets.empty() || !Choice.Fragment.empty()) {
      writeFile(File, readFile(File, MaxConfigSize) + '\n' + Choice.Fragment,
                Durability::Cache);
      Make.run({"olddefconfig"}, "configure the kernel");
    }

    reportLostOptions(
        DotConfig(Choice.Fragment.empty() ? Choice.Base : Choice.Fragment),
        DotConfig::read(File), Source, State);
  }

  /// Returns the objects that kbuild found no source for.
  std::vector<std::string> record(const RecordingMake &Make) const {
    // The target that visits every directory was renamed in Linux 6.1.
    bool Old = readFile(Source / "Makefile", MaxInputSize).find("\ndescend:") !=
               std::string::npos;
    std::vector<std::string> Arguments = {Old ? "descend" : "."};
    if (DotConfig::read(Objects / ".config").isOn("MODULES"))
      Arguments.emplace_back("KBUILD_MODULES=1");
    ProcessResult Result = Make.attempt(Arguments);
    if (Result.succeeded())
      return {};
    if (Result.How != ProcessResult::End::Exited ||
        !isFile(Objects / "init/.main.o.cmd"))
      Make.run(Arguments, "generate the kernel's headers");

    // Steps that read object files fail, as there are none, and do not matter.
    std::vector<std::string> Failed;
    for (llvm::StringRef Line : splitLines(Result.Err)) {
      fs::path Target =
          Line.split("*** [").second.split(']').first.rsplit(' ').second.str();
      // One object without a source is one file less; a device tree is none.
      llvm::StringRef Sourceless =
          Line.split("No rule to make target '").second.split('\'').first;
      if (Target.extension() == ".c" || Target.extension() == ".h")
        Failed.push_back(Target);
      else if (!Sourceless.empty() && !Sourceless.contains(".dtb"))
        Failed.push_back(Sourceless.str());
    }
    constexpr size_t MostNamed = 8;
    if (!Failed.empty())
      warn("kbuild could not make {}; files that need them are missing or will "
           "not parse (see {})",
           join(abridged(Failed, MostNamed), ", "),
           (State / "make.log").string());
    std::erase_if(
        Failed, [](const std::string &Name) { return !Name.ends_with(".o"); });
    return Failed;
  }

  /// Relative to the source root.
  std::set<std::string> inputs() const {
    std::string Log = readIfThere(RecordingMake::inputLog(State), MaxInputSize);
    llvm::SmallVector<llvm::StringRef> Logged;
    llvm::SplitString(Log, Logged);
    std::set<llvm::StringRef> Distinct(Logged.begin(), Logged.end());
    // A rule that is up to date logs nothing, so the log is kept, but
    // compacted.
    writeFile(RecordingMake::inputLog(State), llvm::join(Distinct, "\n") + '\n',
              Durability::Cache);

    std::vector<std::string> Names(Distinct.begin(), Distinct.end());
    forEachCmdFile(Objects, [&](const fs::path &Path) {
      if (!Path.native().ends_with(".o.cmd"))
        llvm::append_range(Names, readCmdDependencies(Path));
    });
    llvm::append_range(Names, readKconfigList(Objects));

    std::set<std::string> Inputs;
    for (const std::string &Name : Names) {
      fs::path Path = (Source / unmirrored(Name)).lexically_normal();
      bool Generated = fs::path(Name).is_relative() && Name != "Makefile" &&
                       isFile(Objects / Name);
      if (!Generated && isWithin(Path, Source) && !isWithin(Path, State) &&
          isFile(Path)) {
        Inputs.insert(Path.lexically_relative(Source));
        // A Kbuild file would be read in its place.
        if (Path.filename() == "Makefile")
          Inputs.insert(
              Path.replace_filename("Kbuild").lexically_relative(Source));
      }
    }
    Inputs.insert(Objects / ".config");
    Inputs.insert(Objects / "include/generated/autoconf.h");
    // The user's `make clean` takes this, and some generated headers with it.
    Inputs.insert(Objects / "kernel/bounds.s");
    return Inputs;
  }

  const fs::path &Source;
  const ConfigChoice &Choice;
  fs::path State, Objects, Stamp, CommandList;
  std::string Setting, Heading;
};

} // namespace

KernelBuild deriveBuild(const fs::path &Source, const ConfigChoice &Choice,
                        const fs::path &State, unsigned Jobs) {
  FileLock Lock = FileLock::acquire(State / "lock");
  Derivation Derived(Source, Choice, State);
  std::vector<RawCommand> Commands;
  if (Derived.isCurrent())
    Commands = Derived.commands();
  if (Commands.empty()) {
    Derived.run(Jobs);
    Commands = Derived.commands();
  }
  KernelBuild Build = assembleBuild(std::move(Commands), Source,
                                    RecordingMake::objectRoot(State), State);
  Build.Inputs = Derived.stampedInputs();
  // Without rustc here, Kconfig turns Rust off; the user's kernel still has it.
  DotConfig Asked(Choice.Base + '\n' + Choice.Fragment);
  Build.RustFiles = rustFilesByMakefiles(
      Build, Asked.isOn("RUST") ? Asked : DotConfig::read(Build.ConfigFile));
  return Build;
}

} // namespace kreach
