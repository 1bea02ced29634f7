// --history, for each command that reads or writes the history.
#pragma once

#include "Command.h"
#include "kreach/History/History.h"

namespace kreach {

struct HistoryChoice {
  /// Empty unless --history was given.
  std::string Given;

  void declare(Command &In) {
    In.option("--history FILE", Given,
              "The history database (default $KREACH_HISTORY, or "
              "~/.local/share/kreach/history.db)");
  }
  fs::path file() const {
    return Given.empty() ? defaultHistoryFile() : fs::path(Given);
  }
  /// For commands that also work without one: null if none was named and the
  /// default does not exist.
  std::unique_ptr<History> openIfAny() const {
    if (std::error_code Ignored; Given.empty() && !fs::exists(file(), Ignored))
      return nullptr;
    return std::make_unique<History>(file());
  }
};

} // namespace kreach
