#include "RankOptions.h"

namespace kreach {

void RankOptions::declare(Command &On) {
  On.option("--profile", ProfileName,
            "default, net, fs, io_uring, bpf or drivers")
      .valueName("NAME");
  On.option(
        "--config", ProfileFile,
        "A profile of your own, or of kernel-harness; it replaces --profile")
      .valueName("FILE");
  On.option("--syzbot-json", SyzbotFile, "A cache made by syzbot-fetch")
      .valueName("FILE");
  On.option("--history", HistoryFile, "A database made by `kreach history`")
      .valueName("FILE");
}

Profile RankOptions::profile() const {
  return ProfileFile.empty() ? Profile::named(ProfileName)
                             : Profile::read(ProfileFile);
}

std::vector<PastBug> RankOptions::bugs() const {
  return loadPastBugs(SyzbotFile, HistoryFile);
}

void PromptOptions::declare(Command &On) {
  On.option("--budget", Budget, "The most that a prompt may take")
      .valueName("TOKENS")
      .between(1, 10'000'000);
  On.option("--templates", Templates,
            "Templates that replace those of the same name in profiles/prompts")
      .valueName("DIR");
}

} // namespace kreach
