// Making elements. Everything from a page's data reaches it through el(), as text.

/** @param {string} id @returns {any} The value in a script element of JSON. */
function embeddedJson(id) {
  return JSON.parse(byId(id).textContent ?? "");
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Content} content @returns {(Node | string)[]} Without what is null, false or "". */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  if (typeof content === "number") return [content.toLocaleString("en")];
  return content ? [content] : [];
}

/** el("p.note", "text", child, ...). @param {string} spec @param {Content[]} children */
function el(spec, ...children) {
  const [name, ...classes] = spec.split(".");
  const node = document.createElement(name);
  if (classes.length > 0) node.className = classes.join(" ");
  return fill(node, children);
}

/** Replaces a node's children. @param {HTMLElement} node @param {Content[]} children */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of flatten(children)) node.append(child);
  return node;
}

/** @param {HTMLElement} node @param {Record<string, string | number | false>} values False removes one. */
function withAttributes(node, values) {
  for (const [name, value] of Object.entries(values)) {
    if (value === false) node.removeAttribute(name);
    else node.setAttribute(name, String(value));
  }
  return node;
}

/** @param {string} href @param {Content[]} children */
function link(href, ...children) {
  return withAttributes(el("a", children), { href });
}

/** @param {Content} label @param {() => void} action */
function button(label, action) {
  const node = withAttributes(el("button", label), { type: "button" });
  node.onclick = action;
  return node;
}
