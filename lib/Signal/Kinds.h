#pragma once

#include <cstdint>

namespace kreach::detect {

/// In the order of signalKinds().
enum class Kind : uint16_t {
  UserCopy,
  UserPointer,
  Allocation,
  Free,
  Refcount,
  SizeArithmetic,
  Memcpy,
  Lock,
  Rcu,
  CapabilityCheck,
  DeferredWork,

  Ioctl,
  Compat,
  FileHook,
  Bpf,
  Skb,
  Xdp,
  Netlink,

  UntrustedLength,
  UntrustedIndex,
  UntrustedSize,
  UntrustedShift,
  UntrustedWrap,
  UntrustedNarrowing,
  DoubleFetch,
  AttributeUnchecked,
  AttributeNoPolicy,

  UseAfterFree,
  UseAfterPut,
  UseAfterHandoff,
  UseAfterUnlock,
  DanglingField,
  ErrorLeak,
  DoubleDrop,
  FreeWhileArmed,

  UnguardedField,
  UninitialisedCopy,
  NamespaceMismatch,
  SiblingCheck,

  Count,
};

} // namespace kreach::detect
