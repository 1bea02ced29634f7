// The page of `kreach cves`. It follows common.js.

const labels = new Map(data.reached_by.map((row) => [row.name, row.label]));
const cves = data.cves.map((cve) => ({
  ...cve,
  haystack: [cve.id, cve.title, ...cve.functions.map((one) => one.name), ...cve.files.map((one) => one.path)].join(" ").toLowerCase(),
}));
let matching = [];

function showHeader() {
  document.title = `kreach: CVEs of Linux ${data.kernel_version}`;
  $("#header").append(
    el("div", el("h1", `CVEs of Linux ${data.kernel_version}`),
      el("p.muted.small", [data.records_commit && `records of commit ${data.records_commit.slice(0, 12)}`, `kreach ${data.kreach}`,
        "no path found is not unreachable"].filter(Boolean).join(" · ")),
      data.caveats.map((text) => el("p.caveat.small", text))),
    ...data.funnel.map((stage) => set(figure(stage.count, stage.label), { title: stage.remark })));
}

function showSurface() {
  const widest = Math.max(1, ...data.reached_by.map((row) => row.count));
  const line = (row) => set(
    el("button.area", el("span", row.label), el("span.muted", row.count), el("span.bar", segment(row.name, row.count / widest))),
    {
      disabled: !row.count,
      title: row.label,
      onclick() {
        $("#access").value = $("#access").value === row.name ? "" : row.name;
        showRows();
      },
    });
  const measure = (one) => el("details", el("summary", `${one.title}: closes ${one.closes.length}`),
    el("p.small", `In ${one.where}:`), el("pre", one.text), one.notes.map((text) => el("p.muted.small", text)),
    el("p.small", one.closes.map((id) => [set(el("a", id), { href: `#${id}` }), " "])));
  $("#surface").append(el("div.areas", data.reached_by.map(line)), ...data.measures.map(measure));
}

function showCve(cve) {
  $("#rows tr.chosen")?.classList.remove("chosen");
  rowFor(cve).classList.add("chosen");
  const access = [cve.needs && tag(cve.needs), cve.actors.filter((actor) => actor !== "local").map((actor) => tag(actor)),
    cve.confidence === "doubtful" && tag("caveat", "doubtful")];
  $("#detail").replaceChildren(el("div",
    el("h2", cve.id), el("p", cve.title), el("p", tag(cve.status), cve.change && tag("caveat", cve.change)), el("p", cve.reason),
    cve.cvss && el("p.muted.small", `The CNA's score is ${cve.cvss.score}: ${cve.cvss.vector}`),
    cve.reached_by && section("Who can get there", el("p", labels.get(cve.reached_by)), el("p", access)),
    cve.located_by && section(`Functions, by the ${cve.located_by}`,
      cve.functions.map((one) => el("p", el("code", `${one.name} `), place(one))),
      !cve.functions.length && el("p.muted", "None is named, so the most exposed one of its files counts.")),
    cve.files.length > 0 && section("Files", cve.files.map((one) => el("p", el("code", `${one.path} `), tag(one.state)))),
    cve.located_by && section("Its path and its measures", el("pre", `kreach cves ${cve.id}`))));
}

function rowFor(cve) {
  const choose = () => { location.hash = cve.id; };
  return cve.row ??= set(
    el("tr", el("td", el("code", cve.id)), el("td", cve.title),
      el("td", tag(cve.status === "affected" ? cve.reached_by : cve.status)), el("td", cve.cvss?.score.toFixed(1))),
    { tabIndex: 0, title: cve.title, onclick: choose, onkeydown: (event) => event.key === "Enter" && choose() });
}

function showRows() {
  const terms = $("#search").value.toLowerCase().split(/\s+/);
  const allows = (id, value) => !$(id).value || $(id).value === value;
  matching = cves.filter((cve) => terms.every((term) => cve.haystack.includes(term)) && allows("#status", cve.status)
    && allows("#access", cve.status === "affected" && cve.reached_by) && allows("#change", cve.change));
  $("#rows tbody").replaceChildren();
  $("#rows").scrollTop = 0;
  addRowsOf(matching, rowFor);
  $("#shown").textContent = `${matching.length} of ${cves.length}`;
}

function showChosen() {
  const cve = cves.find((each) => location.hash === `#${each.id}`) ?? cves[0];
  if (cve) showCve(cve);
}

offer("#status", cves.map((cve) => cve.status));
offer("#access", data.reached_by.filter((row) => row.count).map((row) => row.name), (name) => labels.get(name));
offer("#change", cves.map((cve) => cve.change).filter(Boolean));
$("#change").hidden = $("#change").length === 1;
set($("#filters"), { oninput: showRows, onsubmit: (event) => event.preventDefault() });
$("#rows").onscroll = () => addRowsOf(matching, rowFor);
showHeader();
showSurface();
showRows();
showChosen();
addEventListener("hashchange", showChosen);
