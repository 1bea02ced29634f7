// One verdict: its argument, its evidence check and its trajectory.

/** @type {Record<string, string>} */
const SUPPORT_MEANINGS = {
  supported: "Supported: nothing that it cites is contradicted, it quotes this function, and it shows a way in.",
  unverified: "Unverified: nothing that it cites is contradicted, but",
  unsupported: "Unsupported: something that it cites is contradicted by the source or the call graph, or a required part is missing. "
    + "The bug may still be real.",
};

/** @param {Verdict} made A finding. */
function supportMeaning(made) {
  return SUPPORT_MEANINGS[made.support ?? ""] + (made.support === "unverified" ? ` ${made.lack}.` : "");
}

/** What is no longer so has no colour. @param {Verdict} made */
function verdictTags(made) {
  const isPast = made.superseded || !made.stands;
  const names = [made.verdict, made.support ?? ""].filter(Boolean);
  return [
    made.superseded && tag("superseded"),
    names.map((name) => tag(isPast ? "past" : name, words(name))),
    made.refutation && tag(isPast || !made.is_finding ? "past" : made.refutation.outcome, made.refutation.outcome),
    made.mark && tag(made.mark.mark, `marked ${made.mark.mark}`),
    made.merged_into !== null && tag("merged", `same cause as ${made.merged_into}`),
    made.outdated && tag("outdated")];
}

/** @param {Verdict} made */
function argumentView({ answer, classification }) {
  return facts([["Entry point", answer.entry_point], ["Attacker controls", answer.controlled_state],
    ["What goes wrong", answer.broken_invariant], ["Why checks fail", answer.why_checks_fail], ["Impact", answer.impact],
    ["Assumption", answer.assumption], ["Possibly known", classification.matches.join("\n")]]);
}

/** @param {Verdict} made */
function evidenceView(made) {
  const groups = ["contradicted", "missing", "unchecked", "confirmed"]
    .map((result) => made.evidence.filter((claim) => claim.result === result)).filter((group) => group.length > 0);
  return groups.length > 0 && fold(
    `Claims: ${groups.map((group) => `${group.length} ${group[0].result}`).join(", ")}`,
    el("ul.claims", groups.flat().map((claim) => el("li", tag(claim.result),
      el("div", el("span.muted", `${claim.kind} `), el("code", claim.claim), el("div.muted.small", claim.detail))))),
    made.support === "unsupported");
}

/** @param {Verdict} made */
function trajectoryView({ trajectory: run, trajectory_file: file }) {
  if (!run) return null;
  const events = run.events.map((each) => fold(
    [`${words(each.kind)} ${each.name} `, each.kind === "tool_call" && el("code", each.input.slice(0, 100)),
      each.seconds !== null && el("span.muted", ` ${each.seconds} s`)],
    [each.input && el("pre", each.input), each.output && el("pre", each.output)]));
  return fold(`Trajectory: ${`${run.runner} ${run.model}`.trim()}, ${counted(run.tokens.input + run.tokens.output, "token")}, ${run.seconds} s`,
    [events.slice(0, -1), caveat(run.events_left_out > 0 && `${counted(run.events_left_out, "event")} left out here. See ${file}.`),
      events.at(-1)]);
}

/** A verdict in a box, for a unit's history or as a finding's refutation. @param {Verdict} made */
function verdictView(made) {
  const title = made.outcome ? `Attempt to refute verdict ${made.number}: ${made.outcome}` : `Verdict ${made.id}`;
  return el(made.superseded ? "div.verdict.past" : "div.verdict",
    el("p", el("b", made.is_finding ? link(`#finding-${made.id}`, `Finding ${made.id}`) : title), " ",
      made.outcome && !made.is_finding ? tag("past", words(made.verdict)) : verdictTags(made)),
    made.is_finding && made.outcome && el("p.small", title),
    made.follow_up > 0 && el("p.small", `Follow-up ${made.follow_up}, on `, el("code", made.target), made.question && `: ${made.question}`),
    caveat(made.outdated && "This verdict is about an earlier version of the code."),
    made.notes && el("p.prose", made.notes),
    made.next_target && el("p.small", "It asks to read ", el("code", made.next_target)),
    // A finding has a view of its own for the rest.
    !made.is_finding && [argumentView(made), made.places.length > 0 && fold(`Cited lines: ${made.places.length}`, citationsView(made)),
      evidenceView(made), trajectoryView(made)]);
}
