// The roles that the kernel itself declares, so that the model need not list
// them for each version: annotations, wrappers, guards and byte orders.
#pragma once

#include "kreach/Flow/KernelApi.h"

namespace kreach::flow {

class KernelApi::Inference {
public:
  Inference(KernelApi &Api, Program &Linked) : Api(Api), Linked(Linked) {}

  void run();
  /// The one part of that which reads no body.
  void inferWireFormats();

private:
  void readAnnotations(Symbol Function, std::string_view Annotations);
  void makeAllocator(Symbol Function, CallRole Like);
  bool inferWrapper(const Body &Code);
  bool inferCapabilityWrapper(const Body &Code);
  void inferGuard(const Body &Code, const Node &Cleanup);

  KernelApi &Api;
  Program &Linked;
};

} // namespace kreach::flow
