// The ranked units, each with all its verdicts.

const OUTCOMES = [...VERDICTS.slice(0, 3), "refuted", "marked_false", ...VERDICTS.slice(3), "set_aside", "not_reviewed"];

/** A refutation counts only if it is itself a finding. @param {Unit} unit */
function currentVerdicts(unit) {
  return unit.verdicts.filter((made) => !made.superseded && (!made.outcome || made.is_finding));
}

/** What its verdicts come to, the gravest first. @param {Unit} unit */
function outcomesOf(unit) {
  // A request for more context is settled by the follow-up's verdict.
  const verdicts = currentVerdicts(unit).filter((made, index, all) => made.verdict !== "needs_more_context" || index === all.length - 1);
  if (verdicts.length === 0) return [unit.set_aside ? "set_aside" : "not_reviewed"];
  const names = verdicts.flatMap((made) => [
    ...(made.is_finding && !made.stands ? [made.mark ? "marked_false" : "refuted"] : [made.verdict, made.support]),
    made.outdated && "outdated", unit.set_aside && "set_aside"]);
  return [...OUTCOMES, ...SUPPORTS, "outdated"].filter((name) => names.includes(name));
}

/** @param {Unit} unit */
function outcomeCell(unit) {
  const outcomes = outcomesOf(unit);
  return outcomes[0] === "not_reviewed" ? el("span.muted.small", "not\u00a0reviewed") : tags(outcomes);
}

/** One bar for each group of terms, as `kreach scan` prints them. @param {Unit} unit */
function scoreView(unit) {
  /** @param {number} value */
  const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(1)}`;
  /** @type {Map<string, {title: string, value: number, parts: string[]}>} */
  const groups = new Map();
  for (const { name, value } of unit.score_parts) {
    const [prefix, ...rest] = name.split(":");
    const title = ["base", "size", "shape"].includes(prefix) ? "code" : prefix;
    const group = groups.get(title) ?? { title, value: 0, parts: [] };
    group.value += value;
    group.parts.push(`${rest.join(":")}\u00a0${signed(value)}`);
    groups.set(title, group);
  }
  const sorted = [...groups.values()].sort((a, b) => b.value - a.value);
  const largest = Math.max(...sorted.map((group) => Math.abs(group.value)));
  return sorted.length > 0 && fold(`The terms of its score, ${unit.score.toFixed(1)}`, el("div.parts", sorted.map((group) => [
    el("span", group.title), el("span", signed(group.value)),
    bar(Math.abs(group.value) / largest, group.value < 0 ? "root" : ""), el("span.muted", group.parts.join(", "))])));
}

/** @param {string} target FILE::FUNCTION */
function relatedView(target) {
  const [file, name = ""] = target.split("::");
  return el("p", functionLink(file, name), " ", place({ file }));
}

/** The latest first and the superseded last, each before the attempts to refute it. @param {Unit} unit */
function historyOf({ verdicts }) {
  /** @param {Verdict} made */
  const leaderOf = (made) => (!made.is_finding && verdicts.find((each) => each.id === made.number)) || made;
  return [...verdicts].sort((a, b) => Number(leaderOf(a).superseded) - Number(leaderOf(b).superseded)
    || leaderOf(b).id - leaderOf(a).id || a.id - b.id);
}

/** @param {Unit} unit */
function unitBody(unit) {
  return [
    el("p", `Rank ${unit.rank} `, place({ file: unit.path, line: unit.line }), " ", tags(attackersOf(unit))),
    section(`A sweep suspects line ${unit.asked_line}`, unit.suspicion && el("p.prose", unit.suspicion)),
    section("Verdicts, the current first", caveat(unit.set_aside && `Set aside: ${unit.set_aside}`), historyOf(unit).map(verdictView)),
    routeSection(unit),
    sourceSection(unit, unit.verdicts),
    section("Read with it", unit.related.map(relatedView)),
    section("Leads, which prove nothing", unit.external_signals.map((lead) =>
      el("p", tag(lead.source), /^https?:\/\//.test(lead.url) ? link(lead.url, lead.summary) : lead.summary))),
    section("Why it has this rank", unit.reasons.length > 0 && el("ul", unit.reasons.map((text) => el("li", text))), scoreView(unit))];
}

/** @param {Unit} unit */
function unitDetail(unit) {
  const body = el("div", el("p.muted", "The rest of the page is still loading."));
  const complete = () => fill(body, unitBody(unit.deferred ? { ...unit, ...embeddedJson(`details-${unit.rank}`) } : unit));
  if (unit.deferred && document.readyState === "loading") addEventListener("DOMContentLoaded", complete);
  else complete();
  return [el("h2", identifier(nameOf(unit))), body];
}

function unitsView() {
  /** @type {List<Unit>} */
  const list = {
    name: "units",
    title: "Ranked units",
    prefix: "rank-",
    items: report.units,
    room: "half",
    note: "A rank orders the reading. It is not a finding.",
    empty: el("p", "There are none yet. The suspects that a sweep names become units."),
    searchHint: "Function, file, entry point or signal",
    idOf: (unit) => `rank-${unit.rank}`,
    textOf: (unit) => [unit.function, unit.path, unit.entrypoint, ...unit.signal_names, ...unit.verdicts.map((made) => made.target)],
    detailOf: unitDetail,
    filters: [{ name: "verdict", title: "Any verdict", valuesOf: outcomesOf }, accessFilter((unit) => unit), areaFilter((unit) => unit.area)],
    columns: [
      { name: "rank", title: "Rank", isNumber: true, keyOf: (unit) => unit.rank, cellOf: (unit) => String(unit.rank) },
      nameColumn("Unit", (unit) => ({ name: nameOf(unit), file: unit.path })),
      { name: "score", title: "Score", isNumber: true, isLargestFirst: true, keyOf: (unit) => unit.score, cellOf: (unit) => unit.score.toFixed(1) },
      accessColumn((unit) => unit),
      { name: "verdict", title: "Verdict", keyOf: (unit) => OUTCOMES.indexOf(outcomesOf(unit)[0]), cellOf: outcomeCell }],
    sort: "rank",
  };
  return listView(list);
}
