// What a syscall, an entry or a function reaches, summed up by subsystem.
#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Support/Styled.h"

namespace kreach {

struct ForwardAnswer {
  struct Part {
    std::string Name;
    size_t Functions = 0, Lines = 0;
    /// Those that need user, userns and root, and those that no process
    /// reaches.
    std::array<size_t, 4> ByNeeds = {};
  };

  std::string From;
  /// All the functions of the build that are in scope.
  size_t Built = 0;
  /// The start itself has no credible path.
  bool IsDoubtful = false;
  Part Whole;
  /// Largest first. With a scope, they are files.
  std::vector<Part> Parts;
};

ForwardAnswer answerForward(const Index &Kernel, const CourseNames &Along,
                            const PathScope &In);

/// "kreach.forward/1".
Json forwardJson(const ForwardAnswer &Answer);
Styled forwardText(const ForwardAnswer &Answer, size_t Width);

} // namespace kreach
