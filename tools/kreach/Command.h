// What a command's file needs to declare its options and to answer. CLI11 does
// the parsing, behind this header because it adds seconds to each file that
// includes it.
#pragma once

#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Terminal.h"
#include "kreach/Support/Text.h"
#include <memory>
#include <vector>

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace kreach {

/// The options that every command takes.
struct GlobalOptions {
  fs::path Build = ".";
  /// Empty unless --index was given.
  fs::path Index;
  bool BuildWasGiven = false;
};

class Option {
public:
  explicit Option(CLI::Option *Parsed) : Parsed(Parsed) {}
  Option &required();
  Option &oneOf(const std::vector<std::string> &Values);
  Option &between(double Least, double Most);
  /// The word for the value in --help, such as "FILE".
  Option &valueName(const std::string &Name);
  /// For a running command: whether the user gave it.
  bool wasGiven() const;
  std::string name() const;

private:
  CLI::Option *Parsed;
};

class Command {
public:
  /// Returns the exit code. A Failure it throws is printed and exits 1 or 2.
  using Action = std::function<int(const GlobalOptions &)>;

  /// \p Job is the heading that --help lists its subcommands under.
  Command(CLI::App &App, Action &Chosen, std::string_view Job = "Commands")
      : App(App), Chosen(Chosen), Job(Job) {}

  /// \p Example is a whole command line, shown in --help.
  Command subcommand(const std::string &Name, const std::string &Summary,
                     const std::string &Example);

  /// \p Names is "-j,--jobs", or "FUNCTION" for a positional argument. The word
  /// for the value in --help may follow, as in "--out FILE". What \p Value
  /// holds now is the default. T is std::string, unsigned, double or
  /// std::vector<std::string>.
  template <typename T>
  Option option(const std::string &Names, T &Value, const std::string &Help);
  Option flag(const std::string &Names, bool &Value, const std::string &Help);

  /// A place for the command's option values that outlives parsing.
  template <typename T> static T &storage() {
    static std::vector<std::unique_ptr<T>> Kept;
    return *Kept.emplace_back(std::make_unique<T>());
  }

  /// For a command that does work and reports on it, or that talks to a
  /// program. The answer of any other goes through the pager.
  void neverPages();

  void onRun(Action Run);
  /// Makes \p Run the action, and returns the option values that it will get.
  template <typename T, typename Global> auto &runs(int (*Run)(T &, Global)) {
    auto &Values = storage<std::remove_const_t<T>>();
    onRun(std::bind_front(Run, std::ref(Values)));
    return Values;
  }

private:
  CLI::App &App;
  Action &Chosen;
  std::string_view Job;
};

/// One of these at namespace scope in a command's file adds it to the program.
/// --help lists commands by \p Order, under the jobs that Command.cpp names.
struct CommandRegistration {
  CommandRegistration(int Order, void (*Declare)(Command &Root));
};

/// Parses the arguments and runs the command. Returns the exit code.
int runCommandLine(std::vector<std::string> Arguments);

} // namespace kreach
