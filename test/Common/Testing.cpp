#include "Testing.h"
#include "kreach/Support/Installation.h"

namespace kreach::test {

fs::path projectRoot() {
  return fs::canonical(profilesDirectory()).parent_path();
}

ProcessResult runKreach(std::vector<std::string> Arguments,
                        const ProcessOptions &Options) {
  Arguments.insert(Arguments.begin(), siblingProgram("kreach"));
  return runProcess(Arguments, Options);
}

} // namespace kreach::test
