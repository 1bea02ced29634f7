#include "kreach/Reach/Access.h"
#include <array>

namespace kreach {
namespace {

template <typename Enum>
std::string_view nameIn(std::span<const std::string_view> Names, Enum Value) {
  return Table(Names)[size_t(Value)];
}

} // namespace

std::string_view nameOf(Level Value) {
  return nameIn(std::array<std::string_view, 3>{"user", "userns", "root"},
                Value);
}

std::string_view nameOf(Actor Value) {
  return nameIn(std::array<std::string_view, 7>{"local", "network",
                                                "peripheral", "image", "guest",
                                                "kernel", "boot"},
                Value);
}

std::string_view nameOf(Status Value) {
  return nameIn(std::array<std::string_view, 4>{"no_path_found", "reachable",
                                                "boot_only", "not_built"},
                Value);
}

std::optional<Level> parseLevel(std::string_view Name) {
  for (Level Value : {Level::User, Level::UserNamespace, Level::Root})
    if (nameOf(Value) == Name)
      return Value;
  return std::nullopt;
}

std::vector<std::string> Attacker::names() {
  return {"user", "userns", "root", "network", "peripheral", "image", "guest"};
}

std::optional<Attacker> Attacker::named(std::string_view Name) {
  if (std::optional<Level> Has = parseLevel(Name))
    return Attacker{Actor::Local, *Has};
  std::optional<Actor> Who = parseActor(Name);
  return Who ? std::optional(Attacker{*Who}) : std::nullopt;
}

std::optional<Actor> parseActor(std::string_view Name) {
  for (auto Who = uint8_t(Actor::Local); Who <= uint8_t(Actor::Boot); ++Who)
    if (nameOf(Actor(Who)) == Name)
      return Actor(Who);
  return std::nullopt;
}

} // namespace kreach
