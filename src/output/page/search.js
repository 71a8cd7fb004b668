// Which rows a query matches.

/** The rows of a diff that each choice of its filter keeps. @type {Record<string, (row: Row) => boolean>} */
const FILTERS = {
  "": () => true,
  new: (row) => presenceMark(row) === "new",
  removed: (row) => presenceMark(row) === "removed",
};

/** How well a query fits a row. A larger number is better. */
const NO_FIT = 0;
const PARTIAL_FIT = 1;
const EXACT_FIT = 2;

/**
 * How well `query` matches the path `before + step`. The match must overlap `step`. For
 * `.order.items`, `der.it` matches in part, while `items` and `order.items` match exactly, since
 * they are whole steps at the end.
 * @param {string} query @param {string} before @param {string} step
 */
function fitOfPath(query, before, step) {
  const path = before + step;
  if (!step || !path.includes(query, before.length - query.length + 1)) return NO_FIT;
  const wholeSteps = ".[".includes(query[0]) ? query : `.${query}`;
  return path.endsWith(wholeSteps) ? EXACT_FIT : PARTIAL_FIT;
}

/** @param {string} query @param {Row} row */
function fitOfName(query, row) {
  const name = nameOf(row).toLowerCase();
  const type = row.type.toLowerCase();
  const isOfType = !isValue(row) && (query === type || query === shortName(type));
  if (query === name || isOfType) return EXACT_FIT;
  return name.includes(query) ? PARTIAL_FIT : NO_FIT;
}

/**
 * The rows whose name, value or type the query matches. It may also match the end of a path, with
 * or without the values in it, or be `Type.field`. If any row matches exactly, partial matches are
 * dropped.
 * @param {string} query in lower case, and not empty
 */
function rowsNamed(query) {
  /** The end of each row's path, with and without its values. Only as much is kept as the query can span. @type {Map<Row | null, {path: string, fields: string}>} */
  const ends = new Map();
  /** @type {Row[]} */
  const partial = [];
  /** @type {Row[]} */
  const exact = [];
  const endLength = query.length + 1;
  for (const row of rows.slice(1)) {
    const { path, fields } = ends.get(row.parent) ?? { path: "", fields: "" };
    const label = row.label.toLowerCase();
    const step = isValue(row) ? label : `.${label}`;
    const fieldStep = isValue(row) ? "" : step;
    const owner = `.${row.parent?.type}`.toLowerCase();
    const quality = Math.max(
      fitOfName(query, row),
      fitOfPath(query, path, step),
      fitOfPath(query, fields, fieldStep),
      fitOfPath(query, owner, fieldStep),
    );
    if (quality === EXACT_FIT) exact.push(row);
    if (quality === PARTIAL_FIT) partial.push(row);
    ends.set(row, { path: (path + step).slice(-endLength), fields: (fields + fieldStep).slice(-endLength) });
  }
  return exact.length ? exact : partial;
}

/** Marks and returns the rows that both the query and the filter ask for. @param {string} query @param {string} filter */
function search(query, filter) {
  query = query.trim().toLowerCase();
  state.isSearching = Boolean(query || filter);
  for (const row of rows) {
    row.isMatch = false;
    row.holdsMatch = false;
  }
  if (!state.isSearching) return [];
  const named = query ? rowsNamed(query) : rows.slice(1);
  const matches = named.filter(FILTERS[filter]);
  for (const row of matches) row.isMatch = true;
  for (const row of rows.toReversed()) row.holdsMatch = row.isMatch || row.children.some((child) => child.holdsMatch);
  return matches;
}

/** Whether a row above this one is a match. @param {Row} row */
function liesInMatch(row) {
  return lineage(row).some((above) => above !== row && above.isMatch);
}

/** Whether the search, if there is one, leaves `row` in the table. @param {Row} row */
function survivesSearch(row) {
  return !state.isSearching || row.holdsMatch || liesInMatch(row);
}
