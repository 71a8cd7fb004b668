// The tree that the page shows, and its figures as text. The scripts are joined into one.

/**
 * @typedef {object} About
 * @property {"report" | "diff"} kind
 * @property {[string, number, string | null][]} [inputs] the name, bytes and type of the largest
 * @property {number} [inputCount]
 * @property {[string, string]} [sides] in a diff, the names of the old and the new one
 * @property {string} flags the options that have shaped the rows
 * @property {boolean} isPartial whether rows were left out
 * @property {string | null} root
 * @property {string | null} cost how compressed sizes were measured, if they were
 * @property {boolean} isMixed whether the files have several types
 * @property {[string, number | null, number | null][]} [files] in a diff, the name, old bytes and new bytes of each that changed
 * @property {[number | null, number | null]} archiveBytes the size as stored of the old and the new archives
 * @property {[number, number] | null} [units] in a diff, what the old and the new side are divided by
 * @property {boolean} [isPerSecond] whether those units are seconds
 * @property {string | null} [pace] the duration and the rate of a trace
 * @property {string} [timelineHeading] the keys of the timeline, if there is one
 * @property {string[]} warnings
 * @property {string[]} [notes]
 * @property {number} [messages]
 * @property {number} [inputBytes]
 * @property {number} [damageCount]
 * @property {[string, number, string, string][]} [damage] input, offset, path, reason
 * @property {[string, string, string, string | null, number, string | null][]} [largest] input, place, path, label, bytes,
 *   and the path of its row if that is known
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
 * @property {number[]} figures count, min, median and max; in a diff, count, old bytes, old count, old compressed bytes,
 *   and 1 if the side without the row may hold it in ["(other)"]
 * @property {number} width what it takes in the chart: never less than its children
 * @property {number} change the largest change in bytes here or beneath
 * @property {boolean} isWindow whether it is a window of time
 * @property {boolean} isOpen
 * @property {boolean} isMatch
 * @property {boolean} holdsMatch
 * @property {boolean} holdsExact whether the query is the whole of a name here or beneath
 */

/**
 * @typedef {object} Sizes
 * @property {number} bytes
 * @property {number} oldBytes
 * @property {number[]} [figures] those of a row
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

/** The index of its parent, its label, its type, its figures, and 1 for a window of time. @typedef {[number, string, string, number[], number]} StoredRow */

/** @type {{about: About, rows: StoredRow[], timeline: StoredRow[]}} */
const data = JSON.parse(byId("data").textContent ?? "");
const about = data.about;
const isDiff = about.kind === "diff";

/** The rows of a tree, of which parents come first. @param {StoredRow[]} stored */
function readRows(stored) {
  /** @type {Row[]} */
  const all = [];
  for (const [parentIndex, label, type, [rawBytes, compressedBytes, ...figures], isWindow] of stored) {
    const parent = all[parentIndex] ?? null;
    all.push({
      parent, children: [], level: parent ? parent.level + 1 : 0,
      label: parent ? label : shortName(about.root ?? (about.isMixed ? "(several types)" : "(no schema)")), type, rawBytes, compressedBytes, figures,
      bytes: 0, oldBytes: 0, width: 0, change: 0, isWindow: Boolean(isWindow), isOpen: false, isMatch: false, holdsMatch: false, holdsExact: false,
    });
    parent?.children.push(all[all.length - 1]);
  }
  return all;
}
const fieldRows = readRows(data.rows);
/** The windows of time, each with the values of a second key. Most reports have none. */
const timelineRows = readRows(data.timeline);

/** The tree that is shown, which is one of those two. */
let rows = fieldRows;
let root = rows[0];

/** What the chart and the table share. */
const state = { zoomed: root, selected: root, isSearching: false, isCompressed: false, isTimeline: false };

/** @param {boolean} wantsTimeline */
function chooseTree(wantsTimeline) {
  state.isTimeline = wantsTimeline && timelineRows.length > 0;
  rows = state.isTimeline ? timelineRows : fieldRows;
  root = rows[0];
}

/** Sizes and ranks the rows by their raw or their compressed bytes. @param {boolean} isCompressed */
function measure(isCompressed) {
  state.isCompressed = isCompressed;
  const [oldUnits, units] = about.units ?? [1, 1];
  for (const row of rows.toReversed()) {
    row.bytes = (isCompressed ? row.compressedBytes : row.rawBytes) / units;
    row.oldBytes = isDiff ? row.figures[isCompressed ? 3 : 1] / oldUnits : row.bytes;
    row.width = Math.max(row.bytes, row.oldBytes, row.children.reduce((sum, child) => sum + child.width, 0));
    row.change = row.children.reduce((most, child) => Math.max(most, child.change), Math.abs(row.bytes - row.oldBytes));
    row.children.sort((a, b) => startOf(a) - startOf(b) || b.change - a.change || b.width - a.width);
  }
}

/** When a window of time begins. Other rows come after all windows. @param {Row} row */
function startOf(row) {
  const seconds = row.isWindow ? parseFloat(nameOf(row)) : NaN;
  return Number.isFinite(seconds) ? seconds : Number.MAX_VALUE;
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

/** Whether the row is a value of a split, and no field. @param {Row} row */
function isValue(row) {
  return row.label[0] === "[";
}

/** A field's name, or a value without its brackets and escapes. @param {Row} row @returns {string} */
function nameOf(row) {
  return isValue(row) ? JSON.parse(row.label)[0] : row.label;
}

/** What the row adds to the path of its parent. @param {Row} row */
function stepOf(row) {
  return (row.level > 1 && !isValue(row) ? "." : "") + row.label;
}

/** @param {Row} row */
function pathOf(row) {
  return lineage(row).slice(1).map(stepOf).join("") || row.label;
}

/** The rows that have this path. There can be two. @param {string} path */
function rowsAt(path) {
  /** @type {Row[]} */
  const found = [];
  /** Each with the length of its path. @type {[Row, number][]} */
  const pending = [[root, 0]];
  for (const [row, length] of pending) {
    if (length === path.length) {
      found.push(row);
      continue;
    }
    for (const child of row.children) {
      const step = stepOf(child);
      if (path.startsWith(step, length)) pending.push([child, length + step.length]);
    }
  }
  return found;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

const grouped = new Intl.NumberFormat("en").format;
const significant = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }).format;

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 999.5) return `${Number.isInteger(bytes) ? bytes : significant(bytes)} B`;
  let value = bytes;
  let power = 0;
  while (value >= 999.5) {
    value /= 1000;
    power++;
  }
  return `${significant(value)} ${"kMGTPE"[power - 1]}B`;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const percent = (100 * part) / whole;
  if (!part) return "0%";
  if (part === whole) return "100%";
  if (percent < 0.05) return "<0.1%";
  return `${(part < whole ? Math.min(percent, 99.9) : percent).toFixed(1)}%`;
}

/** A path is new or removed by its count, since a compressed size can be 0. @param {Sizes} sizes */
function presence({ bytes, oldBytes, figures = [] }) {
  const [count = 0, , oldCount = 0, , mayBeInOther = 0] = figures;
  if (mayBeInOther) return "?";
  const isPresent = bytes > 0 || count > 0;
  const wasPresent = oldBytes > 0 || oldCount > 0;
  if (isPresent === wasPresent) return null;
  return isPresent ? "new" : "removed";
}

/** The change of a diff's row, as bytes and as a percentage. @param {Sizes} sizes */
function growth(sizes) {
  const { bytes, oldBytes } = sizes;
  if (bytes === oldBytes) return ["0 B", presence(sizes) ?? "0%"];
  const sign = bytes > oldBytes ? "+" : "-";
  const amount = Math.abs(bytes - oldBytes);
  const percent = oldBytes ? sign + share(amount, oldBytes) : "?";
  return [sign + size(amount), presence(sizes) ?? percent];
}

/** The old size, the new one and the change. @param {Sizes} row */
function oldToNew(row) {
  return `${size(row.oldBytes)} → ${size(row.bytes)} (${growth(row).join(", ")})`;
}

/** The sizes of some rows together, and in a diff the counts that tell on which sides they are. @param {Row[]} some @returns {Sizes} */
function together(some) {
  /** @param {(row: Row) => number} part */
  const sum = (part) => some.reduce((total, row) => total + part(row), 0);
  const figures = [0, 1, 2, 3, 4].map((index) => sum((row) => row.figures[index] ?? 0));
  return { bytes: sum((row) => row.bytes), oldBytes: sum((row) => row.oldBytes), figures };
}

/** What stands after sizes to say which they are, where there are two kinds. */
function measureName() {
  if (!about.cost) return "";
  return state.isCompressed ? " compressed" : " raw";
}

/** A size with its share or, in a diff, its change. @param {Sizes} sizes */
function weightOf(sizes) {
  return (isDiff ? oldToNew(sizes) : `${size(sizes.bytes)} (${share(sizes.bytes, root.bytes)})`) + measureName();
}
