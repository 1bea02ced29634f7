// The page of `kreach cves`.

/** @type {CveAnswer} */
const answer = embeddedJson("data");

/** @param {string} name */
function reachLabel(name) {
  return answer.reached_by.find((row) => row.name === name)?.label ?? words(name);
}

/** Who reaches it if it is affected, or else its status. @param {Cve} cve */
function stateOf(cve) {
  return (cve.status === "affected" && cve.reached_by) || cve.status;
}

/** @param {Cve} cve */
function cveDetail(cve) {
  return [
    el("h2", cve.id), el("p.lead", cve.title), el("p", tag(cve.status), cve.change && tag(cve.change)), el("p", cve.reason),
    cve.cvss && el("p.muted.small", `The CNA's score is ${cve.cvss.score}: ${cve.cvss.vector}`),
    cve.reached_by && section("Who can get there", el("p", reachLabel(cve.reached_by)),
      cve.actors.length > 0 && el("p", tags(attackersOf(cve)), cve.confidence === "doubtful" && tag("doubtful"))),
    cve.located_by && section(`Functions, by the ${cve.located_by}`, cve.functions.map((one) => el("p", identifier(one.name), " ", place(one))),
      cve.functions.length === 0 && el("p.muted", "None is named, so the most exposed one of its files counts.")),
    section("Files", cve.files.map((one) => el("p", el("code", `${one.path} `), tag(one.state)))),
    cve.located_by && section("Its path and its measures", el("pre", `kreach cves ${cve.id}`))];
}

function cvesView() {
  const order = new Map(answer.cves.map((cve, index) => [cve, index]));
  /** @type {List<Cve>} */
  const list = {
    name: "cves",
    title: "CVEs",
    prefix: "CVE-",
    items: answer.cves,
    empty: el("p", "No CVE is left to list."),
    searchHint: "CVE, title, function or file",
    idOf: (cve) => cve.id,
    textOf: (cve) => [cve.id, cve.title, ...cve.functions.map((one) => one.name), ...cve.files.map((one) => one.path)],
    detailOf: cveDetail,
    filters: [
      { name: "status", title: "Any status", valuesOf: (cve) => [cve.status] },
      { name: "access", title: "Any attacker", valuesOf: (cve) => (cve.status === "affected" ? [stateOf(cve)] : []), labelOf: reachLabel },
      { name: "change", title: "Changed or not", valuesOf: (cve) => (cve.change ? [cve.change] : []) }],
    columns: [
      nameColumn("CVE", (cve) => ({ name: cve.id, file: cve.title })),
      { name: "status", title: "Reached by, or status", keyOf: (cve) => order.get(cve) ?? 0, cellOf: (cve) => tag(stateOf(cve)) },
      { name: "score", title: "Score", isNumber: true, isLargestFirst: true, keyOf: (cve) => cve.cvss?.score ?? -1, cellOf: (cve) => cve.cvss?.score.toFixed(1) }],
    sort: "status",
  };
  return listView(list);
}

function summaryCards() {
  const largest = Math.max(...answer.reached_by.map((row) => row.count));
  return [
    card("Who can get to the affected code", table(["Attacker", "CVEs", ""], answer.reached_by.map(({ name, label, count }) =>
      [count > 0 ? link(hrefOf("cves", { access: name }), label) : label, count, bar(count / largest, name)]))),
    card("What closes the most", answer.measures.length === 0 && el("p", "No measure was found."),
      answer.measures.map((one) => fold(`${one.title}: closes ${one.closes.length}`, [
        el("p.small", `In ${one.where}:`), el("pre", one.text), one.notes.map((text) => el("p.muted.small", text)),
        el("p.small", one.closes.map((id) => [link(hrefOf(id), id), " "]))]))),
    card("From the records to this build", facts(answer.funnel.map(({ label, count, remark }) => [label, [count, remark && `; ${remark}`]])))];
}

function main() {
  startPage({
    title: `CVEs of Linux ${answer.kernel_version}`,
    about: [answer.records_commit && `records of commit ${answer.records_commit.slice(0, 12)}`, `kreach ${answer.kreach}`,
      "“no path found” does not mean unreachable"],
    caveats: answer.caveats,
    figures: answer.funnel.map((stage) => figure(stage.count, stage.label)),
    views: [cvesView(), cardsView("summary", "Attackers and measures", summaryCards)],
  });
}
