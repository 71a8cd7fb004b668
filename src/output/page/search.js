// Which rows a query matches.

/** The rows of a diff that each choice of its filter keeps. @type {Record<string, (row: Row) => boolean>} */
const FILTERS = {
  "": () => true,
  new: (row) => row.figures[2] === 0 && !row.oldBytes,
  removed: (row) => row.figures[0] === 0 && !row.bytes,
};

/**
 * Whether `query` reaches into the last `step` of a path: 0 if not, 1 if so, and 2 if it is whole steps at the end.
 * @param {string} query @param {string} before @param {string} step
 */
function fit(query, before, step) {
  const path = before + step;
  if (!step || !path.includes(query, before.length - query.length + 1)) return 0;
  return path.endsWith(".[".includes(query[0]) ? query : `.${query}`) ? 2 : 1;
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
  const [outermost, exact] = /** @type {Row[][]} */ ([[], []]);
  let count = 0;
  for (const row of rows) row.isMatch = row.holdsMatch = row.holdsExact = false;
  for (const row of state.isSearching ? rows.slice(1) : []) {
    const [path, fields, isCovered] = seen.get(row.parent) ?? ["", "", false];
    const [label, name, type] = [row.label, nameOf(row), row.type].map((text) => text.toLowerCase());
    const [step, fieldStep] = isValue(row) ? [label, ""] : [`.${label}`, `.${label}`];
    const isOfType = !isValue(row) && (query === type || query === shortName(type));
    const ofName = name === query || isOfType ? 2 : Number(name.includes(query));
    const ofOwner = fit(query, `.${row.parent?.type}`.toLowerCase(), fieldStep);
    const quality = query ? Math.max(fit(query, path, step), fit(query, fields, fieldStep), ofName, ofOwner) : 1;
    row.holdsMatch = row.isMatch = quality > 0 && FILTERS[filter](row);
    row.holdsExact = row.isMatch && quality === 2;
    seen.set(row, [(path + step).slice(-query.length - 1), (fields + fieldStep).slice(-query.length - 1), isCovered || row.isMatch]);
    if (row.isMatch && !isCovered) outermost.push(row);
    if (row.holdsExact) exact.push(row);
    count += Number(row.isMatch);
  }
  for (const { parent, holdsMatch, holdsExact } of rows.toReversed()) {
    if (parent && holdsMatch) Object.assign(parent, { holdsMatch, holdsExact: parent.holdsExact || holdsExact });
  }
  return { outermost, exact, count };
}
