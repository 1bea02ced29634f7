// The values that an integer or a pointer may have.
#pragma once

#include "kreach/Facts/Body.h"
#include <bit>

namespace kreach::flow {

enum Sign : uint8_t { Negative, Zero, Positive };
constexpr Sign AllSigns[] = {Negative, Zero, Positive};

/// An interval that may leave out zero. An unsigned value with its top bit set
/// counts as negative, and so does an error pointer. A valid pointer is
/// positive.
struct ValueRange {
  int64_t Low = INT64_MIN, High = INT64_MAX;
  /// Only set if zero lies inside the interval.
  bool SkipsZero = false;

  static ValueRange exactly(int64_t Value) { return {Value, Value}; }
  static ValueRange of(Sign Which) {
    return {Which == Negative ? INT64_MIN : Which - 1,
            Which == Positive ? INT64_MAX : Which - 1};
  }
  /// What a condition is when it holds, or when it does not.
  static ValueRange truth(bool Holds) {
    return Holds ? ValueRange{.SkipsZero = true} : exactly(0);
  }
  /// The magnitudes that fit in so many bits.
  static ValueRange ofBits(unsigned Bits) {
    return {0, Bits >= 63 ? INT64_MAX : (int64_t(1) << Bits) - 1};
  }
  /// The values of x for which `x Operator Limit` holds.
  static ValueRange satisfying(NodeKind Operator, int64_t Limit, bool IsSigned);
  /// `Left Operator Right` for two magnitudes. It saturates, and never wraps.
  static ValueRange apply(NodeKind Operator, ValueRange Left, ValueRange Right);

  bool empty() const { return Low > High; }
  bool allows(Sign Which) const { return !(*this & of(Which)).empty(); }
  std::optional<int64_t> number() const {
    return Low == High ? std::optional(Low) : std::nullopt;
  }
  /// The width of the largest magnitude.
  unsigned bits() const {
    return High == INT64_MAX ? 64 : std::bit_width(uint64_t(High));
  }
  /// Every value that has the sign of one of these.
  ValueRange signs() const;

  ValueRange operator&(const ValueRange &Other) const;
  ValueRange operator|(const ValueRange &Other) const;
  bool operator==(const ValueRange &) const = default;
};

/// The comparison that holds when \p Operator does not.
NodeKind negated(NodeKind Operator);

} // namespace kreach::flow
