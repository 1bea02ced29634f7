// The numbers of Linux releases, and which release holds another's commits.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>

namespace kreach {

class KernelRelease {
public:
  /// Comes before every release. Records spell it "0".
  KernelRelease() = default;
  /// Reads "6.1", "6.1.170" or "2.6.39.1". What follows a "-" or a "+" is
  /// ignored.
  static std::optional<KernelRelease> parse(std::string_view Text);

  /// The mainline release that it is, or that its stable branch starts from.
  KernelRelease series() const;
  bool isMainline() const { return *this == series(); }
  /// Whether \p Later holds all its commits. 6.1.5 precedes 6.1.9, but not 6.2.
  bool precedes(const KernelRelease &Later) const {
    return *this <= Later && (isMainline() || series() == Later.series());
  }
  std::string text() const;

  auto operator<=>(const KernelRelease &) const = default;

private:
  /// How many of the numbers name the series.
  size_t seriesLength() const { return Numbers[0] == 2 ? 3 : 2; }

  std::array<unsigned, 4> Numbers{};
};

} // namespace kreach
