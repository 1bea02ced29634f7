// Saves the sets and maps of numbers that an analysis has worked out, and reads
// them back. A class lists its members once, for both.
#pragma once

#include "kreach/Support/Lists.h"
#include "kreach/Support/TableFile.h"

namespace kreach {

struct NumberPair {
  int64_t Key, Value;

  auto operator<=>(const NumberPair &) const = default;
};

struct SetSaver {
  TableWriter &Out;

  template <typename T>
  void operator()(const char *Name, const std::vector<T> &Rows) const {
    if constexpr (std::same_as<T, bool>)
      Out.pack(Name, std::vector<uint8_t>(Rows.begin(), Rows.end()));
    else
      Out.pack(Name, Rows);
  }
  template <typename Set>
  void operator()(const char *Name, const Set &Items) const {
    auto Rows = mapped(Items, [](const auto &One) {
      if constexpr (requires { One.second; })
        return NumberPair{One.first, One.second};
      else
        return One;
    });
    std::ranges::sort(Rows);
    Out.pack(Name, Rows);
  }
};

struct SetReader {
  const TableFile &File;

  template <typename T>
  void operator()(const char *Name, std::vector<T> &Rows) const {
    auto Stored =
        File.get<std::conditional_t<std::same_as<T, bool>, uint8_t, T>>(Name);
    Rows.assign(Stored.begin(), Stored.end());
  }
  template <typename Set> void operator()(const char *Name, Set &Items) const {
    if constexpr (requires { typename Set::mapped_type; })
      for (auto [Key, Value] : File.get<NumberPair>(Name))
        Items[Key] = Value;
    else
      for (auto One : File.get<typename Set::value_type>(Name))
        Items.insert(One);
  }
};

} // namespace kreach
