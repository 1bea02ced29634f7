// Counts by name, for tables.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace kreach {

class Tally {
public:
  using Row = std::pair<std::string, size_t>;

  /// An empty name is not counted.
  void add(std::string_view Name) {
    if (!Name.empty())
      ++Counts[std::string(Name)];
  }
  size_t operator[](const std::string &Name) const {
    auto Found = Counts.find(Name);
    return Found == Counts.end() ? 0 : Found->second;
  }
  /// The commonest first, then by name.
  std::vector<Row> top(size_t Most = SIZE_MAX) const {
    std::vector<Row> Rows(Counts.begin(), Counts.end());
    std::ranges::stable_sort(Rows, std::greater(), &Row::second);
    Rows.resize(std::min(Rows.size(), Most));
    return Rows;
  }

private:
  std::map<std::string, size_t> Counts;
};

} // namespace kreach
