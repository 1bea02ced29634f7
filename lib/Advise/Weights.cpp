#include "kreach/Advise/Weights.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Output.h"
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
  for (const auto &[Reason, Weights] : member(Root, "concerns").items())
    Read.Concerns[Reason] = weightsOfJson(Weights, File);
  Read.Before = loose::text(Root, "before");
  return Read;
}

void AdviceWeights::write(const fs::path &File) const {
  Json ByReason = Json::object();
  for (const auto &[Reason, Weights] : Concerns)
    ByReason[Reason] = weightsJson(Weights);
  writeOutput(File, dumpJson({{"schema", WeightsSchema},
                              {"before", loose::orNull(Before)},
                              {"sites", weightsJson(Sites)},
                              {"concerns", ByReason}}) +
                        '\n');
}

} // namespace kreach
