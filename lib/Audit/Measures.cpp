#include "Measures.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// A name comes from the source, and root will paste it.
bool isPlainName(std::string_view Name) {
  return !Name.empty() && Name[0] != '-' && llvm::all_of(Name, [](char C) {
    return llvm::isAlnum(C) || llvm::StringRef("_-./*").contains(C);
  });
}

Measure sysctlMeasure(const Lever &Pulled) {
  Measure Made{"sysctl", fmt::format("Set {} to {}", Pulled.Name, Pulled.Value),
               "/etc/sysctl.d/90-kreach.conf",
               fmt::format("{} = {}\n", Pulled.Name, Pulled.Value)};
  Made.Notes = {"Apply it with `sysctl --system`. What a process has made "
                "already, it keeps."};
  return Made;
}

Measure modprobeMeasure(const Lever &Pulled) {
  Measure Made{
      "modprobe", fmt::format("Keep the module {} from loading", Pulled.Name),
      "/etc/modprobe.d/kreach.conf",
      fmt::format("blacklist {0}\ninstall {0} /bin/false\n", Pulled.Name)};
  Made.Notes = {
      fmt::format("If it is loaded already, remove it with `modprobe -r {}`.",
                  Pulled.Name)};
  if (Pulled.HasSoftDependency)
    Made.Notes.emplace_back(
        "The module declares a soft dependency, so modprobe "
        "ignores the `install` line.");
  return Made;
}

Measure bootMeasure(std::string Title, std::string_view Parameter,
                    std::string_view Name) {
  return {"boot_parameter",
          std::move(Title),
          "the kernel's command line",
          fmt::format("{}={}\n", Parameter, Name),
          true,
          {fmt::format("If the line has {}= already, add the name to its list.",
                       Parameter)}};
}

Measure nodeMeasure(const Lever &Pulled) {
  return {
      "file_mode",
      fmt::format("Let only root open {}", Pulled.Name),
      "/etc/udev/rules.d/99-kreach.rules",
      fmt::format("ENV{{DEVNAME}}==\"{}\", MODE:=\"0600\", TAG-=\"uaccess\"\n",
                  Pulled.Name),
      false,
      {fmt::format("Run `chmod 0600 {}` too. A file that is open stays open.",
                   Pulled.Name)}};
}

/// The functions that go with the options, among those in the directory of \p
/// In and below it.
std::vector<FunctionId> unbuiltWith(const Index &Kernel, FunctionId In,
                                    const std::vector<std::string> &Options) {
  const Graph &Calls = Kernel.graph();
  auto Goes = [&](std::string_view File, unsigned Line) {
    return llvm::any_of(Kernel.conditions().at(File, Line).Options,
                        [&](const std::string &One) {
                          return llvm::is_contained(Options, One);
                        });
  };
  std::string Directory = std::string(directoryOf(Calls.file(In))) + '/';
  std::vector<FunctionId> Gone = {In};
  for (Symbol Unit : Kernel.units()) {
    std::string_view File = Calls.text(Unit);
    if (!File.starts_with(Directory) && File != Calls.file(In))
      continue;
    bool IsWhole = Goes(File, 0);
    for (Range Rows = Calls.functionsIn(File); Rows.Count--; ++Rows.First)
      if (IsWhole ||
          (File == Calls.file(In) && Goes(File, Calls[Rows.First].Line)))
        Gone.push_back(Rows.First);
  }
  return Gone;
}

std::vector<Proposal> configProposals(const Index &Kernel, FunctionId In) {
  const Graph &Calls = Kernel.graph();
  for (const std::string &Option :
       Kernel.conditions().at(Calls.file(In), Calls[In].Line).Options) {
    std::optional<ConfigEdit> Edit = Kernel.conditions().turnOff(Option);
    if (!Edit)
      continue;
    Measure Made{"config", "Build the kernel without CONFIG_" + Option,
                 ".config", "", true};
    for (const std::string &Name : Edit->On)
      Made.Text += fmt::format("CONFIG_{}=y\n", Name);
    for (const std::string &Name : Edit->Off)
      Made.Text += fmt::format("# CONFIG_{} is not set\n", Name);
    if (Edit->Off != std::vector{Option})
      Made.Notes.push_back(
          fmt::format("The other options select CONFIG_{}.", Option));
    Edit->Off.push_back(Option);
    return {{.Made = std::move(Made),
             .Unbuilt = unbuiltWith(Kernel, In, Edit->Off)}};
  }
  return {};
}

} // namespace

Proposal seccompProposal(const Index &Kernel, std::vector<Lever> Syscalls) {
  Json Rules = Json::array();
  std::vector<std::string> Whole, Words;
  for (const Lever &One : Syscalls) {
    if (!One.Mask) {
      appendRows(Whole, One.Syscalls);
      continue;
    }
    appendRows(Whole, One.StandIns);
    Words.push_back(
        fmt::format("{} with {}", join(One.Syscalls, " and "), One.Name));
    Rules.push_back({{"names", One.Syscalls},
                     {"action", "SCMP_ACT_ERRNO"},
                     {"args", Json::array({{{"index", One.Position},
                                            {"op", "SCMP_CMP_MASKED_EQ"},
                                            {"value", One.Mask},
                                            {"valueTwo", One.Value}}})}});
  }
  sortDistinct(Whole);
  // A program that is told that a syscall does not exist tries an older one.
  if (!Whole.empty())
    Rules.push_back(
        {{"names", Whole}, {"action", "SCMP_ACT_ERRNO"}, {"errnoRet", ENOSYS}});
  appendRows(Words, Whole);

  std::vector<std::string> Abis;
  for (const Entry &Way : Kernel.reach().entries())
    if (!Way.Rank)
      Abis.push_back(SeccompFilter::architectureOf(
          Kernel.seccompHost(), Kernel.graph().text(Way.Name)));
  sortDistinct(Abis);
  Measure Made{"seccomp", "Refuse " + join(Words, ", "), "a seccomp profile"};
  Made.Text = fmt::format(
      "{{\n  \"defaultAction\": \"SCMP_ACT_ALLOW\",\n  \"architectures\": {},\n"
      "  \"syscalls\": [\n    {}\n  ]\n}}\n",
      dumpJson(Abis, -1),
      join(mapped(Rules, [](const Json &Rule) { return dumpJson(Rule, -1); }),
           ",\n    "));
  Made.Notes = {
      "It binds only the processes that start under it. This profile "
      "allows all else, so if you have a stricter one, take these calls "
      "out of that."};
  if (Words.size() > 1)
    Made.Notes.push_back(
        fmt::format("Refusing {} is not enough, because the other calls can do "
                    "the same job.",
                    Syscalls[0].Mask ? Words[0] : Syscalls[0].Syscalls[0]));
  return {std::move(Made), std::move(Syscalls)};
}

std::vector<Proposal> proposalsFor(const Index &Kernel, const Lever &Pulled) {
  if (Pulled.Is == Lever::Code)
    return configProposals(Kernel, Pulled.In);
  if (Pulled.Is == Lever::Syscall)
    return {seccompProposal(Kernel, {Pulled})};
  if (!isPlainName(Pulled.Name))
    return {};
  switch (Pulled.Is) {
  case Lever::Sysctl:
    return {{sysctlMeasure(Pulled)}};
  case Lever::Module:
    return {
        {modprobeMeasure(Pulled)},
        {bootMeasure(fmt::format("Have the kernel refuse the module {}, even "
                                 "to root",
                                 Pulled.Name),
                     "module_blacklist", asModprobeReads(Pulled.Name)),
         {},
         {},
         "",
         !Pulled.HasSoftDependency}};
  case Lever::Node:
    return {{.Made = nodeMeasure(Pulled), .Node = Pulled.Name}};
  default:
    return {{bootMeasure(fmt::format("Skip {} at boot", Pulled.Name),
                         "initcall_blacklist", Pulled.Name)}};
  }
}

Defence Proposal::defence() const {
  Defence Against{.Unbuilt = Unbuilt};
  Policy &Rules = Against.Rules;
  if (Made.Kind == "sysctl")
    Rules.Settings.read(Made.Text, Made.Where);
  else if (Made.Kind == "modprobe")
    Rules.Modules.read(Made.Text, Made.Where);
  else if (Made.Kind == "seccomp")
    Rules.Filters.emplace_back(Made.Text, "the profile");
  else if (Made.Kind == "boot_parameter")
    Rules.readCommandLine(Made.Text, "the command line");
  else if (Made.Kind == "file_mode")
    Rules.ClosedNodes[Node] = {Made.Where, 1};
  return Against;
}

} // namespace kreach
