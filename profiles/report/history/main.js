// The page of `kreach history stats`.

/** @type {HistoryStats} */
const stats = embeddedJson("data");

/** @param {string} title @param {string} caption @param {string[]} headings @param {Content[][]} rows */
function chart(title, caption, headings, rows) {
  return card(title, rows.length === 0 ? el("p.muted", "The history has none.") : [el("p.muted.small", caption), table(headings, rows)]);
}

/** @param {string} title @param {string} caption @param {string} kind @param {Share[]} rows */
function shareChart(title, caption, kind, rows) {
  const largest = Math.max(...rows.map((row) => row.count));
  return chart(title, caption, [kind, "Count", "Share", ""],
    rows.map((row) => [row.name, row.count, `${row.percent.toFixed(0)}%`, bar(row.count / largest)]));
}

function charts() {
  const most = Math.max(...stats.quarters.map((row) => row.replies_per_version));
  return [
    shareChart("Reasons for a revision", "Share of revisions; one can have several.", "Reason", stats.reasons),
    shareChart("Where the fix lies", "Share of fixes with known functions, nearest first.", "Place", stats.locality),
    shareChart("Fix patterns", "Share of fixes with a diff; one can have several.", "Pattern", stats.patterns),
    chart("Replies per patch version", "By people, the author included.", ["Quarter", "Versions", "Replies", ""],
      stats.quarters.map((row) => [row.quarter, row.versions, row.replies_per_version.toFixed(1), bar(row.replies_per_version / most)]))];
}

function main() {
  startPage({
    title: "How syzbot's bugs were fixed",
    about: [],
    caveats: [],
    figures: [figure(stats.bugs, "bugs"), figure(stats.fixed, "fixed"), figure(stats.with_patches, "with patch mail"),
      figure(stats.versions, "patch versions"), figure(stats.revisions, "revisions"), figure(stats.revisions_after_review, "of them after review")],
    views: [cardsView("charts", "Charts", charts)],
  });
}
