// The state that `#pragma pack` leaves in Clang, as a number that can be
// compared and gone back to.
#pragma once

#include <clang/Sema/Sema.h>

namespace kreach {

class Packing {
public:
  static constexpr uint32_t AtStart = 0;

  explicit Packing(clang::Sema &Actions)
      : Live(Actions.AlignPackStack), Known{Live} {}

  uint32_t current() {
    auto Found = llvm::find_if(Known, [&](const State &Earlier) {
      return Earlier.CurrentValue == Live.CurrentValue &&
             std::ranges::equal(Earlier.Stack, Live.Stack, isSameSlot);
    });
    if (Found != Known.end())
      return Found - Known.begin();
    Known.push_back(Live);
    return Known.size() - 1;
  }

  void set(uint32_t Earlier) { Live = Known[Earlier]; }

private:
  using State = decltype(clang::Sema::AlignPackStack);

  static bool isSameSlot(const State::Slot &A, const State::Slot &B) {
    return A.Value == B.Value && A.StackSlotLabel == B.StackSlotLabel;
  }

  State &Live;
  std::vector<State> Known;
};

} // namespace kreach
