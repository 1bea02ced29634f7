#include "kreach/Flow/ValueRange.h"
#include <llvm/Support/MathExtras.h>

namespace kreach::flow {

NodeKind negated(NodeKind Operator) {
  using enum NodeKind;
  constexpr NodeKind Opposites[] = {GreaterEqual, LessEqual, Greater,
                                    Less,         NotEqual,  Equal};
  return Opposites[size_t(Operator) - size_t(Less)];
}

ValueRange ValueRange::satisfying(NodeKind Operator, int64_t Limit,
                                  bool IsSigned) {
  using enum NodeKind;
  if (Operator == Equal)
    return exactly(Limit);
  if (Operator == NotEqual)
    return {.SkipsZero = Limit == 0};
  bool IsBelow = Operator == Less || Operator == LessEqual;
  if (Operator == Less || Operator == Greater) {
    int64_t Last = IsSigned ? (IsBelow ? INT64_MIN : INT64_MAX) : -!IsBelow;
    if (Limit == Last)
      return {1, 0};
    Limit = int64_t(uint64_t(Limit) + (IsBelow ? -1 : 1));
  }
  if (IsSigned)
    return IsBelow ? ValueRange{INT64_MIN, Limit} : ValueRange{Limit};
  if (IsBelow)
    return Limit < 0 ? ValueRange() : ValueRange{0, Limit};
  return Limit < 0 ? ValueRange{Limit, -1} : ValueRange{.SkipsZero = Limit > 0};
}

ValueRange ValueRange::apply(NodeKind Operator, ValueRange Left,
                             ValueRange Right) {
  uint64_t L = Left.High, R = Right.High, Most = L;
  // The largest magnitude stands for one of 64 bits.
  uint64_t Whole = Left.High == INT64_MAX ? UINT64_MAX : L;
  switch (Operator) {
  case NodeKind::Add:
    Most = L + R;
    break;
  case NodeKind::Subtract:
    break;
  case NodeKind::Multiply:
    Most = llvm::SaturatingMultiply(L, R);
    break;
  case NodeKind::Divide:
    Most = Whole / std::max<int64_t>(Right.Low, 1);
    break;
  case NodeKind::Remainder:
    Most = std::min(L, R ? R - 1 : L);
    break;
  case NodeKind::ShiftLeft:
    Most =
        llvm::SaturatingMultiply(L, uint64_t(1) << std::min<uint64_t>(R, 63));
    break;
  case NodeKind::ShiftRight:
    Most = Whole >> std::min<int64_t>(Right.Low, 63);
    break;
  case NodeKind::And:
    Most = std::min(L, R);
    break;
  default:
    return ofBits(std::max(Left.bits(), Right.bits()));
  }
  return {0, int64_t(std::min<uint64_t>(Most, INT64_MAX))};
}

ValueRange ValueRange::signs() const {
  ValueRange All{1, 0};
  for (Sign Which : AllSigns)
    if (allows(Which))
      All = All | of(Which);
  return All;
}

ValueRange ValueRange::operator&(const ValueRange &Other) const {
  ValueRange Both{std::max(Low, Other.Low), std::min(High, Other.High)};
  if (SkipsZero || Other.SkipsZero) {
    Both.Low += Both.Low == 0;
    Both.High -= Both.High == 0;
    Both.SkipsZero = Both.Low < 0 && Both.High > 0;
  }
  return Both;
}

ValueRange ValueRange::operator|(const ValueRange &Other) const {
  if (empty() || Other.empty())
    return empty() ? Other : *this;
  return ValueRange{std::min(Low, Other.Low), std::max(High, Other.High)} &
         ValueRange{.SkipsZero = !allows(Zero) && !Other.allows(Zero)};
}

} // namespace kreach::flow
