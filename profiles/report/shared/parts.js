// The small parts from which every page is put together.

const LEVELS = ["user", "userns", "root"];

/** @type {Map<string, string>} */
const WORDS = new Map([["user", "any user"], ["userns", "user namespace"], ["cve_candidate", "CVE candidate"],
  ["not_cve_candidate", "not a CVE candidate"], ["not_local", "no local path"], ["no_path", "no path known"]]);

/** A value of the data, as a reader is shown it. @param {string} name */
function words(name) {
  return WORDS.get(name) ?? name.replaceAll("_", " ");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A label in the colour of `name`. @param {string} name @param {string} [text] */
function tag(name, text = words(name)) {
  return withAttributes(el("span.tag", text), { "data-tone": name });
}

/** @param {{file: string, line?: number}} at */
function place(at) {
  return el("span.muted.small", at.line ? `${at.file}:${at.line}` : at.file);
}

/** Lets a long name or path break after "_" or "/". @param {string} text */
function breakable(text) {
  return text.split(/(?<=[^_][_/])/).map((part) => [part, el("wbr")]);
}

/** @param {string} name */
function identifier(name) {
  return el("code", breakable(name));
}

/** Nothing if it has no content. @param {string} title @param {Content[]} body */
function section(title, ...body) {
  const content = flatten(body);
  return content.length > 0 && el("section", el("h3", title), content);
}

/** @param {Content} summary @param {Content} body @param {boolean} [isOpen] */
function fold(summary, body, isOpen = false) {
  return withAttributes(el("details", el("summary", summary), body), { open: isOpen && "" });
}

/** Nothing if there is no text. @param {Content} text */
function caveat(text) {
  return text && el("p.caveat", text);
}

/** Terms and their values, less those without one. @param {[string, Content][]} pairs */
function facts(pairs) {
  const known = pairs.filter(([, value]) => flatten(value).length > 0);
  return known.length > 0 && el("dl", known.map(([term, value]) => [el("dt", term), el("dd", value)]));
}

/** @param {number} share From 0 to 1. @param {string} [tone] */
function bar(share, tone = "") {
  const length = withAttributes(el("i"), { "data-tone": tone });
  length.style.width = `${100 * (share || 0)}%`;
  return el("span.bar", length);
}

/** A small table whose rows begin with their names. @param {string[]} headings @param {Content[][]} rows */
function table(headings, rows) {
  return el("table.plain", el("thead", el("tr", headings.map((text) => el(text ? "th" : "td", text)))),
    el("tbody", rows.map(([name, ...cells]) =>
      el("tr", withAttributes(el("th", name), { scope: "row" }), cells.map((cell) => el("td", cell))))));
}

/** @param {string} title @param {Content[]} body */
function card(title, ...body) {
  return el("section.card", el("h2", title), body);
}

/** @param {number} count @param {string} label @param {string} [href] Where what it counts is listed. */
function figure(count, label, href) {
  return withAttributes(el(href ? "a.figure" : "div.figure", el("b", count), " ", el("span", label)), { href: href ?? false });
}

/** What a lone local attacker needs, and then the other actors. A stored review may lack `needs`. @param {Access} access */
function attackersOf({ privilege, setup, needs, actors }) {
  const local = needs ?? (privilege && LEVELS[Math.max(LEVELS.indexOf(privilege), LEVELS.indexOf(setup ?? ""))]);
  const all = [...(local ? [local] : []), ...actors.filter((actor) => actor !== "local")];
  return all.length > 0 ? all : ["no_path"];
}

/** The most exposed is the least. @param {string[]} attackers */
function exposureOrder(attackers) {
  const order = ["network", "user", "userns", "guest", "peripheral", "image", "root", "no_path"];
  return Math.min(...attackers.map((name) => order.indexOf(name)));
}

/** @param {string[]} names */
function tags(names) {
  return names.map((name) => [tag(name), " "]);
}
