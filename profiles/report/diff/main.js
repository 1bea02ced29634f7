// The page of `kreach diff`.

/** @type {Comparison} */
const { question, answer } = embeddedJson("data");

/** @type {Record<string, string>} */
const CHANGES = {
  opened: "Only the new build has a credible path to it.",
  easier: "It has a new attacker, or it needs less.",
  harder: "It has lost an attacker or needs more, and nothing about it is easier.",
  closed: "Only the old build has a credible path to it.",
};

/** @param {Access | null} access */
function sideOf(access) {
  return access ? attackersOf(access) : ["not_built"];
}

/** @param {Change} row */
function changeDetail(row) {
  return [
    el("h2", identifier(row.name || row.function)), el("p", tag(row.change), CHANGES[row.change]),
    facts([["Entry point", [row.kind, row.detail && `, ${row.detail}`]], ["Function", identifier(row.function)], ["File", row.file],
      ["Before", tags(sideOf(row.before))], ["After", tags(sideOf(row.after))]]),
    section(`Its path in the ${row.change === "closed" ? "old" : "new"} build`, el("pre", `kreach -C BUILD reach ${row.file}:${row.function}`))];
}

/** @param {string} name @param {string} title @param {string} prefix @param {Change[]} rows */
function changesView(name, title, prefix, rows) {
  const numbers = new Map(rows.map((row, index) => [row, index + 1]));
  /** @type {List<Change>} */
  const list = {
    name,
    title,
    prefix,
    items: rows,
    empty: el("p", "None has opened, closed or changed in what it takes."),
    searchHint: "Name or file",
    idOf: (row) => `${prefix}${numbers.get(row)}`,
    textOf: (row) => [row.kind, row.name, row.function, row.file],
    detailOf: changeDetail,
    filters: [
      { name: "change", title: "Any change", valuesOf: (row) => [row.change] },
      { name: "access", title: "Any attacker", valuesOf: (row) => [...new Set([row.before, row.after].flatMap((side) => (side?.actors.length ? attackersOf(side) : [])))] },
      { name: "kind", title: "Any kind", valuesOf: (row) => (row.kind ? [row.kind] : []) }],
    columns: [
      nameColumn("Name", (row) => ({ name: row.name || row.function, file: row.file })),
      { name: "change", title: "Change", keyOf: (row) => numbers.get(row) ?? 0, cellOf: (row) => tag(row.change) },
      {
        name: "access",
        title: "Before and after",
        keyOf: (row) => exposureOrder(attackersOf(row.after ?? { actors: [] })),
        cellOf: (row) => [tags(sideOf(row.before)), "→ ", tags(sideOf(row.after))],
      }],
    sort: "change",
  };
  return listView(list);
}

function main() {
  const entries = changesView("entries", "Entry points", "entry-", answer.entries);
  const functions = changesView("functions", "Functions", "function-", answer.functions);
  startPage({
    title: answer.widened ? "The attack surface has widened" : "The attack surface has not widened",
    about: [`From ${question.before} to ${question.after}`, question.as && `for ${words(question.as)}`,
      question.in.length > 0 && `in ${question.in.join(", ")}`, "only credible paths count"],
    caveats: [],
    figures: Object.keys(CHANGES).map((change) =>
      figure(answer.functions.filter((row) => row.change === change).length, `functions ${change}`, hrefOf("functions", { change }))),
    views: answer.entries.length > 0 ? [entries, functions] : [functions, entries],
  });
}
