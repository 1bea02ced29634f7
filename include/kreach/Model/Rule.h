// One entry of the kernel model, and the types that entries are made of.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kreach {

/// What a process needs: nothing, a capability in a user namespace, or one in
/// the initial namespace.
enum class Level : uint8_t { User, UserNamespace, Root };

/// Who supplies the input.
enum class Actor : uint8_t {
  Local,
  Network,
  Peripheral,
  Image,
  Guest,
  /// The kernel's own threads, timers and interrupts: nobody's input.
  Kernel,
  Boot,
};

namespace model {

/// Names, or globs where the section allows them.
using Names = std::vector<std::string>;

/// The position of an argument, from 0; negative if there is none.
using Position = int8_t;

/// The base of each section's entries. A member declares its key by the call
/// that initialises it, as in `Names Functions = list("functions!")`. A final
/// '!' makes the key required. A key that no member reads is an error.
class Rule {
public:
  struct Source;
  explicit Rule(Source &From);

  /// "entries.json: handlers[3]".
  std::string Origin;
  /// It comes from --kernel-model.
  bool IsUsers;

  /// Throws InputError.
  [[noreturn]] void reject(std::string_view Why) const;

protected:
  /// One string counts as a list of one.
  Names list(std::string_view Key);
  std::string text(std::string_view Key, std::string_view Default = {});
  std::optional<int64_t> number(std::string_view Key, int64_t Least = 0,
                                int64_t Most = UINT16_MAX);
  bool flag(std::string_view Key) { return number(Key, 0, 1) == 1; }
  Position position(std::string_view Key, Position Default = -1) {
    return Position(number(Key, -1, 31).value_or(Default));
  }
  uint8_t bits(std::string_view Key) { return number(Key, 1, 64).value_or(64); }

  /// \p Choices are in the order of the enumerators; "" cannot be chosen.
  template <typename Enum>
  Enum choice(std::string_view Key, const Names &Choices, Enum Default = {}) {
    return Enum(choose(Key, Choices).value_or(size_t(Default)));
  }
  Level level(std::string_view Key, Level Default = Level::User) {
    return choice(Key, {"user", "userns", "root"}, Default);
  }
  Actor actor(std::string_view Key) {
    return choice<Actor>(Key, {"local", "network", "peripheral", "image",
                               "guest", "kernel", "boot"});
  }

private:
  std::optional<size_t> choose(std::string_view Key, const Names &Choices);

  /// Only while the entry is read.
  Source *From;
};

} // namespace model
} // namespace kreach
