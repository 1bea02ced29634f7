// Which of a list's items match the address, in what order, and the form that chooses that.

/**
 * @template T
 * @param {List<T>} list
 * @param {Record<string, string>} choices
 * @returns {{column: Column<T>, isDescending: boolean} | undefined}
 */
function sortingOf(list, choices) {
  const sort = choices.sort || list.sort || "";
  const column = list.columns.find((each) => each.name === sort.replace(/^-/, ""));
  return column && { column, isDescending: sort.startsWith("-") };
}

/** @template T @param {List<T>} list @returns {(choices: Record<string, string>) => T[]} */
function selectorOf(list) {
  const collator = new Intl.Collator("en", { numeric: true });
  const entries = list.items.map((item) => ({ item, text: list.textOf(item).join(" ").toLowerCase() }));
  return (choices) => {
    const terms = (choices.q ?? "").toLowerCase().split(/\s+/);
    const filters = list.filters.filter(({ name }) => choices[name]);
    const matching = entries
      .filter(({ item, text }) => terms.every((term) => text.includes(term))
        && filters.every(({ name, valuesOf }) => valuesOf(item).includes(choices[name])))
      .map(({ item }) => item);
    const sorting = sortingOf(list, choices);
    if (!sorting) return matching;
    const sign = sorting.isDescending ? -1 : 1;
    return matching.map((item) => ({ item, key: sorting.column.keyOf(item) }))
      .sort((a, b) => sign * (typeof a.key === "string" ? collator.compare(a.key, String(b.key)) : a.key - Number(b.key)))
      .map(({ item }) => item);
  };
}

/**
 * @template T
 * @param {List<T>} list
 * @param {(name: string, value: string) => void} choose
 * @returns {{form: HTMLElement, update(choices: Record<string, string>): void}}
 */
function filterForm(list, choose) {
  const search = /** @type {HTMLInputElement} */ (
    withAttributes(el("input"), { name: "q", type: "search", placeholder: list.searchHint, "aria-label": "Search" }));
  search.oninput = () => choose("q", search.value);
  const selects = list.filters.map(({ name, title, valuesOf, labelOf = words }) => {
    const select = /** @type {HTMLSelectElement} */ (withAttributes(el("select", new Option(title, "")), { name, "aria-label": title }));
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const value of list.items.flatMap(valuesOf)) counts.set(value, (counts.get(value) ?? 0) + 1);
    for (const value of [...counts.keys()].sort()) select.add(new Option(`${labelOf(value)} (${counts.get(value)})`, value));
    select.onchange = () => choose(name, select.value);
    return select;
  });
  // Otherwise a browser puts back values of its own after a reload.
  const form = withAttributes(el("form.filters", search, selects), { autocomplete: "off", role: "search" });
  form.onsubmit = (event) => event.preventDefault();
  return {
    form,
    update(choices) {
      if (search.value !== (choices.q ?? "")) search.value = choices.q ?? "";
      for (const select of selects) {
        const value = choices[select.name] ?? "";
        // A link may ask for what no item has.
        if (![...select.options].some((option) => option.value === value)) select.add(new Option(`${words(value)} (0)`, value));
        select.value = value;
        select.hidden = select.length === 1;
      }
    },
  };
}
