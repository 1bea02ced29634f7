// A page's header, and its views, of which the address names one.

/** @param {string} name @param {string} title @param {() => Content} content @returns {View} */
function cardsView(name, title, content) {
  return { name, title, show: () => mount(el("div.cards", content())) };
}

/** Makes `node` the content of the page. @param {HTMLElement} node */
function mount(node) {
  if (!node.isConnected) fill(byId("main"), node);
}

/** @param {Page} page */
function startPage({ title, about, caveats, figures, views }) {
  document.title = `kreach: ${title}`;
  const notice = withAttributes(el("p.notice"), { id: "notice", role: "alert" });
  fill(byId("header"),
    el("div", el("h1", title), el("p.muted.small", about.filter(Boolean).join(" · ")), caveats.map(caveat)),
    el("div.figures", figures));
  const tabs = views.map((view) => link(hrefOf(view.name), view.title, view.count !== undefined && [" ", el("span.muted", view.count)]));
  fill(byId("views"), views.length > 1 && tabs, notice);

  /** @param {boolean} hasMoved False for the page's first view. */
  function show(hasMoved) {
    const { target } = currentAddress();
    const view = views.find((each) => each.name === target || (each.prefix && target.startsWith(each.prefix))) ?? views[0];
    const isMissing = target && target !== view.name && !view.has?.(target);
    fill(notice, isMissing && `This page has no “${target}”.`);
    tabs.forEach((tab, index) => withAttributes(tab, { "aria-current": views[index] === view && "page" }));
    if (hasMoved) byId("views").scrollIntoView();
    view.show(hasMoved);
  }
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => show(true));
  show(false);
}
