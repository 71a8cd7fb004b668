// The tree that the page shows, and its figures as text. The four scripts are joined into one.

/**
 * @typedef {object} About
 * @property {"report" | "diff"} kind
 * @property {string | null} root
 * @property {string | null} cost how compressed sizes were measured, if they were
 * @property {boolean} isMixed whether the files have several types
 * @property {[string, number, number][]} [files] in a diff, the name, old bytes and new bytes of each that changed
 * @property {[number, number] | null} [units] in a diff, what the old and the new side are divided by
 * @property {string[]} warnings
 * @property {string[]} [notes]
 * @property {number} [messages]
 * @property {number} [inputBytes]
 * @property {number} [damageCount]
 * @property {[string, number, string, string][]} [damage] input, offset, path, reason
 * @property {[string, number, string, string | null, number][]} [largest] input, offset, path, label, bytes
 */

/**
 * @typedef {object} Row
 * @property {Row | null} parent
 * @property {Row[]} children
 * @property {number} level
 * @property {string} label
 * @property {string} type
 * @property {number} rawBytes
 * @property {number} compressedBytes
 * @property {number} bytes the one of those two that is shown
 * @property {number} oldBytes in a diff; otherwise the same as `bytes`
 * @property {number[]} figures count, min, median and max; in a diff, count, old bytes, old count and old compressed bytes
 * @property {number} width what it takes in the chart: never less than its children
 * @property {number} change the largest change in bytes here or beneath
 * @property {boolean} isOpen
 * @property {boolean} isMatch
 * @property {boolean} holdsMatch
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Text from the input enters the page only as the text of an element.
 * @param {string} tag
 * @param {string} [text]
 * @param {string} [className]
 */
function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** @type {{about: About, rows: [number, string, string, number[]][]}} */
const data = JSON.parse(byId("data").textContent ?? "");
const about = data.about;
const isDiff = about.kind === "diff";

/** Parents come first. @type {Row[]} */
const rows = [];
for (const [parentIndex, label, type, [rawBytes, compressedBytes, ...figures]] of data.rows) {
  const parent = rows[parentIndex] ?? null;
  rows.push({
    parent, children: [], level: parent ? parent.level + 1 : 0,
    label: parent ? label : shortName(about.root ?? (about.isMixed ? "(several types)" : "(no schema)")), type, rawBytes, compressedBytes, figures,
    bytes: 0, oldBytes: 0, width: 0, change: 0, isOpen: false, isMatch: false, holdsMatch: false,
  });
  parent?.children.push(rows[rows.length - 1]);
}
const root = rows[0];

/** What the chart and the table share. */
const state = { zoomed: root, selected: root, query: "", isCompressed: false };

/** Sizes and ranks the rows by their raw or their compressed bytes. @param {boolean} isCompressed */
function measure(isCompressed) {
  state.isCompressed = isCompressed;
  const [oldUnits, units] = about.units ?? [1, 1];
  for (const row of rows.toReversed()) {
    row.bytes = (isCompressed ? row.compressedBytes : row.rawBytes) / units;
    row.oldBytes = isDiff ? row.figures[isCompressed ? 3 : 1] / oldUnits : row.bytes;
    row.width = Math.max(row.bytes, row.oldBytes, row.children.reduce((sum, child) => sum + child.width, 0));
    row.change = row.children.reduce((most, child) => Math.max(most, child.change), Math.abs(row.bytes - row.oldBytes));
    row.children.sort((a, b) => b.change - a.change || b.width - a.width);
  }
}

/** @param {string} name */
function shortName(name) {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** From the root down to `row`. @param {Row} row */
function lineage(row) {
  const upwards = [];
  for (let at = /** @type {Row | null} */ (row); at; at = at.parent) upwards.push(at);
  return upwards.reverse();
}

/** @param {Row} row */
function pathOf(row) {
  const steps = lineage(row).slice(1).map(({ label }, index) => (index && label[0] !== "[" ? "." : "") + label);
  return steps.join("") || row.label;
}

const grouped = new Intl.NumberFormat("en").format;
const significant = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }).format;

/** @param {number} bytes */
function size(bytes) {
  let [value, power] = [bytes, 0];
  for (; value >= 999.5; power++) value /= 1000;
  return power ? `${significant(value)} ${"kMGTPE"[power - 1]}B` : `${Number.isInteger(bytes) ? bytes : significant(bytes)} B`;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const percent = (100 * part) / whole;
  if (!part || part === whole) return part ? "100%" : "0%";
  return percent < 0.05 ? "<0.1%" : `${(part < whole ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
}

/** The change of a diff's row, as bytes and as a percentage. @param {{bytes: number, oldBytes: number}} row */
function growth({ bytes, oldBytes }) {
  const [sign, amount] = [["-", "", "+"][Math.sign(bytes - oldBytes) + 1], Math.abs(bytes - oldBytes)];
  const percent = !amount ? "0%" : !oldBytes ? "new" : !bytes ? "removed" : sign + share(amount, oldBytes);
  return [sign + size(amount), percent];
}

/**
 * Marks the rows whose label holds `query`, and returns the outermost ones and the count of all.
 * With a dot in it, the query may also span the end of a path.
 * @param {string} query
 */
function search(query) {
  state.query = query = query.trim().toLowerCase();
  /** Enough of the end of each path, and whether a match lies above. @type {Map<Row | null, [string, boolean]>} */
  const seen = new Map();
  const outermost = [];
  let count = 0;
  for (const row of rows) {
    const [before, isCovered] = seen.get(row.parent) ?? ["", false];
    const step = (row.label[0] === "[" ? "" : ".") + row.label.toLowerCase();
    const ending = before.slice(Math.max(0, before.length - query.length + 1)) + step;
    row.holdsMatch = row.isMatch = row !== root && query !== "" && ending.includes(query);
    seen.set(row, [row === root ? "" : ending, isCovered || row.isMatch]);
    if (row.isMatch && !isCovered) outermost.push(row);
    count += Number(row.isMatch);
  }
  for (const row of rows.toReversed()) if (row.holdsMatch && row.parent) row.parent.holdsMatch = true;
  return { outermost, count };
}
