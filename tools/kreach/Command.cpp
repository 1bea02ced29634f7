#include "Command.h"
#include "Manual.h"
#include "kreach/Index/Origin.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include <CLI/CLI.hpp>
#include <llvm/ADT/StringRef.h>
#include <map>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

namespace kreach {
namespace {

std::multimap<int, void (*)(Command &)> &registeredCommands() {
  static std::multimap<int, void (*)(Command &)> Commands;
  return Commands;
}

/// The heading in --help for a command's order.
std::string_view jobOf(int Order) {
  static const std::map<int, std::string_view, std::greater<>> ByFirstOrder = {
      {0, "Index a kernel"},
      {110, "Find and close the ways in"},
      {170, "Follow calls, locks and lifetimes"},
      {200, "Choose what to read"},
      {300, "Review, by hand or with a model"},
      {400, "Work on crashes and patches"},
      {900, "Set up your shell"}};
  return ByFirstOrder.lower_bound(Order)->second;
}

std::set<const CLI::App *> &unpagedCommands() {
  static std::set<const CLI::App *> Commands;
  return Commands;
}

bool namesCommand(CLI::App &App, const std::string &Word) {
  return !App.get_subcommands(
                 [&](CLI::App *Sub) { return Sub->check_name(Word); })
              .empty();
}

std::string chosenCommand(const CLI::App &App) {
  std::vector<CLI::App *> Chosen = App.get_subcommands();
  return App.get_name() +
         (Chosen.empty() ? "" : " " + chosenCommand(*Chosen[0]));
}

const CLI::App &innermostCommand(const CLI::App &App) {
  std::vector<CLI::App *> Chosen = App.get_subcommands();
  return Chosen.empty() ? App : innermostCommand(*Chosen[0]);
}

[[noreturn]] void rejectCommand(CLI::App &App, llvm::StringRef Word) {
  constexpr unsigned MostTypos = 2;
  std::vector<CLI::App *> Near = App.get_subcommands([&](CLI::App *Sub) {
    return Word.edit_distance(Sub->get_name()) <= MostTypos;
  });
  throw InputError("{} is no command or directory; {}", Word.str(),
                   Near.empty() ? "see `kreach --help`"
                                : "did you mean " + Near[0]->get_name() + "?");
}

/// The working directory, or the indexed build that it lies in. An update runs
/// the tree's makefiles, so another user's index is not picked up unasked.
fs::path defaultBuild() {
  std::error_code Ignored;
  fs::path Here = fs::current_path(Ignored);
  for (fs::path Up = Here; Up.has_relative_path(); Up = Up.parent_path()) {
    struct stat Status{};
    if (stat((Up / ".kreach").c_str(), &Status) == 0)
      return Up != Here && Status.st_uid == geteuid() ? Up : ".";
    if (isBuild(Up))
      break;
  }
  return ".";
}

/// The parser with every command, and the values that it fills in. A command's
/// footer is its example.
struct CommandLine {
  CLI::App App{
      "Who can reach a Linux kernel function, and what to review first.\n"
      "A rank is not a finding, and \"no path found\" is not \"unreachable\".",
      "kreach"};
  std::string Build, Index, When = "auto";
  bool NoPager = false;
  Command::Action Chosen;

  CommandLine() {
    App.fallthrough()->require_subcommand(0, 1);
    App.footer("kreach index ~/linux && kreach -C ~/linux reach tun_set_iff");
    App.set_version_flag("--version", fmt::format("kreach {}", version()));
    App.add_option(
           "-C", Build,
           "The kernel's build directory (default: the one that you are in)")
        ->type_name("PATH");
    App.add_option("--index", Index,
                   "Where the index is kept (default PATH/.kreach)")
        ->type_name("DIR");
    Command Global(App, Chosen);
    Global.option("--color WHEN", When, "When to colour the answer")
        .oneOf({"auto", "always", "never"});
    Global.flag("--no-pager", NoPager, "Print straight to the terminal");
    for (auto [Order, Declare] : registeredCommands()) {
      Command Root(App, Chosen, jobOf(Order));
      Declare(Root);
    }
  }

  void prepareTerminal(bool Pages) const {
    useColour(When == "always"  ? Colour::Always
              : When == "never" ? Colour::Never
                                : Colour::Auto);
    if (Pages && !NoPager)
      usePager();
  }
};

OptionHelp describeOption(const CLI::Option &Parsed) {
  OptionHelp Help{.Help = Parsed.get_description(),
                  .Default = Parsed.get_default_str(),
                  .Required = Parsed.get_required(),
                  .Repeats = Parsed.get_expected_max() > 1};
  for (const std::string &Name : Parsed.get_snames())
    Help.Names.push_back('-' + Name);
  for (const std::string &Name : Parsed.get_lnames())
    Help.Names.push_back("--" + Name);
  // CLI11 tells the choices only as part of the type: "NAME:{one,two}".
  std::string Type = Parsed.get_type_name();
  if (size_t Open = Type.find(":{"); Open != Type.npos)
    Help.Choices = CLI::detail::split(
        Type.substr(Open + 2, Type.find('}') - Open - 2), ',');
  if (Parsed.get_expected_max() > 0)
    Help.Value = Help.Names.empty() ? Parsed.get_name(true)
                                    : Type.substr(0, Type.find(':'));
  return Help;
}

CommandHelp describeCommand(const CLI::App &App, const std::string &Path) {
  CommandHelp Help{App.get_name(), Path, App.get_description(),
                   App.get_footer(), App.get_group()};
  for (const CLI::Option *Parsed : App.get_options())
    if (Parsed != App.get_help_ptr())
      Help.Options.push_back(describeOption(*Parsed));
  for (const CLI::App *Sub :
       App.get_subcommands([](const CLI::App *) { return true; }))
    Help.Commands.push_back(
        describeCommand(*Sub, Path + ' ' + Sub->get_name()));
  return Help;
}

} // namespace

Option &Option::required() {
  Parsed->required();
  return *this;
}

Option &Option::oneOf(const std::vector<std::string> &Values) {
  Parsed->check(CLI::IsMember(Values));
  return *this;
}

Option &Option::between(double Least, double Most) {
  Parsed->check([=](const std::string &Text) {
    return CLI::Range(Least, Most)(Text).empty()
               ? ""
               : fmt::format("{} is not a number from {} to {}", Text, Least,
                             Most);
  });
  return *this;
}

Option &Option::valueName(const std::string &Name) {
  Parsed->type_name(Name);
  return *this;
}

bool Option::wasGiven() const { return Parsed->count() != 0; }

std::string Option::name() const { return Parsed->get_name(); }

Command Command::subcommand(const std::string &Name, const std::string &Summary,
                            const std::string &Example) {
  CLI::App *Sub = App.add_subcommand(Name, Summary);
  Sub->footer(Example)->group(std::string(Job));
  return {*Sub, Chosen};
}

template <typename T>
Option Command::option(const std::string &Names, T &Value,
                       const std::string &Help) {
  auto [Spellings, ValueName] = llvm::StringRef(Names).split(' ');
  CLI::Option *Added = App.add_option(Spellings.str(), Value, Help);
  if (!ValueName.empty())
    Added->type_name(ValueName.str());
  if (Value != T())
    Added->capture_default_str();
  // "--only a b" would swallow a positional argument.
  if (Added->nonpositional())
    Added->allow_extra_args(false);
  return Option(Added);
}

template Option Command::option(const std::string &, std::string &,
                                const std::string &);
template Option Command::option(const std::string &, unsigned &,
                                const std::string &);
template Option Command::option(const std::string &, double &,
                                const std::string &);
template Option Command::option(const std::string &, std::vector<std::string> &,
                                const std::string &);

Option Command::flag(const std::string &Names, bool &Value,
                     const std::string &Help) {
  return Option(App.add_flag(Names, Value, Help));
}

void Command::neverPages() { unpagedCommands().insert(&App); }

void Command::onRun(Action Run) {
  App.callback([&Chosen = Chosen, Run = std::move(Run)] {
    if (!Chosen)
      Chosen = Run;
  });
}

CommandRegistration::CommandRegistration(int Order,
                                         void (*Declare)(Command &)) {
  registeredCommands().emplace(Order, Declare);
}

CommandHelp describeProgram() {
  return describeCommand(CommandLine().App, "kreach");
}

int runCommandLine(std::vector<std::string> Arguments) {
  CommandLine Line;
  auto &[App, Build, Index, When, NoPager, Chosen] = Line;

  if (!Arguments.empty() && Arguments[0] == "help") {
    Arguments.erase(Arguments.begin());
    Arguments.emplace_back("--help");
  }
  if (!Arguments.empty() && !Arguments[0].starts_with('-') &&
      !namesCommand(App, Arguments[0])) {
    // As in kernel-harness, a directory alone means `scan`.
    if (!isDirectory(Arguments[0]))
      rejectCommand(App, Arguments[0]);
    Arguments.insert(Arguments.begin(), "scan");
  }

  try {
    std::reverse(Arguments.begin(), Arguments.end());
    App.parse(Arguments);
  } catch (const CLI::CallForHelp &) {
    Line.prepareTerminal(true);
    writeVerbatim(
        helpText(describeCommand(innermostCommand(App), chosenCommand(App)),
                 terminalWidth()));
    return 0;
  } catch (const CLI::Success &Done) {
    return App.exit(Done);
  } catch (const CLI::ParseError &Error) {
    throw InputError("{}; see `{} --help`", Error.what(), chosenCommand(App));
  }
  if (!Chosen)
    throw InputError("a command is needed; `{} --help` lists them",
                     chosenCommand(App));
  Line.prepareTerminal(!unpagedCommands().contains(&innermostCommand(App)));
  return Chosen({Build.empty() ? defaultBuild() : fs::path(Build), Index,
                 !Build.empty()});
}

} // namespace kreach
