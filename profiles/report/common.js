// Everything from the data reaches the page through el(), as text.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);

/** el("p.note", "text", child, ...). Children that are null, false or "" are left out. */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const set = Object.assign;
const words = (name) => name.replaceAll("_", " ").replace("cve", "CVE");
const tag = (name, text = words(name)) => el(`span.tag.${name}`, text);
const place = (at) => el("span.muted.small", at.file && (at.line ? `${at.file}:${at.line}` : at.file));
const section = (title, ...body) => [el("h3", title), body];
function segment(kind, share) {
  const node = el(`i.${kind}`);
  node.style.width = `${100 * share}%`;
  return node;
}
const figure = (number, label) => el("div.figure", el("b", number), el("span.muted.small", label));
const offer = (id, values, label = words) => $(id).append(...[...new Set(values)].map((value) => set(el("option", label(value)), { value })));

/** Laying out a table is what takes time, so rows are added as the reader nears its end. */
function addRowsOf(items, rowFor) {
  const BATCH = 100;
  const list = $("#rows"), body = $("#rows tbody");
  if (body.rows.length > 0 && list.scrollHeight - list.scrollTop > 3 * list.clientHeight) return;
  body.append(...items.slice(body.rows.length, body.rows.length + BATCH).map(rowFor));
}
