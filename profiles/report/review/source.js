// Source text, with its cited lines and its signals.

/** @param {NumberedLine} line @param {string} classes @param {Content} [aside] */
function sourceLine([number, text], classes, aside) {
  return el(`div${classes}`, el("span", String(number)), el("span", text, aside));
}

/** Each cited line among its neighbours, under what it is said to show. @param {Verdict} made */
function citationsView(made) {
  return made.places.map((at) => el("div.citation",
    el("p", at.file === made.root_cause?.file && at.line === made.root_cause.line && tag("cause", "root cause"),
      at.shows && `${at.shows} `, place(at)),
    el("div.source", at.context.map((line) => sourceLine(line, line[0] === at.line ? ".cited" : "")))));
}

/** @param {Code | Unit} code @param {Citation[]} citations */
function sourceView(code, citations) {
  const gap = () => el("div.muted", el("span", "⋮"));
  const scored = "score_parts" in code ? code.score_parts.map(({ name }) => name) : [];
  // That a line locks or allocates needs no sentence of its own.
  /** @param {{name: string}} hit */
  const isPlain = ({ name }) => scored.includes(`api:${name}`) || scored.includes(`surface:${name}`);
  return el("div.source", code.source.map(([number, text], index) => {
    const hits = code.signals.filter((hit) => hit.line_no === number && hit.file === code.path);
    // An earlier verdict may cite another version of the file.
    const isCited = citations.some((at) => at.file === code.path && at.line === number && at.text === text);
    return [
      index > 0 && code.source[index - 1][0] !== number - 1 && gap(),
      sourceLine([number, text], `${hits.length > 0 ? ".signal" : ""}${isCited ? ".cited" : ""}`,
        hits.filter(isPlain).map((hit) => withAttributes(el("span.aside", hit.name), { title: hit.rationale }))),
      hits.filter((hit) => !isPlain(hit)).map((hit) => el("div.why", el("span"), el("span", el("b", `${hit.name}: `), hit.rationale)))];
  }), code.source[code.source.length - 1][0] < code.end_line && gap());
}

/** @param {Code} code @param {Verdict[]} verdicts Those that are about it. */
function sourceSection(code, verdicts) {
  return code.source.length > 0 && section(code.source_kept ? "Source, as it was read" : "Source in today's tree",
    caveat(driftNote(code.tree)),
    caveat(!code.source_kept && verdicts.length > 0 && "This review did not keep the text that was read."),
    sourceView(code, verdicts.flatMap((made) => made.places)));
}
