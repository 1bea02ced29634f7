// The parts of the kernel model that triage reads.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

class TriageRules {
public:
  explicit TriageRules(const Index &Kernel);

  const KernelModel &model() const { return Model; }
  /// Such as "documentation"; empty for a file that may end up in the kernel.
  std::string outsideImage(std::string_view File) const;
  /// Null for a file outside the directories that hold drivers.
  const model::DriverTree *driverTreeOf(std::string_view File) const;
  /// For a call that is a whole statement.
  bool isLogging(std::string_view Name, bool HasMessage) const;
  bool isPure(std::string_view Name) const {
    return lists(Model.PureFunctions, Name);
  }
  bool isTeardown(std::string_view Slot) const {
    return lists(Model.Teardown, Slot);
  }

private:
  static bool lists(const auto &Section, std::string_view Name) {
    return std::ranges::any_of(Section, [&](const auto &Entry) {
      return matchesAny(Entry.All, Name);
    });
  }

  const Graph &Calls;
  KernelModel Model;
};

} // namespace kreach
