#include "RankOptions.h"

namespace kreach {

void RankOptions::declare(Command &On) {
  On.option("--profile NAME", ProfileName,
            "default, net, fs, io_uring, bpf or drivers");
  On.option(
      "--config FILE", ProfileFile,
      "A profile of your own, or of kernel-harness; it replaces --profile");
  On.option("--syzbot-json FILE", SyzbotFile, "A cache made by syzbot-fetch");
  On.option("--history FILE", HistoryFile,
            "A database made by `kreach history`");
  On.option("--cves DIR", CveDirectory,
            "The kernel CNA's records of past CVEs");
  Covered.declare(On);
}

Profile RankOptions::profile() const {
  return ProfileFile.empty() ? Profile::named(ProfileName)
                             : Profile::read(ProfileFile);
}

std::vector<PastBug> RankOptions::bugs() const {
  return loadPastBugs(SyzbotFile, HistoryFile);
}

std::vector<PastCve> RankOptions::cves() const {
  return CveDirectory.empty() ? std::vector<PastCve>()
                              : loadPastCves(CveDirectory);
}

void confine(Profile &Chosen, const PathScope &Part) {
  if (!Part.paths().empty())
    Chosen.IncludeDirs = Part.paths();
}

void PromptOptions::declare(Command &On) {
  On.option("--budget TOKENS", Budget, "The most that a prompt may take")
      .between(1, 10'000'000);
  On.option(
      "--templates DIR", Templates,
      "Templates that replace those of the same name in profiles/prompts");
}

} // namespace kreach
