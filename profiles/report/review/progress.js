// How much of the kernel the review has read.

/** @param {number} part @param {number} whole 0 if it is not known. */
function shareText(part, whole) {
  if (whole === 0) return part;
  const percent = 100 * part / whole;
  return [`${part > 0 && percent < 0.1 ? "under 0.1" : percent.toFixed(1)}%`, el("div.muted.small", part, " of ", whole)];
}

function progressCards() {
  const { read, sweeps, unit_count: unitCount, tokens } = report.progress;
  const outcomes = report.units.map(outcomesOf);
  const answered = sweeps.filter((sweep) => sweep.suspects).length;
  return [
    card("Attack surface read",
      el("p.muted.small", "A function has been read if it has a verdict or was in an answered sweep. That does not show it to be free of bugs."),
      read.length === 0 ? el("p", "Nothing has been read yet.") : table(["Attacker", "Functions", "Lines"], read.map((row) =>
        [words(row.attacker), shareText(row.functions_read, row.functions), shareText(row.lines_read, row.lines)]))),
    card("Units",
      el("p.muted.small", `${counted(unitCount, "unit")}. One with follow-ups can have several verdicts.`,
        tokens > 0 && ` The answers took ${counted(tokens, "token")}.`),
      table(["Verdict", "Units"], OUTCOMES.flatMap((verdict) => {
        const count = outcomes.filter((names) => names.includes(verdict)).length;
        return count > 0 ? [[link(hrefOf("units", { verdict }), words(verdict)), count]] : [];
      }))),
    sweeps.length > 0 && card("Sweeps", el("p.muted.small", `${answered} of ${sweeps.length} answered.`),
      answered > 0 && table(["Sweep", "Functions", "Suspects"], sweeps.flatMap(({ title, functions, suspects }, index) => (suspects
        ? [[`${index + 1}. ${title}`, functions, suspects.length === 0 ? "none" : suspects.map((rank) => [link(`#rank-${rank}`, `rank ${rank}`), " "])]]
        : []))))];
}
