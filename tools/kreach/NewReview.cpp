#include "NewReview.h"

namespace kreach {

Manifest newManifest(const Index &Kernel, const GlobalOptions &Global,
                     const Profile &Chosen, const PromptOptions &Prompt) {
  return {.RepoRoot = Kernel.origin().Build.SourceRoot,
          .BuildDirectory = Global.Build,
          .IndexDirectory = Kernel.layout().Directory,
          .Profile = Chosen.Name,
          .KernelConfig = {Kernel.origin().Build.ConfigFile},
          .Templates = Prompt.Templates,
          .TokenBudget = Prompt.Budget};
}

} // namespace kreach
