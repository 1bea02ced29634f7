// The small loops over lists that every module needs.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace kreach {

/// What \p Convert, a function or a member, makes of each item, in order.
template <typename List, typename Function>
auto mapped(List &&Items, Function Convert) {
  using Result = std::invoke_result_t<Function &, decltype(*std::begin(Items))>;
  std::vector<std::decay_t<Result>> Made;
  Made.reserve(std::size(Items));
  for (auto &Item : Items)
    Made.push_back(std::invoke(Convert, Item));
  return Made;
}

/// The first \p Most of the names, and "..." for any others.
inline std::vector<std::string> abridged(std::vector<std::string> Names,
                                         size_t Most) {
  if (Names.size() > Most) {
    Names.resize(Most);
    Names.emplace_back("...");
  }
  return Names;
}

/// For a list that is sorted but for its last items.
template <typename T, typename Projection>
void sortTail(std::vector<T> &Items, Projection Key) {
  auto Tail = std::ranges::is_sorted_until(Items, {}, Key);
  std::ranges::sort(Tail, Items.end(), {}, Key);
  std::ranges::inplace_merge(Items, Tail, {}, Key);
}

template <typename T> void sortDistinct(std::vector<T> &Items) {
  std::ranges::sort(Items);
  Items.erase(std::unique(Items.begin(), Items.end()), Items.end());
}

} // namespace kreach
