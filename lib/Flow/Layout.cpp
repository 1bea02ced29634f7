#include "kreach/Flow/Layout.h"
#include "kreach/Support/Text.h"

namespace kreach::flow {

const Field *fieldNamed(const Graph &Calls, Symbol Name) {
  Table<RecordLayout> Layouts = Calls.recordsNamed(recordOf(Calls.text(Name)));
  if (Layouts.size() == 1)
    for (const Field &Part : Calls.Fields[Layouts[0].Fields])
      if (Part.Name == Name)
        return &Part;
  return nullptr;
}

uint64_t recordSize(const Graph &Calls, Symbol Record) {
  Table<RecordLayout> Layouts = Calls.recordsNamed(Calls.text(Record));
  return Record && Layouts.size() == 1 ? Layouts[0].Size : 0;
}

uint64_t valueSize(const Graph &Calls, const Node &Value) {
  return Value.Form == Shape::Array    ? 0
         : Value.Form == Shape::Record ? recordSize(Calls, Value.Type)
                                       : Value.Bits / 8;
}

uint64_t placeSize(const Graph &Calls, const Body &Code, const Node &Place) {
  if (Place.is(NodeKind::Local))
    return Code.Locals[Place.A].Size;
  const Field *Part =
      Place.is(NodeKind::Member) ? fieldNamed(Calls, Place.Name) : nullptr;
  return Part && !Part->InUnion && Part->BitSize > 8 ? Part->BitSize / 8 : 0;
}

uint64_t elementsIndexedBy(const Graph &Calls, const Body &Code,
                           const Node &At) {
  if (!At.is(NodeKind::Index) || Code[At.A].Form != Shape::Array)
    return 0;
  uint64_t Each = valueSize(Calls, At);
  return Each ? placeSize(Calls, Code, Code[At.A]) / Each : 0;
}

} // namespace kreach::flow
