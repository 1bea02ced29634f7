// All that a reader has chosen is in the address, as in #finding-3?evidence=supported&sort=-name,
// so that a reload, a shared link and Back all give the same view.

/** @returns {Address} */
function currentAddress() {
  const [target, ...query] = location.hash.slice(1).split("?");
  return { target, choices: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** @param {string} target A view or an item. @param {Record<string, string>} [choices] */
function hrefOf(target, choices = {}) {
  const query = String(new URLSearchParams(Object.entries(choices).filter(([, value]) => value)));
  return `#${target}${query && "?"}${query}`;
}

/** @param {Address} address @param {boolean} isStep Whether Back should undo it. */
function storeAddress({ target, choices }, isStep) {
  const href = hrefOf(target, choices);
  if (href !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", href);
  // What it says was about the last address.
  fill(byId("notice"));
}
