// The columns and filters that several lists have.

/** @template T @param {string} title @param {(item: T) => {name: string, file: string}} nameOf @returns {Column<T>} */
function nameColumn(title, nameOf) {
  return {
    name: "name",
    title,
    keyOf: (item) => nameOf(item).name,
    cellOf: (item) => el("div.name", identifier(nameOf(item).name), el("div.muted.small", breakable(nameOf(item).file))),
  };
}

/** @template T @param {(item: T) => Access} accessOf @returns {Column<T>} */
function accessColumn(accessOf) {
  return {
    name: "access",
    title: "Reached by",
    keyOf: (item) => exposureOrder(attackersOf(accessOf(item))),
    cellOf: (item) => tags(attackersOf(accessOf(item))),
  };
}

/** @template T @param {(item: T) => Access} accessOf @returns {Filter<T>} */
function accessFilter(accessOf) {
  return { name: "access", title: "Any attacker", valuesOf: (item) => attackersOf(accessOf(item)) };
}

/** @template T @param {(item: T) => string} areaOf @returns {Filter<T>} */
function areaFilter(areaOf) {
  return { name: "area", title: "Any subsystem", valuesOf: (item) => [areaOf(item)].filter(Boolean), labelOf: String };
}
