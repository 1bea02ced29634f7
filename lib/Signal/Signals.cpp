#include "kreach/Signal/Signals.h"
#include "Kinds.h"
#include <algorithm>

namespace kreach {

Table<SignalKind> signalKinds() {
  static constexpr SignalKind Kinds[] = {
      {"user-copy", "api", "copies to or from userspace"},
      {"user-pointer", "api", "handles a __user pointer"},
      {"allocation", "api", "allocates memory"},
      {"free", "api", "frees memory"},
      {"refcount", "api", "takes or drops a reference"},
      {"size-arithmetic", "api", "computes a length or size"},
      {"memcpy", "api", "copies or fills a run of bytes"},
      {"lock", "api", "takes a lock"},
      {"rcu", "api", "reads, publishes or frees under RCU"},
      {"capability-check", "api", "checks a capability"},
      {"deferred-work", "api", "arms or cancels a timer or work"},

      {"ioctl", "surface", "handles an ioctl or a socket option"},
      {"compat", "surface", "serves 32-bit callers"},
      {"file-hook", "surface", "implements a file operation"},
      {"bpf", "surface", "handles BPF programs or maps"},
      {"skb", "surface", "handles packets"},
      {"xdp", "surface", "handles XDP frames"},
      {"netlink", "surface", "handles netlink messages"},

      {"untrusted-length", "untrusted", "an untrusted value is a length"},
      {"untrusted-index", "untrusted",
       "an untrusted value is an index or offset"},
      {"untrusted-size", "untrusted", "an untrusted value sizes an allocation"},
      {"untrusted-shift", "untrusted", "an untrusted value is a shift count"},
      {"untrusted-wrap", "untrusted",
       "arithmetic on an unbounded untrusted value can wrap"},
      {"untrusted-narrowing", "untrusted",
       "an unbounded untrusted value loses its high bits"},
      {"double-fetch", "untrusted", "the same user memory is read twice"},
      {"attribute-unchecked", "untrusted",
       "a netlink attribute is read with no test of its presence"},
      {"attribute-no-policy", "untrusted",
       "a netlink attribute is read that its policy does not describe"},

      {"use-after-free", "lifetime",
       "an object is used after a call that frees it"},
      {"use-after-put", "lifetime",
       "an object is used after a reference to it is dropped"},
      {"use-after-handoff", "lifetime",
       "an object is used after it is handed to its next owner"},
      {"use-after-unlock", "lifetime",
       "an object found under a lock is used after it, with no reference "
       "taken"},
      {"dangling-field", "lifetime",
       "an error path frees what a field points to and leaves the field set"},
      {"error-leak", "lifetime",
       "an error path neither releases nor hands on what the function "
       "acquired"},
      {"double-drop", "lifetime",
       "one path frees or drops the same object twice"},
      {"free-while-armed", "lifetime",
       "an object is freed and nothing near cancels its timer or work"},

      {"unguarded-field", "locking",
       "a field is accessed without the lock that nearly all its accesses "
       "hold"},
      {"uninitialised-copy", "disclosure",
       "padding or unset fields are copied to userspace"},
      {"namespace-mismatch", "authority",
       "a capability is checked in another namespace than the object's"},
      {"sibling-check", "authority",
       "a handler lacks a check that most of its siblings make"},
  };
  static_assert(std::size(Kinds) == size_t(detect::Kind::Count));
  return std::span<const SignalKind>(Kinds);
}

std::string_view nameOf(UseKind Kind) {
  switch (Kind) {
  case UseKind::Read:
    return "read";
  case UseKind::Write:
    return "write";
  case UseKind::Free:
    return "free";
  case UseKind::Address:
    return "address";
  }
  reportBadRow();
}

Signals::Signals(const Graph &Calls, const SignalTables<Vector> &Tables)
    : SignalTables{Tables.Hits,   Tables.Steps,   Tables.Functions, Tables.Uses,
                   Tables.Fields, Tables.Touched, Tables.Copies},
      Calls(Calls) {}

Signals::Signals(const Graph &Calls, const TableFile &File)
    : SignalTables{File.get<Signal>("signals.hits"),
                   File.get<SignalStep>("signals.steps"),
                   File.get<FunctionFacts>("signals.functions"),
                   File.get<FieldUse>("signals.uses"),
                   File.get<FieldUses>("signals.fields"),
                   File.get<TouchedField>("signals.touched"),
                   File.get<CopiedBytes>("signals.copies")},
      Calls(Calls) {}

void Signals::save(const SignalTables<Vector> &Tables, TableWriter &Out) {
  Out.add("signals.hits", Tables.Hits);
  Out.add("signals.steps", Tables.Steps);
  Out.add("signals.functions", Tables.Functions);
  Out.add("signals.uses", Tables.Uses);
  Out.add("signals.fields", Tables.Fields);
  Out.add("signals.touched", Tables.Touched);
  Out.add("signals.copies", Tables.Copies);
}

Table<FieldUse> Signals::usesOf(std::string_view Field) const {
  const FieldUses *Row =
      std::ranges::lower_bound(Fields, Field, {}, [&](const FieldUses &One) {
        return Calls.text(One.Field);
      });
  if (Row == Fields.end() || Calls.text(Row->Field) != Field)
    return {};
  return Uses[Row->Uses];
}

std::vector<Table<FieldUse>> Signals::fieldsOf(FunctionId Id) const {
  std::vector<Table<FieldUse>> All;
  for (TouchedField One : Touched[factsOf(Id).Touched])
    All.push_back(Uses[Fields[One.Field].Uses]);
  return All;
}

} // namespace kreach
