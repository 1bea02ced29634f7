// A few lines of C, laid out and indexed as a kernel.
#pragma once

#include "Testing.h"
#include "kreach/Graph/Program.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach::test {

class TinyKernel {
public:
  /// Text by path. Each .c file is compiled, with include/ on its include path;
  /// as a module if it starts with "// module".
  explicit TinyKernel(const std::map<std::string, std::string> &Files);
  /// One file, main.c.
  explicit TinyKernel(const std::string &Source)
      : TinyKernel(std::map<std::string, std::string>{{"main.c", Source}}) {}

  const fs::path &root() const { return Directory.path(); }
  void write(const std::string &File, const std::string &Text) const;

  /// Parses and links, with no index. Fails the test on a C error.
  std::unique_ptr<Program> link() const;

  /// Runs kreach with -C set to this kernel.
  ProcessResult run(std::vector<std::string> Arguments,
                    const ProcessOptions &Options = {}) const;
  /// Runs it with --json, and fails the test unless it succeeds.
  Json ask(std::vector<std::string> Arguments) const;
  /// Runs `kreach index`, and fails the test on a C error.
  void index() const;

private:
  ScratchDirectory Directory;
};

/// The only function of that name.
FunctionId functionNamed(const Program &Linked, std::string_view Name);

} // namespace kreach::test
