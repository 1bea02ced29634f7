// The page of a review. It follows common.js.

function driftNote(tree) {
  if (tree.state === "moved") return `This function has since moved to line ${tree.line}.`;
  return tree.state === "changed" && "This code has changed in the tree since.";
}

// What the table sorts and filters by.

const LEVELS = ["user", "userns", "root"];
const OUTCOMES = ["cve_candidate", "plausible_security_bug", "unverified", "unsupported", "latent_bug",
  "refuted", "marked_false", "merged", "not_cve_candidate", "needs_more_context", "outdated", "set_aside", "not_reviewed"];

function outcomeOfVerdict(made) {
  if (made.supported !== null && !made.stands) return made.mark ? "marked_false" : "refuted";
  if (made.merged_into) return "merged";
  if (made.mark) return made.verdict;
  return made.supported === false ? made.support : made.outdated && !made.supported ? "outdated" : made.verdict;
}

/** A refutation counts only if it is itself a finding. */
function outcomeOf(unit) {
  const found = unit.verdicts.filter((made) => !made.superseded && (!made.outcome || made.supported !== null)).map(outcomeOfVerdict);
  return OUTCOMES.find((name) => found.includes(name)) ?? (unit.set_aside ? "set_aside" : "not_reviewed");
}

/** What a lone local attacker needs, then the actors that are not local. A stored review may lack `needs`. */
function accessOf(unit) {
  const level = Math.max(LEVELS.indexOf(unit.privilege), LEVELS.indexOf(unit.setup));
  return [...(unit.privilege ? [unit.needs ?? LEVELS[level]] : []), ...unit.actors.filter((actor) => actor !== "local")];
}

const units = data.units.sort((a, b) => a.rank - b.rank).map((unit) => ({
  ...unit,
  name: unit.function ?? unit.path.split("/").pop(),
  outcome: outcomeOf(unit),
  outdated: unit.verdicts.some((made) => made.outdated && !made.superseded),
  access: accessOf(unit),
  haystack: [unit.function, unit.path, unit.entrypoint, ...unit.signals.map((hit) => hit.name)].join(" ").toLowerCase(),
}));

// The header and the attack surface.

function showHeader() {
  const count = (...names) => units.filter((unit) => names.includes(unit.outcome)).length;
  const outdated = units.filter((unit) => unit.outdated).length;
  const drifted = units.filter((unit) => driftNote(unit.tree)).length;
  document.title = `kreach: ${data.session}`;
  $("#header").append(
    el("div", el("h1", `Review of Linux ${data.kernel_version}`),
      el("p.muted.small", [data.session, data.profile && `profile ${data.profile}`, data.git_head.slice(0, 12),
        `kreach ${data.kreach}`, "a rank is not a finding"].filter(Boolean).join(" · ")),
      drifted > 0 && el("p.caveat.small", `The tree has moved on: ${drifted} of these units moved or changed since they were read.`),
      data.caveats.map((text) => el("p.caveat.small", text))),
    figure(units.length, "units"),
    figure(units.length - count("not_reviewed", "set_aside"), "reviewed"),
    figure(count("cve_candidate", "plausible_security_bug"), "supported findings"),
    figure(count("unverified"), "unverified"),
    figure(count("unsupported"), "unsupported"),
    outdated > 0 ? figure(outdated, "outdated") : "");
}

function showSurface() {
  const SHOWN = 21;
  const kinds = [...LEVELS, "not_local"];
  const total = (row) => kinds.reduce((sum, kind) => sum + row[kind], 0);
  const ranked = new Set(units.map((unit) => unit.area));
  const rows = data.surface.slice().sort((a, b) => ranked.has(b.area) - ranked.has(a.area) || total(b) - total(a));
  const widest = Math.max(...rows.map(total));
  const line = (row) => set(
    el("button.area", el("span", row.area), el("span.muted", total(row)),
      el("span.bar", kinds.map((kind) => segment(kind, row[kind] / widest * 0.999)), segment("remote", row.network / widest))),
    {
      disabled: !ranked.has(row.area),
      title: Object.entries(row).map(([key, value]) => `${words(key)}: ${value}`).join("\n"),
      onclick() {
        $("#area").value = $("#area").value === row.area ? "" : row.area;
        showRows();
      },
    });
  const key = (kind, text) => [el(`span.key.${kind}`), text];
  $("#surface").hidden = !rows.length;
  $("#surface").append(
    el("p.muted.small", "Reachable functions, by what it takes to get there:", key("user", "any user"),
      key("userns", "a user namespace"), key("root", "root"), key("not_local", "no local path"),
      key("remote", "of these, from the network")),
    el("div.areas", rows.slice(0, SHOWN).map(line)),
    rows.length > SHOWN
      ? el("details", el("summary.muted.small", `${rows.length - SHOWN} more`), el("div.areas", rows.slice(SHOWN).map(line)))
      : "");
}

// One unit.

function trajectoryView(run) {
  const event = (each) => el("details",
    el("summary", `${words(each.kind)} ${each.name} `, each.kind === "tool_call" && el("code", each.input.slice(0, 100)),
      each.seconds !== null && el("span.muted", ` ${each.seconds} s`)),
    each.input && el("pre", each.input), each.output && el("pre", each.output));
  return el("details",
    el("summary", `Trajectory: ${`${run.runner} ${run.model}`.trim()}, ${run.tokens.input + run.tokens.output} tokens, ${run.seconds} s`),
    run.events.map(event));
}

function evidenceView(made) {
  const order = ["contradicted", "missing", "unchecked", "confirmed"];
  const groups = order.map((result) => made.evidence.filter((claim) => claim.result === result)).filter((group) => group.length);
  const row = (claim) => el("tr", el("td", tag(claim.result)),
    el("td", el("span.muted", `${claim.kind} `), el("code", claim.claim), el("div.muted.small", claim.detail)));
  const rowsOf = (group) => (group[0].result === "missing"
    ? row({ result: "missing", kind: "fields", claim: group.map((claim) => claim.claim).join(", ") })
    : group.map(row));
  return set(
    el("details", el("summary", "Evidence check: ", groups.map((group) => `${group.length} ${group[0].result}`).join(", ")),
      el("table", groups.map(rowsOf))),
    { open: made.supported === false });
}

function verdictView(made) {
  const isFinding = made.supported !== null;
  const fields = ["entry_point", "controlled_state", "broken_invariant", "impact", "why_checks_fail"]
    .filter((key) => made.answer[key]).map((key) => el("tr", el("th", words(key)), el("td", made.answer[key])));
  return el("div.verdict",
    tag(made.verdict),
    isFinding && [tag(made.support), tag(made.classification.bucket)],
    made.superseded && tag("superseded"),
    made.outdated && [tag("outdated"), el("p.caveat.small", "This verdict is about an earlier version of the code.")],
    isFinding && made.lack && el("p.caveat.small", `It is ${made.support} because ${made.lack}.`),
    isFinding && el("p.small", `Finding ${made.id}`, made.merged_into && `, with the same root cause as finding ${made.merged_into}`),
    made.outcome && el("p.small", `An attempt to refute verdict ${made.number}: ${made.outcome}`),
    made.refutation && el("p.small", `Refutation: ${made.refutation.outcome}`),
    made.mark && el("p.small", `Marked ${made.mark.mark}. ${made.mark.notes}`),
    made.follow_up > 0 && el("p.small", `Follow-up ${made.follow_up}: `, el("code", made.target)),
    el("p", made.notes), el("table", fields),
    made.classification.matches.map((text) => el("p.small", `Possibly known: ${text}`)),
    made.evidence.length > 0 && evidenceView(made),
    made.trajectory && trajectoryView(made.trajectory),
    isFinding && !made.mark && el("p.caveat.small", data.notice));
}

/** A gate is drawn at the step whose line is nearest after it, else at the entry. */
function routeView(route) {
  const NEAR = 300;
  const distance = (gate, step) => (step.file === gate.file && step.line >= gate.line ? step.line - gate.line : NEAR);
  const home = (gate) => route.steps.reduce((best, step) => (distance(gate, step) < (best ? distance(gate, best) : NEAR) ? step : best), null);
  const gatesAt = (step) => route.gates.filter((gate) => home(gate) === step)
    .map((gate) => el("div.gate", el("b", `${words(gate.kind)} `), `${gate.detail} `, place(gate)));
  const doubtsAt = (step) => route.doubts.filter((doubt) => doubt.function === step.function)
    .map((doubt) => el("div.gate", el("b", "doubt "), doubt.reason));
  const isLoose = (step) => step && !["direct", "entry"].includes(step.edge);
  return el("ol.route",
    el("li", el("b", route.entry ? `${route.entry.kind} ${route.entry.name} ` : ""), tag(route.actor),
      route.privilege && tag(route.privilege), route.setup !== "user" && tag(route.setup, `setup: ${route.setup}`),
      route.doubts.length > 0 && tag("caveat", "doubtful"),
      route.configs.length > 0 && el("div.muted.small", `config ${route.configs.join(", ")}`), gatesAt(null)),
    route.steps.map((step, index) => set(
      el(isLoose(route.steps[index + 1]) ? "li.loose" : "li",
        el("code", `${step.function} `), isLoose(step) && tag(step.edge), place(step), gatesAt(step), doubtsAt(step)),
      { title: step.text?.trim() ?? "" })));
}

/** One bar for each group, as `kreach scan` prints them, with its parts beneath. */
function partsView(unit) {
  const signed = (value) => `${value > 0 ? "+" : ""}${value.toFixed(1)}`;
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
  return el("div.parts", sorted.map((group) => [
    el("span", group.title), el("span", signed(group.value)),
    el("span.bar", segment(group.value < 0 ? "root" : "gain", Math.abs(group.value) / largest)),
    el("span.muted", group.parts.join(", "))]));
}

function sourceView(unit) {
  // An earlier verdict may cite another version of the file.
  const places = unit.verdicts.flatMap((made) => made.places).filter((at) => at.file === unit.path);
  const isCited = (line, text) => places.some((at) => at.line === line && at.text === text);
  const gap = () => el("div.muted", el("span", "⋮"));
  // That a line locks or allocates needs no sentence of its own.
  const isPlain = (hit) => unit.score_parts.some(({ name }) => name === `api:${hit.name}` || name === `surface:${hit.name}`);
  return el("div.source", unit.source.map(([line, text], index) => {
    const hits = unit.signals.filter((hit) => hit.line_no === line && hit.file === unit.path);
    return [
      index > 0 && unit.source[index - 1][0] !== line - 1 && gap(),
      el(`div${hits.length ? ".signal" : ""}${isCited(line, text) ? ".cited" : ""}`, el("span", line), el("span", text),
        hits.filter(isPlain).map((hit) => set(el("span.aside", hit.name), { title: hit.rationale }))),
      hits.filter((hit) => !isPlain(hit)).map((hit) => el("div.why", el("span"), el("span", el("b", `${hit.name}: `), hit.rationale)))];
  }), unit.source.at(-1)[0] < unit.end_line && gap());
}

function leadView(lead) {
  const isLink = /^https?:\/\//.test(lead.url);
  return el("p", tag(lead.source), isLink ? set(el("a", lead.summary), { href: lead.url }) : lead.summary);
}

function showUnit(unit) {
  for (const each of units) each.row?.classList.remove("chosen");
  rowFor(unit).classList.add("chosen");
  $("#detail").replaceChildren(el("div",
    el("h2", unit.name),
    el("p", `Rank ${unit.rank} `, place({ file: unit.path, line: unit.line }), " ", unit.access.map((name) => tag(name))),
    unit.suspicion && section(`Suspected at line ${unit.asked_line}`, el("p", unit.suspicion)),
    (unit.verdicts.length > 0 || unit.set_aside) && section("Verdict", unit.verdicts.map(verdictView),
      unit.set_aside && el("p.caveat", `Set aside: ${unit.set_aside}`)),
    unit.abridged ? el("p.muted", "Its path and source are left out to keep the page small.")
      : section(driftNote(unit.tree) ? "How it is reached in today's tree" : "How it is reached",
        unit.route ? routeView(unit.route) : el("p.muted", "No path is known. That does not mean unreachable.")),
    section(`Score ${unit.score.toFixed(1)}`, unit.score_parts.length ? partsView(unit) : unit.reasons.map((text) => el("p", text))),
    unit.external_signals.length > 0 && section("Leads, which prove nothing", unit.external_signals.map(leadView)),
    unit.source.length > 0 && section(unit.source_kept ? "Source, as it was read" : "Source in today's tree",
      driftNote(unit.tree) && el("p.caveat", driftNote(unit.tree)),
      !unit.source_kept && unit.verdicts.length > 0 && el("p.caveat", "This review did not keep the text that was read."),
      sourceView(unit)),
    unit.related.length > 0 && section("Read with it", unit.related.map((name) => el("div", el("code", name))))));
  $("#detail").scrollTop = 0;
}

// The table.

const COLUMNS = [
  ["#", "50px", (unit) => unit.rank],
  ["Unit", "auto", (unit) => `${unit.path} ${unit.name}`],
  ["Score", "68px", (unit) => -unit.score],
  ["Access", "120px", (unit) => (LEVELS.includes(unit.access[0]) ? LEVELS.indexOf(unit.access[0]) : LEVELS.length)],
  ["Verdict", "156px", (unit) => OUTCOMES.indexOf(unit.outcome)],
];
const order = { column: 0, sign: 1 };
let matching = [];

function rowFor(unit) {
  const choose = () => { location.hash = `rank-${unit.rank}`; };
  const [first, ...others] = unit.access;
  return unit.row ??= set(
    el("tr", el("td.muted", unit.rank),
      el("td", el("code", unit.name), el("div.muted.small", unit.path)),
      el("td", unit.score.toFixed(1)),
      el("td", first && tag(first), el("div.muted.small", others.join(", "))),
      el("td", unit.outcome !== "not_reviewed" && tag(unit.outcome),
        unit.outcome !== "outdated" && unit.outdated && el("div.caveat.small", "outdated"))),
    {
      tabIndex: 0,
      title: `${unit.entrypoint}\n${unit.access.join(", ")}`,
      onclick: choose,
      onkeydown: (event) => event.key === "Enter" && choose(),
    });
}

const addRows = () => addRowsOf(matching, rowFor);

function showRows() {
  const terms = $("#search").value.toLowerCase().split(/\s+/);
  const allows = (id, values) => !$(id).value || values.includes($(id).value);
  const key = COLUMNS[order.column][2];
  matching = units
    .filter((unit) => terms.every((term) => unit.haystack.includes(term)) && allows("#area", [unit.area])
      && allows("#access", unit.access) && allows("#outcome", [unit.outcome, unit.outdated && "outdated"]))
    .sort((a, b) => order.sign * ((key(a) > key(b)) - (key(a) < key(b))));
  $("#rows tbody").replaceChildren();
  $("#rows").scrollTop = 0;
  addRows();
  $("#shown").textContent = `${matching.length} of ${units.length}`;
  document.querySelectorAll("#rows th").forEach((cell, column) => {
    cell.setAttribute("aria-sort", column !== order.column ? "none" : order.sign > 0 ? "ascending" : "descending");
  });
}

function showTable() {
  offer("#area", units.map((unit) => unit.area).sort(), String);
  offer("#access", units.flatMap((unit) => unit.access).sort());
  offer("#outcome", OUTCOMES.filter((name) => units.some((unit) => unit.outcome === name || (name === "outdated" && unit.outdated))));
  set($("#filters"), { oninput: showRows, onsubmit: (event) => event.preventDefault() });
  $("#rows thead").append(el("tr", COLUMNS.map(([title, width], column) => {
    const cell = set(el("th", el("button", title)), {
      onclick() {
        set(order, { column, sign: order.column === column ? -order.sign : 1 });
        showRows();
      },
    });
    cell.style.width = width;
    return cell;
  })));
  $("#rows").onscroll = addRows;
  showRows();
}

/** The unit that the address names, else the first finding, else the first. */
function showChosen() {
  const unit = units.find((each) => location.hash === `#rank-${each.rank}`)
    ?? units.find((each) => OUTCOMES.indexOf(each.outcome) < 2) ?? units[0];
  if (unit) showUnit(unit);
}

showHeader();
showSurface();
showTable();
showChosen();
addEventListener("hashchange", showChosen);
