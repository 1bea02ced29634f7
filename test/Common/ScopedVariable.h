// An environment variable that has a value for the length of one test.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace kreach::test {

class ScopedVariable {
public:
  ScopedVariable(const char *Name, const std::string &Value) : Name(Name) {
    if (const char *Current = std::getenv(Name))
      Before = Current;
    setenv(Name, Value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable &) = delete;
  ScopedVariable &operator=(const ScopedVariable &) = delete;
  ~ScopedVariable() {
    if (Before)
      setenv(Name, Before->c_str(), 1);
    else
      unsetenv(Name);
  }

private:
  const char *Name;
  std::optional<std::string> Before;
};

} // namespace kreach::test
