// Marks the functions that face an interface: by the slot that they fill, by
// their name, or by a record that they are given.
#include "Detector.h"

namespace kreach::detectors {
namespace {

void markSurfaces(FunctionCheck &In) {
  for (const model::Surface &Rule : In.Api.Model.Surfaces)
    if (In.Api.picks(Rule, In.Id))
      In.report(Rule.Signal, In.Code.Line, std::string(In.text(In.Code.Name)));
  for (const Local &Variable : In.Code.Locals)
    if (const model::Surface *Rule = In.Api.data(Variable.Type).Surface)
      In.report(Rule->Signal, In.Code.Line,
                std::string(In.text(Variable.Type)));
}

} // namespace

const Detector Surface{
    {{"ioctl", "surface", "handles an ioctl or a socket option"},
     {"compat", "surface", "serves 32-bit callers"},
     {"file-hook", "surface", "implements a file operation"},
     {"bpf", "surface", "handles BPF programs or maps"},
     {"skb", "surface", "handles packets"},
     {"xdp", "surface", "handles XDP frames"},
     {"netlink", "surface", "handles netlink messages"}},
    markSurfaces};

} // namespace kreach::detectors
