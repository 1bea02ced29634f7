// The part of the tree that a command is asked about.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace kreach {

class Index;

class PathScope {
public:
  /// The whole tree.
  PathScope() = default;
  /// Each of \p Given is a directory or a file, from the source root, the
  /// working directory or "/". None at all is the whole tree. Throws InputError
  /// for one that holds no indexed file.
  PathScope(const Index &Kernel, std::span<const std::string> Given);

  /// \p File is spelt as the index spells it.
  bool includes(std::string_view File) const;
  /// From the source root, with no "/" at the end. Empty for the whole tree.
  const std::vector<std::string> &paths() const { return Paths; }

private:
  std::vector<std::string> Paths;
};

} // namespace kreach
