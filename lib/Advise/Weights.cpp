#include "kreach/Advise/Weights.h"
#include "kreach/History/Lifecycle.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Output.h"
#include <algorithm>
#include <cmath>

namespace kreach {
namespace {

constexpr std::string_view WeightsSchema = "kreach.advice-weights/1";

ClueWeights weightsOfJson(const Json &Object, const fs::path &File) {
  constexpr double Largest = 100;
  ClueWeights Weights;
  for (const auto &[Name, Value] : Object.items()) {
    if (!Value.is_number() || std::abs(Value.get<double>()) > Largest)
      throw InputError(
          "{}: the weight of \"{}\" is not a number from -{} to {}",
          File.string(), Name, Largest, Largest);
    Weights[Name] = Value.get<double>();
  }
  return Weights;
}

Json weightsJson(const ClueWeights &Weights) {
  constexpr double Negligible = 0.03;
  Json Object = Json::object();
  for (const auto &[Name, Value] : Weights)
    if (std::abs(Value) >= Negligible)
      Object[Name] = std::round(Value * 100) / 100;
  return Object;
}

} // namespace

AdviceWeights AdviceWeights::shipped() {
  return read(profilesDirectory() / "advice/weights.json");
}

AdviceWeights AdviceWeights::read(const fs::path &File) {
  Json Root = readJson(File, 4 * MiB);
  if (loose::text(Root, "schema") != WeightsSchema)
    throw InputError("{} is no {} file; make one with `kreach history train`",
                     File.string(), WeightsSchema);
  AdviceWeights Read{weightsOfJson(member(Root, "sites"), File)};
  for (std::string_view Reason : ReasonNames)
    Read.Concerns[std::string(Reason)] = std::clamp(
        weightsOfJson(member(member(Root, "concerns"), Reason), File)["share"],
        0.0, 1.0);
  if (const Json &Count = member(Root, "trained_on");
      Count.is_number_unsigned())
    Read.TrainedOn = Count;
  Read.Before = loose::text(Root, "before");
  return Read;
}

void AdviceWeights::write(const fs::path &File) const {
  Json ByReason = Json::object();
  for (const auto &[Reason, Share] : Concerns)
    ByReason[Reason] = weightsJson({{"share", Share}});
  writeOutput(File, dumpJson({{"schema", WeightsSchema},
                              {"before", loose::orNull(Before)},
                              {"trained_on", TrainedOn},
                              {"sites", weightsJson(Sites)},
                              {"concerns", ByReason}}) +
                        '\n');
}

} // namespace kreach
