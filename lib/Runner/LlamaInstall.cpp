#include "LlamaInstall.h"
#include "Backends.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/DataDirectory.h"

namespace kreach {
namespace {

/// The build that kreach is checked with, or a later one.
constexpr const char *LlamaPackage = "llama.cpp>=9222";

fs::path findCondaInstaller() {
  for (const char *Name : {"micromamba", "mamba", "conda"})
    if (std::optional<fs::path> Found = findProgram(Name))
      return *Found;
  throw InputError("there is no llama-server in PATH, and no micromamba, mamba "
                   "or conda to fetch it with; install llama.cpp or one of "
                   "those three");
}

} // namespace

fs::path findOrInstallLlamaServer() {
  if (std::optional<fs::path> Found = findProgram("llama-server"))
    return *Found;
  // An installation holds its own path, so it cannot be renamed into place. A
  // mark, written last, tells it from one that was interrupted.
  fs::path Home = fs::absolute(dataDirectory()) / "llama.cpp",
           Server = Home / "bin/llama-server", Mark = Home / "installed";
  makePrivateDirectories(Home.parent_path());
  FileLock Installing = FileLock::acquire(Home.string() + ".lock");
  if (isFile(Mark) && isFile(Server))
    return Server;

  fs::path Installer = findCondaInstaller();
  note("installing llama.cpp from conda-forge into {}; it takes about 1 GB",
       Home.string());
  fs::remove_all(Home);
  ProcessResult Run = runProcess({Installer, "create", "--yes", "--quiet",
                                  "--prefix", Home, "--override-channels",
                                  "--channel", "conda-forge", LlamaPackage});
  if (!Run.succeeded() || !isFile(Server))
    throw Failure("{} could not install llama.cpp; try again, or put "
                  "llama-server in PATH. It said:\n{}",
                  Installer.filename().string(), lastLines(Run.Out + Run.Err));
  writeFile(Mark, LlamaPackage);
  return Server;
}

} // namespace kreach
