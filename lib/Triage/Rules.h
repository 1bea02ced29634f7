// The parts of the kernel model that triage reads.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Text.h"

namespace kreach {

class TriageRules {
public:
  explicit TriageRules(const Index &Kernel);

  const KernelModel &model() const { return Model; }
  /// Such as "documentation"; empty for a file that may end up in the kernel.
  std::string outsideImage(std::string_view File) const;
  /// For a call that is a whole statement.
  bool isLogging(std::string_view Name, bool HasMessage) const;
  bool isPure(std::string_view Name) const { return matchesAny(Pure, Name); }
  bool isTeardown(std::string_view Slot) const {
    return matchesAny(Teardown, Slot);
  }

private:
  const Graph &Calls;
  KernelModel Model;
  std::vector<std::string> Logging, LoggingWithString, Tracepoints, Pure,
      Teardown;
};

} // namespace kreach
