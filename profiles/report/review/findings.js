// The findings, each under its own function.

/** @type {Record<string, string>} */
const BUCKET_MEANINGS = {
  provenance_unknown: "The tree has no git state, so kreach cannot tell whether the code is as upstream has it.",
  dirty_tree_suspect: "The tree has local changes, which may be the cause.",
  known_issue: "It matches a known report.",
  new_candidate: "It matches no report that kreach was given. That is no claim of novelty.",
};

/** @param {Finding} finding */
function findingDetail({ made, code, unit }) {
  const refutation = unit.verdicts.find((each) => each.id === made.refutation?.id);
  const others = findings.filter((each) => each.made.id === made.merged_into || made.merged.includes(each.made.id));
  return [
    el("h2", identifier(nameOf(code))),
    el("p", `Finding ${made.id} `, place({ file: code.path, line: code.line })),
    el("p", verdictTags(made), el("span.muted.small", " reached by "), tags(attackersOf(code))),
    caveat(made.support !== "supported" && supportMeaning(made)),
    caveat(made.outdated && "This verdict is about an earlier version of the code."),
    made.mark?.notes && el("p.prose", el("b", `Marked ${made.mark.mark}: `), made.mark.notes),
    made.notes && el("p.prose.lead", made.notes),
    el("div.pair", section("The argument", argumentView(made)), routeSection(code)),
    section("The lines that it cites", citationsView(made)),
    section("Evidence check", made.support === "supported" && el("p", supportMeaning(made)), evidenceView(made),
      !made.mark && el("p.muted", report.notice)),
    section("Refutation", refutation ? verdictView(refutation) : el("p.muted", "Nobody has tried to refute it.")),
    sourceSection(code, [made]),
    section("Warnings in this function", report.warnings?.shown.filter((each) => each.file === code.path && each.function === code.function)
      .map((each) => el("p", link(`#warning-${each.id}`, `Line ${each.line}`), `: ${each.summary}`))),
    section("Same root cause", others.map((each) => el("p", findingLink(each)))),
    section("Where it comes from",
      el("p", made.outcome ? `An attempt to refute verdict ${made.number} of ` : made.follow_up > 0 ? "A follow-up of " : "The review of ",
        link(`#rank-${unit.rank}`, `rank ${unit.rank}, ${nameOf(unit)}`), ". ", BUCKET_MEANINGS[made.classification.bucket]),
      trajectoryView(made)),
    section("A draft to check and send", el("pre", `kreach report REVIEW_DIR --finding ${made.id}`))];
}

/** What the filter of that name finds it under. @param {Verdict} made */
function standingsOf(made) {
  const names = [standingOf(made)];
  if (made.refutation && made.refutation.outcome !== "refuted") names.push(made.refutation.outcome);
  if (made.mark && made.stands) names.push(made.mark.mark);
  return made.outdated ? [...names, "outdated"] : names;
}

function findingsView() {
  /** @type {List<Finding>} */
  const list = {
    name: "findings",
    title: "Findings",
    prefix: "finding-",
    items: findings,
    count: findings.filter(({ made }) => standingOf(made) === "stands").length,
    empty: el("p", "This review has no finding so far. See ", link("#read", "what has been read"), " and ",
      link("#units", "the ranked units"), "."),
    searchHint: "Function, file or text",
    idOf: ({ made }) => `finding-${made.id}`,
    textOf: ({ made, code }) => [code.function, code.path, made.target, made.notes, made.answer.entry_point, made.answer.impact],
    detailOf: findingDetail,
    filters: [
      { name: "verdict", title: "Any verdict", valuesOf: ({ made }) => [made.verdict] },
      { name: "evidence", title: "Any evidence", valuesOf: ({ made }) => [made.support ?? ""] },
      { name: "standing", title: "Any standing", valuesOf: ({ made }) => standingsOf(made) },
      accessFilter(({ code }) => code),
      areaFilter(({ code }) => code.area)],
    columns: [
      { name: "id", title: "Id", isNumber: true, keyOf: ({ made }) => made.id, cellOf: ({ made }) => String(made.id) },
      nameColumn("Function", ({ code }) => ({ name: nameOf(code), file: code.path })),
      accessColumn(({ code }) => code),
      { name: "verdict", title: "Verdict", keyOf: findingOrder, cellOf: ({ made }) => verdictTags(made) }],
    sort: "verdict",
  };
  return listView(list);
}

/** As in `kreach status` and in SARIF, the findings of one root cause count once. */
function findingFigures() {
  /** @param {string} standing @param {string} [evidence] */
  const figureOf = (standing, evidence = "") => {
    const count = findings.filter(({ made }) => standingOf(made) === standing && (!evidence || made.support === evidence)).length;
    return (count > 0 || evidence) && figure(count, evidence || words(standing), hrefOf("findings", { standing, evidence }));
  };
  return [SUPPORTS.map((support) => figureOf("stands", support)), figureOf("refuted"), figureOf("marked_false")];
}
