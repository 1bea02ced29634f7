// The two ways a command fails. A message names the cause and the next step.
#pragma once

#include <fmt/core.h>
#include <stdexcept>

namespace kreach {

/// The work could not be done: a full disk, a crashed program. Exit code 1.
class Failure : public std::runtime_error {
public:
  template <typename... Args>
  explicit Failure(fmt::format_string<Args...> Format, Args &&...Values)
      : std::runtime_error(fmt::format(Format, std::forward<Args>(Values)...)) {
  }
};

/// The user's arguments or files are at fault. Exit code 2.
class InputError : public Failure {
public:
  using Failure::Failure;
};

} // namespace kreach
