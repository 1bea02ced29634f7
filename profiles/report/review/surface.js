// Each subsystem's reachable functions, by who can reach them.

/** @type {SurfaceKind[]} */
const SURFACE_KINDS = ["user", "userns", "root", "not_local", "network", "peripheral", "image", "guest"];

/** @param {Subsystem} row */
function subsystemDetail(row) {
  const { area } = row, largest = Math.max(...SURFACE_KINDS.map((kind) => row[kind]));
  /** @param {string} view @param {string} noun @param {{area: string}[]} items */
  const listed = (view, noun, items) => {
    const count = items.filter((item) => item.area === area).length;
    return el("p", count > 0 ? link(hrefOf(view, { area }), counted(count, noun)) : `No ${noun}s`);
  };
  return [
    el("h2", el("code", area)),
    section("In this review", listed("findings", "finding", findings.map(({ code }) => code)),
      listed("warnings", "warning", report.warnings?.shown ?? []), listed("units", "unit", report.units)),
    section("Who can reach it",
      table(["Attacker", "Functions", ""], SURFACE_KINDS.map((kind) => [words(kind), row[kind], bar(row[kind] / largest, kind)])))];
}

function surfaceView() {
  /** @type {List<Subsystem>} */
  const list = {
    name: "surface",
    title: "Attack surface",
    prefix: "subsystem-",
    items: report.surface,
    room: "wide",
    note: "Reachable functions in the whole kernel. Each counts once in the first four columns, by what a local attacker needs, "
      + "and again under each other attacker that reaches it.",
    empty: el("p", "Without an index there is no attack surface."),
    searchHint: "Subsystem",
    idOf: (row) => `subsystem-${encodeURIComponent(row.area).replaceAll("%2F", "/")}`,
    textOf: (row) => [row.area],
    detailOf: subsystemDetail,
    filters: [],
    columns: [
      nameColumn("Subsystem", (row) => ({ name: row.area, file: "" })),
      ...SURFACE_KINDS.map((kind) => /** @type {Column<Subsystem>} */ (
        { name: kind, title: words(kind), isNumber: true, isLargestFirst: true, keyOf: (row) => row[kind], cellOf: (row) => row[kind] }))],
    sort: "-user",
  };
  return listView(list);
}
