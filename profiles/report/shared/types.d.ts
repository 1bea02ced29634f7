// The types that tools/lint checks the scripts against. No page holds this file.

type Content = Node | string | number | false | null | undefined | Content[];

interface Address {
  /** A view's name or an item's id. */
  target: string;
  /** The search `q`, the order `sort`, and each filter under its name. */
  choices: Record<string, string>;
}

interface View {
  name: string;
  title: string;
  count?: number;
  /** What the ids of its items begin with. */
  prefix?: string;
  has?(id: string): boolean;
  show(hasMoved: boolean): void;
}

interface Page {
  title: string;
  about: (string | false | null)[];
  caveats: Content[];
  figures: Content;
  /** The page opens on the first. */
  views: View[];
}

interface Column<T> {
  name: string;
  title: string;
  cellOf(item: T): Content;
  keyOf(item: T): string | number;
  isNumber?: boolean;
  /** The order that its first click gives. */
  isLargestFirst?: boolean;
}

interface Filter<T> {
  name: string;
  title: string;
  valuesOf: (item: T) => string[];
  labelOf?: (value: string) => string;
}

interface List<T> {
  name: string;
  title: string;
  prefix: string;
  items: T[];
  /** What its tab shows, if not the number of items. */
  count?: number;
  /** A column's name, after "-" for descending. Without it the items keep their order. */
  sort?: string;
  /** For a table of many columns: as much room as the details have, or more. */
  room?: "half" | "wide";
  note?: string;
  empty: Content;
  searchHint: string;
  columns: Column<T>[];
  filters: Filter<T>[];
  idOf(item: T): string;
  textOf(item: T): (string | null | undefined)[];
  detailOf(item: T): Content;
}

interface Access {
  privilege?: string | null;
  setup?: string | null;
  needs?: string | null;
  actors: string[];
}

interface Place {
  file: string;
  line: number;
}
