// A list of items beside the details of one. A narrow window shows one of the two at a time.

/** Laying out a table is what takes time, so it holds only this many rows. */
const PAGE_ROWS = 100;

/** As in page.css. */
function isNarrow() {
  return matchMedia("(max-width: 900px)").matches;
}

/** @template T @param {List<T>} list @returns {View} */
function listView(list) {
  const items = new Map(list.items.map((item) => [list.idOf(item), item]));
  /** @type {ListBrowser<T> | undefined} */
  let browser;
  return {
    name: list.name,
    title: list.title,
    prefix: list.prefix,
    count: list.count ?? list.items.length,
    has: (id) => items.has(id),
    show(hasMoved) {
      if (items.size === 0) mount(el("div.cards", card(list.title, list.empty)));
      else (browser ??= new ListBrowser(list, items)).show(hasMoved);
    },
  };
}

/** @template T */
class ListBrowser {
  /** @type {T[]} */
  matching = [];
  /** The item whose details are shown, and whose row is the table's one tab stop. @type {T | undefined} */
  current;
  /** The index in `matching` of the first row. */
  first = 0;
  /** The choices that the rows were made for. */
  drawnFor = "";

  /** @param {List<T>} list @param {Map<string, T>} items By id. */
  constructor(list, items) {
    this.list = list;
    this.items = items;
    this.select = selectorOf(list);
    this.filters = filterForm(list, (name, value) => this.choose(name, value));
    this.headings = list.columns.map((column) =>
      el(column.isNumber ? "th.number" : "th", button(column.title, () => this.sortBy(column))));
    this.body = el("tbody");
    this.body.onkeydown = (event) => this.press(event);
    this.rows = el("div.rows", withAttributes(el("table", el("thead", el("tr", this.headings)), this.body),
      { role: "grid", "aria-label": list.title }));
    this.shown = withAttributes(el("span.shown"), { role: "status" });
    this.pager = [button("Previous", () => this.turn(-1)), button("Next", () => this.turn(1))];
    this.detail = withAttributes(el("article.detail"), { tabindex: 0, "aria-label": "Details" });
    this.detail.onkeydown = (event) => {
      if (event.key === "Escape") this.close();
    };
    this.root = el(list.room ? `div.browser.${list.room}` : "div.browser",
      el("div.list", list.note && el("p.muted.small", list.note), this.filters.form, this.rows, el("div.pager", this.shown, this.pager)),
      this.detail);
  }

  /** Follows the address, after a link, Back or a reload. @param {boolean} hasMoved */
  show(hasMoved) {
    const wasOpen = this.root.isConnected && this.root.classList.contains("open");
    mount(this.root);
    const isOpen = this.items.has(currentAddress().target), isBackOnList = wasOpen && !isOpen && isNarrow();
    this.draw(isBackOnList ? this.current : undefined);
    if (isOpen && (hasMoved || isNarrow())) this.focusDetail();
    else if (isBackOnList) this.row()?.focus();
  }

  /** @param {T} [near] The row to be on, in place of the one that the address names. */
  draw(near) {
    const { target, choices } = currentAddress();
    const named = this.items.get(target), wanted = JSON.stringify(choices), isNew = wanted !== this.drawnFor;
    if (isNew) {
      this.matching = this.select(choices);
      this.drawnFor = wanted;
      this.filters.update(choices);
      const sorting = sortingOf(this.list, choices);
      this.headings.forEach((cell, index) => withAttributes(cell,
        { "aria-sort": sorting?.column === this.list.columns[index] && (sorting.isDescending ? "descending" : "ascending") }));
    }
    const item = near && this.matching.includes(near) ? near : named ?? this.matching[0];
    const index = Math.max(0, this.matching.indexOf(item)), first = index - index % PAGE_ROWS;
    if (isNew || first !== this.first) this.drawRows(first);
    [...this.body.children].forEach((row, at) => withAttributes(/** @type {HTMLElement} */ (row),
      { tabindex: first + at === index ? 0 : -1, "aria-selected": String(this.matching[first + at] === item) }));
    this.root.classList.toggle("open", Boolean(named));
    if (item !== this.current || !item) {
      this.current = item;
      fill(this.detail, el("p.back", button(`← ${this.list.title}`, () => this.close())),
        item ? this.list.detailOf(item) : el("p.muted", "Nothing matches."));
      this.detail.scrollTop = 0;
    }
    if (!isNarrow()) this.row()?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} first */
  drawRows(first) {
    const page = this.matching.slice(first, first + PAGE_ROWS), count = this.matching.length;
    this.first = first;
    fill(this.body, page.map((item) => {
      const row = el("tr", this.list.columns.map((column) => withAttributes(
        el(column.isNumber ? "td.number" : "td", column.cellOf(item)), { "data-title": column.title })));
      row.onclick = () => this.open(item, isNarrow());
      return row;
    }));
    fill(this.shown, count, " of ", this.items.size, count > PAGE_ROWS && [", rows ", first + 1, " to ", first + page.length]);
    [first === 0, first + PAGE_ROWS >= count].forEach((isLast, side) =>
      withAttributes(this.pager[side], { disabled: isLast && "", hidden: count <= PAGE_ROWS && "" }));
  }

  /** @returns {HTMLElement | null} */
  row() {
    return this.body.querySelector('[tabindex="0"]');
  }

  focusDetail() {
    this.detail.focus({ preventScroll: true });
    if (isNarrow()) this.detail.scrollIntoView();
  }

  /** @param {T} item @param {boolean} takesFocus */
  open(item, takesFocus) {
    storeAddress({ ...currentAddress(), target: this.list.idOf(item) }, true);
    this.draw();
    if (takesFocus) this.focusDetail();
  }

  /** Goes back from the details to their row. */
  close() {
    if (isNarrow()) storeAddress({ ...currentAddress(), target: this.list.name }, true);
    this.draw(this.current);
    this.row()?.focus();
  }

  /** Only a wide window has room to show the item too. @param {number} index */
  moveTo(index) {
    const item = this.matching[Math.max(0, Math.min(index, this.matching.length - 1))];
    if (!isNarrow()) storeAddress({ ...currentAddress(), target: this.list.idOf(item) }, false);
    this.draw(item);
    this.row()?.focus();
  }

  /** @param {number} pages */
  turn(pages) {
    this.moveTo(this.first + pages * PAGE_ROWS);
  }

  /** Every key that the table has no use for is left to the browser. @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.altKey || event.metaKey || event.shiftKey) return;
    const index = this.first + [...this.body.children].indexOf(/** @type {Element} */ (event.target));
    const to = new Map([["ArrowDown", index + 1], ["ArrowUp", index - 1], ["PageDown", index + 10], ["PageUp", index - 10],
      ["Home", 0], ["End", Infinity]]).get(event.key);
    if (to !== undefined) this.moveTo(to);
    else if (event.key === "Enter") this.open(this.matching[index], true);
    else return;
    event.preventDefault();
  }

  /** A search is one step for Back, however many keys it takes. @param {string} name @param {string} value */
  choose(name, value) {
    const { choices } = currentAddress();
    storeAddress({ target: this.list.name, choices: { ...choices, [name]: value } }, name !== "q" || !choices.q);
    this.draw();
  }

  /** @param {Column<T>} column */
  sortBy(column) {
    const now = sortingOf(this.list, currentAddress().choices);
    const isDescending = now?.column === column ? !now.isDescending : column.isLargestFirst;
    this.choose("sort", `${isDescending ? "-" : ""}${column.name}`);
  }
}
