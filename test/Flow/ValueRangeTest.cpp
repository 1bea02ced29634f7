#include "kreach/Flow/ValueRange.h"
#include "Testing.h"
#include <random>

using namespace kreach;
using namespace kreach::flow;

namespace {

bool holds(const ValueRange &Range, int64_t Value) {
  return !(Range & ValueRange::exactly(Value)).empty();
}

ValueRange randomRange(std::mt19937 &Random, int64_t Least) {
  int64_t Low = Least + int64_t(Random() % 12);
  ValueRange Range{Low, Low + int64_t(Random() % 12)};
  return Random() % 3 ? Range : Range & ValueRange::truth(true);
}

} // namespace

TEST_CASE("a meet holds what both ranges hold, and a join what either does") {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 500; ++Round) {
    ValueRange One = randomRange(Random, -8), Other = randomRange(Random, -8);
    for (int64_t Value = -10; Value < 20; ++Value) {
      bool InOne = holds(One, Value), InOther = holds(Other, Value);
      REQUIRE(holds(One & Other, Value) == (InOne && InOther));
      if (InOne || InOther)
        REQUIRE(holds(One | Other, Value));
    }
  }
}

TEST_CASE("a comparison's range holds each value that satisfies it") {
  using enum NodeKind;
  for (NodeKind Operator :
       {Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual})
    for (bool IsSigned : {true, false})
      for (int64_t Limit = -3; Limit <= 3; ++Limit)
        for (int64_t Value = -5; Value <= 5; ++Value) {
          CAPTURE(Operator, IsSigned, Limit, Value);
          bool Holds = foldBinary(Operator, Value, Limit, IsSigned) == 1;
          REQUIRE(
              holds(ValueRange::satisfying(Holds ? Operator : negated(Operator),
                                           Limit, IsSigned),
                    Value));
        }
  CHECK_FALSE(holds(ValueRange::satisfying(Less, 3, true), 3));
  CHECK_FALSE(holds(ValueRange::satisfying(Less, 3, false), -1));
}

TEST_CASE("arithmetic on ranges bounds arithmetic on their values") {
  using enum NodeKind;
  std::mt19937 Random(2);
  for (int Round = 0; Round < 300; ++Round) {
    ValueRange Left = randomRange(Random, 1), Right = randomRange(Random, 1);
    for (NodeKind Operator :
         {Add, Multiply, Divide, Remainder, And, Or, ShiftLeft, ShiftRight})
      for (int64_t L : {Left.Low, Left.High})
        for (int64_t R : {Right.Low, Right.High}) {
          CAPTURE(Operator, L, R);
          REQUIRE(foldBinary(Operator, L, R, false).value_or(INT64_MAX) <=
                  ValueRange::apply(Operator, Left, Right).High);
        }
  }
}
