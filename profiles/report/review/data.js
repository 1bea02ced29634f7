// The review, and what the page derives from it.

/** @type {ReviewReport} */
const report = embeddedJson("data");
report.units.sort((a, b) => a.rank - b.rank);

/** The best of several comes first in each. */
const VERDICTS = ["cve_candidate", "plausible_security_bug", "latent_bug", "needs_more_context", "not_cve_candidate"];
const SUPPORTS = ["supported", "unverified", "unsupported"];
const STANDINGS = ["stands", "merged", "refuted", "marked_false"];

/** Those that `kreach status` lists, in the order in which they are worth reading. @type {Finding[]} */
const findings = report.units
  .flatMap((unit) => unit.verdicts.filter((made) => made.is_finding).map((made) => ({ made, unit, code: made.own_code ?? unit })))
  .sort((a, b) => findingOrder(a) - findingOrder(b) || a.made.id - b.made.id);

/** @param {Finding} finding */
function findingOrder({ made, code }) {
  const support = made.mark ? -1 : SUPPORTS.indexOf(made.support ?? "");
  return [STANDINGS.indexOf(standingOf(made)), support, VERDICTS.indexOf(made.verdict), exposureOrder(attackersOf(code))]
    .reduce((order, digit) => 10 * order + digit);
}

/** @param {Verdict} made A finding. */
function standingOf(made) {
  if (made.merged_into) return "merged";
  if (made.stands) return "stands";
  return made.mark ? "marked_false" : "refuted";
}

/** @param {Code} code */
function nameOf(code) {
  return code.function ?? code.path.replace(/.*\//, "");
}

/** @param {Drift} tree */
function driftNote(tree) {
  if (tree.state === "moved") return `This function has since moved to line ${tree.line}.`;
  return tree.state === "changed" && "This code has changed in the tree since it was read.";
}

/** @param {Finding} finding */
function findingLink({ made, code }) {
  return link(`#finding-${made.id}`, `Finding ${made.id} in ${nameOf(code)}`);
}

/** The units and the findings on one function. @param {string} file @param {string} name */
function reviewsOf(file, name) {
  /** @param {Code} code */
  const isIt = (code) => code.path === file && code.function === name;
  return [...report.units.filter(isIt).map(({ rank }) => ({ href: `#rank-${rank}`, title: `Rank ${rank}` })),
    ...findings.filter(({ code }) => isIt(code)).map(({ made }) => ({ href: `#finding-${made.id}`, title: `Finding ${made.id}` }))];
}

/** A function's name, as a link if the page has more on it. @param {string} file @param {string} name */
function functionLink(file, name) {
  const [first] = reviewsOf(file, name);
  return first ? link(first.href, identifier(name)) : identifier(name);
}
