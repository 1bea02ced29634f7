// What advice has learnt from: --history and --weights.
#pragma once

#include "HistoryOption.h"
#include "kreach/Advise/Weights.h"

namespace kreach {

struct AdviceChoice {
  HistoryChoice History;
  std::string WeightsFile;

  void declare(Command &In) {
    History.declare(In);
    In.option(
        "--weights FILE", WeightsFile,
        "Start from these, made by `history train`, not the shipped ones");
  }
  AdviceWeights weights() const {
    return WeightsFile.empty() ? AdviceWeights::shipped()
                               : AdviceWeights::read(WeightsFile);
  }
};

} // namespace kreach
