// The path from an entry point to a function, with its gates.

/** @param {Gate} gate */
function gateView(gate) {
  return el("div.gate", el("b", `${words(gate.kind)} `), `${gate.detail} `, place(gate));
}

/** A gate is drawn at the step whose line is nearest after it, or else at the entry. @param {Route} route @param {Gate} gate */
function stepOfGate(route, gate) {
  const NEAR = 300;
  return route.steps.filter((step) => step.file === gate.file && step.line >= gate.line && step.line < gate.line + NEAR)
    .sort((a, b) => a.line - b.line)[0];
}

/** @param {Route} route */
function routeView(route) {
  /** @param {Step} [step] */
  const gatesAt = (step) => route.gates.filter((gate) => stepOfGate(route, gate) === step).map(gateView);
  /** @param {Step} [step] */
  const isLoose = (step) => step !== undefined && !["direct", "entry"].includes(step.edge);
  const last = route.steps.at(-1);
  return el("ol.route",
    el("li", route.entry && el("b", `${route.entry.kind} ${route.entry.name} `), tag(route.actor),
      route.privilege && tag(route.privilege), route.setup !== "user" && tag(route.setup, `set up by ${words(route.setup)}`),
      route.doubts.length > 0 && tag("doubtful"),
      route.configs.length > 0 && el("div.muted.small", `Needs the options ${route.configs.join(", ")}`), gatesAt()),
    route.steps.map((step, index) => el(isLoose(route.steps[index + 1]) ? "li.loose" : "li",
      step === last ? identifier(step.function) : functionLink(step.file, step.function), " ",
      isLoose(step) && tag(step.edge), withAttributes(place(step), { title: step.text?.trim() ?? false }), gatesAt(step),
      step === last && route.inner_gates.map(gateView),
      route.doubts.filter((doubt) => doubt.function === step.function).map((doubt) => el("div.gate", el("b", "doubt "), doubt.reason)))));
}

/** @param {Code} code */
function routeSection(code) {
  if (code.abridged) return el("p.muted", "Its path and its source are left out to keep the page small.");
  return section(driftNote(code.tree) ? "How it is reached in today's tree" : "How it is reached",
    code.route ? routeView(code.route) : el("p.muted", "No path is known. That does not mean unreachable."));
}
