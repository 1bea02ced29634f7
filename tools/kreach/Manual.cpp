#include "Manual.h"
#include "Command.h"
#include "kreach/Support/Installation.h"
#include <algorithm>
#include <utility>

namespace kreach {
namespace {

std::string withBackslashes(std::string_view Text, std::string_view Special) {
  std::string Escaped;
  for (char C : Text)
    Escaped +=
        Special.find(C) == Special.npos ? std::string{C} : std::string{'\\', C};
  return Escaped;
}

std::string roffText(std::string_view Text) {
  std::string Escaped = "\\&";
  for (char C : Text)
    Escaped += C == '\\'   ? "\\e"
               : C == '-'  ? "\\-"
               : C == '\n' ? "\n\\&"
               : C == '\'' ? "\\(aq"
               : C == '~'  ? "\\(ti"
                           : std::string{C};
  return Escaped;
}

/// What the option does, with its choices and its default.
std::string explanationOf(const OptionHelp &One) {
  return One.Help +
         (One.Choices.empty() ? "" : " (" + join(One.Choices, ", ") + ')') +
         (One.Default.empty() ? "" : " (default: " + One.Default + ')') +
         (One.Required && !One.Names.empty() ? " (required)" : "");
}

std::string usageOf(const CommandHelp &Of) {
  std::string Usage = Of.Path;
  for (const OptionHelp &One : Of.Options)
    if (One.Names.empty())
      Usage += One.Required ? ' ' + One.Value : " [" + One.Value + ']';
  return Usage;
}

std::string manOptions(const CommandHelp &Of) {
  std::string Text;
  for (const OptionHelp &One : Of.Options)
    Text += fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n",
                        roffText(join(One.Names, ", ")),
                        One.Names.empty() ? "" : " ", roffText(One.Value),
                        roffText(explanationOf(One)));
  return Text + fmt::format(".PP\nExample:\n.RS\n.EX\n{}\n.EE\n.RE\n",
                            roffText(Of.Example));
}

std::string manCommands(const CommandHelp &Parent) {
  std::string Text;
  for (const CommandHelp &Sub : Parent.Commands)
    Text +=
        fmt::format(".SS \"{}\"\n{}\n{}{}", roffText(usageOf(Sub)),
                    roffText(Sub.Summary), manOptions(Sub), manCommands(Sub));
  return Text;
}

std::string shellQuoted(std::string_view Text) {
  std::string Quoted = "'";
  for (char C : Text)
    Quoted += C == '\'' ? "'\\''" : std::string{C};
  return Quoted + '\'';
}

/// The arms of the three `case` statements in bash's function.
struct BashCases {
  std::string Descend, Values, Words;

  void add(const CommandHelp &Of, const std::vector<OptionHelp> &Inherited) {
    std::vector<std::string> Flags = {"--help"}, Positional;
    for (const auto *Options : {&Of.Options, &Inherited})
      for (const OptionHelp &One : *Options) {
        Flags.insert(Flags.end(), One.Names.begin(), One.Names.end());
        if (One.Names.empty())
          Positional.insert(Positional.end(), One.Choices.begin(),
                            One.Choices.end());
        for (const std::string &Name :
             One.Value.empty() ? std::vector<std::string>() : One.Names)
          Values += fmt::format("    '{} {}') words='{}' ;;\n", Of.Path, Name,
                                join(One.Choices, " "));
      }
    for (const CommandHelp &Sub : Of.Commands) {
      Positional.push_back(Sub.Name);
      Descend += fmt::format("      '{0}') command='{0}' ;;\n", Sub.Path);
      add(Sub, Inherited.empty() ? Of.Options : Inherited);
    }
    Words += fmt::format("    '{}') words='{}' flags='{}' ;;\n", Of.Path,
                         join(Positional, " "), join(Flags, " "));
  }
};

std::string zshName(std::string Path) {
  std::ranges::replace(Path, ' ', '_');
  return '_' + Path;
}

std::string zshSpecs(const std::vector<OptionHelp> &Options) {
  std::string Text;
  for (const OptionHelp &One : Options) {
    std::string Value =
        One.Value.empty()
            ? ""
            : fmt::format(":{}:{}", withBackslashes(One.Value, ":"),
                          One.Choices.empty()
                              ? "_files"
                              : '(' + join(One.Choices, " ") + ')');
    for (const std::string &Name : One.Names)
      Text +=
          " \\\n    " +
          shellQuoted(fmt::format("{}{}[{}]{}", One.Repeats ? "*" : "", Name,
                                  withBackslashes(One.Help, "[]\\"), Value));
    if (One.Names.empty())
      Text += " \\\n    " + shellQuoted((One.Repeats ? "*" : "") + Value);
  }
  return Text;
}

std::string zshFunctions(const CommandHelp &Of,
                         const std::vector<OptionHelp> &Inherited) {
  std::string Specs = "'--help[Print help]'" + zshSpecs(Of.Options) +
                      zshSpecs(Inherited),
              Commands, Nested;
  if (Of.Commands.empty())
    return fmt::format("{}() {{\n  _arguments {}\n}}\n\n", zshName(Of.Path),
                       Specs);
  for (const CommandHelp &Sub : Of.Commands) {
    Commands += "\n    " + shellQuoted(Sub.Name + ':' + Sub.Summary);
    Nested += zshFunctions(Sub, Inherited.empty() ? Of.Options : Inherited);
  }
  return Nested + fmt::format(R"({0}() {{
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=({1})
  _arguments -C {2} \
    '1:command:{{_describe command subcommands}}' '*::argument:->rest' && return
  [[ $state == rest ]] && (($+functions[{0}_$words[1]])) && {0}_$words[1]
}}

)",
                              zshName(Of.Path), Commands, Specs);
}

std::string manPage(const CommandHelp &Program) {
  return fmt::format(R"(.TH KREACH 1 "" "kreach {}"
.SH NAME
kreach \- reachability, ranking and patch triage for Linux kernel review
.SH SYNOPSIS
.B kreach
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
{}
Results go to standard output, progress and warnings to standard error.
.SH OPTIONS
{}.SH COMMANDS
{}.SH EXIT STATUS
0 if it answered, even with a no; 1 if it failed; 2 for bad usage or input.
.SH ENVIRONMENT
.TP
.B KREACH_PROFILES
The directory of profiles, templates and the kernel model, if not the installed one.
.TP
.B NO_COLOR
If this is set, kreach prints no colour and does not redraw its progress line.
.TP
.BR KREACH_PAGER ", " PAGER
The pager for answers on a terminal, if not less. An empty value means none.
.TP
.B COLUMNS
The width to fit answers to, if not the terminal's own.
.SH SEE ALSO
The manual in
.IR share/doc/kreach .
)",
                     version(), roffText(Program.Summary), manOptions(Program),
                     manCommands(Program));
}

std::string bashCompletion(const CommandHelp &Program) {
  BashCases Cases;
  Cases.add(Program, {});
  return fmt::format(R"(# shellcheck shell=bash
_kreach() {{
  local command=kreach current=${{COMP_WORDS[COMP_CWORD]}} word words flags
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
{}    esac
  done
  case $command in
{}  esac
  [[ $current == -* ]] && words=$flags
  case "$command ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _kreach kreach
)",
                     Cases.Descend, Cases.Words, Cases.Values);
}

std::string zshCompletion(const CommandHelp &Program) {
  return "#compdef kreach\n\n" + zshFunctions(Program, {}) +
         R"(if [[ $funcstack[1] == _kreach ]]; then
  _kreach "$@"
else
  compdef _kreach kreach
fi
)";
}

const CommandRegistration ManualRegistration(900, [](Command &Root) {
  auto &Shell = Command::storage<std::string>();
  Command Completion =
      Root.subcommand("completion", "Print a shell's completion script",
                      "source <(kreach completion bash)");
  Completion.option("SHELL", Shell, "The shell")
      .oneOf({"bash", "zsh"})
      .required();
  Completion.neverPages();
  Completion.onRun([&Shell](const GlobalOptions &) {
    writeOut(Shell == "bash" ? bashCompletion(describeProgram())
                             : zshCompletion(describeProgram()));
    return 0;
  });
  Root.subcommand("manual", "Print the man page", "kreach manual | man -l -")
      .onRun([](const GlobalOptions &) {
        writeOut(manPage(describeProgram()));
        return 0;
      });
});

} // namespace

Styled helpText(const CommandHelp &Of, size_t Width) {
  auto Heading = [](const std::string &Title) {
    return "\n" + Styled(Title + ':', Style::Heading) + "\n";
  };
  Styled Text = wrapped(Of.Summary + "\n", Width) + Heading("Usage") + "  " +
                usageOf(Of) +
                (Of.Commands.empty() ? " [OPTIONS]\n" : " COMMAND [OPTIONS]\n");
  size_t Longest = 0;
  for (const CommandHelp &Sub : Of.Commands)
    Longest = std::max(Longest, Sub.Name.size());
  for (std::string Job; const CommandHelp &Sub : Of.Commands) {
    if (std::exchange(Job, Sub.Job) != Sub.Job)
      Text += Heading(Job);
    Text += wrapped(
        Styled(fmt::format("  {:{}}  ", Sub.Name, Longest), Style::Good) +
            Sub.Summary + "\n",
        Width);
  }
  TextTable Options(2);
  for (const OptionHelp &One : Of.Options)
    Options.add({{trim(join(One.Names, ", ") + ' ' + One.Value), Style::Good},
                 explanationOf(One)});
  Options.add({{"-h, --help", Style::Good}, "Print this help"});
  Text += Heading("Options") + Options.fit(Width);
  if (Of.Path != Of.Name)
    Text += wrapped("\nEvery command takes -C BUILD_DIR, --index DIR, --color "
                    "WHEN and --no-pager.\n",
                    Width);
  return Text + Heading("Example") + "  " + Of.Example + "\n";
}

} // namespace kreach
