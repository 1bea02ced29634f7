// Whether built code leaves out a fix's step, by its control flow. The text has
// said where the function has an anchor, and which value is at stake there.
#pragma once

#include "Omission.h"
#include "kreach/Advise/TreeFunctions.h"

namespace kreach {

struct FlowSide;

class OmissionFlow {
public:
  /// Takes in the code of these built functions, in this order, until it has
  /// read enough files. \p Wanted are the omissions that will be asked about.
  OmissionFlow(const Index &Kernel, std::span<const CodePlace> Functions,
               std::span<const Omission *const> Wanted);
  ~OmissionFlow();

  /// What some path lacks; empty if none can be shown to. None for code that
  /// was not taken in, and for lines that this config leaves out.
  std::optional<std::string> lackAt(const CodePlace &In, const AnchorUse &Use,
                                    const Omission &Wanted) const;

private:
  std::unique_ptr<FlowSide> Side;
};

} // namespace kreach
