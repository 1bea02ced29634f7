// The page of `kreach report`.

function main() {
  const drifted = report.units.filter((unit) => driftNote(unit.tree)).length;
  startPage({
    title: report.kernel_version ? `Review of Linux ${report.kernel_version}` : "Review of a kernel",
    about: [report.session, report.profile && `profile ${report.profile}`, report.git_head.slice(0, 12), `kreach ${report.kreach}`],
    caveats: [drifted > 0 && `The tree has moved on: ${counted(drifted, "unit")} moved or changed after being read.`, ...report.caveats],
    figures: findingFigures(),
    views: [findingsView(), warningsView(), surfaceView(), cardsView("read", "What was read", progressCards), unitsView()],
  });
}
