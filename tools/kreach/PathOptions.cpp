#include "PathOptions.h"
#include "OpenIndex.h"

namespace kreach {

void declareAttacker(Command &On, std::string &As, const std::string &Help) {
  On.option("--as", As, Help).oneOf(Attacker::names());
}

Option CourseOptions::declare(Command &On, const std::string &FromNames) {
  declareAttacker(On, As,
                  "Only what a process with this privilege can set up and do, "
                  "or only this actor's input");
  Option Start = On.option(
      FromNames, From,
      "Only paths from this syscall, entry name, entry kind or function");
  On.option("--via FUNCTION", Via,
            "Only paths through this function; several are passed in order");
  On.option("--avoid FUNCTION", Avoid,
            "Only paths that keep out of this function; may be repeated");
  return Start;
}

void PolicyOptions::declare(Command &On) {
  On.option("--sysctl PATH", Sysctl,
            "Answer for these settings: a sysctl.d file or directory, or the "
            "output of `sysctl -a`");
  On.option("--modprobe PATH", Modprobe,
            "Answer for these rules: a modprobe.d file or directory");
  On.option("--seccomp FILE", Seccomp,
            "Answer for a process under this OCI or Docker profile");
  On.option(
      "--cmdline FILE", CommandLine,
      "Answer for the boot parameters in this file, such as /proc/cmdline");
}

Policy PolicyOptions::read() const {
  Policy Rules = Policy::read(*this);
  for (const PolicyLine &From : Rules.Modules.Unclear)
    warn("{}:{}: kreach runs no command and cannot tell what this one does, so "
         "the module counts as loadable",
         From.File, From.Line);
  return Rules;
}

void PolicyOptions::apply(const Policy &Rules, Index &Kernel) const {
  if (!empty())
    Kernel.apply(Rules);
}

std::unique_ptr<Index> PolicyOptions::open(const GlobalOptions &Global) const {
  Policy Rules = read();
  std::unique_ptr<Index> Kernel = openIndex(Global);
  apply(Rules, *Kernel);
  return Kernel;
}

} // namespace kreach
