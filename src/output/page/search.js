// Which rows a query matches.

/** The rows of a diff that each choice of its filter keeps. @type {Record<string, (row: Row) => boolean>} */
const FILTERS = {
  "": () => true,
  new: (row) => row.figures[2] === 0 && !row.oldBytes,
  removed: (row) => row.figures[0] === 0 && !row.bytes,
};

/** How well a query fits a row. A larger number is better. */
const NO_FIT = 0;
const PARTIAL_FIT = 1;
const EXACT_FIT = 2;

/**
 * The fit is partial if `query` reaches into the last `step` of a path, and exact if it is whole steps at the end.
 * @param {string} query @param {string} before @param {string} step
 */
function fit(query, before, step) {
  const path = before + step;
  if (!step || !path.includes(query, before.length - query.length + 1)) return NO_FIT;
  return path.endsWith(".[".includes(query[0]) ? query : `.${query}`) ? EXACT_FIT : PARTIAL_FIT;
}

/**
 * Marks the rows whose name, value or type the query names, and returns the outermost ones, the exact ones and the
 * count of all. A query may also span the end of a path, with or without the values in it, or be `Type.field`.
 * @param {string} query @param {string} filter
 */
function search(query, filter) {
  query = query.trim().toLowerCase();
  state.isSearching = Boolean(query || filter);
  /** The end of each path, the same without values, and whether a match lies above. @type {Map<Row | null, [string, string, boolean]>} */
  const seen = new Map();
  /** @type {Row[]} */
  const outermost = [];
  /** @type {Row[]} */
  const exact = [];
  let count = 0;
  for (const row of rows) row.isMatch = row.holdsMatch = row.holdsExact = false;
  for (const row of state.isSearching ? rows.slice(1) : []) {
    const [path, fields, isCovered] = seen.get(row.parent) ?? ["", "", false];
    const [label, name, type] = [row.label, nameOf(row), row.type].map((text) => text.toLowerCase());
    const step = isValue(row) ? label : `.${label}`;
    const fieldStep = isValue(row) ? "" : step;
    const isOfType = !isValue(row) && (query === type || query === shortName(type));
    let ofName = name.includes(query) ? PARTIAL_FIT : NO_FIT;
    if (name === query || isOfType) ofName = EXACT_FIT;
    const ofOwner = fit(query, `.${row.parent?.type}`.toLowerCase(), fieldStep);
    const quality = query ? Math.max(fit(query, path, step), fit(query, fields, fieldStep), ofName, ofOwner) : PARTIAL_FIT;
    row.holdsMatch = row.isMatch = quality > NO_FIT && FILTERS[filter](row);
    row.holdsExact = row.isMatch && quality === EXACT_FIT;
    seen.set(row, [(path + step).slice(-query.length - 1), (fields + fieldStep).slice(-query.length - 1), isCovered || row.isMatch]);
    if (row.isMatch && !isCovered) outermost.push(row);
    if (row.holdsExact) exact.push(row);
    if (row.isMatch) count++;
  }
  for (const { parent, holdsMatch, holdsExact } of rows.toReversed()) {
    if (parent && holdsMatch) parent.holdsMatch = true;
    if (parent && holdsExact) parent.holdsExact = true;
  }
  return { outermost, exact, count };
}
