// Marks the functions that face an interface: by the slot that they fill, by
// their name, or by a record that they are given.
#include "Detectors.h"

namespace kreach::detect {

void findSurfaces(Analysis &Whole) {
  for (const Handlers &Group : Whole.Roles.Surfaces) {
    Kind What = surfaceOf(*Group.Entry);
    for (FunctionId Id : Group.Functions)
      Whole.mark(What, Id, Whole.body(Id).Line, Whole.body(Id).Name);
  }
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const Local &Variable : Code.Locals)
      if (Kind What = Whole.Roles.data(Variable.Type).Surface;
          What != Kind::Count)
        Whole.mark(What, Id, Code.Line, Variable.Type);
  }
}

} // namespace kreach::detect
