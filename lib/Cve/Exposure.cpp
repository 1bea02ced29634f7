#include "Exposure.h"

namespace kreach {
namespace {

constexpr std::pair<Attacker, CveExposure> WorstFirst[] = {
    {{Actor::Network}, CveExposure::Network},
    {{Actor::Peripheral}, CveExposure::Nearby},
    {{Actor::Guest}, CveExposure::Nearby},
    {{Actor::Local, Level::User}, CveExposure::User},
    {{Actor::Local, Level::UserNamespace}, CveExposure::UserNamespace},
    {{Actor::Image}, CveExposure::Image},
    {{Actor::Local, Level::Root}, CveExposure::Root}};

} // namespace

std::optional<Attacker> worstAttackerOf(const Access &Summary) {
  for (auto [By, Exposure] : WorstFirst)
    if (Summary.isOpenTo(By))
      return By;
  return std::nullopt;
}

CveExposure exposureOf(const Access &Summary) {
  if (Summary.State != Status::Reachable)
    return Summary.State == Status::BootOnly ? CveExposure::Kernel
                                             : CveExposure::NoPath;
  for (auto [By, Exposure] : WorstFirst)
    if (Summary.isOpenTo(By))
      return Exposure;
  return Summary.IsDoubtful ? CveExposure::Doubtful : CveExposure::Kernel;
}

} // namespace kreach
