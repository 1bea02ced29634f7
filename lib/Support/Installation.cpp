#include "kreach/Support/Installation.h"
#include "kreach/Support/Error.h"

namespace kreach {
namespace {

fs::path programDirectory() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

} // namespace

std::string_view version() { return KREACH_VERSION; }

fs::path siblingProgram(std::string_view Name) {
  return programDirectory() / Name;
}

fs::path profilesDirectory() {
  const char *Chosen = std::getenv("KREACH_PROFILES");
  fs::path Path = Chosen && *Chosen ? fs::path(Chosen)
                                    : programDirectory().parent_path() /
                                          "share/kreach/profiles";
  if (!fs::is_directory(Path))
    throw Failure("kreach's profiles are not at {}; reinstall kreach or set "
                  "KREACH_PROFILES to their directory",
                  Path.string());
  return Path;
}

} // namespace kreach
