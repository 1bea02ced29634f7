// The detectors' warnings in the files of this review.

/** @param {Warning} warning */
function warningDetail(warning) {
  const reviews = reviewsOf(warning.file, warning.function);
  return [
    el("h2", identifier(warning.function)),
    el("p", tag("warning", warning.name), place(warning), " ", tags(attackersOf(warning)), warning.confidence === "doubtful" && tag("doubtful")),
    el("p.lead", warning.summary),
    el("div.source", sourceLine([warning.line, warning.code], ".signal")),
    section("How it comes about", warning.chain.length > 0 && el("ol.route", warning.chain.map((step) =>
      el("li", el("div", step.note), identifier(step.function), " ", place(step))))),
    section("In this review", reviews.map(({ href, title }) => el("p", link(href, title))),
      reviews.length === 0 && el("p.muted", "This function is no unit and has no finding.")),
    section("Its path, and how to dismiss it",
      el("pre", `kreach reach ${warning.file}:${warning.line}\nkreach warnings --dismiss ${warning.id} --reason TEXT`))];
}

function warningsView() {
  const { total, dismissed, shown } = report.warnings ?? { total: 0, dismissed: 0, shown: [] };
  const leftOut = (shown.length < total ? ` These are the best ${shown.length}.` : "")
    + (dismissed > 0 ? ` It leaves out ${counted(dismissed, "dismissed warning")}.` : "");
  /** @type {List<Warning>} */
  const list = {
    name: "warnings",
    title: "Warnings",
    prefix: "warning-",
    items: shown,
    count: total,
    note: `What the detectors suspect in this review's files, best first. A warning is not a finding.${leftOut}`,
    empty: el("p", report.warnings ? `The detectors have no warning in this review's files.${leftOut}` : "Without an index there are no warnings."),
    searchHint: "Function, file or text",
    idOf: (warning) => `warning-${warning.id}`,
    textOf: (warning) => [warning.function, warning.file, warning.name, warning.summary],
    detailOf: warningDetail,
    filters: [{ name: "detector", title: "Any detector", valuesOf: (warning) => [warning.name] },
      accessFilter((warning) => warning), areaFilter((warning) => warning.area)],
    columns: [
      nameColumn("Function", (warning) => ({ name: warning.function, file: `${warning.file}:${warning.line}` })),
      accessColumn((warning) => warning),
      { name: "detector", title: "Detector", keyOf: (warning) => warning.name, cellOf: (warning) => tag("warning", warning.name) }],
  };
  return listView(list);
}
